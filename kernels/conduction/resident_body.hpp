#pragma once

#include <functional>
#include <type_traits>

#include "kernels/conduction/body.hpp"
#include "kernels/device/buffer.hpp"
#include "kernels/device/ordered_sum.hpp"
#include "kernels/grid/padded.hpp"

namespace gridkiln::conduction {

struct SolveFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct FlowsNotFinite : SolveFailed {
  FlowsNotFinite() : SolveFailed("the heat flows are not finite") {}
  double time = 0;  // at which the step began
};

/// For messages.
std::string two_digits(double value);

/// Totals since the start.
struct Totals {
  Exchange heat{};  // J; W for a steady state
  std::int64_t iterations = 0;
  double residual = 0;                  // the largest that a solve left, relative to its right-hand side
  std::vector<double> by_surface = {};  // J; none for a steady state
  std::int64_t newton_iterations = 0;
  std::int64_t cut_steps = 0;
};

/// A body's contacts, in the segments that they are summed in.
struct ContactLists {
  std::vector<Contact> all;
  std::vector<Segment> segments;
  std::vector<int> segment_surfaces;  // -1 in the first list
  std::vector<int> repeats;           // where each of the second list is in the first
};

/// In time, they are listed a second time, surface by surface.
ContactLists list_contacts(const Body& body, Method method);
/// Of a Cutout, so that its segments end where the whole body's do. `begun` has the number of contacts that
/// the latest segment has before the cut: for the first list, and then for each surface.
ContactLists list_contacts(const Body& body, std::span<const int> begun);

/// Adds what the contacts and heaters brought in `seconds`, given the sums over the segments and the sources'
/// values.
void add_heat(const Body& body, std::span<const int> segment_surfaces, std::span<const Exchange> sums,
              const double* values, double seconds, Totals& totals);

/// A body and its temperatures on a device.
struct ResidentBody {
  ResidentBody(Device device, const Body& of, const ContactLists& lists);

  [[nodiscard]] int cells() const { return static_cast<int>(codes.size()); }
  [[nodiscard]] int segment_count() const { return static_cast<int>(segment_surfaces.size()); }

  /// Calls `use` with the stencil of the body's geometry.
  template <class Use>
  auto with_stencil(Use use) const {
    return std::visit(use, stencil);
  }

  /// The same with the laws of a nonlinear body.
  template <class Use>
  auto with_laws(Use use) const {
    return with_stencil([&]<class Geometry>(const Stencil<Geometry>& cells) {
      return use(
          NonlinearStencil<Geometry>{cells, {laws.data(), pieces.data(), body.laws().kelvins_at_zero}});
    });
  }

  /// For a steady body whose free cells touch no given temperature. Throws SolveFailed if it has any.
  void require_no_free_cells() const;

  void add_heat(std::span<const Exchange> sums, const double* values, double seconds, Totals& totals) const {
    conduction::add_heat(body, segment_surfaces, sums, values, seconds, totals);
  }

  static constexpr std::size_t kBytesACell = sizeof(Code) + sizeof(double);
  const Body& body;
  Stream stream;
  Buffer<Code> codes;
  Buffer<Kind> kinds;
  Buffer<Interval> intervals;
  Buffer<Law> laws;
  Buffer<Piece> pieces;
  AnyStencil stencil;
  Buffer<double> field;
  Buffer<Contact> contacts;  // see ContactLists
  Buffer<Segment> segments;
  std::vector<int> segment_surfaces;
  std::vector<int> repeats;
};

/// The terms of the sums over the contacts.
template <class Operator, class At = View>
struct ExchangeTerm {
  Operator stencil;
  const Contact* contacts;
  At field;
  const double* values;

  GK_PORTABLE Exchange operator()(int index) const {
    return exchange_at(stencil, contacts[index], field[contacts[index].cell], values);
  }
};

/// A field's matrix: the heat that each free cell loses, with `shift` times its capacity added; or, if
/// `shift` is a View, with its own entry of that.
template <class Operator, class Shift = double>
struct CellMatrix {
  Operator stencil;
  Shift shift;

  [[nodiscard]] GK_PORTABLE bool has(int index) const { return stencil.is_free(index); }
  [[nodiscard]] GK_PORTABLE double storage(int index) const {
    if constexpr (std::is_same_v<Shift, View>) {
      return shift[index];
    } else {
      return shift * stencil.capacity(index);
    }
  }
  [[nodiscard]] GK_PORTABLE double diagonal(int index) const {
    return stencil.stiffness(index) + storage(index);
  }

  /// `own` is `at[index]`.
  template <class At>
  [[nodiscard]] GK_PORTABLE double times(int index, double own, const At& at) const {
    return storage(index) * own - stencil.face_flows(index, own, at, nullptr);
  }
};

}  // namespace gridkiln::conduction
