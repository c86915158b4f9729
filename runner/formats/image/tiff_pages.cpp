#include "runner/formats/image/tiff_pages.hpp"

#include <OpenImageIO/tiffutils.h>

#include <algorithm>

namespace gridkiln {

TiffPages::TiffPages(const File& file) : FileSource(file) {
  errno = 0;
  take_tiff_error();
  const TiffHandle tiff = open_tiff(*this, "rm");
  require(tiff != nullptr, tidy_oiio_error(take_tiff_error(), filename()));
  const char* texture = nullptr;
  const bool is_mip_map = TIFFGetField(tiff.get(), TIFFTAG_PIXAR_TEXTUREFORMAT, &texture) != 0;
  while (true) {
    std::uint16_t bits = 0;
    directories_.push_back(
        {TIFFCurrentDirOffset(tiff.get()), TIFFGetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, &bits) == 0});
    if (is_mip_map || TIFFLastDirectory(tiff.get()) != 0) break;
    require(TIFFReadDirectory(tiff.get()) != 0,
            "it is damaged or cut short after page " + std::to_string(count()));
  }
  std::string header(TIFFIsBigTIFF(tiff.get()) != 0 ? sizeof(TIFFHeaderBig) : sizeof(TIFFHeaderClassic),
                     '\0');
  file.read_at(0, header.data(), header.size());
  header_ = std::move(header);
}

void TiffPages::select(int page) {
  page_ = page;
  const std::size_t width = header_.size() / 2;
  const bool is_big_endian = header_.starts_with("MM");
  for (std::size_t byte = 0; byte < width; ++byte) {
    header_[width + (is_big_endian ? width - 1 - byte : byte)] =
        static_cast<char>(directories_.at(page).offset >> (8 * byte));
  }
}

void TiffPages::read_bilevel(std::uint8_t* pixels) {
  constexpr const char* kFault = "the file is damaged or cut short";
  const TiffHandle tiff = open_tiff(*this, "rm");
  require(tiff != nullptr, kFault);
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint16_t as_stored = ORIENTATION_TOPLEFT;
  TIFFGetField(tiff.get(), TIFFTAG_IMAGEWIDTH, &width);
  TIFFGetField(tiff.get(), TIFFTAG_IMAGELENGTH, &height);
  TIFFGetField(tiff.get(), TIFFTAG_ORIENTATION, &as_stored);
  std::vector<std::uint32_t> colours(std::size_t{width} * height);
  require(TIFFReadRGBAImageOriented(tiff.get(), width, height, colours.data(), as_stored, 1) != 0, kFault);
  std::ranges::transform(colours, pixels, [](std::uint32_t colour) { return TIFFGetR(colour); });
}

void TiffPages::complete_texts(OIIO::ImageSpec& spec) {
  constexpr std::size_t kCutLength = 1 << 16;
  for (OIIO::ParamValue& attribute : spec.extra_attribs) {
    if (attribute.type() != OIIO::TypeString || attribute.get_ustring().size() != kCutLength) continue;
    const OIIO::TagInfo* tag = OIIO::tag_lookup("TIFF", attribute.name());
    const TiffHandle tiff = open_tiff(*this, "rm");
    require(tiff != nullptr, "the file is damaged or cut short");
    const TIFFField* field = tag != nullptr ? TIFFFindField(tiff.get(), tag->tifftag, TIFF_ASCII) : nullptr;
    const char* text = nullptr;
    if (field != nullptr && TIFFFieldPassCount(field) == 0 &&
        TIFFGetField(tiff.get(), tag->tifftag, &text) != 0)
      attribute = OIIO::ParamValue(attribute.name(), OIIO::string_view(text));
  }
}

std::size_t TiffPages::load(std::size_t offset, char* data, std::size_t count) {
  const std::size_t done = offset < header_.size() ? header_.copy(data, count, offset) : 0;
  return done == count ? done : done + FileSource::load(offset + done, data + done, count - done);
}

void TiffPages::require(bool succeeded, const std::string& fault) const {
  throw_any_failure();
  if (succeeded) return;
  throw_any_system_error("read", filename(), true);
  throw ImageError("cannot decode it as tiff: " + fault);
}

}  // namespace gridkiln
