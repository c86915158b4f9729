#include "runner/jobs/image/streaming/lazy_resize.hpp"

#include <algorithm>

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/resampler.hpp"
#include "runner/jobs/image/streaming/borders.hpp"

namespace gridkiln {
namespace {

/// How many of `to` outputs lie over so many of `from` inputs; at least one.
int outputs_over(std::int64_t inputs, int from, int to) {
  return static_cast<int>(std::clamp<std::int64_t>(inputs * to / from, 1, to));
}

LazyImage resampled_down(const LazyImage& image, const filters::Resampler& resampler, int height) {
  const auto columns = [=](TileWork& work, Rect box) {
    const auto rows = [&](filters::Interval some) {
      return work.apart([&] { return image.part(work, {box.x, some.first, box.width, some.count}); });
    };
    return resampler.down(work.workspace, rows, std::max(work.planned.height, box.height),
                          {box.y, box.height});
  };
  LazyImage result{image.shape, image.placement, [=](TileWork& work, Rect box) {
                     return in_steps(work, box, {work.planned.width, box.height}, columns);
                   }};
  result.shape.size.height = height;
  return result;
}

LazyImage resampled_across(const LazyImage& image, const filters::Resampler& resampler, int width) {
  const auto piece = [=](TileWork& work, Rect box) {
    const auto [first, count] = resampler.inputs_of({box.x, box.width});
    return resampler.across(work.workspace, image.part(work, {first, box.y, count, box.height}),
                            {box.x, box.width});
  };
  LazyImage result{
      image.shape, image.placement, [=, from = image.shape.size.width](TileWork& work, Rect box) {
        // Neighbouring pieces share the inputs of an output, so they get lower before they get narrow. And a
        // texture holds only so many samples in a row.
        const std::int64_t pixels = std::max(work.planned.pixels(), std::int64_t{box.width} * box.height);
        const std::int64_t wide =
            std::min<std::int64_t>(pixels / box.height, std::int64_t{8} * work.planned.width);
        const std::int64_t inputs = std::max(wide, std::int64_t{2} * resampler.longest());
        const auto rows = static_cast<int>(std::clamp<std::int64_t>(pixels / inputs, 1, box.height));
        return in_steps(work, box, {outputs_over(inputs, from, width), rows}, piece);
      }};
  result.shape.size.width = width;
  return result;
}

LazyImage nearest_of(const LazyImage& image, ImageSize to) {
  const ImageSize from = image.shape.size;
  const auto piece = [=](TileWork& work, Rect box) {
    std::vector<int> columns = filters::nearest_inputs(from.width, to.width, {box.x, box.width});
    std::vector<int> rows = filters::nearest_inputs(from.height, to.height, {box.y, box.height});
    const Rect source{columns[0], rows[0], columns.back() - columns[0] + 1, rows.back() - rows[0] + 1};
    for (int& column : columns) column -= source.x;
    for (int& row : rows) row -= source.y;
    return filters::pick(work.workspace, image.part(work, source), columns, rows);
  };
  LazyImage result{image.shape, filters::rescaled(without_samples(image), to), [=](TileWork& work, Rect box) {
                     return in_steps(work, box,
                                     {outputs_over(work.planned.width, from.width, to.width),
                                      outputs_over(work.planned.height, from.height, to.height)},
                                     piece);
                   }};
  result.shape.size = to;
  return result;
}

/// The channels from `first` to before `end`. Its shape still counts them all.
LazyImage channels_of(const LazyImage& image, int first, int end) {
  return filtered(image, [=](filters::Workspace& /*workspace*/, filters::Image part) {
    part.planes = {part.planes.begin() + first, part.planes.begin() + end};
    return first == 0 ? part : filters::Image{.planes = part.planes};
  });
}

}  // namespace

LazyImage resized(const LazyImage& image, const filters::SizeRequest& request, filters::Resampling resampling,
                  bool picks_extras) {
  const auto [from, channels, colours, has_alpha] = image.shape;
  const ImageSize to = filters::requested_size(from, request);
  if (to == from) return image;
  if (resampling == filters::Resampling::nearest) return nearest_of(image, to);
  const filters::Part all{0, 0, 1.0 * from.width, 1.0 * from.height};
  const int mixed = colours + (has_alpha ? 1 : 0);
  if (!picks_extras || mixed == channels) return resized_part(image, all, to, resampling);
  LazyImage result = resized_part(channels_of(image, 0, mixed), all, to, resampling);
  result.part = [others = result.part, extras = nearest_of(channels_of(image, mixed, channels), to)](
                    TileWork& work, Rect box) {
    filters::Image part = others(work, box);
    std::ranges::move(extras.part(work, box).planes, std::back_inserter(part.planes));
    return part;
  };
  return result;
}

LazyImage resized_part(const LazyImage& image, const filters::Part& part, ImageSize to,
                       filters::Resampling resampling) {
  const ImageSize from = image.shape.size;
  const auto across = [&](const LazyImage& given) {
    if (to.width == from.width) return given;
    return resampled_across(given, {from.width, to.width, part.x, part.width, resampling}, to.width);
  };
  const auto down = [&](const LazyImage& given) {
    if (to.height == from.height) return given;
    return resampled_down(given, {from.height, to.height, part.y, part.height, resampling}, to.height);
  };
  const LazyImage weighed = filtered(image, filters::premultiplied);
  LazyImage result = filters::goes_down_first(from, to) ? across(down(weighed)) : down(across(weighed));
  result.placement = filters::resized_placement(without_samples(image), part, to);
  return result;
}

}  // namespace gridkiln
