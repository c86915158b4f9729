#include "runner/jobs/conduction/outline.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gridkiln {
namespace {

using Corner = std::array<double, 2>;
using Range = std::array<double, 2>;

Range grid_range(const Mesh& mesh, int axis) {
  return {mesh.face(axis, 0), mesh.face(axis, mesh.grid[axis])};
}
Range clipped(Range range, Range within) {
  return {std::clamp(range[0], within[0], within[1]), std::clamp(range[1], within[0], within[1])};
}
double length_of(Range range) { return range[1] - range[0]; }

/// By the midpoint rule.
template <class Height>
double integral(Range range, int strips, Height height) {
  double sum = 0;
  for (int strip = 0; strip < strips; ++strip)
    sum += height(range[0] + (strip + 0.5) * length_of(range) / strips);
  return sum * length_of(range) / strips;
}

/// Of a ball's part inside the grid, along some axes.
double ball_measure(const Point& centre, double square, std::span<const std::pair<int, Range>> axes,
                    int strips) {
  const auto& [axis, within] = axes[0];
  const double radius = std::sqrt(std::max(square, 0.0));
  const Range chord = clipped({centre[axis] - radius, centre[axis] + radius}, within);
  if (axes.size() == 1) return length_of(chord);
  return integral(chord, strips, [&, middle = centre[axis]](double place) {
    return ball_measure(centre, square - (place - middle) * (place - middle), axes.subspan(1), strips);
  });
}

/// In a plane, the layer counts with its thickness.
double true_volume(const Round& round, const Mesh& mesh) {
  std::vector<std::pair<int, Range>> curved;
  double length = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const Range within = grid_range(mesh, axis);
    if (round.axis != axis) curved.emplace_back(axis, within);
    if (round.axis == axis)
      length = length_of(
          round.length ? clipped({round.centre[axis], round.centre[axis] + *round.length}, within) : within);
  }
  return length * ball_measure(round.centre, round.radius * round.radius, curved, round.axis ? 256 : 64);
}

double true_volume(const Polygon& polygon, const Mesh& mesh) {
  const auto [top, bottom] =
      std::ranges::minmax(polygon.corners, {}, [](const Corner& corner) { return corner[1]; });
  const Range across = grid_range(mesh, 0);
  return length_of(grid_range(mesh, 2)) *
         integral(clipped({top[1], bottom[1]}, grid_range(mesh, 1)), 4096, [&](double y) {
           std::vector<double> crossings;
           for (Corner from = polygon.corners.back(); const Corner& to : polygon.corners) {
             if ((from[1] <= y) != (to[1] <= y))
               crossings.push_back(from[0] + (y - from[1]) / (to[1] - from[1]) * (to[0] - from[0]));
             from = to;
           }
           std::ranges::sort(crossings);
           double covered = 0;
           for (std::size_t at = 0; at < crossings.size(); at += 2)
             covered += length_of(clipped({crossings[at], crossings[at + 1]}, across));
           return covered;
         });
}

/// The true area of a patch with this normal, over that of its staircase.
double share_for(const Point& normal) {
  const double steps = std::abs(normal[0]) + std::abs(normal[1]) + std::abs(normal[2]);
  return steps > 0 ? std::sqrt(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]) / steps
                   : 1;
}

Point nearest_normal(const Polygon& polygon, double x, double y) {
  double least = std::numeric_limits<double>::infinity();
  Point normal{};
  for (Corner from = polygon.corners.back(); const Corner& to : polygon.corners) {
    const Corner side{to[0] - from[0], to[1] - from[1]};
    const double along = std::clamp(
        ((x - from[0]) * side[0] + (y - from[1]) * side[1]) / (side[0] * side[0] + side[1] * side[1]), 0.0,
        1.0);
    const Corner gap{x - from[0] - along * side[0], y - from[1] - along * side[1]};
    if (const double square = gap[0] * gap[0] + gap[1] * gap[1]; square < least) {
      least = square;
      normal = {side[1], -side[0], 0};
    }
    from = to;
  }
  return normal;
}

}  // namespace

Coverage coverage_of(const Shape& shape, const Mesh& mesh, std::optional<int> ignored_axis) {
  constexpr int kAmpleRows = 40'000;
  if (file_of(shape) != nullptr || std::holds_alternative<Point>(shape)) return {};
  const Box box = box_around(shape, mesh).value();
  const auto length = [&](int axis, int begin, int end) {
    return static_cast<double>(mesh[axis].face(end) - mesh[axis].face(begin));
  };
  const double unit = mesh.ruler.number(1);
  if (const auto* block = std::get_if<Block>(&shape)) {
    Coverage found{box.cells()};
    for (int axis = 0; axis < block->dimensions; ++axis) {
      const Range own{block->corner[axis], block->corner[axis] + block->size[axis]};
      if (ignored_axis != axis)
        found.share *= unit * length(axis, box.begin(axis), box.end(axis)) /
                       length_of(clipped(own, grid_range(mesh, axis)));
    }
    return found;
  }
  const int layers = is_prism(shape) ? box.depth : 1;  // taken at once
  if (box.rows() / layers > kAmpleRows) return {};
  const RowCutter runs = rows_of(shape, mesh, box);
  Coverage found{0, 0};
  for (std::int64_t row = 0; row < box.rows() / layers; ++row) {
    const Cell first = box.start_of_row(row);
    for (const auto& [begin, end] : runs(first.y, first.z)) {
      found.cells += std::int64_t{end - begin} * layers;
      found.share += unit * length(0, begin, end) * unit * length(1, first.y, first.y + 1) * unit *
                     length(2, first.z, first.z + layers);
    }
  }
  const auto* round = std::get_if<Round>(&shape);
  found.share /= round != nullptr ? true_volume(*round, mesh) : true_volume(std::get<Polygon>(shape), mesh);
  return found;
}

decltype(conduction::Area::share) face_share(const Shape& shape, const Mesh& mesh) {
  const Point origin{mesh.face(0, 0), mesh.face(1, 0), mesh.face(2, 0)};
  if (const auto* round = std::get_if<Round>(&shape)) {
    return [origin, round = *round](const Point& place, int across) {
      Point normal{};
      for (int axis = 0; axis < 3; ++axis)
        normal[axis] = round.axis == axis ? 0 : origin[axis] + place[axis] - round.centre[axis];
      return round.axis == across ? 1 : share_for(normal);
    };
  }
  const auto* polygon = std::get_if<Polygon>(&shape);
  if (polygon == nullptr) return nullptr;
  return [origin, polygon = *polygon](const Point& place, int across) {
    return across == 2 ? 1 : share_for(nearest_normal(polygon, origin[0] + place[0], origin[1] + place[1]));
  };
}

}  // namespace gridkiln
