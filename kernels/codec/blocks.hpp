#pragma once

// What the JPEG decoder and encoder share: the order of blocks, and that of Huffman codes.
#include "kernels/codec/exact_jpeg.hpp"

namespace gridkiln::jpeg {

constexpr int kBlockSide = 8;
constexpr int kBlockValues = kBlockSide * kBlockSide;
constexpr int kLongestCode = 16;

/// Coefficients, in the zigzag order of the scan.
struct alignas(16) Block {
  std::int16_t values[kBlockValues];
};

GK_PORTABLE constexpr int zigzag_place(int row, int column) {
  const int diagonal = row + column;
  const int along = diagonal % 2 == 0 ? column : row;
  return diagonal < kBlockSide
             ? diagonal * (diagonal + 1) / 2 + along
             : kBlockValues - (15 - diagonal) * (16 - diagonal) / 2 + along - (diagonal - 7);
}

/// A scan is a row-major list of MCUs. Each has its blocks of luma, row by row, and then one of each chroma.
struct Mcus {
  Mcus() = default;
  explicit Mcus(const Frame& frame)
      : across(frame.subsampling.width),
        down(frame.subsampling.height),
        columns(divide_up(frame.size.width, kBlockSide * across)),
        count(columns * divide_up(frame.size.height, kBlockSide * down)),
        luma(across * down),
        each(luma + static_cast<int>(frame.components.size()) - 1) {}

  int across = 0;
  int down = 0;
  int columns = 0;
  int count = 0;
  int luma = 0;  // blocks in one
  int each = 0;

  [[nodiscard]] GK_PORTABLE int blocks() const { return count * each; }
  [[nodiscard]] GK_PORTABLE int component_of(int slot) const { return larger(slot - luma + 1, 0); }
  /// Among all blocks, taken component by component. That is the order in which DC values are predicted.
  [[nodiscard]] GK_PORTABLE int dc_place(int mcu, int slot) const {
    return slot < luma ? mcu * luma + slot : count * slot + mcu;
  }
};

/// Calls `use(symbol, code, length)` in ascending codes. False if the table has more than the standard
/// allows.
template <class Use>
bool for_each_code(const HuffmanTable& table, Use use) {
  std::size_t next = 0;
  for (int length = 1, code = 0; length <= kLongestCode; ++length, code *= 2) {
    const int count = table.counts[length - 1];
    if (next + count > table.symbols.size() || code + count >= 1 << length) return false;
    for (const int end = code + count; code < end; ++code) use(table.symbols[next++], code, length);
  }
  return true;
}

GK_PORTABLE std::uint32_t swap_bytes(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __byte_perm(word, 0, 0x0123);
#else
  return __builtin_bswap32(word);
#endif
}

}  // namespace gridkiln::jpeg
