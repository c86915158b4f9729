#include <algorithm>
#include <utility>

#include "runner/base/text/strings.hpp"
#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/pyramid.hpp"
#include "runner/formats/image/tiff_blocks.hpp"

namespace gridkiln {
namespace {

TiffCoding coding_of(const OutputPage& page, const std::string& compression, std::optional<int> tile_side) {
  const PixelFormat& format = page.format;
  // ImageJ undoes the predictor only under LZW and for 8 and 16 bits, and otherwise shows the differences.
  const bool is_predictable =
      is_whole(format.type) && sample_bytes(format.type) <= 2 && !page.is_bilevel && page.palette.empty();
  const int scheme = compression == "zip"        ? COMPRESSION_ADOBE_DEFLATE
                     : compression == "lzw"      ? COMPRESSION_LZW
                     : compression == "packbits" ? COMPRESSION_PACKBITS
                                                 : COMPRESSION_NONE;
  return {format, page.is_bilevel, scheme, is_predictable && compression == "lzw", tile_side};
}

class TiffWriter final : public ImageWriter {
 public:
  explicit TiffWriter(const WriterSetup& setup) : ImageWriter(setup), sink_(setup.file) {}

  void finish() override {
    tiff_.reset();
    sink_.finish();
  }

 private:
  void write_page(const OutputPage& page, const RowSource& rows, Losses& losses) override {
    const SaveOptions& options = setup_.options;
    errno = 0;
    take_tiff_error();
    if (!tiff_) tiff_ = open_tiff(sink_, needs_big_offsets(page.format) ? "wl8" : "wl");
    require(tiff_ != nullptr);
    const std::string compression = compression_for(page, losses);
    if (pages_written_ == 0 && compression == "none" && !options.tiles) keep_room_for_imagej(page);
    int levels = options.has_pyramid ? count_smaller_levels(page.format.size, options.tiles.value()) : 0;
    // Levels that follow as pages suit the most readers, but would be counted among a stack's planes.
    if (const std::vector<std::uint64_t> offsets(levels);
        levels > 0 && (setup_.pages > 1 || !page.metadata.layout.empty()))
      set(TIFFTAG_SUBIFD, levels, offsets.data());
    std::unique_ptr<NextLevel> level = write_level(page, rows, compression, levels > 0, losses);
    while (level) {
      set(TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE);
      level = write_level(level->page(), std::bind_front(&NextLevel::rows, level.get()), compression,
                          --levels > 0, losses);
    }
  }

  [[nodiscard]] bool needs_big_offsets(const PixelFormat& format) const {
    constexpr double kNearTheLimit = 3e9;  // of 32-bit offsets, leaving room for data that does not compress
    const int side = setup_.options.tiles.value_or(1);
    const auto bytes = static_cast<double>(
        with_size(format, {round_up(format.size.width, side), round_up(format.size.height, side)}).bytes());
    // The levels of a narrow page add up to as much again, since their tiles get no narrower.
    return bytes * setup_.pages * (setup_.options.has_pyramid ? 2 : 1) > kNearTheLimit;
  }

  std::unique_ptr<NextLevel> write_level(const OutputPage& page, const RowSource& rows,
                                         const std::string& compression, bool has_next, Losses& losses) {
    const TiffCoding coding = coding_of(page, compression, setup_.options.tiles);
    require(coding.describe(tiff_.get()));
    describe_channels(page);
    add_metadata(page.metadata, compression == "none" && plane_bytes_ == 0, losses);
    std::unique_ptr<NextLevel> next = has_next ? std::make_unique<NextLevel>(page, setup_) : nullptr;
    const std::string link = link_directory_early(coding);
    write_blocks(coding, !link.empty(), [&](int top, int count) {
      if (setup_.check_stop) setup_.check_stop();
      const std::uint8_t* const pixels = rows(top, count);
      if (next) next->add_rows(pixels, count);
      return pixels;
    });
    require(TIFFWriteDirectory(tiff_.get()) != 0);
    has_directory_ = true;
    if (std::string found = link; !link.empty()) {
      sink_.pread(found.data(), found.size(), std::ssize(link));
      if (found != link) setup_.digest->forget();
    }
    return next;
  }

