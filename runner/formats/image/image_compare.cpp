#include "runner/base/system/resources.hpp"
#include "runner/formats/image/block_cache.hpp"

namespace gridkiln {
namespace {

/// A file's pages as bands of rows, of which it holds few where the format allows.
class BandReader {
 public:
  explicit BandReader(const std::string& path)
      : reader_(ImageReader::open(path)), cache_({[path] { return ImageReader::open(path); }}) {}

  [[nodiscard]] int page_count() const { return reader_->page_count(); }

  PixelFormat next_page() {
    format_ = reader_->next_page().format;
    ++page_;
    const std::optional<Blocks> blocks =
        format_.bytes() > kMostReusedBytes ? reader_->blocks() : std::nullopt;
    is_held_ = !blocks;
    if (blocks) {
      const Blocks grouped = BlockCache::grouped(format_, *blocks, 1 << 19);
      cache_.turn_to(page_, format_, grouped,
                     (rows_at_a_time(format_) + std::size_t{2} * grouped.size.height) * format_.row_bytes());
      return format_;
    }
    require_host_memory(format_.bytes());
    pixels_.resize(format_.bytes());
    reader_->read_pixels(pixels_.data());
    return format_;
  }

  std::string_view rows(int top, int count) {
    const std::size_t pitch = format_.row_bytes();
    if (is_held_) return as_bytes(&pixels_[top * pitch], count * pitch);
    pixels_.resize(count * pitch);
    cache_.read({0, top, format_.size.width, count}, pixels_.data(), pitch);
    return as_bytes(pixels_.data(), pixels_.size());
  }

 private:
  std::unique_ptr<ImageReader> reader_;
  BlockCache cache_;
  int page_ = -1;
  PixelFormat format_;
  bool is_held_ = true;
  std::vector<std::uint8_t> pixels_;
};

}  // namespace

bool have_same_pixels(const std::string& first, const std::string& second) {
  BandReader ours(first);
  BandReader theirs(second);
  if (ours.page_count() != theirs.page_count()) return false;
  for (int page = 0; page < ours.page_count(); ++page) {
    const PixelFormat format = ours.next_page();
    if (theirs.next_page() != format) return false;
    for (int top = 0, band = rows_at_a_time(format); top < format.size.height; top += band) {
      const int count = std::min(band, format.size.height - top);
      if (ours.rows(top, count) != theirs.rows(top, count)) return false;
    }
  }
  return true;
}

}  // namespace gridkiln
