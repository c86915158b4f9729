#pragma once

// Images that are made a part at a time, when that part is asked for. A part has the bits that it would have
// in the whole. Parts may be asked for from several threads at once.
#include <functional>

#include "kernels/filters/geometry.hpp"

namespace gridkiln {

/// One thread's work on one tile of a result.
struct TileWork {
  struct Part {
    const void* image;
    Rect box;
    filters::Image planes;
  };
  filters::Workspace& workspace;
  ImageSize planned;  // a step that reads far more than it gives asks for about this much at a time
  std::function<void()> check_stop = nullptr;  // may throw
  std::vector<Part> remembered = {};

  /// For each of the many pieces of such a step. Nothing of one is remembered for the next.
  filters::Image apart(const std::function<filters::Image()>& make);
};

/// Samples as a file stores them, on the host.
struct LazyPixels {
  PixelFormat format;
  std::function<void(TileWork&, Rect box, std::uint8_t* to, std::size_t pitch)> read;
};

/// Planes, on the workspace's device.
struct LazyImage {
  filters::ImageShape shape;
  filters::Placement placement;
  std::function<filters::Image(TileWork&, Rect box)> part;
};

/// All that the functions of placement look at.
filters::Image without_samples(const LazyImage& image);

/// Each part goes through `filter`, which takes each pixel by itself and keeps the channels.
LazyImage filtered(const LazyImage& image,
                   std::function<filters::Image(filters::Workspace&, filters::Image)> filter);

/// One that the host makes, in dense rows.
filters::Plane upload_plane(filters::Workspace& workspace, ImageSize size,
                            const std::function<void(float*)>& fill);

/// `bits` are as in Page.
LazyImage as_image(const LazyPixels& pixels, int bits, const filters::Placement& placement);

/// `store` gives a part's samples in that format.
LazyPixels as_pixels(const LazyImage& image, const PixelFormat& format,
                     std::function<Buffer<std::byte>(filters::Workspace&, filters::Image)> store);

/// For an image that a tile asks for more than once. If each of several such made its parts again, the work
/// would double from step to step.
LazyImage remembering(const LazyImage& image);

LazyPixels upright(const LazyPixels& stored, int orientation);

/// Is given a part with the margin around it, and where in that the part lies. Keeps the size.
using WindowFilter = std::function<filters::Image(filters::Workspace&, filters::Image, Rect part)>;
LazyImage windowed(const LazyImage& given, int margin, bool wraps, WindowFilter filter);

// As the filters that move pixels.
LazyImage cropped(const LazyImage& image, Rect box);
LazyImage padded(const LazyImage& image, const filters::Margins& margins, Border border,
                 const std::vector<float>& colour);
LazyImage reoriented(const LazyImage& image, const filters::Reorientation& how);
LazyImage rotated(const LazyImage& image, double degrees, Border border);

}  // namespace gridkiln