  /// A digest starts with the header, in which libtiff fills in the first directory's place last of all.
  /// Without compression that place is known, so the blocks can be hashed as they come. Gives the bytes
  /// that it has put there, if any; they lie as far in as they are long.
  std::string link_directory_early(const TiffCoding& coding) {
    if (setup_.digest == nullptr || has_directory_ || coding.compression != COMPRESSION_NONE ||
        plane_bytes_ != 0)
      return "";
    const int side = coding.tile_side.value_or(1);
    const auto [width, height] = coding.format.size;
    const auto place = round_up<std::uint64_t>(
        sink_.size() + coding.row_bytes(round_up(width, side)) * round_up(height, side), 2);
    std::string link(TIFFIsBigTIFF(tiff_.get()) != 0 ? 8 : 4, '\0');
    for (std::size_t at = 0; at < link.size(); ++at) link[at] = static_cast<char>(place >> 8 * at);
    sink_.pwrite(link.data(), link.size(), std::ssize(link));
    return link;
  }

  void set(std::uint32_t tag, auto... values) { require(TIFFSetField(tiff_.get(), tag, values...) != 0); }

  void describe_channels(const OutputPage& page) {
    const PixelFormat& format = page.format;
    const bool is_rgb = format.colours >= 3 && !page.metadata.colour.is_bands;
    set(TIFFTAG_PHOTOMETRIC, !page.palette.empty() ? PHOTOMETRIC_PALETTE
                             : is_rgb              ? PHOTOMETRIC_RGB
                                                   : PHOTOMETRIC_MINISBLACK);
    const int named = is_rgb ? 3 : 1;
    std::vector<std::uint16_t> extras(format.channels - named, EXTRASAMPLE_UNSPECIFIED);
    if (format.has_alpha)
      extras[format.colours - named] =
          format.is_premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
    if (!extras.empty()) set(TIFFTAG_EXTRASAMPLES, static_cast<int>(extras.size()), extras.data());
    if (page.palette.empty()) return;
    std::array<std::vector<std::uint16_t>, 3> map;
    for (std::size_t colour = 0; colour < map.size(); ++colour) {
      for (const auto& entry : page.palette) map[colour].push_back(entry[colour]);
      map[colour].resize(std::size_t{1} << 8 * sample_bytes(format.type));
    }
    set(TIFFTAG_COLORMAP, map[0].data(), map[1].data(), map[2].data());
  }

  /// ImageJ shows labels only if the planes follow each other with no directory between.
  void keep_room_for_imagej(const OutputPage& page) {
    const std::string& layout = page.metadata.layout;
    if (setup_.pages == 1 || page.is_bilevel || !layout.starts_with("ImageJ=") ||
        planes_in_imagej(layout) != setup_.pages)
      return;
    plane_bytes_ = page.format.bytes();
    next_strip_ = sink_.size();
    sink_.pwrite("", 1, static_cast<std::int64_t>(next_strip_ + plane_bytes_ * setup_.pages - 1));
  }

