#include "runner/formats/image/image_writer.hpp"

#include <algorithm>

#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/oiio.hpp"

namespace gridkiln {
namespace {

bool holds_alpha_of(const ColourTable& palette, const ImageFormat& format) {
  const auto with_alpha = [&](unsigned alpha) {
    return std::ranges::count_if(palette, [&](const auto& entry) { return entry[3] == alpha; });
  };
  const bool has_clear_index = format.holds(Feature::clear_index) && with_alpha(0) > 0;
  return format.holds(Feature::palette_alpha) ||
         with_alpha(UINT16_MAX) + (has_clear_index ? 1 : 0) == std::ssize(palette);
}

}  // namespace

std::string why_held_whole(const SaveOptions& options) {
  const ImageFormat& format = *options.format;
  if (format.name == "png" && options.compression == "zip") return "png with compression zip";
  return format.is_written_by_rows ? "" : format.name;
}

std::string lack_of_room(const PixelFormat& pixels, const ImageFormat& format) {
  const int side = std::max(pixels.size.width, pixels.size.height);
  const auto lack = [&](const std::string& what) {
    return format.name + " cannot hold " + what + ", and the result is " + size_text(pixels.size) +
           "; resize or crop it" + (side <= format_named("tiff")->longest_side ? ", or save it as tiff" : "");
  };
  if (side > format.longest_side) return lack("a side longer than " + std::to_string(format.longest_side));
  if (pixels.size.pixels() > format.most_pixels)
    return lack("more than " + std::to_string(format.most_pixels) + " pixels");
  constexpr std::size_t kMostBmpHeaderBytes = 1162;
  if (format.ends_at_4_gib &&
      (pixels.row_bytes() + 3) / 4 * 4 * pixels.size.height > UINT32_MAX - kMostBmpHeaderBytes)
    return lack("more than 4 GiB");
  return "";
}

void require_room(const PixelFormat& pixels, const ImageFormat& format) {
  if (const std::string lack = lack_of_room(pixels, format); !lack.empty()) throw ImageError(lack);
}

std::unique_ptr<ImageWriter> ImageWriter::create(const WriterSetup& setup) {
  prepare_oiio();
  const std::string& name = setup.options.format->name;
  if (name == "png") return create_png(setup);
  if (name == "jpeg") return create_jpeg(setup);
  if (name == "tiff") return create_tiff(setup);
  if (name == "exr") return create_exr(setup);
  if (name == "webp") return create_webp(setup);
  if (name == "bmp") return create_bmp(setup);
  return name == "gif" ? create_gif(setup) : create_with_oiio(setup);
}

Losses ImageWriter::add_page(const OutputPage& page, const RowSource& rows) {
  const ImageFormat& format = *setup_.options.format;
  if (setup_.pages > 1 && !format.holds_pages && (!format.holds(Feature::timing) || !page.metadata.animation))
    throw ImageError("it has " + std::to_string(setup_.pages) + " pages, and " + format.name +
                     " holds only one; save it as tiff");
  require_room(page.format, format);
  if (pages_written_ == 0) first_size_ = page.format.size;
  if (first_size_ != page.format.size && !format.holds_any_channels)
    throw ImageError("its pages differ in size, which " + format.name + " cannot hold; save it as tiff");
  Losses losses;
  if (!holds_alpha_of(page.palette, format))
    losses.push_back(format.name + " cannot hold a palette's alpha; it is dropped");
  if (setup_.options.tiles && !format.holds(Feature::tiles))
    losses.push_back(format.name + " holds neither tiles nor a pyramid; save it as tiff to get them");
  write_page(page, rows, losses);
  ++pages_written_;
  return losses;
}

std::string chosen_compression(const SaveOptions& options, const Page* source, Losses& losses) {
  const std::vector<std::string>& known = options.format->compressions;
  if (std::ranges::count(known, options.compression) != 0) return options.compression;
  if (!options.compression.empty())
    losses.push_back(options.format->name + " has no compression \"" + options.compression +
                     "\"; its default is used");
  if (options.format->name == "webp" && options.quality) return "lossy";
  const bool keeps_own = source != nullptr && source->file_format == options.format &&
                         std::ranges::count(known, source->compression) != 0;
  return keeps_own ? source->compression : known.at(0);
}

void write_still_image(const File& file, const PixelFormat& format, const RowSource& rows) {
  const std::unique_ptr<ImageWriter> writer =
      ImageWriter::create({file, {format_by_extension(file.label())}});
  writer->add_page({format}, rows);
  writer->finish();
}

std::string encode_in_memory(const Raster& picture, const std::string& format) {
  OIIO::ImageSpec spec(picture.format.size.width, picture.format.size.height, picture.format.channels,
                       OIIO::TypeDesc::UINT8);
  spec.attribute("compression", format == "png" ? "rle" : "jpeg:85");
  spec.attribute("png:filter", 64);             // the average of two neighbours
  spec.attribute("jpeg:subsampling", "4:4:4");  // thin coloured lines would bleed
  return encode_bytes(spec, format, picture.bytes.data());
}

}  // namespace gridkiln
