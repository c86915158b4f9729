// OpenImageIO's BMP holds no palette or profile, and does not say that its fourth byte is alpha.
#include <algorithm>
#include <cmath>

#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/proxies.hpp"

namespace gridkiln {
namespace {

std::string bmp_words(std::initializer_list<std::uint64_t> values) {
  std::string bytes;
  for (const std::uint64_t value : values) bytes += little_endian_bytes(value, 4);
  return bytes;
}

/// Gray is a palette too.
std::string bmp_palette(const OutputPage& page) {
  std::string bytes;
  for (const auto& [red, green, blue, alpha] : page.palette)
    bytes += bmp_words({(red >> 8U << 16U) + (green & 0xFF00U) + (blue >> 8U)});
  for (std::uint64_t gray = 0; page.palette.empty() && page.format.channels == 1 && gray < 256; ++gray)
    bytes += bmp_words({gray * 0x010101});
  return bytes.substr(0, 1024);
}

/// The fifth version of the header is written only for alpha or a profile, since old readers lack it.
std::string bmp_headers(const OutputPage& page, std::uint64_t pixel_bytes) {
  const PixelFormat& format = page.format;
  const std::string& profile = page.metadata.colour.profile;
  const std::string palette = bmp_palette(page);
  const std::uint64_t length = format.has_alpha || !profile.empty() ? 124 : 40;
  const std::uint64_t end = 14 + length + palette.size() + pixel_bytes;
  const Resolution given = page.metadata.resolution.value_or(Resolution{});
  const auto in_a_metre = [&](double count) {
    const double units = given.unit == Resolution::inch   ? 1 / 0.0254
                         : given.unit == Resolution::none ? 0
                                                          : 100;
    return static_cast<std::uint64_t>(std::llround(std::min(count * units, 2e9)));
  };
  std::string info = bmp_words({length, 1UL * format.size.width, 1UL * format.size.height,
                                1 + (8UL * format.channels << 16U), format.has_alpha ? 3U : 0U, pixel_bytes,
                                in_a_metre(given.x), in_a_metre(given.y), palette.size() / 4, 0});
  info += bmp_words({0xFF0000, 0xFF00, 0xFF, format.has_alpha ? 0xFF000000 : 0}) +
          (profile.empty() ? "BGRs" : "DEBM") + std::string(48, '\0') +
          bmp_words({4, profile.empty() ? 0 : end - 14, profile.size(), 0});
  return "BM" + bmp_words({end + profile.size(), 0, end - pixel_bytes}) + info.substr(0, length) + palette;
}

class BmpWriter final : public ImageWriter {
 public:
  explicit BmpWriter(const WriterSetup& setup) : ImageWriter(setup) {}

 private:
  void write_page(const OutputPage& page, const RowSource& rows, Losses& /*losses*/) override {
    const std::uint8_t* const pixels = rows(0, page.format.size.height);
    const PixelFormat& format = page.format;
    FileSink sink(setup_.file);
    const auto write = [&](std::string_view bytes) { sink.write(bytes.data(), bytes.size()); };
    std::string row(round_up<std::size_t>(format.row_bytes(), 4), '\0');
    write(bmp_headers(page, row.size() * format.size.height));
    for (std::int64_t y = format.size.height - 1; y >= 0; --y) {
      std::copy_n(pixels + y * format.row_bytes(), format.row_bytes(), row.begin());
      for (std::size_t at = 0; format.colours == 3 && at < format.row_bytes(); at += format.channels)
        std::swap(row[at], row[at + 2]);
      write(row);
    }
    write(page.metadata.colour.profile);
    sink.finish();
  }
};

}  // namespace

std::unique_ptr<ImageWriter> create_bmp(const WriterSetup& setup) {
  return std::make_unique<BmpWriter>(setup);
}

}  // namespace gridkiln
