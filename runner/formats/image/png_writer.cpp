#include <zlib.h>
#include <algorithm>
#include <cmath>

#include "runner/base/text/strings.hpp"
#include "runner/formats/image/png.hpp"
#include "runner/formats/image/proxies.hpp"

namespace gridkiln {
namespace {

/// libpng, writing one picture.
class PngEncoder {
 public:
  PngEncoder(Proxy& sink, const OutputPage& page, const std::string& compression) : format_(page.format) {
    const auto fail = [](png_structp, const char* message) {
      throw ImageError(std::string("cannot encode it as png: ") + message);
    };
    png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, [](png_structp, const char*) {});
    info = png_create_info_struct(png);
    if (info == nullptr) throw std::bad_alloc();
    png_set_write_fn(
        png, &sink,
        [](png_structp to, png_bytep data, std::size_t count) {
          static_cast<Proxy*>(png_get_io_ptr(to))->write(data, count);
        },
        [](png_structp) {});
    png_set_benign_errors(png, 1);
    const int colour = !page.palette.empty() ? PNG_COLOR_TYPE_PALETTE
                                             : (format_.colours == 3 ? PNG_COLOR_MASK_COLOR : 0) |
                                                   (format_.has_alpha ? PNG_COLOR_MASK_ALPHA : 0);
    png_set_IHDR(png, info, format_.size.width, format_.size.height, 8 * sample_bytes(format_.type), colour,
                 PNG_INTERLACE_NONE, 0, 0);
    // Of the cheap filters, the average gives photographs the smallest files.
    if (compression != "zip")
      png_set_filter(png, 0,
                     compression == "fast" && page.palette.empty() ? PNG_FILTER_AVG : PNG_FILTER_NONE);
    if (compression == "fast") png_set_compression_strategy(png, Z_RLE);
    if (compression == "none") png_set_compression_level(png, Z_NO_COMPRESSION);
    png_set_compression_buffer_size(png, 1 << 16);
    if (!page.palette.empty()) set_palette(page.palette);
  }
  PngEncoder(const PngEncoder&) = delete;
  PngEncoder& operator=(const PngEncoder&) = delete;
  ~PngEncoder() { png_destroy_write_struct(&png, &info); }

  void add_chunk(const char* name, std::string_view body) const {
    png_write_chunk(png, reinterpret_cast<png_const_bytep>(name),
                    reinterpret_cast<png_const_bytep>(body.data()), body.size());
  }

  void add_rows(const void* pixels) const {
    png_set_swap(png);
    for (int y = 0; y < format_.size.height; ++y)
      png_write_row(png, static_cast<png_const_bytep>(pixels) + y * format_.row_bytes());
  }

  png_structp png = nullptr;
  png_infop info = nullptr;

 private:
  void set_palette(const ColourTable& palette) const {
    std::vector<png_color> colours;
    std::vector<png_byte> alphas;
    for (const auto& [red, green, blue, alpha] :
         std::span(palette).first(std::min<std::size_t>(palette.size(), 256))) {
      colours.push_back({static_cast<png_byte>(red >> 8U), static_cast<png_byte>(green >> 8U),
                         static_cast<png_byte>(blue >> 8U)});
      alphas.push_back(alpha >> 8U);
    }
    png_set_PLTE(png, info, colours.data(), static_cast<int>(colours.size()));
    if (std::ranges::min(alphas) < UINT8_MAX)
      png_set_tRNS(png, info, alphas.data(), static_cast<int>(alphas.size()), nullptr);
  }