  void add_metadata(const Metadata& metadata, bool has_gaps, Losses& losses) {
    Tags tags = metadata.exif.image;
    tags.insert(metadata.geo.begin(), metadata.geo.end());
    tags.merge(imagej_tags(metadata.imagej));
    std::string layout = metadata.layout;
    // Told their number, ImageJ takes uncompressed planes to follow each other with no directory between.
    if (const std::size_t at = layout.find("\nimages=");
        has_gaps && setup_.pages > 1 && layout.starts_with("ImageJ=") && at != std::string::npos)
      layout.erase(at, layout.find('\n', at + 1) - at);
    if (!layout.empty()) tags[Exif::kDescription] = Tag::of(layout);
    if (!metadata.xmp.empty()) tags[TIFFTAG_XMLPACKET] = {Tag::bytes, metadata.xmp};
    if (!metadata.iptc.empty()) tags[TIFFTAG_RICHTIFFIPTC] = {Tag::undefined, metadata.iptc};
    if (!metadata.colour.profile.empty())
      tags[TIFFTAG_ICCPROFILE] = {Tag::undefined, metadata.colour.profile};
    if (metadata.no_data) tags[TIFFTAG_GDAL_NODATA] = Tag::of(number_text(*metadata.no_data));
    for (const auto& [name, tag] : tags) {
      if (!set_any(name, tag))
        losses.push_back("libtiff cannot write its tag " + std::to_string(name) + "; it is dropped");
    }
    if (metadata.resolution) {
      set(TIFFTAG_XRESOLUTION, metadata.resolution->x);
      set(TIFFTAG_YRESOLUTION, metadata.resolution->y);
      set(TIFFTAG_RESOLUTIONUNIT, int{metadata.resolution->unit});
    }
    if (!metadata.exif.has_directories()) return;
    // libtiff has written nothing of this page yet, and always goes on at the end of the file.
    const std::uint64_t start = round_up<std::uint64_t>(sink_.size(), 2);
    Tags links;
    const std::string bytes =
        metadata.exif.directories(start, links, TIFFIsBigTIFF(tiff_.get()) != 0 ? 8 : 4);
    if (start + bytes.size() > UINT32_MAX)
      return void(losses.emplace_back("the Exif tags of pages beyond 4 GiB are dropped"));
    sink_.pwrite(bytes.data(), bytes.size(), static_cast<std::int64_t>(start));
    for (const auto& [name, link] : links) set(name, little_endian(link.data));
  }

  /// In the way that libtiff's table says, after adding the tag to that if need be.
  bool set_any(std::uint16_t name, const Tag& tag) {
    TIFF* const tiff = tiff_.get();
    const TIFFFieldInfo unknown{
        name, TIFF_VARIABLE2,           TIFF_VARIABLE2, static_cast<TIFFDataType>(tag.type), FIELD_CUSTOM, 1,
        1,    const_cast<char*>("kept")};
    if (TIFFFindField(tiff, name, TIFF_ANY) == nullptr && TIFFMergeFieldInfo(tiff, &unknown, 1) != 0)
      return false;
    const TIFFField* field = TIFFFindField(tiff, name, TIFF_ANY);
    if (TIFFFieldPassCount(field) == 0)
      return TIFFFieldDataType(field) == TIFF_ASCII && TIFFSetField(tiff, name, tag.data.c_str()) != 0;
    const int each = TIFFDataWidth(TIFFFieldDataType(field));
    const bool suits = (each == 1 || TIFFFieldDataType(field) == tag.type) && tag.type != Tag::rationals &&
                       !tag.data.empty();
    return suits &&
           TIFFSetField(tiff, name, static_cast<std::uint32_t>(tag.data.size() / each), tag.data.data()) != 0;
  }

  void write_blocks(const TiffCoding& coding, bool are_final, const RowSource& rows) {
    const auto [width, height] = coding.format.size;
    if (plane_bytes_ != 0 &&
        (coding.row_bytes(width) * height != plane_bytes_ || coding.compression != COMPRESSION_NONE))
      throw ImageError(
          "its pages differ, though its ImageJ description tells of a stack; save it with metadata: none");
    encode_blocks(coding, rows, [&](std::uint32_t number, std::string_view bytes) {
      if (plane_bytes_ != 0) sink_.pretend_to_end_at(std::exchange(next_strip_, next_strip_ + bytes.size()));
      errno = 0;
      require((coding.tile_side ? TIFFWriteRawTile : TIFFWriteRawStrip)(
                  tiff_.get(), number, const_cast<char*>(bytes.data()), std::ssize(bytes)) >= 0);
      if (are_final) setup_.digest->settle(sink_.drained());
    });
    sink_.pretend_to_end_at(std::nullopt);
  }

  void require(bool succeeded) const {
    sink_.throw_any_failure();
    if (succeeded) return;
    throw_any_system_error("write", setup_.file.label(), true);
    throw ImageError("cannot encode it as tiff: " + take_tiff_error());
  }

  FileSink sink_;
  TiffHandle tiff_{nullptr, TIFFClose};
  bool has_directory_ = false;
  std::size_t plane_bytes_ = 0;  // if room is kept for all planes
  std::size_t next_strip_ = 0;   // within that
};

}  // namespace

std::unique_ptr<ImageWriter> create_tiff(const WriterSetup& setup) {
  return std::make_unique<TiffWriter>(setup);
}

}  // namespace gridkiln
