#include "runner/jobs/simulation/shapes.hpp"

#include <algorithm>

namespace gridkiln {
namespace {

using config::Decimal;
using config::Wide;
using UnsignedWide = unsigned __int128;

/// A 256-bit number, for squares of lengths in very small units.
struct Square {
  UnsignedWide high = 0;
  UnsignedWide low = 0;

  Square operator+(Square other) const {
    const UnsignedWide sum = low + other.low;
    return {high + other.high + (sum < low ? 1 : 0), sum};
  }
  auto operator<=>(const Square&) const = default;
};

Square square(Wide value) {
  const auto size = static_cast<UnsignedWide>(value < 0 ? -value : value);
  const UnsignedWide top = size >> 64U;
  const UnsignedWide bottom = static_cast<std::uint64_t>(size);
  const UnsignedWide cross = top * bottom;
  return Square{top * top, bottom * bottom} + Square{cross >> 63U, cross << 65U};
}

class ExactCircle {
 public:
  explicit ExactCircle(Circle circle)
      : ruler_(circle.cell > 0 ? circle.cell : 1),
        first_centre_(circle.cell > 0 ? ruler_.cell() / 2 : 0),
        x_(ruler_(circle.x) - first_centre_),
        y_(ruler_(circle.y) - first_centre_),
        limit_(square(ruler_(circle.radius))) {}

  [[nodiscard]] bool covers(int x, int y) const {
    return square(x * ruler_.cell() - x_) + square(y * ruler_.cell() - y_) <= limit_;
  }

  [[nodiscard]] Cell nearest_cell(GridSize grid) const {
    const auto nearest = [&](Wide position, int side) {
      return static_cast<int>(std::clamp<Wide>((position + ruler_.cell() / 2) / ruler_.cell(), 0, side - 1));
    };
    return {nearest(x_, grid.width), nearest(y_, grid.height)};
  }

 private:
  Ruler ruler_;
  Wide first_centre_;
  Wide x_;  // from the first centre
  Wide y_;
  Square limit_;
};

int divide_down(Wide value, Wide divisor) {
  return static_cast<int>((value - wrap_around(value, divisor)) / divisor);
}

/// The half-open run within [0, side) for which `covered` holds, around `inside`, for which it does.
template <class Covered>
std::pair<int, int> run_around(int inside, int side, Covered covered) {
  const auto furthest = [&](int outside) {
    int reached = inside;
    while (std::abs(outside - reached) > 1) {
      const int middle = reached + (outside - reached) / 2;
      (covered(middle) ? reached : outside) = middle;
    }
    return reached;
  };
  return {furthest(-1), furthest(side) + 1};
}

/// The runs of cells that a circle covers; it must cover one.
class CircleRows {
 public:
  CircleRows(Circle circle, GridSize grid)
      : exact_(circle), grid_(grid), nearest_(exact_.nearest_cell(grid)) {}

  [[nodiscard]] std::pair<int, int> columns(int y) const {
    return run_around(nearest_.x, grid_.width, [&](int x) { return exact_.covers(x, y); });
  }

  [[nodiscard]] Box box() const {
    const auto [top, bottom] =
        run_around(nearest_.y, grid_.height, [&](int y) { return exact_.covers(nearest_.x, y); });
    const auto [left, right] = columns(nearest_.y);
    return {left, top, right - left, bottom - top};
  }

 private:
  ExactCircle exact_;
  GridSize grid_;
  Cell nearest_;
};

}  // namespace

Ruler::Ruler(double cell) : unit_(Decimal::of(cell).magnitude() - 26), cell_((*this)(cell)) {}

Wide Ruler::operator()(double length) const { return Decimal::of(length).truncated_to(unit_).value_or(0); }

std::optional<Box> clip(Box box, GridSize grid) {
  const int x = std::max(box.x, 0);
  const int y = std::max(box.y, 0);
  const int right = std::min(box.x + box.width, grid.width);
  const int bottom = std::min(box.y + box.height, grid.height);
  if (right <= x || bottom <= y) return std::nullopt;
  return Box{x, y, right - x, bottom - y};
}

Box cells_in_rectangle(double x, double y, double width, double height, double cell) {
  const Ruler ruler(cell);
  const auto first_from = [&](Wide edge) { return -divide_down(ruler.cell() / 2 - edge, ruler.cell()); };
  const Cell corner{first_from(ruler(x)), first_from(ruler(y))};
  return {corner.x, corner.y, first_from(ruler(x) + ruler(width)) - corner.x,
          first_from(ruler(y) + ruler(height)) - corner.y};
}

Box cell_at(double x, double y, double cell) {
  const Ruler ruler(cell);
  return {divide_down(ruler(x), ruler.cell()), divide_down(ruler(y), ruler.cell()), 1, 1};
}

bool covers_a_cell(Circle circle, GridSize grid) {
  const ExactCircle exact(circle);
  const Cell nearest = exact.nearest_cell(grid);
  return exact.covers(nearest.x, nearest.y);
}

std::int64_t count_cells(Circle circle, GridSize grid) {
  const CircleRows rows(circle, grid);
  const Box box = rows.box();
  std::int64_t count = 0;
  for (int y = box.y; y < box.y + box.height; ++y) {
    const auto [begin, end] = rows.columns(y);
    count += end - begin;
  }
  return count;
}

Region rasterise(Circle circle, GridSize grid) {
  const CircleRows rows(circle, grid);
  const Box box = rows.box();
  std::vector<std::uint8_t> bits(box.bitmap_pitch() * box.height);
  for (int row = 0; row < box.height; ++row) {
    const auto [begin, end] = rows.columns(box.y + row);
    for (int x = begin; x < end; ++x) box.add(bits.data(), x - box.x, row);
  }
  return {box, std::make_shared<const std::vector<std::uint8_t>>(std::move(bits))};
}

}  // namespace gridkiln
