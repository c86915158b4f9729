// OpenImageIO chooses the tags and compresses the strips, in memory, and libtiff puts them in the file.
// Left to itself, OpenImageIO walks the whole chain of pages to add one, and every few seconds saves a
// directory that stays in the file, so that the bytes depend on the machine's speed.
#include <algorithm>

#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/oiio_output.hpp"
#include "runner/formats/image/output_spec.hpp"
#include "runner/formats/image/tiff_pages.hpp"

namespace gridkiln {
namespace {

/// The tags that libtiff keeps in fields of its own, and so does not list. Some depend on earlier ones.
constexpr std::array<std::uint32_t, 17> kUnlistedTags{
    TIFFTAG_SUBFILETYPE,  TIFFTAG_IMAGEWIDTH,   TIFFTAG_BITSPERSAMPLE,  TIFFTAG_SAMPLESPERPIXEL,
    TIFFTAG_SAMPLEFORMAT, TIFFTAG_EXTRASAMPLES, TIFFTAG_PHOTOMETRIC,    TIFFTAG_COMPRESSION,
    TIFFTAG_PREDICTOR,    TIFFTAG_PLANARCONFIG, TIFFTAG_ROWSPERSTRIP,   TIFFTAG_ORIENTATION,
    TIFFTAG_XRESOLUTION,  TIFFTAG_YRESOLUTION,  TIFFTAG_RESOLUTIONUNIT, TIFFTAG_XPOSITION,
    TIFFTAG_YPOSITION};

template <class Value>
bool copy_value(TIFF* from, TIFF* to, std::uint32_t tag) {
  Value value{};
  return TIFFGetField(from, tag, &value) == 0 || TIFFSetField(to, tag, value) != 0;
}

template <class Count>
bool copy_values(TIFF* from, TIFF* to, std::uint32_t tag) {
  Count count = 0;
  void* values = nullptr;
  return TIFFGetField(from, tag, &count, &values) == 0 || TIFFSetField(to, tag, count, values) != 0;
}

/// An absent tag is no failure.
bool copy_tag(TIFF* from, TIFF* to, std::uint32_t tag) {
  const TIFFField* field = TIFFFindField(from, tag, TIFF_ANY);
  if (field == nullptr) return true;
  if (TIFFFieldPassCount(field) != 0) {
    return TIFFFieldReadCount(field) == TIFF_VARIABLE2 ? copy_values<std::uint32_t>(from, to, tag)
                                                       : copy_values<std::uint16_t>(from, to, tag);
  }
  const TIFFDataType type = TIFFFieldDataType(field);
  if (type == TIFF_ASCII || TIFFFieldReadCount(field) > 1) return copy_value<void*>(from, to, tag);
  if (type == TIFF_RATIONAL || type == TIFF_FLOAT) return copy_value<float>(from, to, tag);
  return TIFFFieldSetGetSize(field) == 2 ? copy_value<std::uint16_t>(from, to, tag)
                                         : copy_value<std::uint32_t>(from, to, tag);
}

constexpr int kTiffStripRows = 32;  // OpenImageIO's choice

/// A page is encoded in bands of whole strips, so that it is never in memory twice.
int band_rows(const PixelFormat& format) {
  constexpr std::size_t kBandBytes = 1 << 20;
  return kTiffStripRows * static_cast<int>(1 + kBandBytes / (kTiffStripRows * format.row_bytes()));
}

class TiffWriter final : public ImageWriter {
 public:
  explicit TiffWriter(const WriterSetup& setup) : setup_(setup), sink_(setup.file) {}

  std::vector<std::string> add_page(const OutputPage& page, const void* pixels) override {
    std::vector<std::string> losses;
    OIIO::ImageSpec spec = output_spec(page, setup_, losses);
    if (spec.get_int_attribute("tiff:write_exif") != 0) {
      // To link Exif it must read the file, which it cannot do through a proxy. This is the only page.
      encode_page(setup_, nullptr, spec, pixels);
      return losses;
    }
    errno = 0;
    take_tiff_error();
    if (!tiff_) tiff_ = open_tiff(sink_, spec.get_int_attribute("tiff:bigtiff") != 0 ? "w8" : "w");
    require(tiff_ != nullptr);
    const PixelFormat& format = page.format;
    for (int row = 0; row < format.size.height; row += spec.height) {
      spec.height = spec.full_height = std::min(band_rows(format), format.size.height - row);
      MemorySink encoded(encoded_);
      encode_page(setup_, &encoded, spec, static_cast<const char*>(pixels) + row * format.row_bytes());
      take_tiff_error();
      const TiffHandle band = open_tiff(encoded, "rmc");  // "c" leaves long strips whole
      require(band != nullptr);
      if (row == 0) copy_tags(band.get(), format);
      copy_strips(band.get(), encoded_, row);
    }
    require(TIFFWriteDirectory(tiff_.get()) != 0);
    return losses;
  }

  void finish() override {
    tiff_.reset();
    sink_.finish();
  }

 private:
  void copy_tags(TIFF* band, const PixelFormat& format) {
    require(TIFFSetField(tiff_.get(), TIFFTAG_IMAGELENGTH, format.size.height) != 0);
    for (const std::uint32_t tag : kUnlistedTags) {
      const bool is_made_up_on_reading =
          tag == TIFFTAG_EXTRASAMPLES && format.channels == 2 && !format.has_alpha;
      if (!is_made_up_on_reading) require(copy_tag(band, tiff_.get(), tag));
    }
    for (int index = 0; index < TIFFGetTagListCount(band); ++index)
      require(copy_tag(band, tiff_.get(), TIFFGetTagListEntry(band, index)));
  }

  void copy_strips(TIFF* band, std::string_view bytes, int first_row) {
    std::uint32_t rows = 0;
    if (TIFFGetField(band, TIFFTAG_ROWSPERSTRIP, &rows) == 0 || first_row % rows != 0)
      throw std::logic_error("this OpenImageIO cuts TIFF into strips of another height");
    for (std::uint32_t index = 0; index < TIFFNumberOfStrips(band); ++index) {
      const std::string_view strip =
          bytes.substr(TIFFGetStrileOffset(band, index), TIFFGetStrileByteCount(band, index));
      require(TIFFWriteRawStrip(tiff_.get(), first_row / rows + index, const_cast<char*>(strip.data()),
                                std::ssize(strip)) >= 0);
    }
  }

  void require(bool succeeded) const {
    sink_.throw_any_failure();
    if (succeeded) return;
    throw_any_system_error("write", setup_.file.label(), true);
    throw ImageError("cannot encode it as tiff: " + take_tiff_error());
  }

  WriterSetup setup_;
  FileSink sink_;
  std::string encoded_;
  TiffHandle tiff_{nullptr, TIFFClose};
};

}  // namespace

std::unique_ptr<ImageWriter> create_tiff(const WriterSetup& setup) {
  return std::make_unique<TiffWriter>(setup);
}

}  // namespace gridkiln
