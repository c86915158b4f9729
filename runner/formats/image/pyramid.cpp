#include "runner/formats/image/pyramid.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "kernels/device/parallel.hpp"

namespace gridkiln {
namespace {

ImageSize halved(ImageSize size) { return {divide_up(size.width, 2), divide_up(size.height, 2)}; }

/// A last column without a neighbour counts twice.
template <class Sample>
void mean_of_fours(const PixelFormat& above, const void* upper, const void* lower, void* row) {
  const auto* const first = static_cast<const Sample*>(upper);
  const auto* const second = static_cast<const Sample*>(lower);
  auto* mean = static_cast<Sample*>(row);
  const std::int64_t channels = above.channels;
  for (std::int64_t x = 0; x < above.size.width; x += 2) {
    const std::int64_t next = x + 1 < above.size.width ? channels : 0;
    for (std::int64_t at = x * channels; at < (x + 1) * channels; ++at)
      *mean++ = static_cast<Sample>((first[at] + first[at + next] + second[at] + second[at + next] + 2) / 4);
  }
}

}  // namespace

int count_smaller_levels(ImageSize size, int tile_side) {
  int count = 0;
  for (; std::max(size.width, size.height) > tile_side; size = halved(size)) ++count;
  return count;
}

NextLevel::NextLevel(const OutputPage& above, const WriterSetup& setup)
    : above_(above.format),
      page_{.format = with_size(above_, halved(above_.size)),
            .is_bilevel = above.is_bilevel,
            .holds_labels = above.holds_labels,
            .palette = above.palette},
      scratch_(setup.scratch_folder, setup.file.label()) {
  Metadata& metadata = page_.metadata;
  metadata.colour = above.metadata.colour;
  metadata.no_data = above.metadata.no_data;
  if (const std::optional<Resolution>& full = above.metadata.resolution)
    metadata.resolution = {full->x / 2, full->y / 2, full->unit};
}

void NextLevel::add_rows(const std::uint8_t* pixels, int count) {
  const std::size_t pitch = above_.row_bytes();
  rows_.resize(divide_up(count, 2) * page_.format.row_bytes());
  for_each_row(divide_up(count, 2), above_.size.width, [&](int y) {
    const std::uint8_t* const upper = pixels + 2 * pitch * y;
    halve(upper, 2 * y + 1 < count ? upper + pitch : upper, &rows_[y * page_.format.row_bytes()]);
  });
  scratch_.file().write_at(size_, as_bytes(rows_.data(), rows_.size()));
  size_ += rows_.size();
}

const std::uint8_t* NextLevel::rows(int top, int count) {
  rows_.resize(count * page_.format.row_bytes());
  if (scratch_.file().read_at(top * page_.format.row_bytes(), rows_.data(), rows_.size()) != rows_.size())
    throw FileError("read", scratch_.file().path(), EIO);
  return rows_.data();
}

void NextLevel::halve(const std::uint8_t* upper, const std::uint8_t* lower, std::uint8_t* row) const {
  const bool is_plain = !above_.has_alpha && !page_.metadata.no_data;
  if (page_.is_bilevel || page_.holds_labels || !page_.palette.empty()) {  // a mean of these means nothing
    const std::size_t each = pixel_bytes(above_);
    for (std::int64_t x = 0; x < page_.format.size.width; ++x)
      std::copy_n(upper + 2 * x * each, each, row + x * each);
  } else if (is_plain && above_.type == SampleType::uint8) {
    mean_of_fours<std::uint8_t>(above_, upper, lower, row);
  } else if (is_plain && above_.type == SampleType::uint16) {
    mean_of_fours<std::uint16_t>(above_, upper, lower, row);
  } else {
    halve_by_weights(upper, lower, row);
  }
}

/// Holes have no weight, and straight colour has that of its alpha.
void NextLevel::halve_by_weights(const std::uint8_t* upper, const std::uint8_t* lower,
                                 std::uint8_t* row) const {
  const SampleType type = above_.type;
  const std::int64_t channels = above_.channels;
  std::optional<double> hole = page_.metadata.no_data;
  if (hole) hole = is_whole(type) ? *hole / full_scale(type) : as_stored(*hole, type);
  std::vector<double> means(page_.format.size.width * channels);
  for (std::int64_t at = 0; at < std::ssize(means); ++at) {
    const std::int64_t left = 2 * (at / channels);
    const std::int64_t channel = at % channels;
    const bool goes_by_alpha = above_.has_alpha && !above_.is_premultiplied && channel < above_.colours;
    double sum = 0;
    double weights = 0;
    for (const std::uint8_t* samples : {upper, lower}) {
      for (std::int64_t x = left; x < std::min<std::int64_t>(left + 2, above_.size.width); ++x) {
        const double value = sample_value(samples, type, x * channels + channel);
        if (hole && (value == *hole || (std::isnan(value) && std::isnan(*hole)))) continue;
        const double weight = goes_by_alpha ? sample_value(samples, type, x * channels + above_.colours) : 1;
        sum += weight * value;
        weights += weight;
      }
    }
    means[at] = weights != 0 ? sum / weights : hole.value_or(0);
    if (std::isnan(means[at])) means[at] = NAN;  // its sign depends on the processor
  }
  store_samples(means, type, row);
}

}  // namespace gridkiln
