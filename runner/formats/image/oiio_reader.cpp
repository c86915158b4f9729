// OpenEXR, and the formats that have no reader of their own.
#include <OpenImageIO/tiffutils.h>
#include <algorithm>
#include <cmath>

#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/oiio.hpp"
#include "runner/formats/image/proxies.hpp"

namespace gridkiln {
namespace {

SampleType sample_type(OIIO::TypeDesc type) {
  const auto* const found = std::ranges::find(kOiioTypes, type.basetype);
  return found != kOiioTypes.end() ? static_cast<SampleType>(found - kOiioTypes.begin())
                                   : SampleType::float64;
}

PixelFormat pixel_format(const OIIO::ImageSpec& spec, const std::string& plugin) {
  PixelFormat format{.size = {spec.width, spec.height},
                     .channels = spec.nchannels,
                     .colours = spec.nchannels,
                     .type = spec.channelformats.empty() ? sample_type(spec.format) : SampleType::float32};
  const int alpha = spec.alpha_channel;
  if (alpha > 0 && alpha < spec.nchannels) {
    format.colours = alpha;
    format.has_alpha = true;
    format.is_premultiplied = plugin == "openexr";
  } else if (plugin == "openexr" && spec.channel_name(0) == "Y") {
    format.colours = 1;
  } else if (plugin == "openexr" && spec.channel_name(0) == "R" && spec.channel_name(2) == "B") {
    format.colours = 3;
  }
  return format;
}

/// OpenEXR makes a vector of three numbers, which OpenImageIO's Exif passes over, and has a place of its own.
void read_exr_gps(const OIIO::ImageSpec& spec, Tags& gps) {
  const std::map<std::string, std::uint16_t> triples{{"GPS:Latitude", 2},
                                                     {"GPS:Longitude", 4},
                                                     {"GPS:TimeStamp", 7},
                                                     {"GPS:DestLatitude", 20},
                                                     {"GPS:DestLongitude", 22}};
  for (const auto& [name, tag] : triples) {
    const OIIO::ParamValue* found = spec.find_attribute(name);
    if (found == nullptr || found->type().basetype != OIIO::TypeDesc::FLOAT ||
        found->type().basevalues() != 3)
      continue;
    const auto* parts = static_cast<const float*>(found->data());
    gps[tag] = Tag::of(Tag::rationals, {parts[0], parts[1], parts[2]});
  }
  // The tag before each has its sign.
  const auto take = [&](const char* name, std::uint16_t tag, const Tag& positive, const Tag& negative) {
    const double value = spec.get_float_attribute(name, NAN);
    if (!std::isfinite(value) || gps.contains(tag)) return;
    gps[tag - 1] = value < 0 ? negative : positive;
    gps[tag] = Tag::of(Tag::rationals, positive.type == Tag::ascii ? std::vector{std::abs(value), 0.0, 0.0}
                                                                   : std::vector{std::abs(value)});
  };
  take("latitude", 2, Tag::of("N"), Tag::of("S"));
  take("longitude", 4, Tag::of("E"), Tag::of("W"));
  take("altitude", 6, Tag::of(Tag::bytes, {0}), Tag::of(Tag::bytes, {1}));
}

Metadata metadata_of(const OIIO::ImageSpec& spec, bool is_exr, Losses& losses) {
  Metadata metadata;
  std::vector<char> exif;
  OIIO::encode_exif(spec, exif);
  if (!exif.empty()) metadata.read_exif({exif.data(), exif.size()}, losses);
  if (const OIIO::ParamValue* profile = spec.find_attribute("ICCProfile"))
    metadata.colour.profile = as_bytes(profile->data(), profile->type().size());
  const std::string unit = spec.get_string_attribute("ResolutionUnit");
  const double scale = unit == "m" ? 0.01 : 1;
  const Resolution given{spec.get_float_attribute("XResolution") * scale,
                         spec.get_float_attribute("YResolution") * scale,
                         unit == "m" || unit == "cm" ? Resolution::centimetre : Resolution::inch};
  metadata.resolution = given.x > 0 && given.y > 0 && unit != "none" ? std::optional(given) : std::nullopt;
  if (!is_exr) return metadata;
  read_exr_gps(spec, metadata.exif.gps);
  if (const float aspect = spec.get_float_attribute("PixelAspectRatio", 1);
      !metadata.resolution && aspect > 0 && aspect != 1)
    metadata.resolution = {1, aspect};
  metadata.colour.gamma = 1;
  if (const OIIO::ParamValue* found = spec.find_attribute("chromaticities", {OIIO::TypeDesc::FLOAT, 8})) {
    const auto* xy = static_cast<const float*>(found->data());
    metadata.colour.primaries = {xy[6], xy[7], xy[0], xy[1], xy[2], xy[3], xy[4], xy[5]};
  }
  metadata.exr = std::make_shared<const OiioAttributes>(OiioAttributes{spec});
  return metadata;
}

class OiioReader final : public ImageReader {
 public:
  OiioReader(File file, const ImageFormat* format, int level)
      : path_(file.path()), format_(format), level_(level), file_(std::move(file)) {
    // Not all of the other formats' decoders take a proxy.
    format != nullptr ? void(source_.emplace(*file_)) : file_.reset();
    OIIO::ImageSpec config;
    config.attribute("oiio:UnassociatedAlpha", 1);  // or it premultiplies in the file's few bits
    errno = 0;
    input_ = OIIO::ImageInput::create(format != nullptr ? format->plugin : path_, false, &config);
    if (format == nullptr) throw_any_system_error("read", path_, !input_);
    if (!input_) {
      OIIO::geterror();
      throw ImageError("not an image in any format that can be read");
    }
    plugin_ = input_->format_name();
    if (plugin_ == "softimage")
      throw ImageError("Softimage files cannot be read rightly; convert it to png or tiff");
    OIIO::Filesystem::IOProxy* proxy = source_ ? &*source_ : nullptr;
    if (proxy != nullptr)
      config.attribute("oiio:ioproxy", OIIO::TypeDesc::PTR, static_cast<const void*>(&proxy));
    errno = 0;
    OIIO::ImageSpec first;
    require(input_->open(path_, first, config));
    if (plugin_ == "openexr") pages_ = first.get_int_attribute("oiio:subimages", 1);
    // A Photoshop file's further images are the layers of its first.
    while (plugin_ != "openexr" && plugin_ != "psd" && input_->seek_subimage(pages_, 0)) ++pages_;
    input_->geterror();  // some take the end for an error
  }

