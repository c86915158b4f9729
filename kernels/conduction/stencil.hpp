#pragma once

// The finite-volume arithmetic, for both devices. Heat flows are in W per metre of depth.
#include <cstdint>

#include "kernels/grid/region.hpp"
#include "kernels/math/portable.hpp"

namespace gridkiln::conduction {

/// The grid inside a ring of ghost cells, which stand for the edges.
struct Layout {
  GridSize grid;
  std::int64_t pitch = 0;

  explicit Layout(GridSize size) : grid(size), pitch(round_up(size.width + 2, size.width < 256 ? 2 : 16)) {}

  [[nodiscard]] std::int64_t cells() const { return pitch * (grid.height + 2); }
  [[nodiscard]] int index(int x, int y) const { return static_cast<int>((y + 1) * pitch + x + 1); }

  /// Where a cell lies among the grid's cells alone, row after row.
  [[nodiscard]] std::int64_t place_in_grid(int index) const {
    return (index / pitch - 1) * grid.width + index % pitch - 1;
  }
};

enum class Role : std::uint8_t {
  free,    // its temperature is computed; its source is the power that it gets
  fixed,   // a held cell, or the ghost of an edge; its source is its temperature
  inflow,  // the ghost of a flux or insulated edge; its source is the flow through a face
};

/// What the cells of one material and one heater share, or the ghosts of one edge.
struct Kind {
  double conductance = 0;       // to a cell of the same kind, W/(m K)
  double resistance = 0;        // from the centre to a face, m K/W
  double capacity = 0;          // J/(m K)
  double inverse_capacity = 0;  // 1 / capacity
  int source = 0;               // an index into the values of a moment; source 0 is always 0
  Role role = Role::free;
};

/// A cell's kind, and whether it is plain: free, with four neighbours of its own kind.
using Code = std::uint16_t;
constexpr Code kPlain = 0x8000;
constexpr int kMostKinds = kPlain;

GK_PORTABLE bool is_plain(Code code) { return code >= kPlain; }
GK_PORTABLE int kind_of(Code code) { return code & (kPlain - 1); }

/// The harmonic mean, for two materials.
GK_PORTABLE double conductance(const Kind& cell, const Kind& neighbour) {
  if (cell.resistance == neighbour.resistance) return cell.conductance;
  return neighbour.role == Role::inflow ? 0 : 1 / (cell.resistance + neighbour.resistance);
}

/// Into a cell at `own`, from a neighbour that is not free and whose source has the value `given`.
GK_PORTABLE double contact_flow(const Kind& cell, double own, const Kind& neighbour, double given) {
  return neighbour.role == Role::inflow ? given : conductance(cell, neighbour) * (given - own);
}

struct Neighbours {
  double west;
  double east;
  double north;
  double south;
};

GK_PORTABLE double plain_flow(const Kind& kind, double own, Neighbours near) {
  return kind.conductance *
         (((near.west - own) + (near.east - own)) + ((near.north - own) + (near.south - own)));
}

/// A plate's cells as a kernel sees them. In the fields, only free cells' values have a meaning.
struct Stencil {
  const Code* codes;
  const Kind* kinds;
  int pitch;

  [[nodiscard]] GK_PORTABLE const Kind& kind(int index) const { return kinds[kind_of(codes[index])]; }

  template <class At>
  [[nodiscard]] GK_PORTABLE Neighbours around(int index, const At& at) const {
    return {at[index - 1], at[index + 1], at[index - pitch], at[index + pitch]};
  }

  /// Into a free cell through its faces. Without `values`, every source is 0.
  [[nodiscard]] GK_PORTABLE double face_flows(int index, Code code, double own, Neighbours near,
                                              const double* values) const {
    const Kind& cell = kinds[kind_of(code)];
    if (is_plain(code)) return plain_flow(cell, own, near);
    return (face_flow(cell, own, index - 1, near.west, values) +
            face_flow(cell, own, index + 1, near.east, values)) +
           (face_flow(cell, own, index - pitch, near.north, values) +
            face_flow(cell, own, index + pitch, near.south, values));
  }

  /// All that a free cell gains.
  [[nodiscard]] GK_PORTABLE double gain(int index, Code code, double own, Neighbours near,
                                        const double* values) const {
    return face_flows(index, code, own, near, values) + values[kinds[kind_of(code)].source];
  }

  /// The sum of a free cell's conductances.
  [[nodiscard]] GK_PORTABLE double stiffness(int index) const {
    const Kind& cell = kind(index);
    return (conductance(cell, kind(index - 1)) + conductance(cell, kind(index + 1))) +
           (conductance(cell, kind(index - pitch)) + conductance(cell, kind(index + pitch)));
  }

 private:
  [[nodiscard]] GK_PORTABLE double face_flow(const Kind& cell, double own, int other, double theirs,
                                             const double* values) const {
    const Kind& neighbour = kind(other);
    if (neighbour.role == Role::free) return conductance(cell, neighbour) * (theirs - own);
    return contact_flow(cell, own, neighbour, values != nullptr ? values[neighbour.source] : 0);
  }
};

/// A face through which heat enters the plate's cells: on an edge, or between a free cell and a held one.
struct Contact {
  int cell;
  int outside;
};

/// Over the contacts: what the edges bring, what the held cells bring, and the sum of the sizes of the
/// flows into free cells.
struct Exchange {
  double edges;
  double heaters;
  double gross;

  GK_PORTABLE void operator+=(const Exchange& other) {
    edges += other.edges;
    heaters += other.heaters;
    gross += other.gross;
  }
  [[nodiscard]] Exchange times(double factor) const {
    return {edges * factor, heaters * factor, gross * factor};
  }
};

/// The first four kinds are the edges', by Side.
constexpr int kEdgeKinds = 4;

/// `own` is the field's value at the contact's cell.
GK_PORTABLE Exchange exchange_at(const Stencil& stencil, Contact contact, double own, const double* values) {
  const Kind& cell = stencil.kind(contact.cell);
  const Kind& outside = stencil.kind(contact.outside);
  const bool is_held = cell.role != Role::free;
  const double flow =
      contact_flow(cell, is_held ? values[cell.source] : own, outside, values[outside.source]);
  if (is_held) return {flow, -flow, 0};  // what crosses an edge into a held cell, its heater takes away
  const double size = flow < 0 ? -flow : flow;
  return stencil.codes[contact.outside] < kEdgeKinds ? Exchange{flow, 0, size} : Exchange{0, flow, size};
}

}  // namespace gridkiln::conduction
