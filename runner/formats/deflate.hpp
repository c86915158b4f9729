#pragma once

// Streams in zlib's format, through libdeflate, whose bytes are the same on every processor.
#include <cstdint>

#include "runner/base/system/shared_bytes.hpp"

namespace gridkiln {

constexpr int kUsualDeflateLevel = 6;

/// Level 1 is the fastest, and 12 the smallest.
SharedBytes deflated(std::string_view bytes, int level);

/// The same where the first `noise` bytes, fewer than all, are not worth a search for matches.
std::string deflated_after_noise(std::string_view bytes, std::size_t noise, int level);

/// Empty unless the stream is whole and holds exactly `size` bytes.
SharedBytes inflated(std::string_view stream, std::size_t size);

/// `before` is that of the bytes that come first.
std::uint32_t crc32_of(std::string_view bytes, std::uint32_t before = 0);
std::uint32_t adler32_of(std::string_view bytes, std::uint32_t before = 1);

}  // namespace gridkiln
