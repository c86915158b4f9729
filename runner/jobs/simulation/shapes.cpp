#include "runner/jobs/simulation/shapes.hpp"

#include <algorithm>

namespace gridkiln {
namespace {

using UnsignedWide = unsigned __int128;

/// A signed 256-bit number, for products of lengths.
struct Product {
  Length high = 0;
  UnsignedWide low = 0;

  Product operator+(Product other) const {
    const UnsignedWide sum = low + other.low;
    return {high + other.high + (sum < low ? 1 : 0), sum};
  }
  auto operator<=>(const Product&) const = default;
};

Product times(Length first, Length second) {
  const auto low_half = [](Length value) { return Length{static_cast<std::uint64_t>(value)}; };
  const auto shifted = [](Length value) {
    return Product{value >> 64, static_cast<UnsignedWide>(value) << 64U};
  };
  const Product ends{(first >> 64) * (second >> 64), static_cast<UnsignedWide>(low_half(first)) *
                                                         static_cast<UnsignedWide>(low_half(second))};
  return ends + shifted((first >> 64) * low_half(second)) + shifted(low_half(first) * (second >> 64));
}

/// The last index from `inside` towards `outside` for which `holds`, which does for the first and not the
/// second.
template <class Holds>
int furthest(int inside, int outside, Holds holds) {
  while (std::abs(outside - inside) > 1) {
    const int middle = inside + (outside - inside) / 2;
    (holds(middle) ? inside : outside) = middle;
  }
  return inside;
}

Box narrowed(const Box& box, const Mesh& mesh, int axis, double from, double length) {
  const Length begin = mesh.ruler(from);
  return box.with(axis, mesh[axis].first_centre_from(begin),
                  mesh[axis].first_centre_from(begin + mesh.ruler(length)));
}

class ExactRound {
 public:
  ExactRound(const Round& round, const Mesh& mesh)
      : mesh_(mesh), axis_(round.axis), limit_(times(mesh.ruler(round.radius), mesh.ruler(round.radius))) {
    for (int axis = 0; axis < 3; ++axis) {
      centre_[axis] = mesh.ruler(round.centre[axis]);
      nearest_[axis] = mesh[axis].nearest_centre(centre_[axis]);
    }
  }

  /// Along an axis on which it is curved, through the cell that is nearest to its centre.
  [[nodiscard]] std::pair<int, int> run(int axis) const { return run(axis, nearest_); }
  [[nodiscard]] std::pair<int, int> run(int axis, Cell through) const {
    const auto holds = [&](int index) {
      through[axis] = index;
      return covers(through);
    };
    if (!holds(nearest_[axis])) return {};
    return {furthest(nearest_[axis], -1, holds), furthest(nearest_[axis], mesh_.grid[axis], holds) + 1};
  }

 private:
  [[nodiscard]] bool covers(Cell cell) const {
    Product square;
    for (int axis = 0; axis < 3; ++axis) {
      const Length distance = mesh_[axis].centre(cell[axis]) - centre_[axis];
      if (axis_ != axis) square = square + times(distance, distance);
    }
    return square <= limit_;
  }

  const Mesh& mesh_;
  std::optional<int> axis_;
  Product limit_;
  std::array<Length, 3> centre_{};
  Cell nearest_;
};

class ExactPolygon {
 public:
  ExactPolygon(const Polygon& polygon, const Mesh& mesh) : mesh_(mesh) {
    for (const auto& [x, y] : polygon.corners) corners_.push_back({mesh.ruler(x), mesh.ruler(y)});
  }

