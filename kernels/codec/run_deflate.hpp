#pragma once

// Deflate (RFC 1951) with Huffman codes and runs of one byte, and no other matches. What PNG's filters leave
// of a photograph is noise, in which a search for matches costs most of the time and makes the file larger.
#include <string>
#include <string_view>

namespace gridkiln::deflate {

/// Each gives whole blocks that end on a byte and need nothing before them, so pieces can be made side by
/// side. They take from 1 byte to 1 GiB.
std::string run_blocks(std::string_view bytes);
std::string stored_blocks(std::string_view bytes);

/// What a stream in zlib's format has before its blocks.
constexpr std::string_view kZlibHeader = "\x78\x01";

/// An empty one.
constexpr std::string_view kLastBlock{"\x03\x00", 2};

}  // namespace gridkiln::deflate