  [[nodiscard]] int page_count() const override { return pages_; }

  Page next_page() override {
    errno = 0;
    // A failed seek into another OpenEXR part leaves the reader there, with the former part's header.
    require(input_->seek_subimage(++page_, 0));
    const ImageSize full_size{input_->spec().width, input_->spec().height};
    int levels = 1;
    while (levels <= std::max(level_, 1) && input_->seek_subimage(page_, levels)) ++levels;
    input_->geterror();
    require_level(level_, levels);
    require(input_->seek_subimage(page_, level_));
    const OIIO::ImageSpec spec = input_->spec();
    if (spec.deep) throw ImageError("it is a deep image, with many samples a pixel; flatten it first");
    if (spec.depth > 1) throw ImageError("it is a volume; save its slices as pages");
    Page page{.format = pixel_format(spec, plugin_),
              .orientation = std::clamp(spec.get_int_attribute("Orientation", 1), 1, 8),
              .placement = {{spec.x, spec.y}, {spec.full_x, spec.full_y, spec.full_width, spec.full_height}},
              .full_size = full_size,
              .file_format = format_,
              .compression = spec.get_string_attribute("compression")};
    page.metadata = metadata_of(spec, plugin_ == "openexr", page.losses);
    for (std::size_t channel = 0; channel < spec.channelformats.size(); ++channel) {
      if (spec.channelformats[channel] == OIIO::TypeDesc::UINT32)
        page.id_channels.push_back(static_cast<int>(channel));
    }
    id_channels_ = page.id_channels;
    if (levels > 1 && level_ == 0)
      page.losses.emplace_back("only the full-size level of a MIP map is filtered and saved");
    type_ = page.format.type;
    return page;
  }

  void read_pixels(void* pixels) override {
    errno = 0;
    require(input_->read_image(page_, level_, 0, input_->spec().nchannels, oiio_type(type_), pixels));
  }

  std::optional<Blocks> blocks() override {
    if (plugin_ != "openexr") return std::nullopt;
    const OIIO::ImageSpec& spec = input_->spec();
    if (spec.tile_width > 0) return Blocks{{spec.tile_width, spec.tile_height}};
    // The most rows that a compression codes together.
    return Blocks{
        {spec.width, std::string(spec.get_string_attribute("compression")).starts_with("dwab") ? 256 : 32}};
  }

  void read_blocks(Rect box, void* pixels) override {
    const OIIO::ImageSpec& spec = input_->spec();
    const int left = spec.x + box.x;
    const int top = spec.y + box.y;
    errno = 0;
    require(spec.tile_width > 0
                ? input_->read_tiles(page_, level_, left, left + box.width, top, top + box.height, 0, 1, 0,
                                     spec.nchannels, oiio_type(type_), pixels)
                : input_->read_scanlines(page_, level_, top, top + box.height, 0, 0, spec.nchannels,
                                         oiio_type(type_), pixels));
  }

  void read_ids(std::uint32_t* ids) override {
    for (const int channel : id_channels_)
      require(input_->read_image(page_, level_, channel, channel + 1, OIIO::TypeDesc::UINT32, ids++,
                                 std::ssize(id_channels_) * OIIO::stride_t{sizeof *ids}));
  }

 private:
  void require(bool succeeded) const {
    const bool has_failed = !succeeded || input_->has_error();
    const std::string error = has_failed ? input_->geterror() : "";
    if (source_) source_->throw_any_failure();
    if (has_failed || format_ == nullptr) throw_any_system_error("read", path_, has_failed);
    if (has_failed) cannot_decode(plugin_, tidy_oiio_error(error, path_));
  }

  std::string path_;
  const ImageFormat* format_;
  int level_;
  std::optional<File> file_;
  std::optional<FileSource> source_;
  std::unique_ptr<OIIO::ImageInput> input_;
  std::string plugin_;
  int pages_ = 1;
  int page_ = -1;
  std::vector<int> id_channels_;
  SampleType type_ = SampleType::uint8;
};

}  // namespace

std::unique_ptr<ImageReader> open_with_oiio(File file, const ImageFormat* format, int level) {
  return std::make_unique<OiioReader>(std::move(file), format, level);
}

}  // namespace gridkiln
