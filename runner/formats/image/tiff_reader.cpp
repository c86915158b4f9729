#include <algorithm>
#include <cmath>
#include <cstring>

#include "runner/base/system/resources.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/libtiff.hpp"
#include "runner/formats/image/tiff_levels.hpp"

namespace gridkiln {
namespace {

int whole_tag(const Tags& tags, std::uint16_t tag, int otherwise) {
  return static_cast<int>(std::clamp<double>(tags.number(tag, otherwise), 0, INT32_MAX));
}

SampleType tiff_sample_type(int kind, int bits) {
  using enum SampleType;
  const bool is_whole_bytes = bits == 8 || bits == 16 || bits == 32;
  if (kind == SAMPLEFORMAT_IEEEFP && (bits == 16 || bits == 32 || bits == 64))
    return bits == 16 ? half : bits == 32 ? float32 : float64;
  if (kind == SAMPLEFORMAT_INT && is_whole_bytes) return bits == 8 ? int8 : bits == 16 ? int16 : int32;
  if ((kind == SAMPLEFORMAT_UINT || kind == SAMPLEFORMAT_VOID) && bits >= 1 && bits <= 32)
    return bits <= 8 ? uint8 : bits <= 16 ? uint16 : uint32;
  const char* name = kind > SAMPLEFORMAT_VOID      ? "complex"
                     : kind == SAMPLEFORMAT_IEEEFP ? "floating-point"
                                                   : "whole";
  throw ImageError("its samples are " + std::string(name) + " numbers of " + std::to_string(bits) +
                   " bits, which cannot be read; save them as float or double");
}

void read_tiff_metadata(const TagReader& reader, const Tags& tags, Page& page) {
  Metadata& metadata = page.metadata;
  page.orientation = metadata.read_exif(reader, tags, page.losses);
  metadata.xmp = tags.text(TIFFTAG_XMLPACKET);
  metadata.iptc = tags.bytes(TIFFTAG_RICHTIFFIPTC);
  // Some writers call those bytes longs.
  for (std::size_t at = 0; reader.is_big_endian() && at < metadata.iptc.size() &&
                           tags.at(TIFFTAG_RICHTIFFIPTC).type == Tag::longs;
       at += 4)
    std::reverse(&metadata.iptc[at], &metadata.iptc[at] + 4);
  metadata.colour.profile = tags.bytes(TIFFTAG_ICCPROFILE);
  if (const std::string text = tags.text(TIFFTAG_GDAL_NODATA); !text.empty())
    metadata.no_data = std::strtod(text.c_str(), nullptr);
  metadata.imagej = read_imagej_entries(tags, reader.is_big_endian(), page.losses);
  std::vector<double> primaries = tags.numbers(TIFFTAG_WHITEPOINT);
  std::ranges::copy(tags.numbers(TIFFTAG_PRIMARYCHROMATICITIES), std::back_inserter(primaries));
  if (primaries.size() == 8) std::ranges::copy(primaries, metadata.colour.primaries.emplace().begin());
  if (has_srgb_primaries(metadata.colour)) metadata.colour.primaries.reset();
  if (tags.contains(TIFFTAG_COLORMAP) && tags.number(TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_PALETTE)
    page.losses.emplace_back("the colour table in which a viewer shows its gray is dropped");
  const auto is_extra = [&](std::uint16_t name) {
    const bool is_offset = (name == TIFFTAG_XPOSITION || name == TIFFTAG_YPOSITION) && tags.number(name) != 0;
    return name > TIFFTAG_XMLPACKET || name == TIFFTAG_TRANSFERFUNCTION || is_offset;
  };
  constexpr std::array kGeo{33550, 33922, 34264, 34735, 34736, 34737, 42112, 50844};
  constexpr std::array kRead{700,   33723, 34665, 34675, 34853, 42113, 32995, 32996,
                             32997, 32998, 33302, 33303, 33304, 50838, 50839};
  std::vector<std::string> others;
  for (const auto& [name, tag] : tags) {
    if (std::ranges::count(kGeo, name) != 0) {
      metadata.geo[name] = tag;
    } else if (is_extra(name) && std::ranges::count(kRead, name) == 0 &&
               !metadata.exif.image.contains(name)) {
      others.push_back(std::to_string(name));
    }
  }
  if (!others.empty())
    page.losses.push_back("these TIFF tags may no longer hold, and are dropped: " + join(others, ", "));
}

/// libtiff would take the missing ones for tiles that are left out.
void require_all_blocks(const TagReader::Directory& directory) {
  const Tags& tags = directory.tags;
  const bool is_tiled = tags.contains(TIFFTAG_TILEWIDTH);
  const auto along = [&](std::uint16_t side, std::uint16_t step) {
    return tags.number(step) >= 1 ? std::ceil(tags.number(side) / tags.number(step)) : 1;
  };
  const double needed =
      along(TIFFTAG_IMAGEWIDTH, TIFFTAG_TILEWIDTH) *
      along(TIFFTAG_IMAGELENGTH, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP) *
      (tags.number(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? tags.number(TIFFTAG_SAMPLESPERPIXEL, 1)
                                                                  : 1);
  if (static_cast<double>(directory.blocks) < needed && tags.number(TIFFTAG_COMPRESSION) != COMPRESSION_OJPEG)
    cannot_decode("tiff", "it is damaged, and lists only " + std::to_string(directory.blocks) + " of its " +
                              number_text(needed) + (is_tiled ? " tiles" : " strips"));
}

/// The no-data value is stretched as the samples are.
void stretch_no_data(Page& page) {
  std::optional<double>& no_data = page.metadata.no_data;
  if (!no_data || page.bits == 0) return;
  if (*no_data >= 0 && *no_data < std::ldexp(1.0, page.bits) && *no_data == std::floor(*no_data)) {
    no_data = stretched(static_cast<std::uint32_t>(*no_data), page.bits, 8 * sample_bytes(page.format.type));
  } else {
    no_data.reset();
    page.losses.emplace_back("its no-data value is none that its samples can have; it is dropped");
  }
}

/// For a page that was cut out of its stack, and has kept the description.
void forget_stack(Page& page) {
  Metadata& metadata = page.metadata;
  metadata.layout = metadata.layout.starts_with("ImageJ=") ? imagej_without_stack(metadata.layout) : "";
  metadata.imagej.clear();
  page.losses.emplace_back("its description tells of other planes than it holds; that is dropped");
}

class TiffReader final : public ImageReader {
 public:
  TiffReader(File file, int level)
      : file_(std::move(file)), level_(level), planes_(find_tiff_planes(tags_, file_, losses_)) {
    if (planes_.size() == 1 && level == 0) planes_behind_ = count_planes_behind();
  }

  [[nodiscard]] int page_count() const override {
    return std::max(static_cast<int>(planes_.size()), planes_behind_);
  }

  Page next_page() override {
    if (++page_ > 0 && planes_behind_ > 1) return page_behind_;
    const TiffLevels& levels = planes_.at(page_);
    require_level(level_, levels.size());
    offset_ = levels[level_];
    const TagReader::Directory directory = tags_.at(offset_);
    require_all_blocks(directory);
    Page page = describe(directory.tags);
    if (level_ > 0) {
      // What the file says of a plane is said of its full level.
      const Tags full = tags_.at(levels[0]).tags;
      page.metadata = {};
      read_tiff_metadata(tags_, full, page);
      page.full_size = {whole_tag(full, TIFFTAG_IMAGEWIDTH, 0), whole_tag(full, TIFFTAG_IMAGELENGTH, 0)};
    } else if (levels.size() > 1) {
      page.losses.emplace_back(
          "only the full-size level of its pyramid is filtered and saved; read.level picks another");
    }
    stretch_no_data(page);
    no_data_ = page.metadata.no_data.value_or(0);
    if (const std::int64_t told = planes_in_layout(page.metadata.layout, page.format);
        told > 1 && told != page_count())
      forget_stack(page);
    page.losses.insert(page.losses.end(), losses_.begin(), losses_.end());
    format_ = page.format;
    if (planes_behind_ > 1) {
      page_behind_ = page;
      page_behind_.metadata.layout.clear();
      page_behind_.metadata.imagej.clear();
    }
    return page;
  }

  void read_pixels(void* pixels) override {
    if (!needs_rgba_) return read_blocks({0, 0, format_.size.width, format_.size.height}, pixels);
    enter_directory();
    read_as_rgba(static_cast<std::uint8_t*>(pixels));
  }

  std::optional<Blocks> blocks() override {
    if (needs_rgba_) return std::nullopt;
    if (is_behind()) return Blocks{{format_.size.width, 1}};
    enter_directory();
    if (!has_large_strips()) return Blocks{stored_block()};
    std::uint64_t longest = 0;
    for (std::uint32_t strip = 0; strip < TIFFNumberOfStrips(tiff_.get()); ++strip)
      longest = std::max<std::uint64_t>(longest, TIFFGetStrileByteCount(tiff_.get(), strip));
    return Blocks{{format_.size.width, 1}, true, std::min<std::uint64_t>(longest, source_.size())};
  }

  void read_blocks(Rect box, void* pixels) override {
    enter_directory();
    if (is_behind()) return read_plane_behind(box, pixels);
    if (is_jpeg_ycbcr_) TIFFSetField(tiff_.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    auto* const to = static_cast<std::uint8_t*>(pixels);
    has_large_strips() && box.height < format_.size.height ? decode_rows(box, to) : decode_blocks(box, to);
  }

 private:
  [[nodiscard]] bool is_behind() const { return planes_behind_ > 1 && page_ > 0; }

  void enter_directory() {
    errno = 0;
    take_tiff_error();
    if (!tiff_) tiff_ = open_tiff(source_, "rm");
    require(tiff_ &&
            (TIFFCurrentDirOffset(tiff_.get()) == offset_ || TIFFSetSubDirectory(tiff_.get(), offset_) != 0));
  }

  /// ImageJ, tifffile and MetaMorph may put all planes after each other, with a directory for the first
  /// alone.
  int count_planes_behind() {
    constexpr std::uint16_t kMetaMorphPlanes = 33629;  // with a value for each
    constexpr std::uint64_t kPadding = 16;
    offset_ = planes_[0][0];
    const TagReader::Directory directory = tags_.at(offset_);
    const Tags& tags = directory.tags;
    const Page page = describe(tags);
    const bool is_metamorph = tags.contains(kMetaMorphPlanes) && tags.at(kMetaMorphPlanes).count() > 1;
    const std::uint64_t told = is_metamorph ? tags.at(kMetaMorphPlanes).count()
                                            : planes_in_layout(page.metadata.layout, page.format);
    if (told <= 1 || told > INT32_MAX || page.format.bytes() == 0) return 1;
    const bool is_plain = tags.number(TIFFTAG_COMPRESSION, 1) == COMPRESSION_NONE && page.bits == 0 &&
                          !is_planar_ && !needs_rgba_ && !tags.contains(TIFFTAG_TILEWIDTH);
    if (!is_plain && is_metamorph)
      throw ImageError(
          "it is a compressed or packed MetaMorph stack, whose planes cannot be read; save it as an "
          "uncompressed one");
    if (!is_plain) return 1;
    enter_directory();
    const std::uint64_t start = std::min<std::uint64_t>(TIFFGetStrileOffset(tiff_.get(), 0), source_.size());
    std::uint64_t end = source_.size();
    std::vector<std::uint64_t> taken = directory.value_offsets;
    taken.insert(taken.end(), {offset_, static_cast<std::uint64_t>(whole_tag(tags, Exif::kPhoto, 0)),
                               static_cast<std::uint64_t>(whole_tag(tags, Exif::kGps, 0))});
    for (const std::uint64_t offset : taken) end = offset > start ? std::min(end, offset) : end;
    const std::uint64_t held = (end - start) / page.format.bytes();
    if (held >= told) return static_cast<int>(told);
    // A page that was cut out of its stack ends with its plane, or goes on with tags.
    if (!is_metamorph && (end < source_.size() || end - start < page.format.bytes() + kPadding)) return 1;
    cannot_decode("tiff", "it is cut short after plane " + std::to_string(held));
  }

  Page describe(const Tags& tags) {
    const int compression = whole_tag(tags, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (TIFFIsCODECConfigured(static_cast<std::uint16_t>(compression)) == 0)
      throw ImageError("its TIFF compression, number " + std::to_string(compression) +
                       ", cannot be read; save it with zip or lzw");
    if (tags.number(TIFFTAG_IMAGEDEPTH) > 1) throw ImageError("it is a volume; save its slices as pages");
    const int samples = std::min(whole_tag(tags, TIFFTAG_SAMPLESPERPIXEL, 1), UINT16_MAX);
    const int model =
        whole_tag(tags, TIFFTAG_PHOTOMETRIC, samples >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    bits_ = whole_tag(tags, TIFFTAG_BITSPERSAMPLE, 1);
    is_planar_ = samples > 1 && tags.number(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    is_jpeg_ycbcr_ = model == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG && !is_planar_;
    needs_rgba_ = (model == PHOTOMETRIC_YCBCR && !is_jpeg_ycbcr_ && samples == 3) ||
                  compression == COMPRESSION_OJPEG || model == PHOTOMETRIC_LOGL ||
                  model == PHOTOMETRIC_LOGLUV;
    Page page{.format = {{whole_tag(tags, TIFFTAG_IMAGEWIDTH, 0), whole_tag(tags, TIFFTAG_IMAGELENGTH, 0)},
                         samples,
                         samples},
              .file_format = format_named("tiff")};
    page.compression = compression == COMPRESSION_NONE       ? "none"
                       : compression == COMPRESSION_LZW      ? "lzw"
                       : compression == COMPRESSION_PACKBITS ? "packbits"
                                                             : "";
    read_tiff_metadata(tags_, tags, page);
    PixelFormat& format = page.format;
    if (needs_rgba_) {
      format.channels = format.colours = 3;
      return page;
    }
    format.type = tiff_sample_type(whole_tag(tags, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT), bits_);
    if (bits_ != 8 * sample_bytes(format.type)) page.bits = bits_;
    const std::vector<double> extras = tags.numbers(TIFFTAG_EXTRASAMPLES);
    const auto alpha = std::ranges::find_if(
        extras, [](double kind) { return kind == EXTRASAMPLE_ASSOCALPHA || kind == EXTRASAMPLE_UNASSALPHA; });
    if (alpha != extras.end() && extras.end() - alpha < samples) {
      format.colours = samples - static_cast<int>(extras.end() - alpha);
      format.has_alpha = true;
      format.is_premultiplied = *alpha == EXTRASAMPLE_ASSOCALPHA;
    }
    describe_model(tags, model, page);
    is_indexed_ = page.model == ColourModel::indexed;
    return page;
  }

  void describe_model(const Tags& tags, int model, Page& page) const {
    PixelFormat& format = page.format;
    const bool is_small = format.type == SampleType::uint8 || format.type == SampleType::uint16;
    const bool is_cmyk = model == PHOTOMETRIC_SEPARATED &&
                         tags.number(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK && format.colours >= 4;
    page.metadata.colour.is_bands =
        model <= PHOTOMETRIC_MINISBLACK || (model == PHOTOMETRIC_SEPARATED && !is_cmyk);
    if (model == PHOTOMETRIC_MINISWHITE) page.model = ColourModel::white_is_zero;
    if (is_cmyk) page.model = ColourModel::cmyk;
    if (model == PHOTOMETRIC_CIELAB && is_small) page.model = ColourModel::cie_lab;
    if (model == PHOTOMETRIC_ICCLAB && is_small) page.model = ColourModel::icc_lab;
    if (model == PHOTOMETRIC_PALETTE && is_small) {
      const std::vector<double> map = tags.numbers(TIFFTAG_COLORMAP);
      const std::size_t count = map.size() / 3;
      if (count == 0) cannot_decode("tiff", "it lacks its palette");
      const auto part = [&](std::size_t at) {
        return static_cast<std::uint16_t>(std::clamp(map[at], 0.0, 65535.0));
      };
      for (std::size_t index = 0; index < count; ++index)
        page.palette.push_back({part(index), part(count + index), part(2 * count + index), UINT16_MAX});
      page.model = ColourModel::indexed;
      page.bits = 0;
    }
    const int needed = page.model == ColourModel::indexed   ? 1
                       : is_cmyk                            ? 4
                       : page.model >= ColourModel::cie_lab ? 3
                                                            : format.colours;
    if (format.colours > needed)
      throw ImageError(
          "it has spot colours or other channels beside its palette, inks or Lab; save it as RGB");
    if (page.model == ColourModel::direct && model > PHOTOMETRIC_RGB && model != PHOTOMETRIC_SEPARATED &&
        model != PHOTOMETRIC_YCBCR)
      throw ImageError("its TIFF colour model, number " + std::to_string(model) +
                       ", cannot be read at this depth; save it as RGB");
  }

  void require(bool succeeded) const {
    source_.throw_any_failure();
    if (succeeded) return;
    throw_any_system_error("read", file_.label(), true);
    const std::string cause = take_tiff_error();
    // Its rows mean nothing where blocks are read by their numbers.
    const bool is_unclear = cause.empty() || cause.find("error at ") != std::string::npos;
    is_unclear ? cannot_decode("tiff") : cannot_decode("tiff", cause);
  }

  void read_plane_behind(Rect rows, void* pixels) {
    const std::size_t bytes = rows.height * format_.row_bytes();
    const std::uint64_t plane = TIFFGetStrileOffset(tiff_.get(), 0) + page_ * format_.bytes();
    if (file_.read_at(plane + rows.y * format_.row_bytes(), pixels, bytes) != bytes)
      cannot_decode("tiff", "it is cut short after plane " + std::to_string(page_));
    const int each = sample_bytes(format_.type);
    for (char* sample = static_cast<char*>(pixels);
         tags_.is_big_endian() && sample != static_cast<char*>(pixels) + bytes; sample += each)
      std::reverse(sample, sample + each);
  }

  /// For the encodings that libtiff converts only this way.
  void read_as_rgba(std::uint8_t* pixels) {
    std::uint16_t as_stored = ORIENTATION_TOPLEFT;
    TIFFGetField(tiff_.get(), TIFFTAG_ORIENTATION, &as_stored);
    require_host_memory(format_.size.pixels() * sizeof(std::uint32_t));
    std::vector<std::uint32_t> colours(format_.size.pixels());
    require(TIFFReadRGBAImageOriented(tiff_.get(), format_.size.width, format_.size.height, colours.data(),
                                      as_stored, 1) != 0);
    for (const std::uint32_t colour : colours)
      pixels = std::copy_n(reinterpret_cast<const std::uint8_t*>(&colour), 3, pixels);
  }

  /// Strips are taken as tiles of the whole width.
  [[nodiscard]] ImageSize stored_block() const {
    TIFF* const tiff = tiff_.get();
    const bool is_tiled = TIFFIsTiled(tiff) != 0;
    std::uint32_t across = format_.size.width;
    std::uint32_t down = format_.size.height;
    if (is_tiled) TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &across);
    TIFFGetField(tiff, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, &down);
    if (!is_tiled) down = std::min<std::uint32_t>(down, format_.size.height);
    require(across > 0 && down > 0 && std::max(across, down) <= INT32_MAX);
    return {static_cast<int>(across), static_cast<int>(down)};
  }

  /// Those are better taken row by row, for which libtiff holds only their compressed bytes.
  [[nodiscard]] bool has_large_strips() const {
    constexpr std::size_t kLarge = 4 << 20;
    return TIFFIsTiled(tiff_.get()) == 0 && !is_planar_ &&
           with_size(format_, stored_block()).bytes() > kLarge;
  }

  void decode_rows(Rect box, std::uint8_t* pixels) {
    TIFF* const tiff = tiff_.get();
    const std::size_t samples = std::size_t{1} * box.width * format_.channels;
    const auto pitch = divide_up<std::size_t>(samples * bits_, 8);
    require(std::cmp_equal(pitch, TIFFScanlineSize(tiff)));
    std::vector<std::uint8_t> row(pitch + sizeof(std::uint64_t));
    for (int y = box.y, down = stored_block().height; y < box.y + box.height;
         ++y, pixels += format_.row_bytes()) {
      const bool is_missing = is_left_out(y / down);
      if (y % down == 0)
        require_host_memory(std::min<std::uint64_t>(TIFFGetStrileByteCount(tiff, y / down), source_.size()));
      if (!is_missing) require(TIFFReadScanline(tiff, row.data(), y, 0) > 0);
      unpack(is_missing ? nullptr : row.data(), samples, pixels);
    }
  }

  [[nodiscard]] bool is_left_out(std::uint32_t block) const {
    int is_unreadable = 0;
    return TIFFGetStrileByteCountWithErr(tiff_.get(), block, &is_unreadable) == 0 && is_unreadable == 0;
  }

  void decode_blocks(Rect box, std::uint8_t* pixels) {
    const ImageSize block_size = stored_block();
    TIFF* const tiff = tiff_.get();
    const auto [width, height] = format_.size;
    const std::int64_t across = block_size.width;
    const std::int64_t down = block_size.height;
    const bool is_tiled = TIFFIsTiled(tiff) != 0;
    const int samples = is_planar_ ? 1 : format_.channels;
    const auto pitch = divide_up<std::size_t>(across * samples * bits_, 8);
    require(std::cmp_equal(pitch, is_tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff)));
    const bool is_in_place = !is_tiled && !is_planar_ && bits_ == 8 * sample_bytes(format_.type);
    if (!is_in_place) require_host_memory(pitch * down);
    std::vector<std::uint8_t> block(is_in_place ? 0 : pitch * down + sizeof(std::uint64_t));
    const std::size_t row_bytes = box.width * pixel_bytes(format_);
    const auto columns = divide_up<std::int64_t>(width, across);
    for (int channel = 0; channel < format_.channels; channel += samples) {
      for (std::int64_t top = box.y; top < box.y + box.height; top += down) {
        for (std::int64_t left = box.x; left < box.x + box.width; left += across) {
          const auto number = static_cast<std::uint32_t>(
              (channel * divide_up<std::int64_t>(height, down) + top / down) * columns + left / across);
          const std::int64_t rows = std::min(down, height - top);
          const auto wanted = static_cast<tmsize_t>(pitch * (is_tiled ? down : rows));
          std::uint8_t* const corner =
              pixels + (top - box.y) * row_bytes +
              ((left - box.x) * format_.channels + channel) * sample_bytes(format_.type);
          const bool is_missing = is_left_out(number);
          if (!is_missing)
            require((is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
                        tiff, number, is_in_place ? corner : block.data(), wanted) == wanted);
          for (std::int64_t row = 0; row < rows && (is_missing || !is_in_place); ++row)
            unpack(is_missing ? nullptr : &block[row * pitch], std::min(across, width - left) * samples,
                   corner + row * row_bytes);
        }
      }
    }
  }

  /// Without `from`, the samples are the no-data value, or 0.
  void unpack(const std::uint8_t* from, std::size_t count, std::uint8_t* to) const {
    const std::size_t each = sample_bytes(format_.type);
    const std::size_t step = is_planar_ ? format_.channels * each : each;
    if (from != nullptr && std::cmp_equal(bits_, 8 * step)) return void(std::memcpy(to, from, count * each));
    std::uint64_t sample = 0;
    if (from == nullptr)
      store_samples(std::array{no_data_ / full_scale(format_.type)}, format_.type, &sample);
    for (std::size_t at = 0; at < count; ++at, to += step) {
      if (from != nullptr && bits_ % 8 == 0) {
        sample = 0;
        std::memcpy(&sample, from + at * (bits_ / 8),
                    bits_ / 8);  // libtiff has put whole bytes in this machine's order
      } else if (from != nullptr) {
        sample = big_endian(as_bytes(from + at * bits_ / 8, 8)) << at * bits_ % 8 >> (64 - bits_);
      }
      if (from != nullptr && !is_indexed_ && std::cmp_less(bits_, 8 * each))
        sample = stretched(sample, bits_, static_cast<int>(8 * each));
      std::memcpy(to, &sample, each);
    }
  }

  std::string bytes_at(std::uint64_t offset, std::size_t count) {
    std::string bytes(offset < source_.size() ? std::min(count, source_.size() - offset) : 0, '\0');
    bytes.resize(source_.pread(bytes.data(), bytes.size(), static_cast<std::int64_t>(offset)));
    source_.throw_any_failure();
    return bytes;
  }

  File file_;
  FileSource source_{file_};
  TagReader tags_{std::bind_front(&TiffReader::bytes_at, this), source_.size()};
  int level_;
  Losses losses_;
  std::vector<TiffLevels> planes_;
  int planes_behind_ = 1;  // of a file's only directory
  Page page_behind_;       // each of those but the first
  TiffHandle tiff_{nullptr, TIFFClose};
  // Of the present page.
  int page_ = -1;
  std::uint64_t offset_ = 0;
  PixelFormat format_;
  int bits_ = 0;
  double no_data_ = 0;
  bool is_planar_ = false;
  bool is_indexed_ = false;
  bool is_jpeg_ycbcr_ = false;
  bool needs_rgba_ = false;
};

}  // namespace

std::unique_ptr<ImageReader> open_tiff_file(File file, int level) {
  return std::make_unique<TiffReader>(std::move(file), level);
}

}  // namespace gridkiln
