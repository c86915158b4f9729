#pragma once

#include <array>
#include <memory>
#include <optional>

#include "kernels/filters/image.hpp"
#include "runner/formats/image/image_formats.hpp"
#include "runner/formats/image/tags.hpp"

namespace gridkiln {

/// A sentence for each thing that a picture loses on its way.
using Losses = std::vector<std::string>;

struct Exif {
  static constexpr std::uint16_t kDescription = 270;
  static constexpr std::uint16_t kPhoto = 34665;
  static constexpr std::uint16_t kGps = 34853;
  static constexpr std::uint16_t kColourSpace = 40961;

  Tags image;  // without what describes the stored pixels, the orientation and the resolution
  Tags photo;
  Tags gps;
  Tags interoperability;

  [[nodiscard]] bool has_directories() const { return !photo.empty() || !gps.empty(); }
  /// All but `image`, to stand at `offset`. Adds the tags that lead there to `parent`.
  std::string directories(std::uint64_t offset, Tags& parent, std::size_t word = 4) const;
};

/// What the samples mean. A profile outranks the rest.
struct ColourSpace {
  std::string profile = {};
  std::optional<int> srgb_intent = {};
  std::optional<double> gamma = {};                     // as in PNG: samples are light to this power
  std::optional<std::array<double, 8>> primaries = {};  // x and y of white, red, green and blue
  std::string cicp = {};                                // the four code points of ITU-T H.273
  bool is_bands = false;  // the channels are measurements, not red, green and blue
};

constexpr std::array kSrgbPrimaries{0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06};
/// True too if it names none.
bool has_srgb_primaries(const ColourSpace& colour);
/// Whether it has no profile, and its tags tell of another space than sRGB.
bool has_telling_tags(const ColourSpace& colour);

/// Text that is not UTF-8 already is taken for Latin-1.
std::string as_utf8(const std::string& text);

struct Resolution {
  enum Unit : std::uint8_t { none = 1, inch, centimetre };
  double x = 0;  // pixels a unit
  double y = 0;
  Unit unit = none;  // an ImageJ description may name one
};

struct Animation {
  double milliseconds = 0;  // of this frame
  int plays = 0;            // 0 for ever
};

/// One kind of what ImageJ keeps beside its description, such as "labl", with its numbers little-endian.
struct ImageJEntries {
  std::string kind;
  std::vector<std::string> values = {};
};

struct OiioAttributes;

/// All that a file says of a page beside its pixels. Readers fill it in, and writers store what they are
/// given.
struct Metadata {
  Exif exif;
  std::string xmp;
  std::string iptc;
  std::map<std::string, std::string> texts;  // by PNG's keywords; a JPEG's or GIF's is "Comment"
  std::string layout;                        // an ImageJ, OME or tifffile description
  std::vector<ImageJEntries> imagej;
  ColourSpace colour;
  std::optional<Resolution> resolution;
  std::optional<Animation> animation;
  Tags geo;                       // GeoTIFF's and GDAL's
  std::optional<double> no_data;  // as a stored sample
  std::shared_ptr<const OiioAttributes> exr;

  /// Takes the tags of a first directory and of those below it. Returns the orientation.
  int read_exif(const TagReader& reader, const Tags& first, Losses& losses);
  int read_exif(std::string_view block, Losses& losses);
  /// Empty if it would hold nothing, or only a resolution that the format itself can.
  [[nodiscard]] std::string exif_block(bool needs_resolution) const;
  /// Keeps only the colour space and the frame's timing.
  void strip();
};

/// How a page that is saved differs from the one that was read.
struct Change {
  PixelFormat before;
  PixelFormat after;
  filters::Affine to_source;
  bool keeps_values = false;  // its samples were only moved
  bool keeps_scale = false;   // a stored number stands for the same quantity
  bool keeps_bands = false;   // each channel is the one that it was
  bool recolours = false;     // it is in another colour space
  bool is_bilevel = false;    // it is saved as single bits
  bool has_palette = false;   // it is saved as indices

  /// As a viewer shows the result.
  [[nodiscard]] int shown_colours() const { return has_palette ? 3 : after.colours; }

  [[nodiscard]] bool moves() const { return before.size != after.size || to_source != filters::Affine{}; }
  /// The width and height of the result's pixels, from the source's. Nothing if they are no rectangles.
  [[nodiscard]] std::optional<std::array<double, 2>> pixel_size(std::array<double, 2> before_change) const;
};

/// Makes it true of the result, and drops what `format` cannot hold.
Metadata updated(Metadata metadata, const Change& change, const ImageFormat& format, Losses& losses);

// Its parts. Those with a result give nothing for what cannot be made true.
bool is_layout(const std::string& description);
std::string updated_layout(const std::string& layout, const Change& change, Losses& losses);
std::string updated_imagej(const std::string& layout, const Change& change, Losses& losses);
std::vector<ImageJEntries> read_imagej_entries(const Tags& tags, bool is_big_endian, Losses& losses);
void update_imagej_entries(std::vector<ImageJEntries>& all, const Change& change, Losses& losses);
Tags imagej_tags(const std::vector<ImageJEntries>& all);
int planes_in_imagej(const std::string& layout);
/// Without what it says of the number and order of the planes.
std::string imagej_without_stack(const std::string& layout);
std::string updated_xmp(const std::string& xmp, const Change& change, Losses& losses);
void update_geo(Tags& geo, const Change& change, Losses& losses);
/// How many planes lie one after the other behind a file's only directory, as in ImageJ's large stacks.
std::int64_t planes_in_layout(const std::string& layout, const PixelFormat& plane);

}  // namespace gridkiln
