#include "runner/jobs/image/label_files.hpp"

#include <fmt/format.h>
#include <cstring>

#include "kernels/filters/tone.hpp"
#include "kernels/filters/transfer.hpp"
#include "runner/jobs/image/stored_samples.hpp"

namespace gridkiln {

bool needs_wide_labels(const SaveOptions& asked, int count) {
  return !asked.depth && asked.format->name == "tiff" && count > UINT16_MAX;
}

SaveOptions options_for_labels(SaveOptions asked, int count, bool is_wide) {
  const ImageFormat& format = *asked.format;
  if (format.name == "webp" && asked.compression.empty() && !asked.quality) asked.compression = "lossless";
  if (format.name == "jpeg" || format.name == "gif" ||
      (format.name == "webp" && asked.compression != "lossless"))
    throw ImageError(format.name + " would change the numbers of labels; save them with format: tiff or png");
  if (!is_wide && needs_wide_labels(asked, count)) throw NeedsWideLabels();
  if (!asked.depth && format.name == "tiff") asked.depth = is_wide ? SampleType::uint32 : SampleType::uint16;
  Losses none;
  const SampleType type =
      fit_to_format({.size = {}, .type = asked.depth.value_or(SampleType::uint16)}, format, none).type;
  constexpr int kMostInHalf = 2048;
  if (count > (is_whole(type) ? full_scale(type) : type == SampleType::half ? kMostInHalf : count))
    throw ImageError(
        fmt::format("{} in {} cannot hold {} labels; save them as tiff, and leave the depth open",
                    type_name(type), format.name, count));
  asked.depth = asked.depth.value_or(type);
  return asked;
}

Buffer<std::byte> download_labels(filters::Workspace& workspace, const filters::Image& labels,
                                  const PixelFormat& format) {
  if (format.type != SampleType::uint32)
    return download_stored(
        workspace, filters::linear(workspace, labels, static_cast<float>(1 / full_scale(format.type)), 0),
        format);
  Buffer<std::byte> pixels = workspace.allocate_host(format.bytes());
  filters::download(workspace, labels, SampleType::float32, pixels.data());
  for (std::byte* sample = pixels.data(); sample < pixels.data() + pixels.size(); sample += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, sample, sizeof value);
    const auto number = static_cast<std::uint32_t>(value);
    std::memcpy(sample, &number, sizeof number);
  }
  return pixels;
}

}  // namespace gridkiln