  PixelFormat format_;
};

std::string png_number(double value) {
  return big_endian_bytes(std::llround(std::clamp(value, 0.0, 2147483647.0)), 4);
}

/// Written as they stand: libpng's own calls would add the chunks that these imply.
void add_colour_chunks(const PngEncoder& encoder, const ColourSpace& colour, Losses& losses) {
  const std::string& profile = colour.profile;
  // From version 4 on, it must be padded.
  const bool is_whole_profile = profile.size() >= 132 && big_endian(profile.substr(0, 4)) == profile.size() &&
                                (byte_at(profile, 8) < 4 || profile.size() % 4 == 0);
  if (!profile.empty() && !is_whole_profile)
    losses.emplace_back("png cannot hold a colour profile whose length is wrong; it is dropped");
  if (is_whole_profile) {
    uLongf length = compressBound(profile.size());
    std::string packed(length, '\0');
    if (compress(reinterpret_cast<Bytef*>(packed.data()), &length,
                 reinterpret_cast<const Bytef*>(profile.data()), profile.size()) != Z_OK)
      throw std::bad_alloc();
    encoder.add_chunk("iCCP", "ICC profile" + std::string(2, '\0') + packed.substr(0, length));
  }
  if (!colour.cicp.empty()) encoder.add_chunk("cICP", colour.cicp);
  if (colour.srgb_intent && !is_whole_profile)
    encoder.add_chunk("sRGB", big_endian_bytes(*colour.srgb_intent, 1));
  if (colour.gamma) encoder.add_chunk("gAMA", png_number(*colour.gamma * PNG_FP_1));
  std::string primaries;
  for (const double value : colour.primaries.value_or(std::array<double, 8>{}))
    primaries += png_number(value * PNG_FP_1);
  if (colour.primaries) encoder.add_chunk("cHRM", primaries);
}

void add_other_chunks(const PngEncoder& encoder, Metadata metadata) {
  for (const auto& [keyword, tag] : kPngExifTexts) {
    if (metadata.exif.image.contains(tag)) metadata.texts[keyword] = metadata.exif.image.text(tag);
  }
  const auto is_text = [](const auto& entry) {
    return std::ranges::count(kPngExifTexts, entry.first, [](const auto& known) { return known.second; }) !=
           0;
  };
  if (metadata.exif.has_directories() || !std::ranges::all_of(metadata.exif.image, is_text))
    encoder.add_chunk("eXIf", metadata.exif_block(false));
  if (!metadata.xmp.empty()) metadata.texts[kPngXmpKeyword] = metadata.xmp;
  for (const auto& [keyword, text] : metadata.texts) {
    const bool is_ascii =
        keyword != kPngXmpKeyword && std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
    encoder.add_chunk(is_ascii ? "tEXt" : "iTXt",
                      keyword + std::string(is_ascii ? 1 : 5, '\0') + as_utf8(text));
  }
  if (!metadata.resolution) return;
  const auto [x, y, unit] = *metadata.resolution;
  const double scale = unit == Resolution::none   ? 1e5 / std::max(x, y)
                       : unit == Resolution::inch ? 1 / 0.0254
                                                  : 100;
  encoder.add_chunk("pHYs",
                    png_number(x * scale) + png_number(y * scale) + (unit == Resolution::none ? '\0' : '\1'));
}

class PngWriter final : public ImageWriter {
 public:
  explicit PngWriter(const WriterSetup& setup) : ImageWriter(setup), sink_(setup.file) {}

  void finish() override {
    file_->add_chunk("IEND", "");
    sink_.finish();
  }

 private:
  void write_page(const OutputPage& page, const void* pixels, Losses& losses) override {
    const std::string compression = compression_for(page, losses);
    if (file_) {
      add_frame_control(page);
      return add_later_frame(page, pixels, compression);
    }
    const PngEncoder& file = file_.emplace(sink_, page, compression);
    png_write_info_before_PLTE(file.png, file.info);
    add_colour_chunks(file, page.metadata.colour, losses);
    png_write_info(file.png, file.info);
    add_other_chunks(file, page.metadata);
    if (setup_.pages > 1) {
      file.add_chunk("acTL", png_number(setup_.pages) + png_number(page.metadata.animation->plays));
      add_frame_control(page);
    }
    file.add_rows(pixels);
  }

  /// Each frame replaces the whole picture.
  void add_frame_control(const OutputPage& page) {
    const double milliseconds = page.metadata.animation->milliseconds;
    const double parts = milliseconds < 2000 ? 30000 : milliseconds < 65000 ? 1000 : 1;  // of a second
    const std::string delay =
        big_endian_bytes(std::llround(std::min(milliseconds / 1000 * parts, 65535.0)), 2) +
        big_endian_bytes(std::llround(parts), 2);
    file_->add_chunk("fcTL", png_number(sequence_++) + png_number(page.format.size.width) +
                                 png_number(page.format.size.height) + std::string(8, '\0') + delay +
                                 std::string(2, '\0'));
  }

  void add_later_frame(const OutputPage& page, const void* pixels, const std::string& compression) {
    MemorySink encoded(encoded_);
    const PngEncoder frame(encoded, page, compression);
    png_write_info(frame.png, frame.info);
    frame.add_rows(pixels);
    encoded.throw_any_failure();
    for (const PngChunk& chunk : png_chunks(encoded_)) {
      if (chunk.name() == "IDAT") file_->add_chunk("fdAT", png_number(sequence_++).append(chunk.body()));
    }
  }

  FileSink sink_;
  std::optional<PngEncoder> file_;
  std::string encoded_;
  int sequence_ = 0;
};

}  // namespace

std::unique_ptr<ImageWriter> create_png(const WriterSetup& setup) {
  return std::make_unique<PngWriter>(setup);
}

}  // namespace gridkiln
