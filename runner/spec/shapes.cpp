#include "runner/spec/shapes.hpp"

#include <algorithm>
#include <cmath>

#include "runner/spec/decimal.hpp"

namespace gridkiln {
namespace {

using spec::Decimal;
using spec::Wide;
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
      : x_(units(circle.x)), y_(units(circle.y)), limit_(square(units(circle.radius))) {}
  [[nodiscard]] bool covers(int x, int y) const {
    return square(x * cell_ - x_) + square(y * cell_ - y_) <= limit_;
  }

 private:
  /// Lengths of up to 10^10 cells fit; digits below 10^-25 of a cell are dropped.
  static Wide units(double length) {
    constexpr int kUnit = -25;
    Decimal value = Decimal::of(length);
    for (; value.exponent < kUnit; ++value.exponent) value.digits /= 10;
    return value.in_units(kUnit).value_or(0);
  }
  Wide cell_ = units(1);
  Wide x_;
  Wide y_;
  Square limit_;
};

Cell nearest_cell(Circle circle, GridSize grid) {
  const auto nearest = [](double position, int side) {
    return static_cast<int>(std::clamp(std::round(position), 0.0, side - 1.0));
  };
  return {nearest(circle.x, grid.width), nearest(circle.y, grid.height)};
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

}  // namespace

std::optional<Box> clip(Box box, GridSize grid) {
  const int x = std::max(box.x, 0);
  const int y = std::max(box.y, 0);
  const int right = std::min(box.x + box.width, grid.width);
  const int bottom = std::min(box.y + box.height, grid.height);
  if (right <= x || bottom <= y) return std::nullopt;
  return Box{x, y, right - x, bottom - y};
}

bool covers_a_cell(Circle circle, GridSize grid) {
  const Cell nearest = nearest_cell(circle, grid);
  return ExactCircle(circle).covers(nearest.x, nearest.y);
}

Region rasterise(Circle circle, GridSize grid) {
  const ExactCircle exact(circle);
  const Cell nearest = nearest_cell(circle, grid);
  const auto columns = [&](int y) {
    return run_around(nearest.x, grid.width, [&](int x) { return exact.covers(x, y); });
  };
  const auto [top, bottom] =
      run_around(nearest.y, grid.height, [&](int y) { return exact.covers(nearest.x, y); });
  const auto [left, right] = columns(nearest.y);
  const Box box{left, top, right - left, bottom - top};
  std::vector<std::uint8_t> bits(box.bitmap_pitch() * box.height);
  for (int row = 0; row < box.height; ++row) {
    const auto [begin, end] = columns(top + row);
    for (int x = begin; x < end; ++x) box.add(bits.data(), x - left, row);
  }
  return {box, std::make_shared<const std::vector<std::uint8_t>>(std::move(bits))};
}

}  // namespace gridkiln
