#include "runner/formats/image/png_stream.hpp"

#include <vector>

#include "kernels/codec/png_rows.hpp"
#include "kernels/codec/run_deflate.hpp"
#include "kernels/device/parallel.hpp"
#include "runner/formats/deflate.hpp"
#include "runner/formats/image/tags.hpp"

namespace gridkiln {
namespace {

using Take = std::function<void(std::string_view)>;

/// Holds only a few bands at a time. Their cut does not depend on the threads, and so the bytes do not.
void compress_by_bands(const PixelFormat& format, const RowSource& source, bool predicts,
                       std::string (*blocks_of)(std::string_view), const Take& take) {
  constexpr std::size_t kBandBytes = 1 << 18;
  const std::size_t row_bytes = format.row_bytes() + 1;
  const auto band = static_cast<int>(divide_up(kBandBytes, row_bytes));
  const int bands = divide_up(format.size.height, band);
  std::vector<std::string> rows(std::min(bands, 2 * thread_count()));
  std::vector<std::string> blocks(rows.size());
  std::uint32_t sum = adler32_of("");
  for (int first = 0; first < bands; first += static_cast<int>(rows.size())) {
    const int count = std::min(static_cast<int>(rows.size()), bands - first);
    const int top = std::max(first * band - 1, 0);  // a row is predicted from the one above
    const std::uint8_t* const pixels =
        source(top, std::min((first + count) * band, format.size.height) - top);
    parallel_for(count, [&](std::int64_t at) {
      const int begin = static_cast<int>(first + at) * band;
      const int end = std::min(begin + band, format.size.height);
      rows[at].resize((end - begin) * row_bytes);
      png_rows::filter(format, pixels, predicts, begin - top, end - top, rows[at].data());
      blocks[at] = blocks_of(rows[at]);
    });
    for (int at = 0; at < count; ++at) {
      sum = adler32_of(rows[at], sum);
      if (first + at == 0) blocks[at].insert(0, deflate::kZlibHeader);
      if (first + at == bands - 1) blocks[at].append(deflate::kLastBlock).append(big_endian_bytes(sum, 4));
      take(blocks[at]);
    }
  }
}

SharedBytes compressed_whole(const PixelFormat& format, const void* pixels, bool predicts) {
  const SharedBytes rows(png_rows::filtered_bytes(format), [&](char* data, std::size_t room) {
    png_rows::filter(format, pixels, predicts, 0, format.size.height, data);
    return room;
  });
  return deflated(rows, kUsualDeflateLevel);
}

}  // namespace

void compress_png_rows(const PixelFormat& format, const RowSource& source, bool are_indices,
                       const std::string& compression, const Take& take) {
  constexpr std::size_t kPieceBytes = 1 << 20;
  if (compression == "none") return compress_by_bands(format, source, false, deflate::stored_blocks, take);
  if (compression == "fast")
    return compress_by_bands(format, source, !are_indices, deflate::run_blocks, take);
  const std::uint8_t* const pixels = source(0, format.size.height);
  const auto by_runs = [&](const Take& use) {
    compress_by_bands(format, rows_of(format, pixels), !are_indices, deflate::run_blocks, use);
  };
  // Matches pay in drawings, and cost in grainy photographs.
  const SharedBytes stream = compressed_whole(format, pixels, !are_indices);
  std::size_t size = 0;
  by_runs([&](std::string_view piece) { size += piece.size(); });
  if (size < stream.size()) return by_runs(take);
  for (std::size_t at = 0; at < stream.size(); at += kPieceBytes) take(stream.substr(at, kPieceBytes));
}

}  // namespace gridkiln
