#include "runner/formats/image/tiff_blocks.hpp"

#include <algorithm>

#include "kernels/device/parallel.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/formats/image/image_reader.hpp"

namespace gridkiln {
namespace {

/// `box` may stick out to the right of the pixels, which have `height` rows, and below them.
void pack_block(const TiffCoding& coding, const std::uint8_t* pixels, int height, Rect box,
                std::string& block) {
  const PixelFormat& format = coding.format;
  const std::size_t pitch = coding.row_bytes(box.width);
  const int width = std::min(box.width, format.size.width - box.x);
  block.assign(pitch * box.height, '\0');
  for (int y = 0; y < std::min(box.height, height - box.y); ++y) {
    const std::uint8_t* const from = pixels + (box.y + y) * format.row_bytes() + box.x * pixel_bytes(format);
    auto* const to = reinterpret_cast<std::uint8_t*>(&block[y * pitch]);
    if (!coding.is_bilevel) std::copy_n(from, width * pixel_bytes(format), to);
    for (int x = 0; coding.is_bilevel && x < width; ++x) to[x / 8] |= (from[x] & 0x80U) >> x % 8;
  }
}

/// libtiff compresses only into a file, so the block is made the one strip of a file in memory.
std::string_view compress_block(TiffCoding coding, ImageSize size, std::string& block, std::string& file) {
  coding.format.size = size;
  coding.tile_side.reset();
  MemorySink sink(file);
  take_tiff_error();
  TiffHandle tiff = open_tiff(sink, "wl8");
  const bool succeeded = tiff && coding.describe(tiff.get()) &&
                         TIFFSetField(tiff.get(), TIFFTAG_ROWSPERSTRIP, size.height) != 0 &&
                         TIFFWriteEncodedStrip(tiff.get(), 0, block.data(), std::ssize(block)) >= 0;
  sink.throw_any_failure();
  if (!succeeded) throw ImageError("cannot encode it as tiff: " + take_tiff_error());
  const std::uint64_t offset = TIFFGetStrileOffset(tiff.get(), 0);
  const std::uint64_t count = TIFFGetStrileByteCount(tiff.get(), 0);
  tiff.reset();
  return std::string_view(file).substr(offset, count);
}

}  // namespace

std::size_t TiffCoding::row_bytes(int width) const {
  return is_bilevel ? divide_up(width, 8) : width * pixel_bytes(format);
}

ImageSize TiffCoding::block() const {
  // ImageJ cannot open two strips whose lengths have 16 bits, and libtiff gives them 32 only from this size
  // on.
  constexpr std::size_t kStripBytes = 1 << 17;
  if (tile_side) return {*tile_side, *tile_side};
  const auto [width, height] = format.size;
  return {width, static_cast<int>(std::min<std::size_t>(height, divide_up(kStripBytes, row_bytes(width))))};
}

bool TiffCoding::describe(TIFF* tiff) const {
  const auto set = [&](std::uint32_t tag, int value) { return TIFFSetField(tiff, tag, value) != 0; };
  const int kind = !is_whole(format.type)         ? SAMPLEFORMAT_IEEEFP
                   : is_signed_whole(format.type) ? SAMPLEFORMAT_INT
                                                  : SAMPLEFORMAT_UINT;
  return set(TIFFTAG_IMAGEWIDTH, format.size.width) && set(TIFFTAG_IMAGELENGTH, format.size.height) &&
         set(TIFFTAG_SAMPLESPERPIXEL, format.channels) &&
         set(TIFFTAG_BITSPERSAMPLE, is_bilevel ? 1 : 8 * sample_bytes(format.type)) &&
         set(TIFFTAG_SAMPLEFORMAT, kind) && set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
         set(TIFFTAG_COMPRESSION, compression) &&
         (!predicts || set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL)) &&
         (tile_side ? set(TIFFTAG_TILEWIDTH, *tile_side) && set(TIFFTAG_TILELENGTH, *tile_side)
                    : set(TIFFTAG_ROWSPERSTRIP, block().height));
}

void encode_blocks(const TiffCoding& coding, const RowSource& rows,
                   const std::function<void(std::uint32_t, std::string_view)>& take) {
  struct Slot {
    std::string block;
    std::string file;
    std::string_view bytes;
  };
  const PixelFormat& format = coding.format;
  const ImageSize block = coding.block();
  const int across = divide_up(format.size.width, block.width);
  const int band = round_up(rows_at_a_time(format), block.height);
  const bool is_compressed = coding.compression != COMPRESSION_NONE;
  const bool is_as_given = !is_compressed && !coding.tile_side && !coding.is_bilevel;
  // Enough for each thread to have several, unless they are large.
  constexpr std::size_t kBytesForAThread = 1 << 21;
  const std::size_t block_bytes = with_size(format, block).bytes();
  std::vector<Slot> slots(std::min<std::size_t>(divide_up(thread_count() * kBytesForAThread, block_bytes),
                                                std::int64_t{across} * (band / block.height)));
  if (!is_as_given) require_host_memory(slots.size() * block_bytes * (is_compressed ? 3 : 1));
  std::uint32_t number = 0;
  for (int top = 0; top < format.size.height; top += band) {
    const int height = std::min(band, format.size.height - top);
    const std::uint8_t* const pixels = rows(top, height);
    const auto encode = [&](std::int64_t index, Slot& slot) {
      const int y = static_cast<int>(index / across) * block.height;
      const Rect box{static_cast<int>(index % across) * block.width, y, block.width,
                     coding.tile_side ? block.height : std::min(block.height, height - y)};
      if (is_as_given) return as_bytes(pixels + y * format.row_bytes(), box.height * format.row_bytes());
      pack_block(coding, pixels, height, box, slot.block);
      return is_compressed ? compress_block(coding, size_of(box), slot.block, slot.file)
                           : std::string_view(slot.block);
    };
    const std::int64_t blocks = std::int64_t{across} * divide_up(height, block.height);
    for (std::int64_t first = 0; first < blocks; first += std::ssize(slots)) {
      const std::int64_t count = std::min(std::ssize(slots), blocks - first);
      parallel_for(count, [&](std::int64_t at) { slots[at].bytes = encode(first + at, slots[at]); });
      for (const Slot& slot : std::span(slots).first(count)) take(number++, slot.bytes);
    }
  }
}

}  // namespace gridkiln