  [[nodiscard]] Runs operator()(int row, int /*z*/) const {
    const Length y = mesh_[1].centre(row);
    std::vector<int> crossings;
    for (std::size_t at = 0; at < corners_.size(); ++at) {
      const auto ends =
          std::ranges::minmax(corners_[at], corners_[(at + 1) % corners_.size()], {}, &Corner::y);
      if (y < ends.min.y || y >= ends.max.y) continue;
      const Product reach = times(y - ends.min.y, ends.max.x - ends.min.x);
      const auto is_before = [&](int x) {
        return times(mesh_[0].centre(x) - ends.min.x, ends.max.y - ends.min.y) < reach;
      };
      crossings.push_back(furthest(-1, mesh_.grid.width, is_before) + 1);
    }
    std::ranges::sort(crossings);
    Runs runs;
    for (std::size_t at = 0; at < crossings.size(); at += 2) {
      if (crossings[at] < crossings[at + 1]) runs.emplace_back(crossings[at], crossings[at + 1]);
    }
    return runs;
  }

  [[nodiscard]] Box box() const {
    const auto [top, bottom] = std::ranges::minmax(corners_, {}, &Corner::y);
    const auto [left, right] = std::ranges::minmax(corners_, {}, &Corner::x);
    const int end = mesh_[1].first_centre_from(bottom.y);
    int y = mesh_[1].first_centre_from(top.y);
    while (y < end && (*this)(y, 0).empty()) ++y;
    return Box::of(mesh_.grid)
        .with(0, mesh_[0].first_centre_from(left.x), mesh_[0].first_centre_from(right.x))
        .with(1, y, end);
  }

 private:
  struct Corner {
    Length x;
    Length y;
  };
  const Mesh& mesh_;
  std::vector<Corner> corners_;
};

}  // namespace

const LocatedPath* file_of(const Shape& shape) {
  const auto* labels = std::get_if<Labels>(&shape);
  return labels != nullptr ? &labels->file : std::get_if<LocatedPath>(&shape);
}

std::optional<Box> box_around(const Shape& shape, const Mesh& mesh) {
  Box box = Box::of(mesh.grid);
  if (const auto* point = std::get_if<Point>(&shape)) {
    const auto cell = [&](int axis) { return mesh[axis].cell_at(mesh.ruler((*point)[axis])); };
    box = Box::of(Cell{cell(0), cell(1), cell(2)});
  } else if (const auto* block = std::get_if<Block>(&shape)) {
    for (int axis = 0; axis < block->dimensions; ++axis)
      box = narrowed(box, mesh, axis, block->corner[axis], block->size[axis]);
  } else if (const auto* round = std::get_if<Round>(&shape)) {
    const ExactRound exact(*round, mesh);
    for (int axis = 0; axis < 3; ++axis) {
      if (round->axis != axis) {
        const auto [begin, end] = exact.run(axis);
        box = box.with(axis, begin, end);
      } else if (round->length) {
        box = narrowed(box, mesh, axis, round->centre[axis], *round->length);
      }
    }
  } else {
    box = ExactPolygon(std::get<Polygon>(shape), mesh).box();
  }
  return overlap(box, Box::of(mesh.grid));
}

RowCutter rows_of(const Shape& shape, const Mesh& mesh, const Box& box) {
  if (const auto* polygon = std::get_if<Polygon>(&shape)) return ExactPolygon(*polygon, mesh);
  const auto* round = std::get_if<Round>(&shape);
  if (round == nullptr) return [box](int /*y*/, int /*z*/) { return Runs{{box.x, box.end(0)}}; };
  return [exact = ExactRound(*round, mesh), box](int y, int z) {
    const auto [begin, end] = exact.run(0, {0, y, z});
    return begin < end ? Runs{{std::max(begin, box.x), std::min(end, box.end(0))}} : Runs{};
  };
}

Region rasterise(const Shape& shape, const Mesh& mesh, const Box& box) {
  if (std::holds_alternative<Point>(shape) || std::holds_alternative<Block>(shape)) return {box};
  return Region::drawn(box, is_prism(shape), [&box, runs = rows_of(shape, mesh, box)](Cell first, auto add) {
    for (const auto& [begin, end] : runs(first.y, first.z)) {
      for (int x = std::max(begin, box.x), last = std::min(end, box.end(0)); x < last; ++x) add(x);
    }
  });
}

}  // namespace gridkiln
