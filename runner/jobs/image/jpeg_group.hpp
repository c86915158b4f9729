#pragma once

#include <map>

#include "kernels/codec/exact_jpeg.hpp"
#include "runner/formats/image/image_reader.hpp"

namespace gridkiln {

/// Whether the exact codec's dozen launches and several waits pay for one picture of this size.
bool is_worth_launches(ImageSize size);

/// JPEGs that the exact codec decodes in the same launches, and their pixels on the device. The files' bytes
/// must stay where they are for as long as it lasts.
class JpegGroup {
 public:
  /// What each takes on the device at most, if none is worth launches of its own.
  static constexpr std::uint64_t kBytesEach = 6 << 20;

  /// Passes over a page that the codec would not take.
  void add(const Page& page);
  [[nodiscard]] std::size_t size() const { return pictures_.size(); }

  void decode(filters::Workspace& workspace);
  /// Nothing for a page that was not decoded.
  [[nodiscard]] std::optional<Buffer<std::byte>> pixels_of(const Page& page) const;

 private:
  std::vector<jpeg::Picture> pictures_;
  std::vector<const char*> files_;
  std::map<const char*, Buffer<std::byte>> pixels_;  // by file
};

}  // namespace gridkiln
