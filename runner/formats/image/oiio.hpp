#pragma once

// What the files that use OpenImageIO share. Its headers bring a fmt of their own that aborts, so formats/
// includes neither fmt nor spdlog.
#include <OpenImageIO/imageio.h>

#include <array>

#include "runner/formats/image/image_reader.hpp"

namespace gridkiln {

struct OiioAttributes {
  OIIO::ImageSpec spec;
};

/// By SampleType.
constexpr std::array kOiioTypes{OIIO::TypeDesc::UINT8, OIIO::TypeDesc::UINT16, OIIO::TypeDesc::HALF,
                                OIIO::TypeDesc::FLOAT, OIIO::TypeDesc::INT8,   OIIO::TypeDesc::INT16,
                                OIIO::TypeDesc::INT32, OIIO::TypeDesc::UINT32, OIIO::TypeDesc::DOUBLE};

inline OIIO::TypeDesc oiio_type(SampleType type) { return kOiioTypes[static_cast<std::size_t>(type)]; }

/// Turns its own thread pools off: files are worked on side by side instead. Call before any other use.
void prepare_oiio();

/// On one line, and without the file's path, which the caller adds.
std::string tidy_oiio_error(const std::string& message, const std::string& path);

/// A whole file of 8-bit samples, in memory. Throws ImageError.
std::string encode_bytes(const OIIO::ImageSpec& spec, const std::string& plugin, const std::uint8_t* pixels);

}  // namespace gridkiln
