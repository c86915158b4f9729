#include "runner/jobs/conduction/outline.hpp"

#include <algorithm>
#include <cmath>
#include <map>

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

/// In a plane, the layer counts with its thickness. With a side, it is the area of the section there.
double true_volume(const Round& round, const Mesh& mesh, std::optional<Side> side) {
  std::vector<std::pair<int, Range>> curved;
  double length = 1;
  double square = round.radius * round.radius;
  for (int axis = 0; axis < 3; ++axis) {
    const Range within = grid_range(mesh, axis);
    if (side && *side / 2 == axis) {
      const double distance = round.axis == axis ? 0 : within[*side % 2] - round.centre[axis];
      square -= distance * distance;
    } else if (round.axis != axis) {
      curved.emplace_back(axis, within);
    } else {
      length = length_of(
          round.length ? clipped({round.centre[axis], round.centre[axis] + *round.length}, within) : within);
    }
  }
  return length * ball_measure(round.centre, square, curved, curved.size() < 3 ? 256 : 64);
}

double true_area(const Polygon& polygon, const Mesh& mesh) {
  const auto [top, bottom] =
      std::ranges::minmax(polygon.corners, {}, [](const Corner& corner) { return corner[1]; });
  const Range across = grid_range(mesh, 0);
  return integral(clipped({top[1], bottom[1]}, grid_range(mesh, 1)), 4096, [&](double y) {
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

// A face counts with the outline's normal along the face's axis, where the outline crosses the line through
// the cells' centres. Those shares add up to the true area, and the faces that a staircase misses have hardly
// any.

class RoundShares {
 public:
  RoundShares(const Round& round, const Mesh& mesh) : round_(round), mesh_(mesh) {}

  double operator()(Cell cell, int side) const {
    if (round_.axis == side / 2) return 1;
    double square = 1;
    for (int axis = 0; axis < 3; ++axis) {
      if (axis == side / 2 || axis == round_.axis) continue;
      const double sine = (mesh_.centre(axis, cell[axis]) - round_.centre[axis]) / round_.radius;
      square -= sine * sine;
    }
    return std::sqrt(std::max(square, 0.0));
  }

 private:
  Round round_;
  const Mesh& mesh_;
};

class PolygonShares {
 public:
  PolygonShares(const Polygon& polygon, const Mesh& mesh) : mesh_(mesh) {
    for (Corner from = polygon.corners.back(); const Corner& to : polygon.corners) {
      const Corner side{to[0] - from[0], to[1] - from[1]};
      for (const int axis : {0, 1}) {
        const int other = 1 - axis;
        const auto [first, end] = std::minmax({mesh[other].first_centre_from(mesh.ruler(from[other])),
                                               mesh[other].first_centre_from(mesh.ruler(to[other]))});
        for (int line = first; line < end; ++line) {
          const double along = (mesh.centre(other, line) - from[other]) / side[other];
          crossings_[{axis, line}].emplace(
              from[axis] + along * side[axis],
              std::abs(side[other]) / std::sqrt(side[0] * side[0] + side[1] * side[1]));
        }
      }
      from = to;
    }
  }

  double operator()(Cell cell, int side) const {
    const int axis = side / 2;
    const auto line = axis < 2 ? crossings_.find({axis, cell[1 - axis]}) : crossings_.end();
    if (line == crossings_.end()) return 1;
    const double place = mesh_.face(axis, cell[axis] + side % 2);
    const auto after = line->second.lower_bound(place);
    const bool is_after =
        after == line->second.begin() ||
        (after != line->second.end() && after->first - place < place - std::prev(after)->first);
    return (is_after ? after : std::prev(after))->second;
  }

 private:
  const Mesh& mesh_;
  std::map<std::pair<int, int>, std::map<double, double>>
      crossings_;  // by axis and line, the share at each place
};

}  // namespace

Coverage coverage_of(const Shape& shape, const Mesh& mesh, std::optional<Side> side) {
  constexpr int kAmpleRows = 40'000;
  const auto* round = std::get_if<Round>(&shape);
  const auto* polygon = std::get_if<Polygon>(&shape);
  if (file_of(shape) != nullptr || std::holds_alternative<Point>(shape)) return {};
  Box box = box_around(shape, mesh).value();
  const int flat = side ? *side / 2 : -1;
  if (side) {
    const int layer = *side % 2 == 0 ? 0 : mesh.grid[flat] - 1;
    if (layer < box.begin(flat) || layer >= box.end(flat) || (polygon != nullptr && flat != 2)) return {};
    box = box.with(flat, layer, layer + 1);
  }
  const auto length = [&, unit = mesh.ruler.number(1)](int axis, int begin, int end) {
    return axis == flat ? 1 : unit * static_cast<double>(mesh[axis].face(end) - mesh[axis].face(begin));
  };
  if (const auto* block = std::get_if<Block>(&shape)) {
    Coverage found{box.cells()};
    for (int axis = 0; axis < block->dimensions; ++axis) {
      const Range own{block->corner[axis], block->corner[axis] + block->size[axis]};
      if (axis != flat)
        found.share *=
            length(axis, box.begin(axis), box.end(axis)) / length_of(clipped(own, grid_range(mesh, axis)));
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
      if (begin >= end) continue;
      found.cells += std::int64_t{end - begin} * layers;
      found.share +=
          length(0, begin, end) * length(1, first.y, first.y + 1) * length(2, first.z, first.z + layers);
    }
  }
  found.share /= round != nullptr ? true_volume(*round, mesh, side)
                                  : true_area(*polygon, mesh) * length(2, 0, mesh.grid.layers());
  return found;
}

decltype(conduction::Area::share) face_share(const Shape& shape, const Mesh& mesh) {
  if (const auto* round = std::get_if<Round>(&shape)) return RoundShares(*round, mesh);
  if (const auto* polygon = std::get_if<Polygon>(&shape)) return PolygonShares(*polygon, mesh);
  return nullptr;
}

}  // namespace gridkiln
