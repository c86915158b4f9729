#include "runner/io/exr_origin.hpp"

#include <algorithm>

namespace gridkiln {
namespace {

class Cursor {
 public:
  Cursor(const File& file, std::uint64_t offset) : file_(file), offset_(offset) {}

  template <class Number>
  Number take() {
    Number value{};
    file_.read_at(offset_, &value, sizeof value);
    skip(sizeof value);
    return value;
  }

  std::string take_text() {
    std::string text;
    while (const char c = take<char>()) text += c;
    return text;
  }

  void add_to_next(std::int32_t amount) {
    const std::int32_t sum = take<std::int32_t>() + amount;
    file_.write_at(offset_ - sizeof sum, as_bytes(&sum, sizeof sum));
  }

  void skip(std::uint64_t bytes) { offset_ += bytes; }
  [[nodiscard]] std::uint64_t offset() const { return offset_; }

 private:
  const File& file_;
  std::uint64_t offset_;
};

}  // namespace

void move_data_windows(const File& file, const std::vector<Cell>& origins) {
  if (std::ranges::all_of(origins, [](Cell origin) { return origin.x == 0 && origin.y == 0; })) return;
  // After the signature and version, each header is a list of name, type, size and value.
  Cursor header(file, 8);
  for (const Cell origin : origins) {
    for (std::string name = header.take_text(); !name.empty(); name = header.take_text()) {
      header.take_text();
      const auto size = header.take<std::uint32_t>();
      if (name != "dataWindow") {
        header.skip(size);
        continue;
      }
      for (const int amount : {origin.x, origin.y, origin.x, origin.y}) header.add_to_next(amount);
    }
  }
  // Then come the chunks' offsets. A chunk has its part, if there are several, its first row and its size.
  const bool has_parts = origins.size() > 1;
  header.skip(has_parts ? 1 : 0);
  const std::uint64_t end = file.size();
  for (Cursor chunk(file, header.take<std::uint64_t>()); chunk.offset() < end;
       chunk.skip(chunk.take<std::uint32_t>())) {
    chunk.add_to_next(origins.at(has_parts ? chunk.take<std::uint32_t>() : 0).y);
  }
}

}  // namespace gridkiln
