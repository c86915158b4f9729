#pragma once

// The finite-volume arithmetic, for both devices and every geometry. Heat flows are in W.
#include <variant>

#include "kernels/conduction/geometry.hpp"

namespace gridkiln::conduction {

/// The grid inside a shell of ghost cells, which stand for the edges.
struct Layout {
  GridSize grid;
  std::int64_t pitch = 0;
  std::int64_t layer = 0;

  explicit Layout(GridSize size)
      : grid(size),
        pitch(round_up(size.width + 2, size.width < 256 ? 2 : 16)),
        layer(pitch * (size.height + 2)) {}

  [[nodiscard]] std::int64_t cells() const { return layer * (grid.is_volume() ? grid.depth + 2 : 1); }
  [[nodiscard]] int index(Cell cell) const {
    return static_cast<int>((grid.is_volume() ? cell.z + 1 : 0) * layer + (cell.y + 1) * pitch + cell.x + 1);
  }
  [[nodiscard]] Cell cell(int index) const {
    return {static_cast<int>(index % pitch - 1), static_cast<int>(index % layer / pitch - 1),
            grid.is_volume() ? static_cast<int>(index / layer - 1) : 0};
  }
  /// To the neighbour on a side.
  [[nodiscard]] int offset(int side) const {
    return static_cast<int>((side < kTop ? 1 : side < kFront ? pitch : layer) * (side % 2 == 0 ? -1 : 1));
  }
  [[nodiscard]] int sides() const { return 2 * grid.dimensions(); }

  // A slab is some whole layers, or rows of a plane.
  [[nodiscard]] int slab_axis() const { return grid.dimensions() - 1; }
  [[nodiscard]] int slab_stride() const { return offset(sides() - 1); }
  /// As far as the grid has them.
  [[nodiscard]] Box slab(int begin, int end) const {
    return Box::of(grid).with(slab_axis(), larger(begin, 0), smaller(end, grid[slab_axis()]));
  }
};

inline Cell beside(Cell cell, int side) {
  cell[side / 2] += side % 2 == 0 ? -1 : 1;
  return cell;
}

/// A cell's kind, and whether it is plain: free, with only neighbours of its own kind.
using Code = std::uint16_t;
constexpr Code kPlain = 0x8000;
constexpr int kMostKinds = kPlain;

GK_PORTABLE bool is_plain(Code code) { return code >= kPlain; }
GK_PORTABLE int kind_of(Code code) { return code & (kPlain - 1); }

/// Into a cell at `own`, from a neighbour that is not free and whose source has the value `given`.
template <class Geometry>
GK_PORTABLE double contact_flow(const Geometry& here, const Kind& cell, double own, const Kind& neighbour,
                                int side, double given) {
  return neighbour.role == Role::inflow ? here.area(side) * neighbour.share * given
                                        : here.link(cell, neighbour, side) * (given - own);
}

template <class Geometry>
struct CodesOf {
  using Type = const Code*;
};

/// A body's cells as a kernel sees them, and the operator that the solver takes. In the fields, only free
/// cells' values have a meaning.
template <class Geometry>
struct Stencil {
  typename CodesOf<Geometry>::Type codes;
  const Kind* kinds;
  int pitch;
  int layer;
  Geometry geometry = {};

  [[nodiscard]] GK_PORTABLE const Kind& kind(int index) const { return kinds[kind_of(codes[index])]; }
  [[nodiscard]] GK_PORTABLE bool is_free(int index) const {
    return is_plain(codes[index]) || kind(index).role == Role::free;
  }
  [[nodiscard]] GK_PORTABLE Geometry at(int index) const { return geometry.at(index, pitch, layer); }
  [[nodiscard]] GK_PORTABLE int beside(int index, int side) const {
    const int step = side < kTop ? 1 : side < kFront ? pitch : layer;
    return side % 2 == 0 ? index - step : index + step;
  }
  [[nodiscard]] GK_PORTABLE double capacity(int index) const {
    return kind(index).capacity * at(index).volume();
  }

  template <class At>
  [[nodiscard]] GK_PORTABLE Neighbours around(int index, const At& field) const {
    return {{field[index - 1], field[index + 1], field[index - pitch], field[index + pitch],
             geometry.is_volume() ? field[index - layer] : 0,
             geometry.is_volume() ? field[index + layer] : 0}};
  }

  /// Into a free cell through its faces. Without `values`, every source is 0.
  template <class At>
  [[nodiscard]] GK_PORTABLE double face_flows(int index, double own, const At& field,
                                              const double* values) const {
    const Code code = codes[index];
    const Neighbours near = around(index, field);
    const Kind& cell = kinds[kind_of(code)];
    const Geometry here = at(index);
    if (is_plain(code)) return here.plain_flow(cell, own, near);
    return over_sides([&](int side) {
      const Kind& neighbour = kind(beside(index, side));
      if (neighbour.role == Role::free) return here.link(cell, neighbour, side) * (near.values[side] - own);
      return contact_flow(here, cell, own, neighbour, side, values != nullptr ? values[neighbour.source] : 0);
    });
  }

  /// All that a free cell gains.
  template <class At>
  [[nodiscard]] GK_PORTABLE double gain(int index, double own, const At& field, const double* values) const {
    return face_flows(index, own, field, values) + values[kind(index).source] * at(index).volume();
  }

  [[nodiscard]] GK_PORTABLE double link(int index, int side) const {
    return at(index).link(kind(index), kind(beside(index, side)), side);
  }

  /// The sum of a free cell's conductances.
  [[nodiscard]] GK_PORTABLE double stiffness(int index) const {
    return over_sides([&](int side) { return link(index, side); });
  }

  /// The order of this sum is part of the numerics version.
  template <class Term>
  [[nodiscard]] GK_PORTABLE double over_sides(const Term& term) const {
    const double in_plane = (term(kLeft) + term(kRight)) + (term(kTop) + term(kBottom));
    return geometry.is_volume() ? in_plane + (term(kFront) + term(kBack)) : in_plane;
  }
};

using SquareStencil = Stencil<CubicCells<2>>;
using AnyStencil = std::variant<SquareStencil, Stencil<CubicCells<3>>, Stencil<GradedCells>>;

/// A face through which heat enters the body's cells: on a surface, or between a free cell and a held one.
struct Contact {
  int cell;
  int side;
};

/// Over the contacts: what the surfaces bring, what the held cells bring, and the sum of the sizes of the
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

/// Of a flow into the contact's cell.
template <class Geometry>
GK_PORTABLE Exchange exchange_of(const Stencil<Geometry>& stencil, Contact contact, double flow) {
  // What crosses a surface into a held cell, its heater takes away.
  if (stencil.kind(contact.cell).role != Role::free) return {flow, -flow, 0};
  const double size = flow < 0 ? -flow : flow;
  return stencil.kind(stencil.beside(contact.cell, contact.side)).is_solid() ? Exchange{0, flow, size}
                                                                             : Exchange{flow, 0, size};
}

/// `own` is the field's value at the contact's cell.
template <class Geometry>
GK_PORTABLE Exchange exchange_at(const Stencil<Geometry>& stencil, Contact contact, double own,
                                 const double* values) {
  const Kind& cell = stencil.kind(contact.cell);
  const Kind& outside = stencil.kind(stencil.beside(contact.cell, contact.side));
  return exchange_of(
      stencil, contact,
      contact_flow(stencil.at(contact.cell), cell, cell.role != Role::free ? values[cell.source] : own,
                   outside, contact.side, values[outside.source]));
}

}  // namespace gridkiln::conduction
