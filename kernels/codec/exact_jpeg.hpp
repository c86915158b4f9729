#pragma once

// Baseline JPEG's scans, for both devices, with libjpeg-turbo's samples and bytes. The headers are left to
// that library, and so is whatever these functions turn down.
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/filters/workspace.hpp"

namespace gridkiln::jpeg {

/// As in a DHT segment.
struct HuffmanTable {
  std::array<std::uint8_t, 16> counts = {};  // of the codes of each length, from 1
  std::array<std::uint8_t, 256> symbols = {};
};

struct Component {
  std::array<std::uint16_t, 64> steps = {};  // of quantisation, row by row
  HuffmanTable dc;
  HuffmanTable ac;
};

/// Gray or YCbCr, in one scan.
struct Frame {
  ImageSize size;
  ImageSize subsampling{1, 1};  // the pixels that share their colour: 1, 2 or 4 across, and 1 or 2 down
  std::vector<Component> components = {};
  int restart_interval = 0;  // in MCUs
};

inline ImageSize shrunk_size(ImageSize size, int shrink) {
  return {divide_up(size.width, shrink), divide_up(size.height, shrink)};
}

struct Picture {
  Frame frame;
  std::string_view scan;           // from its first byte to the file's end
  int shrink = 1;                  // or 2, 4 or 8
  std::uint8_t* pixels = nullptr;  // on the device, for gray or RGB
};

constexpr std::size_t kMostTogether = 16;

/// Decodes up to kMostTogether pictures in the same launches, and waits. Says for each whether it was taken:
/// one that is damaged or unusual in any way is not.
std::vector<bool> decode(filters::Workspace& workspace, std::span<const Picture> pictures);

/// The scan of `pixels`, which are on the device, without restarts. The tables must have every symbol.
/// Nothing if it might have more than 2^32 bits.
std::optional<std::string> encode(filters::Workspace& workspace, const Frame& frame,
                                  const std::uint8_t* pixels);

}  // namespace gridkiln::jpeg
