#pragma once

// A TIFF page's strips or tiles, which are compressed side by side.
#include "runner/formats/image/libtiff.hpp"
#include "runner/formats/image/raster.hpp"

namespace gridkiln {

struct TiffCoding {
  PixelFormat format;
  bool is_bilevel = false;  // its samples are 0 and 255, and are stored as bits
  int compression = COMPRESSION_NONE;
  bool predicts = false;
  std::optional<int> tile_side = std::nullopt;

  [[nodiscard]] std::size_t row_bytes(int width) const;
  [[nodiscard]] ImageSize block() const;
  /// Sets the tags that say all this. False if libtiff refuses.
  [[nodiscard]] bool describe(TIFF* tiff) const;
};

/// Hands `take` each block's number and bytes, in order. Tiles are asked of `rows` a whole row of them at a
/// time.
void encode_blocks(const TiffCoding& coding, const RowSource& rows,
                   const std::function<void(std::uint32_t number, std::string_view bytes)>& take);

}  // namespace gridkiln
