#include "runner/jobs/image/settings.hpp"

namespace gridkiln {

bool ImageSettings::makes_labels() const { return std::ranges::any_of(steps<Stage>(), &Stage::makes_labels); }

bool ImageSettings::uses_input() const {
  return std::ranges::count(steps<Measure>(), kInputName, &Measure::of) +
             std::ranges::count(steps<Combine>(), kInputName, &Combine::source) >
         0;
}

std::uint64_t ImageSettings::scratch_bytes(const PixelFormat& format) const {
  int most = 0;
  for (const Stage* stage : steps<Stage>()) most = std::max(most, stage->scratch_per_pixel);
  const std::size_t kept = steps<Keep>().size() + (uses_input() ? 1 : 0);
  return format.size.pixels() * (most + kept * format.channels * sizeof(float));
}

}  // namespace gridkiln
