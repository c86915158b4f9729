#pragma once

// The directories of tags that TIFF and Exif share. libtiff converts the tags that it knows and drops the
// rest.
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace gridkiln {

/// The value of a tag, with its numbers little-endian.
struct Tag {
  enum Type : std::uint16_t {
    bytes = 1,
    ascii = 2,
    shorts = 3,
    longs = 4,
    rationals = 5,
    undefined = 7,
    doubles = 12
  };
  std::uint16_t type = undefined;
  std::string data;

  static Tag of(const std::string& text) { return {ascii, text + '\0'}; }
  static Tag of(Type type, const std::vector<double>& numbers);
  [[nodiscard]] std::size_t count() const;
  [[nodiscard]] std::vector<double> numbers() const;
};

/// One directory, by the tags' numbers.
struct Tags : std::map<std::uint16_t, Tag> {
  [[nodiscard]] std::vector<double> numbers(std::uint16_t tag) const;
  /// The first, if there is one.
  [[nodiscard]] double number(std::uint16_t tag, double otherwise = 0) const;
  [[nodiscard]] std::string bytes(std::uint16_t tag) const { return contains(tag) ? at(tag).data : ""; }
  [[nodiscard]] std::string text(std::uint16_t tag) const { return bytes(tag).c_str(); }
};

/// Reads the directories of a TIFF file or an Exif block.
class TagReader {
 public:
  /// Gives fewer bytes only at the end.
  using Read = std::function<std::string(std::uint64_t offset, std::size_t count)>;
  TagReader(Read read, std::uint64_t size);

  struct Directory {
    std::uint64_t offset = 0;
    Tags tags = {};  // without the places of strips and tiles, and without values that lie outside the file
    std::uint64_t next = 0;
    bool is_whole = false;
    std::uint64_t blocks = UINT64_MAX;              // how many strips or tiles have both a place and a length
    std::vector<std::uint64_t> value_offsets = {};  // of those that lie outside its table
  };
  [[nodiscard]] std::uint64_t first() const { return number(read_(word_, word_)); }
  /// Passes over values longer than `longest`.
  [[nodiscard]] Directory at(std::uint64_t offset, std::size_t longest = SIZE_MAX) const;
  [[nodiscard]] bool is_big_endian() const { return is_big_endian_; }

 private:
  [[nodiscard]] std::uint64_t number(std::string_view bytes) const;

  Read read_;
  std::uint64_t size_;
  bool is_big_endian_;
  std::size_t word_;  // 8 in BigTIFF
};

/// A little-endian directory with its values, to stand at `offset`, which is even. `word` is 8 in BigTIFF.
std::string directory_bytes(const Tags& tags, std::uint64_t offset, std::size_t word = 4);

std::uint64_t little_endian(std::string_view bytes);
std::uint64_t big_endian(std::string_view bytes);
std::string little_endian_bytes(std::uint64_t value, std::size_t count);
std::string big_endian_bytes(std::uint64_t value, std::size_t count);

}  // namespace gridkiln
