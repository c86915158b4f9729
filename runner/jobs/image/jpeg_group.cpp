#include "runner/jobs/image/jpeg_group.hpp"

#include "runner/formats/image/device_jpeg.hpp"

namespace gridkiln {

bool is_worth_launches(ImageSize size) {
  constexpr std::int64_t kFewestPixels = 400'000;
  return size.pixels() >= kFewestPixels;
}

void JpegGroup::add(const Page& page) {
  if (page.jpeg.empty() || page.was_converted) return;
  std::optional<jpeg::Picture> picture = jpeg_picture(page.jpeg, page.shrink);
  if (!picture) return;
  pictures_.push_back(std::move(*picture));
  files_.push_back(page.jpeg.data());
}

void JpegGroup::decode(filters::Workspace& workspace) {
  std::vector<Buffer<std::byte>> rooms;
  for (jpeg::Picture& picture : pictures_) {
    const std::int64_t pixels = jpeg::shrunk_size(picture.frame.size, picture.shrink).pixels();
    rooms.push_back(workspace.allocate(pixels * picture.frame.components.size()));
    picture.pixels = reinterpret_cast<std::uint8_t*>(rooms.back().data());
  }
  const std::vector<bool> taken = jpeg::decode(workspace, pictures_);
  for (std::size_t at = 0; at < taken.size(); ++at) {
    if (taken[at]) pixels_.emplace(files_[at], rooms[at]);
  }
}

std::optional<Buffer<std::byte>> JpegGroup::pixels_of(const Page& page) const {
  const auto found = pixels_.find(page.jpeg.data());
  return found != pixels_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace gridkiln
