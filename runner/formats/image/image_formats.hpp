#pragma once

// The formats that gridkiln writes, and what each can hold.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/filters/samples.hpp"

namespace gridkiln {

/// What a file may have beside its samples.
enum class Feature : std::uint8_t {
  palette,
  any_palette,    ///< Also for indices of 16 bits, or beside alpha.
  clear_index,    ///< One entry of a palette may be clear.
  palette_alpha,  ///< All may have any alpha.
  exif,
  xmp,
  iptc,
  profile,
  colour_tags,
  primaries,  ///< Of linear light.
  comment,
  texts,
  resolution,
  timing,
  windows,
  geo,
  layout,
  tiles  ///< And levels.
};

enum class AlphaForm : std::uint8_t { straight, premultiplied, either };

struct ImageFormat {
  std::string name;
  std::string plugin;                          // OpenImageIO's name for it
  std::vector<std::string> extensions;         // the first is the one written
  std::vector<SampleType> types;               // narrowest first
  std::vector<std::string> compressions = {};  // the first is the default
  int longest_side = 65535;
  std::int64_t most_pixels = INT64_MAX;
  bool ends_at_4_gib = false;
  bool holds_gray = true;
  bool holds_alpha = false;
  bool holds_gray_with_alpha = false;
  bool holds_any_channels = false;
  bool holds_pages = false;
  bool is_written_by_rows = false;
  AlphaForm alpha_form = AlphaForm::straight;
  std::vector<Feature> features = {};

  [[nodiscard]] bool holds(Feature feature) const { return std::ranges::count(features, feature) != 0; }
};

const std::vector<ImageFormat>& image_formats();

/// Each gives null for none of them.
const ImageFormat* format_named(const std::string& name);
const ImageFormat* format_by_extension(const std::string& path);
const ImageFormat* format_by_signature(std::string_view first_bytes);

std::string type_name(SampleType type);

/// What a `save` asks for. What it leaves open follows the input.
struct SaveOptions {
  const ImageFormat* format = nullptr;
  std::optional<SampleType> depth = std::nullopt;
  std::optional<int> quality = std::nullopt;
  std::string compression = {};
  bool strips_metadata = false;
  std::optional<int> tiles = std::nullopt;  // their side
  bool has_pyramid = false;                 // only with tiles
};

/// The nearest thing to `wanted` that `format` holds. Adds a sentence to `losses` for each thing lost.
PixelFormat fit_to_format(PixelFormat wanted, const ImageFormat& format, std::vector<std::string>& losses);

}  // namespace gridkiln
