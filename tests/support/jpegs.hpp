#pragma once

// Random JPEGs, and the two decoders that must agree on them.
#include "runner/formats/image/device_jpeg.hpp"
#include "runner/formats/image/libjpeg.hpp"
#include "tests/support/dice.hpp"

namespace gridkiln::testing {

/// Waves with noise, hard edges and even stretches, by chance.
Raster random_picture(Dice& dice, int longest);
void write_rows(jpeg_compress_struct& codec, const Raster& picture);

/// With random tables, restarts and subsampling.
std::string random_jpeg(Dice& dice, int longest);

std::vector<std::uint8_t> by_libjpeg(std::string_view file, int shrink);

/// Nothing if the kernels decline.
using Decoded = std::optional<std::vector<std::uint8_t>>;
struct Shrunk {
  std::string file;
  int shrink = 1;
};
std::vector<Decoded> by_kernels(filters::Workspace& workspace, std::span<const Shrunk> files);
Decoded by_kernels(filters::Workspace& workspace, std::string_view file, int shrink);

}  // namespace gridkiln::testing
