#pragma once

// Where the cells lie, in the job's own coordinates. The arithmetic is exact in the decimals that were typed.
#include <array>
#include <memory>
#include <vector>

#include "kernels/grid/box.hpp"
#include "runner/config/decimal.hpp"

namespace gridkiln {

inline constexpr std::array kAxisNames{"x", "y", "z"};
inline constexpr std::array kSizeNames{"width", "height", "depth"};

using Point = std::array<double, 3>;

/// In a Ruler's units.
using Length = config::Wide;

/// Gives lengths in whole units of about 10^-25 of a cell; finer digits are dropped. Lengths of up to 10^10
/// cells fit.
class Ruler {
 public:
  explicit Ruler(double cell) : unit_(config::Decimal::of(cell).magnitude() - 26) {}
  [[nodiscard]] Length operator()(double length) const {
    return config::Decimal::of(length).truncated_to(unit_).value_or(0);
  }
  /// The nearest double.
  [[nodiscard]] double number(Length length) const { return config::Decimal{length, unit_}.to_double(); }
  bool operator==(const Ruler&) const = default;

 private:
  int unit_;
};

/// The cells along one axis: equal, or graded.
struct MeshAxis {
  int count = 1;
  Length origin = 0;
  Length cell = 0;
  std::shared_ptr<const std::vector<Length>> faces = nullptr;  // if graded, from the origin on

  [[nodiscard]] Length face(int index) const { return faces ? (*faces)[index] : origin + index * cell; }
  [[nodiscard]] Length centre(int index) const { return face(index) + width(index) / 2; }
  [[nodiscard]] Length width(int index) const { return face(index + 1) - face(index); }
  [[nodiscard]] Length extent() const { return face(count) - origin; }

  /// From -1 to `count`. A face belongs to the cell after it.
  [[nodiscard]] int cell_at(Length place) const;
  /// From 0 to `count`.
  [[nodiscard]] int first_centre_from(Length place) const;
  [[nodiscard]] int nearest_centre(Length place) const;
  /// From the first face, for a place within the grid.
  [[nodiscard]] double in_cells(Length place) const;

  /// Graded ones are equal only to their copies.
  bool operator==(const MeshAxis&) const = default;
};

struct Mesh {
  /// Cells that are counted, with their centres at whole numbers.
  explicit Mesh(GridSize size = {});
  bool operator==(const Mesh&) const = default;
  /// In metres.
  Mesh(const Ruler& of, const std::vector<MeshAxis>& given);

  GridSize grid;
  Ruler ruler;
  std::array<MeshAxis, 3> axes;
  bool is_physical = false;

  const MeshAxis& operator[](int axis) const { return axes[axis]; }
  [[nodiscard]] bool is_graded() const { return axes[0].faces != nullptr; }
  [[nodiscard]] double face(int axis, int index) const { return ruler.number(axes[axis].face(index)); }
  [[nodiscard]] double centre(int axis, int index) const { return ruler.number(axes[axis].centre(index)); }
  [[nodiscard]] double width(int axis, int index) const { return ruler.number(axes[axis].width(index)); }
};

/// The layer of cells that a picture shows. That of a plane is all of it.
struct Slice {
  int axis = 2;
  int index = 0;

  static Slice middle(const Mesh& mesh, int axis) {
    return {axis, mesh[axis].cell_at(mesh[axis].origin + mesh[axis].extent() / 2)};
  }
  [[nodiscard]] int across() const { return axis == 0 ? 1 : 0; }
  [[nodiscard]] int down() const { return axis == 2 ? 1 : 2; }
  [[nodiscard]] GridSize size(GridSize grid) const { return {grid[across()], grid[down()]}; }
  [[nodiscard]] Cell cell(int column, int row) const {
    Cell at{index, index, index};
    at[across()] = column;
    at[down()] = row;
    return at;
  }
};

}  // namespace gridkiln
