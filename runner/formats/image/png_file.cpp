#include "runner/formats/image/png_file.hpp"

#include "runner/base/system/resources.hpp"
#include "runner/formats/image/codecs.hpp"

namespace gridkiln {

std::string_view PngFile::next_piece() {
  constexpr std::uint64_t kPieceBytes = 1 << 18;
  if (on_disk_.empty()) return {};
  auto& [start, end] = on_disk_.front();
  piece_ = bytes_at(start, std::min(end - start, kPieceBytes));
  start += piece_.size();
  if (start == end) on_disk_.pop_front();
  return piece_;
}

SharedBytes PngFile::read() {
  if (is_worth_holding(file_)) return file_.read_all();
  const std::uint64_t size = file_.size();
  std::string others = bytes_at(0, 8);
  std::string name;
  for (std::uint64_t start = 8, end = 0; start + 12 <= size && name != "IEND"; start = end) {
    const std::string head = bytes_at(start, 8);
    name = head.substr(4);
    end = start + 12 + big_endian(head.substr(0, 4));
    if (end > size) break;
    if (name == "acTL") {
      on_disk_.clear();
      return file_.read_all();
    }
    if (name != "IDAT") {
      others += bytes_at(start, end - start);
    } else if (!on_disk_.empty() && on_disk_.back()[1] == start) {
      on_disk_.back()[1] = end;
    } else {
      on_disk_.push_back({start, end});
    }
  }
  is_held_whole_ = false;
  return SharedBytes(others);
}

std::string PngFile::bytes_at(std::uint64_t offset, std::size_t count) const {
  require_host_memory(count);
  std::string bytes(count, '\0');
  if (file_.read_at(offset, bytes.data(), count) != count) cannot_decode("png");
  return bytes;
}

}  // namespace gridkiln
