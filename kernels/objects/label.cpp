#include "kernels/objects/label.hpp"

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/map_pixels.hpp"
#include "kernels/objects/forest.hpp"
#include "kernels/objects/watershed.hpp"

namespace gridkiln::objects {
namespace {

using filters::Plane;
using filters::PlaneView;
using filters::Workspace;

struct IsSet {
  PlaneView plane;
  filters::Hole hole;
  GK_PORTABLE int operator()(int x, int y) const {
    const float value = plane(x, y);
    return std::fabs(value) > 0 && !hole.is(value) ? 1 : 0;
  }
};

struct EitherIsSet {
  IsSet first;
  IsSet second;
  GK_PORTABLE float operator()(int x, int y) const { return static_cast<float>(first(x, y) | second(x, y)); }
};

struct FromArray {
  const int* values;
  int width;
  GK_PORTABLE int operator()(int x, int y) const { return values[y * width + x]; }
};

struct PlantRoots {
  int* parents;
  GK_PORTABLE void operator()(int run) const { parents[run] = run; }
};

struct JoinToRowAbove {
  RunsView runs;
  Forest forest;
  int reach;
  bool joins_zeros;
  GK_PORTABLE void operator()(int run) const {
    const Run own = runs[run];
    const int value = runs.values[run];
    if (own.y == 0 || (value == 0) != joins_zeros) return;
    const int last = runs.run_at(smaller(own.right + reach, runs.size.width) - 1, own.y - 1);
    for (int above = runs.run_at(larger(own.left - reach, 0), own.y - 1); above <= last; ++above) {
      if (runs.values[above] == value) forest.join(run, above);
    }
  }
};

struct NoteRoots {
  Forest forest;
  int* roots;
  GK_PORTABLE void operator()(int run) const { roots[run] = forest.root_of(run); }
};

/// For each run, the first of those that are connected to it and have its value. It joins either the runs of
/// 0, or the others.
Buffer<int> connect(Workspace& workspace, const Runs& runs, bool joins_corners, bool joins_zeros) {
  const Buffer<int> parents = workspace.allocate<int>(runs.count);
  Buffer<int> roots = workspace.allocate<int>(runs.count);
  const Forest forest{parents.data()};
  for_each_branchy(workspace.stream(), runs.count, PlantRoots{parents.data()});
  for_each_branchy(workspace.stream(), runs.count,
                   JoinToRowAbove{runs.view, forest, joins_corners ? 1 : 0, joins_zeros});
  for_each_branchy(workspace.stream(), runs.count, NoteRoots{forest, roots.data()});
  return roots;
}

Buffer<int> zeros(Workspace& workspace, int count) {
  Buffer<int> buffer = workspace.allocate<int>(count);
  buffer.clear();
  return buffer;
}

struct MarkOutside {
  RunsView runs;
  const int* roots;
  int* is_outside;
  GK_PORTABLE void operator()(int run) const {
    const Run own = runs[run];
    const bool is_at_edge =
        own.y == 0 || own.y == runs.size.height - 1 || own.left == 0 || own.right == runs.size.width;
    if (is_at_edge && runs.values[run] == 0) atomics::store(is_outside + roots[run], 1);
  }
};

struct Filled {
  RunsView runs;
  const int* roots;
  const int* is_outside;
  GK_PORTABLE float operator()(int x, int y) const {
    return static_cast<float>(1 - is_outside[roots[runs.run_at(x, y)]]);
  }
};

/// Only the roots of objects get an area.
struct AddAreas {
  RunsView runs;
  const int* roots;
  int* areas;
  GK_PORTABLE void operator()(int run) const {
    if (runs.values[run] != 0) atomics::add(areas + roots[run], runs.starts[run + 1] - runs.starts[run]);
  }
};

struct MarkLargeEnough {
  const int* areas;
  int min_area;
  std::uint32_t* marks;
  GK_PORTABLE void operator()(int run) const { marks[run] = areas[run] >= min_area ? 1 : 0; }
};

struct NumberRuns {
  const int* roots;
  const std::uint32_t* before;
  int* numbers;
  GK_PORTABLE void operator()(int run) const {
    const std::uint32_t through = before[roots[run] + 1];
    numbers[run] = through > before[roots[run]] ? static_cast<int>(through) : 0;
  }
};

struct ValueOfRun {
  RunsView runs;
  GK_PORTABLE float operator()(int x, int y) const {
    return static_cast<float>(runs.values[runs.run_at(x, y)]);
  }
};

/// Replaces the runs' values by the numbers of their objects, and gives how many there are.
int number_objects(Workspace& workspace, const Runs& runs, bool joins_corners, int min_area) {
  const Stream& stream = workspace.stream();
  const Buffer<int> roots = connect(workspace, runs, joins_corners, false);
  const Buffer<int> areas = zeros(workspace, runs.count);
  const Buffer<std::uint32_t> before = workspace.allocate<std::uint32_t>(runs.count + 1);
  for_each_branchy(stream, runs.count, AddAreas{runs.view, roots.data(), areas.data()});
  for_each_branchy(stream, runs.count, MarkLargeEnough{areas.data(), larger(min_area, 1), before.data()});
  const int count = number_off(workspace, before);
  for_each_branchy(stream, runs.count, NumberRuns{roots.data(), before.data(), runs.values.data()});
  return count;
}

}  // namespace

Plane mask_of(Workspace& workspace, std::span<const Plane> planes, filters::Hole hole) {
  Plane mask = filters::map_pixels(workspace, planes[0].view.size,
                                   EitherIsSet{{planes[0].view, hole}, {planes.back().view, hole}});
  for (std::size_t at = 1; at + 1 < planes.size(); ++at)
    mask =
        filters::map_pixels(workspace, mask.view.size, EitherIsSet{{mask.view, {}}, {planes[at].view, hole}});
  return mask;
}

void require_countable(std::int64_t objects) {
  constexpr int kMostLabels = 1 << 24;
  if (objects > kMostLabels)
    throw filters::FilterError("a page may have 16,777,216 objects, and this has " + std::to_string(objects));
}

filters::Image fill_holes(Workspace& workspace, filters::Image image) {
  return filters::filter_colours(workspace, std::move(image), [&](const Plane& plane) {
    const Runs runs = find_runs(workspace, plane.view.size, IsSet{plane.view, {}});
    const Buffer<int> roots = connect(workspace, runs, false, true);
    const Buffer<int> is_outside = zeros(workspace, runs.count);
    for_each_branchy(workspace.stream(), runs.count, MarkOutside{runs.view, roots.data(), is_outside.data()});
    return filters::map_pixels(workspace, plane.view.size,
                               Filled{runs.view, roots.data(), is_outside.data()});
  });
}

Labels label(Workspace& workspace, filters::Image image, const Labelling& how, filters::Hole hole) {
  image = filters::straight(workspace, std::move(image));
  const ImageSize size = image.size();
  const bool is_gray = image.colours == 1;
  const Plane mask = is_gray
                         ? image.planes[0]
                         : mask_of(workspace, {image.planes.data(), std::size_t{1} * image.colours}, hole);
  Runs runs = find_runs(workspace, size, IsSet{mask.view, is_gray ? hole : filters::Hole{}});
  if (how.min_distance) {
    number_objects(workspace, runs, how.joins_corners, 0);
    const Buffer<int> basins = watershed(workspace, runs, how.joins_corners, *how.min_distance);
    runs = find_runs(workspace, size, FromArray{basins.data(), size.width});
  }
  const int count = number_objects(workspace, runs, how.joins_corners, how.min_area);
  require_countable(count);
  return {filters::map_pixels(workspace, size, ValueOfRun{runs.view}), count};
}

}  // namespace gridkiln::objects
