#include "runner/jobs/conduction/grading.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

namespace gridkiln {
namespace {

/// Sides nearer than this share of the smallest cell are one: they differ by a script's rounding.
constexpr int kNearestSides = 1'000'000;

/// With less growth, matching the cells on both sides of a face would take vast numbers of them.
constexpr double kLeastMatchedGrowth = 1.01;

struct Mark {
  bool is_flat = false;  // a side lies there
  int curves = 0;        // the ranges of curved shapes that begin there, less those that end
};
using Marks = std::map<Length, Mark>;

void mark(const Shape& shape, const Ruler& ruler, int axis, Marks& marks) {
  const auto add_side = [&](Length place) { marks[place].is_flat = true; };
  const auto add_curve = [&](Length from, Length to) {
    ++marks[std::min(from, to)].curves;
    --marks[std::max(from, to)].curves;
  };
  if (axis == 2 && is_prism(shape)) return;
  if (const auto* point = std::get_if<Point>(&shape)) add_side(ruler((*point)[axis]));
  if (const auto* block = std::get_if<Block>(&shape)) {
    add_side(ruler(block->corner[axis]));
    add_side(ruler(block->corner[axis]) + ruler(block->size[axis]));
  }
  if (const auto* round = std::get_if<Round>(&shape)) {
    const Length centre = ruler(round->centre[axis]);
    const Length end = centre + ruler(round->axis == axis ? round->length.value_or(0) : round->radius);
    add_curve(round->axis == axis ? centre : 2 * centre - end, end);
    if (round->axis != axis) return;
    add_side(centre);
    add_side(end);
  }
  if (const auto* polygon = std::get_if<Polygon>(&shape)) {
    for (std::array from = polygon->corners.back(); const std::array<double, 2>& to : polygon->corners) {
      if (from[axis] == to[axis] && from != to) add_side(ruler(to[axis]));
      if (from[0] != to[0] && from[1] != to[1]) add_curve(ruler(from[axis]), ruler(to[axis]));
      from = to;
    }
  }
}

/// Between two marks.
struct Stretch {
  Length begin = 0;
  Length length = 0;
  double widest = 0;
  std::array<double, 2> ends = {};  // the widest that its first and last cells may be
  std::vector<double> widths = {};

  /// Takes the fewest cells that span it within the limits, and narrows them all to fit. False for more than
  /// `most`.
  bool fill(double growth, std::size_t most) {
    const auto size = static_cast<double>(length);
    const auto spans = [&](std::size_t count) {
      widths.resize(count);
      double reach = ends[0];
      for (double& width : widths) width = std::exchange(reach, std::min(widest, reach * growth));
      reach = ends[1];
      for (auto width = widths.rbegin(); width != widths.rend(); ++width)
        *width = std::min(*width, std::exchange(reach, std::min(widest, reach * growth)));
      return std::accumulate(widths.begin(), widths.end(), 0.0) >= size * (1 - 1e-11);
    };
    std::size_t too_few = 0;
    std::size_t enough = 1;
    for (; !spans(enough); enough = std::min(most, 2 * enough)) {
      if (enough >= most) return false;
      too_few = enough;
    }
    while (enough - too_few > 1) {
      const std::size_t middle = (too_few + enough) / 2;
      (spans(middle) ? enough : too_few) = middle;
    }
    spans(enough);
    const double scale = size / std::accumulate(widths.begin(), widths.end(), 0.0);
    for (double& width : widths) width *= scale;
    return true;
  }
};

std::vector<Stretch> stretches_of(Marks marks, Length origin, Length end, Length min, Length max) {
  marks.try_emplace(end);
  std::vector<Stretch> all;
  const auto smallest = static_cast<double>(min);
  int curved = 0;
  for (Length begin = origin; const auto& [place, mark] : marks) {
    const bool needs_face = mark.is_flat || curved == 0 || curved + mark.curves == 0;
    if (place == end ||
        (needs_face && place > begin + min / kNearestSides && place < end - min / kNearestSides)) {
      all.push_back(
          {begin, place - begin, curved > 0 ? smallest : static_cast<double>(max), {smallest, smallest}});
      begin = place;
    }
    curved += mark.curves;
  }
  return all;
}

}  // namespace

std::optional<MeshAxis> graded_axis(const Ruler& ruler, int axis, Length origin, Length extent,
                                    const Grading& grading, std::span<const Shape> shapes) {
  Marks marks;
  for (const Shape& shape : shapes) mark(shape, ruler, axis, marks);
  std::vector<Stretch> stretches =
      stretches_of(std::move(marks), origin, origin + extent, ruler(grading.min), ruler(grading.max));

  // A short stretch has narrow cells, and its neighbours must then start from those.
  std::set<std::size_t> due;
  for (std::size_t number = 0; number < stretches.size(); ++number) due.insert(number);
  std::size_t cells = 0;
  while (!due.empty()) {
    const std::size_t number = due.extract(due.begin()).value();
    Stretch& stretch = stretches[number];
    cells -= stretch.widths.size();
    if (cells == kMostGradedCells || !stretch.fill(grading.growth, kMostGradedCells - cells))
      return std::nullopt;
    cells += stretch.widths.size();
    const auto match = [&](std::size_t wider, int end, std::size_t narrower) {
      const auto& ours = stretches[wider].widths;
      const auto& theirs = stretches[narrower].widths;
      if (ours.empty() || theirs.empty()) return;
      const double limit = grading.growth * (end == 0 ? theirs.back() : theirs.front());
      if ((end == 0 ? ours.front() : ours.back()) <= limit * (1 + 1e-10)) return;
      stretches[wider].ends[end] = std::min(stretches[wider].ends[end], limit);
      due.insert(wider);
    };
    for (const std::size_t after : {number, number + 1}) {
      if (grading.growth < kLeastMatchedGrowth || after == 0 || after == stretches.size()) continue;
      match(after - 1, 1, after);
      match(after, 0, after - 1);
    }
  }

  std::vector<Length> faces;
  for (const Stretch& stretch : stretches) {
    for (Length face = stretch.begin; const double width : stretch.widths)
      faces.push_back(std::exchange(face, face + static_cast<Length>(width)));
  }
  faces.push_back(origin + extent);
  return MeshAxis{static_cast<int>(cells), origin, 0,
                  std::make_shared<const std::vector<Length>>(std::move(faces))};
}

}  // namespace gridkiln
