#include "runner/jobs/image/page/outlines.hpp"

#include "kernels/filters/geometry.hpp"
#include "kernels/filters/transfer.hpp"

namespace gridkiln::report {

Rect outlined_part(ImageSize page) {
  return filters::crop_box(
      page, std::nullopt, std::nullopt,
      {std::min(page.width, kPreviewBox.width), std::min(page.height, kPreviewBox.height)});
}

Preview outlines_over(filters::Workspace& workspace, ImageSize page, const filters::Image& backdrop,
                      const filters::Image& labels) {
  constexpr std::array<std::uint8_t, 3> kOrange{255, 150, 0};
  const ImageSize size = labels.size();
  const auto samples_of = [&](const filters::Image& image) {
    std::vector<float> samples(size.pixels() * image.channels());
    filters::download(workspace, image, SampleType::float32, samples.data());
    return samples;
  };
  const std::vector<float> numbers = samples_of(labels);
  const PixelFormat format{size,
                           backdrop.channels(),
                           backdrop.colours,
                           backdrop.has_alpha,
                           backdrop.is_premultiplied,
                           SampleType::float32};
  std::string caption = size == page ? "of all objects" : "in the middle " + size_text(size) + " pixels";
  const ImageSize shown = fitted(size, kPreviewBox);
  Raster rgb = displayable({format, samples_of(backdrop).data()}, shown, caption);
  for (int y = 0, at = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x, ++at) {
      const auto differs = [&](bool is_inside, int step) {
        return is_inside && numbers[at + step] != numbers[at];
      };
      if (numbers[at] != 0 && (differs(x > 0, -1) || differs(x < size.width - 1, 1) ||
                               differs(y > 0, -size.width) || differs(y < size.height - 1, size.width)))
        std::ranges::copy(kOrange, &rgb.bytes.at(std::size_t{3} * at));
    }
  }
  return {embedded(rgb, shown), caption};
}

}  // namespace gridkiln::report
