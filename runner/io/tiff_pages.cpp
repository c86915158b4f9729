#include "runner/io/tiff_pages.hpp"

#include <tiffio.h>

#include <algorithm>

#include "runner/io/image_reader.hpp"

namespace gridkiln {
namespace {

TIFF* open_quietly(const std::string& path) {
  const auto ignore = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), ignore, nullptr);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), ignore, nullptr);
  return TIFFOpenExt(path.c_str(), "rm", options.get());
}

}  // namespace

TiffPages::TiffPages(const std::string& path) : file_(open_quietly(path), TIFFClose) {}

int TiffPages::count(const std::string& path) {
  const TiffPages pages(path);
  for (int number = 1;; ++number) {
    if (pages.file_ && TIFFLastDirectory(pages.file_.get()) != 0) return number;
    if (!pages.file_ || TIFFReadDirectory(pages.file_.get()) == 0) {
      throw ImageError("cannot decode it as tiff: it is damaged or cut short after page " +
                       std::to_string(number));
    }
  }
}

bool TiffPages::lacks_depth(int page) {
  while (file_ && page_ < page && TIFFReadDirectory(file_.get()) != 0) ++page_;
  std::uint16_t bits = 0;
  return file_ && page_ == page && TIFFGetField(file_.get(), TIFFTAG_BITSPERSAMPLE, &bits) == 0;
}

void TiffPages::read_bilevel(std::uint8_t* pixels) {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint16_t as_stored = ORIENTATION_TOPLEFT;
  TIFFGetField(file_.get(), TIFFTAG_IMAGEWIDTH, &width);
  TIFFGetField(file_.get(), TIFFTAG_IMAGELENGTH, &height);
  TIFFGetField(file_.get(), TIFFTAG_ORIENTATION, &as_stored);
  std::vector<std::uint32_t> colours(std::size_t{width} * height);
  if (TIFFReadRGBAImageOriented(file_.get(), width, height, colours.data(), as_stored, 1) == 0) {
    throw ImageError("cannot decode it as tiff: the file is damaged or cut short");
  }
  std::ranges::transform(colours, pixels, [](std::uint32_t colour) { return TIFFGetR(colour); });
}

}  // namespace gridkiln
