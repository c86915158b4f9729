#include "kernels/filters/colour.hpp"

#include <algorithm>
#include <utility>

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/map_pixels.hpp"

namespace gridkiln::filters {
namespace {

GK_PORTABLE float luma(Rgb weights, Rgb colour) {
  return std::fma(weights.blue, colour.blue, std::fma(weights.green, colour.green, weights.red * colour.red));
}

struct Luma {
  PlaneView red;
  PlaneView green;
  PlaneView blue;
  Rgb weights;
  GK_PORTABLE float operator()(int x, int y) const {
    return luma(weights, {red(x, y), green(x, y), blue(x, y)});
  }
};

#ifdef __CUDACC__
/// Texture units are paid by the fetch, and three wide ones bring four pixels of 8-bit RGB.
struct LumaOfFour {
  std::uint64_t words;
  Rgb weights;
  __device__ float4 operator()(int four, int y) const {
    unsigned bytes[3];
#pragma unroll
    for (int word = 0; word < 3; ++word) {
      bytes[word] = tex2D<unsigned>(words, static_cast<float>(3 * four + word), static_cast<float>(y));
    }
    const auto sample = [&](int at) {
      return normalise(__byte_perm(bytes[at / 4], 0, 0x4440 + at % 4), 255);
    };
    const auto gray = [&](int at) { return luma(weights, {sample(at), sample(at + 1), sample(at + 2)}); };
    return {gray(0), gray(3), gray(6), gray(9)};
  }
};

/// The last four of a row may reach into its padding.
struct StoreFour {
  PlaneSink<1> sink;
  __device__ void operator()(int four, int y, float4 values) const {
    reinterpret_cast<float4*>(sink.cells[0] + std::int64_t{y} * sink.pitch)[four] = values;
  }
};
#endif

Plane map_luma(Workspace& workspace, const Luma& op) {
#ifdef __CUDACC__
  const auto is_sample = [&](const PlaneView& plane, int offset) {
    return plane.type == SampleType::uint8 && plane.step == 3 && plane.offset == offset &&
           plane.texture == op.red.texture;
  };
  if (is_sample(op.red, 0) && is_sample(op.green, 1) && is_sample(op.blue, 2)) {
    std::array<Plane, 1> gray;
    launch_pixels(workspace, {divide_up(op.red.size.width, 4), op.red.size.height},
                  LumaOfFour{op.red.wide_texture, op.weights},
                  StoreFour{new_planes<1>(workspace, op.red.size, gray)});
    return gray[0];
  }
#endif
  return map_pixels(workspace, op.red.size, op);
}

struct Paint {
  PlaneView plane;
  Palette palette;
  double low;
  double span;
  GK_PORTABLE Several<float, 3> operator()(int x, int y) const {
    const auto level = static_cast<float>((plane(x, y) - low) / span);
    const Rgb colour = palette(smaller(level > 0 ? level : 0.0F, 1.0F));
    return {{colour.red, colour.green, colour.blue}};
  }
};

struct Opaque {
  GK_PORTABLE float operator()(int /*x*/, int /*y*/) const { return 1; }
};

struct OverBackground {
  PlaneView colour;  // premultiplied
  PlaneView alpha;
  float background;
  GK_PORTABLE float operator()(int x, int y) const {
    return std::fma(1 - alpha(x, y), background, colour(x, y));
  }
};

std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

/// The index of the plane that `pick` names, or kAlphaPick for an alpha that the image lacks.
int plane_of(const ImageShape& image, int pick) {
  if (pick == kAlphaPick) return image.has_alpha ? image.colours : kAlphaPick;
  if (pick < 0 && image.colours == 2)
    throw FilterError("an image of 2 colours has no r, g and b; use numbers");
  if (pick < 0) return image.colours == 1 ? 0 : pick - kRedPick;
  if (pick >= image.channels) {
    throw FilterError("there is no channel " + std::to_string(pick) + ": the image has " +
                      counted(image.channels, "channel") + ", numbered from 0");
  }
  return pick;
}

}  // namespace

ImageShape grayscale_shape(ImageShape shape) {
  return shape.colours < 3 ? shape
                           : ImageShape{shape.size, shape.channels - 2, shape.colours - 2, shape.has_alpha};
}

Image grayscale(Workspace& workspace, Image image, Rgb weights) {
  const ImageShape result = grayscale_shape(shape_of(image));
  if (result.colours == image.colours) return image;
  // A weighted sum is the same before and after premultiplying.
  std::vector<Plane>& planes = image.planes;
  planes[0] = map_luma(workspace, {planes[0].view, planes[1].view, planes[2].view, weights});
  planes.erase(planes.begin() + 1, planes.begin() + 3);
  image.colours = result.colours;
  return image;
}

ImageShape colormap_shape(ImageShape shape) {
  if (shape.colours == 1) return {shape.size, shape.channels + 2, 3, shape.has_alpha};
  throw FilterError("the image has " + counted(shape.colours, "colour") +
                    " and must be gray; put grayscale or channels first");
}

Image colormap(Workspace& workspace, Image image, Colormap name, double low, double high) {
  const ImageShape result = colormap_shape(shape_of(image));
  image = straight(workspace, std::move(image));
  const Buffer<float> table = workspace.table(colormap_table(name));
  const std::array<Plane, 3> colours = map_pixels_to<3>(
      workspace, image.size(), Paint{image.planes[0].view, {name, table.data()}, low, high - low});
  image.planes.erase(image.planes.begin());
  image.planes.insert(image.planes.begin(), colours.begin(), colours.end());
  image.colours = result.colours;
  return image;
}

ImageShape picked_shape(ImageShape shape, std::vector<int> order) {
  for (int& pick : order) pick = plane_of(shape, pick);
  const auto alpha = std::ranges::find(order, plane_of(shape, kAlphaPick));
  const bool has_alpha = alpha != order.begin() && alpha != order.end();
  return {shape.size, static_cast<int>(order.size()),
          static_cast<int>((has_alpha ? alpha : order.end()) - order.begin()), has_alpha};
}

Image pick_channels(Workspace& workspace, Image image, std::vector<int> order) {
  const ImageShape result = picked_shape(shape_of(image), order);
  for (int& pick : order) pick = plane_of(shape_of(image), pick);
  const auto alpha = order.begin() + result.colours;
  const auto is_colour = [&](int plane) { return plane < image.colours; };
  if (!result.has_alpha || !std::all_of(order.begin(), alpha, is_colour) ||
      std::any_of(alpha, order.end(), is_colour)) {
    image = straight(workspace, std::move(image));
  }
  std::vector<Plane> planes;
  planes.reserve(order.size());
  for (const int plane : order) {
    planes.push_back(plane == kAlphaPick ? map_pixels(workspace, image.size(), Opaque{})
                                         : image.planes[plane]);
  }
  image.planes = std::move(planes);
  image.colours = result.colours;
  image.has_alpha = result.has_alpha;
  return image;
}

ImageShape flattened_shape(ImageShape shape, const std::vector<float>& background) {
  if (!shape.has_alpha) return shape;
  if (background.size() > 1 && shape.colours > 1 && std::cmp_not_equal(background.size(), shape.colours)) {
    throw FilterError("the background has " + counted(background.size(), "value") + ", but the image has " +
                      counted(shape.colours, "colour"));
  }
  const int colours = larger(static_cast<int>(background.size()), shape.colours);
  return {shape.size, shape.channels - shape.colours - 1 + colours, colours, false};
}

Image flatten(Workspace& workspace, Image image, const std::vector<float>& background) {
  if (!image.has_alpha) return image;
  const int colours = flattened_shape(shape_of(image), background).colours;
  image = premultiplied(workspace, std::move(image));
  std::vector<Plane> planes(colours);
  for (int colour = 0; colour < colours; ++colour) {
    planes[colour] = map_pixels(workspace, image.size(),
                                OverBackground{image.planes[colour % image.colours].view, image.alpha(),
                                               background[colour % background.size()]});
  }
  planes.insert(planes.end(), image.planes.begin() + image.colours + 1, image.planes.end());
  return {.planes = std::move(planes), .colours = colours, .placement = image.placement};
}

}  // namespace gridkiln::filters
