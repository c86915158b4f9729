#include "runner/jobs/image/kind.hpp"

#include "runner/formats/image/image_reader.hpp"
#include "runner/jobs/image/settings.hpp"

namespace gridkiln {

bool ImageKind::have_same_values(const std::string& first, const std::string& second) const {
  return format_by_extension(first) != nullptr && have_same_pixels(first, second);
}

/// nvJPEG's arithmetic is NVIDIA's, and may differ from one kind of card to the next.
std::string ImageKind::why_not_comparable(const Record& stored, const Record& fresh, bool is_same_gpu) const {
  const bool may_differ =
      !fresh.codec.empty() && stored.codec != "cpu" && (stored.codec != fresh.codec || !is_same_gpu);
  return may_differ ? "it was coded by nvJPEG, and the same kind of GPU is needed" : "";
}

const JobKind& image_kind() {
  static const ImageKind kKind({"image",
                                "A filter chain over many image files.",
                                config::image_section(),
                                config::check_and_read_image,
                                {"inputs", "exclude"}});
  return kKind;
}

}  // namespace gridkiln
