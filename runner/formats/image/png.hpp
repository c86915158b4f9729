#pragma once

// What the reader and the writer of PNG share.
#include <png.h>

#include "runner/formats/deflate.hpp"
#include "runner/formats/image/codecs.hpp"

namespace gridkiln {

struct PngChunk {
  std::string_view whole;  // with its length, name and checksum
  [[nodiscard]] std::string_view name() const { return whole.substr(4, 4); }
  [[nodiscard]] std::string_view body() const { return whole.substr(8, whole.size() - 12); }
  [[nodiscard]] bool has_right_checksum() const {
    return crc32_of(whole.substr(4, whole.size() - 8)) == big_endian(whole.substr(whole.size() - 4));
  }
};

/// Up to the end chunk, or to where the file is cut short.
inline std::vector<PngChunk> png_chunks(std::string_view rest) {
  std::vector<PngChunk> chunks;
  rest.remove_prefix(std::min<std::size_t>(8, rest.size()));
  while (rest.size() >= 12 + big_endian(rest.substr(0, 4)) &&
         (chunks.empty() || chunks.back().name() != "IEND")) {
    chunks.push_back({rest.substr(0, 12 + big_endian(rest.substr(0, 4)))});
    rest.remove_prefix(chunks.back().whole.size());
  }
  return chunks;
}

constexpr const char* kPngXmpKeyword = "XML:com.adobe.xmp";
/// The keywords that mean the same as a tag of Exif.
constexpr std::array<std::pair<const char*, std::uint16_t>, 7> kPngExifTexts{{{"Title", 269},
                                                                              {"Description", 270},
                                                                              {"Make", 271},
                                                                              {"Model", 272},
                                                                              {"Software", 305},
                                                                              {"Author", 315},
                                                                              {"Copyright", 33432}}};

}  // namespace gridkiln
