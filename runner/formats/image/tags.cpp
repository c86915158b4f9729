#include "runner/formats/image/tags.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

namespace gridkiln {
namespace {

/// 0 for an unknown type.
std::size_t value_bytes(std::uint16_t type) {
  constexpr std::array<std::size_t, 19> kBytes{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
  return type < kBytes.size() ? kBytes[type] : 0;
}

bool is_rational(std::uint16_t type) { return type == Tag::rationals || type == 10; }

/// The nearest fraction of 32-bit parts, by continued fractions.
std::string rational_bytes(double value) {
  std::array<double, 2> before{0, 1};
  std::array<double, 2> best{1, 0};
  for (double rest = std::isfinite(value) ? std::clamp(value, 0.0, 4e9) : 0;
       best[1] == 0 || std::abs(best[0] / best[1] - value) > 1e-14 * value;) {
    const double whole = std::floor(rest);
    const std::array next{whole * best[0] + before[0], whole * best[1] + before[1]};
    if (!(std::max(next[0], next[1]) <= UINT32_MAX)) break;
    before = std::exchange(best, next);
    rest = 1 / (rest - whole);
  }
  return little_endian_bytes(static_cast<std::uint64_t>(best[0]), 4) +
         little_endian_bytes(static_cast<std::uint64_t>(best[1]), 4);
}

}  // namespace

std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const char byte : bytes) value = value << 8U | static_cast<std::uint8_t>(byte);
  return value;
}

std::uint64_t little_endian(std::string_view bytes) {
  return big_endian(std::string(bytes.rbegin(), bytes.rend()));
}

std::string little_endian_bytes(std::uint64_t value, std::size_t count) {
  std::string bytes;
  for (; bytes.size() < count; value >>= 8U) bytes += static_cast<char>(value);
  return bytes;
}

std::string big_endian_bytes(std::uint64_t value, std::size_t count) {
  const std::string bytes = little_endian_bytes(value, count);
  return {bytes.rbegin(), bytes.rend()};
}

Tag Tag::of(Type type, const std::vector<double>& numbers) {
  Tag tag{type, ""};
  for (const double value : numbers) {
    tag.data += type == rationals ? rational_bytes(value)
                                  : little_endian_bytes(type == doubles ? std::bit_cast<std::uint64_t>(value)
                                                                        : static_cast<std::uint64_t>(value),
                                                        value_bytes(type));
  }
  return tag;
}

std::size_t Tag::count() const { return data.size() / value_bytes(type); }

std::vector<double> Tag::numbers() const {
  std::vector<double> all;
  for (std::size_t at = 0; at < data.size(); at += value_bytes(type)) {
    const std::uint64_t bits = little_endian(std::string_view(data).substr(at, value_bytes(type)));
    const auto low = static_cast<std::uint32_t>(bits);
    double value = type == doubles ? std::bit_cast<double>(bits) : static_cast<double>(bits);
    if (type == 11) value = std::bit_cast<float>(low);
    if (is_rational(type)) value = bits >> 32U != 0 ? low / static_cast<double>(bits >> 32U) : 0;
    all.push_back(value);
  }
  return all;
}

std::vector<double> Tags::numbers(std::uint16_t tag) const {
  return contains(tag) ? at(tag).numbers() : std::vector<double>{};
}

double Tags::number(std::uint16_t tag, double otherwise) const {
  const std::vector<double> all = numbers(tag);
  return !all.empty() && std::isfinite(all[0]) ? all[0] : otherwise;
}

TagReader::TagReader(Read read, std::uint64_t size)
    : read_(std::move(read)),
      size_(size),
      is_big_endian_(read_(0, 2) == "MM"),
      word_(number(read_(2, 2)) == '+' ? 8 : 4) {}

std::uint64_t TagReader::number(std::string_view bytes) const {
  return is_big_endian_ ? big_endian(bytes) : little_endian(bytes);
}

TagReader::Directory TagReader::at(std::uint64_t offset, std::size_t longest) const {
  constexpr std::array kPlaces{273, 279, 324, 325};
  const std::size_t count_bytes = word_ == 8 ? 8 : 2;
  const std::size_t entry_bytes = 4 + 2 * word_;
  Directory directory{offset};
  const std::uint64_t count = offset > 0 && offset < size_ ? number(read_(offset, count_bytes)) : 0;
  if (count == 0 || count > UINT16_MAX || offset + count_bytes + count * entry_bytes > size_)
    return directory;
  const std::string table = read_(offset + count_bytes, count * entry_bytes + word_);
  if (table.size() < count * entry_bytes) return directory;
  std::uint64_t room = 2 * size_;  // a damaged file's values may all overlap
  for (std::size_t start = 0; start < count * entry_bytes; start += entry_bytes) {
    const auto name = static_cast<std::uint16_t>(number(table.substr(start, 2)));
    Tag tag{static_cast<std::uint16_t>(number(table.substr(start + 2, 2))),
            table.substr(start + 4 + word_, word_)};
    const std::size_t each = value_bytes(tag.type);
    const std::uint64_t length = std::min(number(table.substr(start + 4, word_)), size_) * each;
    const bool is_of_blocks = std::ranges::count(kPlaces, name) != 0;
    if (length > word_) directory.value_offsets.push_back(number(tag.data));
    if (is_of_blocks && each != 0) directory.blocks = std::min(directory.blocks, length / each);
    if (each == 0 || length > std::min(room, longest) || is_of_blocks) continue;
    room -= length;
    tag.data = length <= word_ ? tag.data.substr(0, length) : read_(number(tag.data), length);
    if (tag.data.size() != length) continue;
    const std::size_t part = is_rational(tag.type) ? 4 : each;
    for (char* value = tag.data.data(); is_big_endian_ && value != tag.data.data() + length; value += part)
      std::reverse(value, value + part);
    directory.tags.emplace(name, std::move(tag));
  }
  directory.next = number(table.substr(count * entry_bytes));
  directory.is_whole = true;
  return directory;
}

std::string directory_bytes(const Tags& tags, std::uint64_t offset, std::size_t word) {
  std::string table = little_endian_bytes(tags.size(), word == 8 ? 8 : 2);
  const std::uint64_t first_value = offset + table.size() + tags.size() * (4 + 2 * word) + word;
  std::string values;
  for (const auto& [name, tag] : tags) {
    table += little_endian_bytes(name, 2) + little_endian_bytes(tag.type, 2) +
             little_endian_bytes(tag.count(), word);
    const bool fits = tag.data.size() <= word;
    table += little_endian_bytes(fits ? little_endian(tag.data) : first_value + values.size(), word);
    if (!fits) values.append(tag.data).append(tag.data.size() % 2, '\0');
  }
  return table + std::string(word, '\0') + values;
}

}  // namespace gridkiln
