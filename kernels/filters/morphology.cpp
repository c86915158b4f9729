#include "kernels/filters/neighbourhood.hpp"

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/cpu_ranks.hpp"
#include "kernels/filters/map_separable.hpp"
#include "kernels/filters/map_windows.hpp"

namespace gridkiln::filters {
namespace {

template <bool IsGreatest>
struct Extreme {
  using Sum = std::int32_t;
  GK_PORTABLE static Sum of(Sum a, Sum b) { return IsGreatest ? larger(a, b) : smaller(a, b); }

  GK_PORTABLE static Sum start() { return IsGreatest ? INT32_MIN : INT32_MAX; }
  GK_PORTABLE static Sum add(Sum sum, int /*tap*/, float value) { return of(sum, order_key(value)); }
  GK_PORTABLE static float value(Sum sum) { return from_order_key(sum); }
  GK_PORTABLE static float finish(float value) { return value; }
};

/// A disk is a union of rectangles, from tall and narrow to low and wide. Plane 0 is the extreme over a
/// rectangle's middle row, and plane 1 that over the rectangles so far, each still short of the rows that
/// later steps add. So the work for a pixel grows with the radius, not with the area.
template <bool IsGreatest>
struct GrowDisk : KeyedOp {
  static constexpr Batch kBatch = Batch::lanes;
  int wider;
  int taller;

  template <class Window, class Store>
  GK_PORTABLE void operator()(const Window& at, Store store) const {
    using Best = Extreme<IsGreatest>;
    Several<std::int32_t, Window::kLanes> best;
    for (int lane = 0; lane < Window::kLanes; ++lane) best[lane] = Best::start();
    for (int dx = -wider; dx <= wider; ++dx) {
      keep_loop_order();
      for (int lane = 0; lane < Window::kLanes; ++lane)
        best[lane] = Best::of(best[lane], key(at(0, dx, 0, lane)));
    }
    const auto of_row = best;
    for (int dy = -taller; dy <= taller; ++dy) {
      keep_loop_order();
      for (int lane = 0; lane < Window::kLanes; ++lane)
        best[lane] = Best::of(best[lane], key(at(1, 0, dy, lane)));
    }
    for (int lane = 0; lane < Window::kLanes; ++lane) {
      store(lane, Several<float, 2>{{from_order_key(of_row[lane]), from_order_key(best[lane])}});
    }
  }
};

template <bool IsGreatest>
Plane extreme(Workspace& workspace, const Plane& plane, int radius, Footprint footprint, Border border) {
  // From these radii on, every window holds the whole image and some of what lies beyond.
  const ImageSize size = plane.view.size;
  if (footprint == Footprint::square || radius >= size.width + size.height) {
    const int reach = smaller(radius, larger(size.width, size.height));
    return map_separable(workspace, {plane}, reach, border, Extreme<IsGreatest>{})[0];
  }
  if (!workspace.stream().is_gpu())
    return cpu_disk_extreme(workspace, plane.view, radius, border, IsGreatest);
  std::array<Plane, 2> grown{plane, plane};
  int width = 0;
  int height = radius;
  while (height > 0) {
    const int next_height = disk_reach(radius, width + 1);
    const int next_width = disk_reach(radius, next_height);
    const GrowDisk<IsGreatest> step{{}, next_width - width, height - next_height};
    grown = map_windows_to<2>(
        workspace, Neighbourhood<2>{{{grown[0].view, grown[1].view}}, step.wider, step.taller, border}, step);
    width = next_width;
    height = next_height;
  }
  return grown[1];
}

struct Difference {
  PlaneView from;
  PlaneView taken;
  GK_PORTABLE float operator()(int x, int y) const { return from(x, y) - taken(x, y); }
};

}  // namespace

Image morphology(Workspace& workspace, Image image, Morphology operation, int radius, Footprint footprint,
                 Border border) {
  const auto eroded = [&](const Plane& plane) {
    return radius == 0 ? plane : extreme<false>(workspace, plane, radius, footprint, border);
  };
  const auto dilated = [&](const Plane& plane) {
    return radius == 0 ? plane : extreme<true>(workspace, plane, radius, footprint, border);
  };
  return filter_colours(workspace, std::move(image), [&](const Plane& plane) {
    if (operation == Morphology::erode) return eroded(plane);
    if (operation == Morphology::dilate) return dilated(plane);
    if (operation == Morphology::close) return eroded(dilated(plane));
    Plane opened = dilated(eroded(plane));
    if (operation == Morphology::open) return opened;
    return map_pixels(workspace, plane.view.size, Difference{plane.view, opened.view});
  });
}

}  // namespace gridkiln::filters
