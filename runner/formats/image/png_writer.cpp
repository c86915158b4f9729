#include <algorithm>
#include <cmath>

#include "runner/base/text/strings.hpp"
#include "runner/formats/image/png.hpp"
#include "runner/formats/image/png_stream.hpp"
#include "runner/formats/image/proxies.hpp"

namespace gridkiln {
namespace {

class ChunkWriter {
 public:
  explicit ChunkWriter(const File& file) : sink_(file) { write("\x89PNG\r\n\x1A\n"); }

  /// Its body is `start` and then `rest`.
  void add_chunk(std::string_view name, std::string_view start, std::string_view rest = {}) {
    write(big_endian_bytes(start.size() + rest.size(), 4));
    std::uint32_t sum = 0;
    for (const std::string_view part : {name, start, rest}) {
      write(part);
      sum = crc32_of(part, sum);
    }
    write(big_endian_bytes(sum, 4));
    sink_.throw_any_failure();
  }

  void finish() {
    add_chunk("IEND", "");
    sink_.finish();
  }

 private:
  void write(std::string_view bytes) { sink_.write(bytes.data(), bytes.size()); }

  FileSink sink_;
};

std::string png_number(double value) {
  return big_endian_bytes(std::llround(std::clamp(value, 0.0, 2147483647.0)), 4);
}

void add_header(ChunkWriter& file, const OutputPage& page) {
  const PixelFormat& format = page.format;
  const int colour = !page.palette.empty() ? PNG_COLOR_TYPE_PALETTE
                                           : (format.colours == 3 ? PNG_COLOR_MASK_COLOR : 0) |
                                                 (format.has_alpha ? PNG_COLOR_MASK_ALPHA : 0);
  file.add_chunk("IHDR", png_number(format.size.width) + png_number(format.size.height) +
                             static_cast<char>(8 * sample_bytes(format.type)) + static_cast<char>(colour) +
                             std::string(3, '\0'));
}

void add_palette(ChunkWriter& file, const ColourTable& palette) {
  std::string colours;
  std::string alphas;
  for (const auto& entry : std::span(palette).first(std::min<std::size_t>(palette.size(), 256))) {
    for (std::size_t part = 0; part < entry.size(); ++part)
      (part < 3 ? colours : alphas) += static_cast<char>(entry[part] >> 8U);
  }
  if (!colours.empty()) file.add_chunk("PLTE", colours);
  if (alphas.find_first_not_of('\xFF') != std::string::npos) file.add_chunk("tRNS", alphas);
}

void add_colour_chunks(ChunkWriter& file, const ColourSpace& colour, Losses& losses) {
  const std::string& profile = colour.profile;
  // From version 4 on, it must be padded.
  const bool is_whole_profile = profile.size() >= 132 && big_endian(profile.substr(0, 4)) == profile.size() &&
                                (byte_at(profile, 8) < 4 || profile.size() % 4 == 0);
  if (!profile.empty() && !is_whole_profile)
    losses.emplace_back("png cannot hold a colour profile whose length is wrong; it is dropped");
  if (is_whole_profile)
    file.add_chunk("iCCP", "ICC profile" + std::string(2, '\0'), deflated(profile, kUsualDeflateLevel));
  if (!colour.cicp.empty()) file.add_chunk("cICP", colour.cicp);
  if (colour.srgb_intent && !is_whole_profile)
    file.add_chunk("sRGB", big_endian_bytes(*colour.srgb_intent, 1));
  if (colour.gamma) file.add_chunk("gAMA", png_number(*colour.gamma * PNG_FP_1));
  std::string primaries;
  for (const double value : colour.primaries.value_or(std::array<double, 8>{}))
    primaries += png_number(value * PNG_FP_1);
  if (colour.primaries) file.add_chunk("cHRM", primaries);
}

void add_other_chunks(ChunkWriter& file, Metadata metadata) {
  for (const auto& [keyword, tag] : kPngExifTexts) {
    if (metadata.exif.image.contains(tag)) metadata.texts[keyword] = metadata.exif.image.text(tag);
  }
  const auto is_text = [](const auto& entry) {
    return std::ranges::count(kPngExifTexts, entry.first, [](const auto& known) { return known.second; }) !=
           0;
  };
  if (metadata.exif.has_directories() || !std::ranges::all_of(metadata.exif.image, is_text))
    file.add_chunk("eXIf", metadata.exif_block(false));
  if (!metadata.xmp.empty()) metadata.texts[kPngXmpKeyword] = metadata.xmp;
  for (const auto& [keyword, text] : metadata.texts) {
    const bool is_ascii =
        keyword != kPngXmpKeyword && std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
    file.add_chunk(is_ascii ? "tEXt" : "iTXt", keyword + std::string(is_ascii ? 1 : 5, '\0') + as_utf8(text));
  }
  if (!metadata.resolution) return;
  const auto [x, y, unit] = *metadata.resolution;
  const double scale = unit == Resolution::none   ? 1e5 / std::max(x, y)
                       : unit == Resolution::inch ? 1 / 0.0254
                                                  : 100;
  file.add_chunk("pHYs",
                 png_number(x * scale) + png_number(y * scale) + (unit == Resolution::none ? '\0' : '\1'));
}

class PngWriter final : public ImageWriter {
 public:
  explicit PngWriter(const WriterSetup& setup) : ImageWriter(setup), file_(setup.file) {}

  void finish() override { file_.finish(); }

 private:
  void write_page(const OutputPage& page, const RowSource& rows, Losses& losses) override {
    const bool is_first = pages_written_ == 0;
    if (is_first) {
      add_header(file_, page);
      add_colour_chunks(file_, page.metadata.colour, losses);
      add_palette(file_, page.palette);
      add_other_chunks(file_, page.metadata);
      if (setup_.pages > 1)
        file_.add_chunk("acTL", png_number(setup_.pages) + png_number(page.metadata.animation->plays));
    }
    if (setup_.pages > 1) add_frame_control(page);
    const auto add = [&](std::string_view piece) {
      file_.add_chunk(is_first ? "IDAT" : "fdAT", is_first ? "" : png_number(sequence_++), piece);
    };
    compress_png_rows(page.format, rows, !page.palette.empty(), compression_for(page, losses), add);
  }

  /// Each frame replaces the whole picture.
  void add_frame_control(const OutputPage& page) {
    const double milliseconds = page.metadata.animation->milliseconds;
    const double parts = milliseconds < 2000 ? 30000 : milliseconds < 65000 ? 1000 : 1;  // of a second
    const std::string delay =
        big_endian_bytes(std::llround(std::min(milliseconds / 1000 * parts, 65535.0)), 2) +
        big_endian_bytes(std::llround(parts), 2);
    file_.add_chunk("fcTL", png_number(sequence_++) + png_number(page.format.size.width) +
                                png_number(page.format.size.height) + std::string(8, '\0') + delay +
                                std::string(2, '\0'));
  }

  ChunkWriter file_;
  int sequence_ = 0;
};

}  // namespace

std::unique_ptr<ImageWriter> create_png(const WriterSetup& setup) {
  return std::make_unique<PngWriter>(setup);
}

}  // namespace gridkiln
