#pragma once

#include <optional>
#include <variant>

#include "kernels/grid/region.hpp"
#include "runner/config/decimal.hpp"
#include "runner/config/job.hpp"

namespace gridkiln {

/// Lengths as the decimals that were typed, in whole units of about 10^-25 of a cell; finer digits are
/// dropped. Lengths of up to 10^10 cells fit.
class Ruler {
 public:
  explicit Ruler(double cell);
  [[nodiscard]] config::Wide operator()(double length) const;
  [[nodiscard]] config::Wide cell() const { return cell_; }

 private:
  int unit_;
  config::Wide cell_;
};

/// The cells whose centres have dx² + dy² <= radius², taking the numbers as the decimals that were typed.
struct Circle {
  double x = 0;
  double y = 0;
  double radius = 0;
  double cell = 0;  // if lengths are metres from the grid's corner; 0 if they are cells from the first centre
};

/// A rectangle, which may reach outside the grid; a circle; or the path of a mask image.
using Shape = std::variant<Box, Circle, LocatedPath>;

/// The part inside the grid, if there is one.
std::optional<Box> clip(Box box, GridSize grid);

/// The cells whose centres lie in a half-open rectangle of metres.
Box cells_in_rectangle(double x, double y, double width, double height, double cell);

/// The cell that a point lies in, in metres.
Box cell_at(double x, double y, double cell);

bool covers_a_cell(Circle circle, GridSize grid);

/// The circle must cover a cell.
std::int64_t count_cells(Circle circle, GridSize grid);

/// The circle must cover a cell.
Region rasterise(Circle circle, GridSize grid);

}  // namespace gridkiln
