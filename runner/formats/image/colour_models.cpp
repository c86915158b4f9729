// From palettes, inks, Lab and colour profiles to the gray or RGB that filters work on.
#include <algorithm>
#include <cmath>
#include <utility>

#include "runner/base/system/resources.hpp"
#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/profiles.hpp"

namespace gridkiln {
namespace {

/// Some writers multiply 8-bit colours by 256, some by 257, and old ones by nothing. 0 for true 16-bit
/// colours.
int palette_divisor(const ColourTable& palette) {
  const auto all = [&](auto holds) {
    return std::ranges::all_of(
        palette, [&](const auto& entry) { return std::all_of(entry.begin(), entry.begin() + 3, holds); });
  };
  if (all([](unsigned value) { return value < 256; })) return 1;
  return all([](unsigned value) { return value % 256 == 0 || value % 257 == 0; }) ? 256 : 0;
}

std::string source_profile(const ColourSpace& space, int colours) {
  if (!space.profile.empty()) return space.profile;
  if (!has_telling_tags(space)) return colours == 3 ? srgb_profile() : profile_for({}, 1);
  std::string profile = profile_for(space, colours);
  if (profile.empty())
    throw ImageError(
        "its colour tags name a space that convert_profile cannot convert from, as those of HDR do");
  return profile;
}

/// Rows go through doubles with white at 1, so that one loop serves every type.
class DirectColour final : public ImageReader {
 public:
  DirectColour(std::unique_ptr<ImageReader> decoder, ReadOptions options)
      : decoder_(std::move(decoder)), options_(std::move(options)) {}

  [[nodiscard]] int page_count() const override { return decoder_->page_count(); }

  Page next_page() override {
    constexpr int kLongestSide = 1 << 28;
    Page page = decoder_->next_page();
    const auto [width, height] = page.format.size;
    if (std::min({width, height, page.format.channels}) < 1 || std::max(width, height) > kLongestSide ||
        static_cast<double>(page.format.row_bytes()) * height > 0x1p50)
      throw ImageError("its header claims an absurd size, " + size_text(page.format.size));
    if (page.placement.display.width == 0) page.placement.display = {0, 0, width, height};
    stored_ = page.format;
    model_ = page.model == ColourModel::indexed && options_.keeps_indices ? ColourModel::direct : page.model;
    if (model_ == ColourModel::white_is_zero && options_.keeps_polarity) model_ = ColourModel::direct;
    transform_.reset();
    if (model_ == ColourModel::indexed) describe_palette(page);
    if (model_ >= ColourModel::cmyk) set_colours(page.format, 3);
    if (model_ != ColourModel::direct) page.model = ColourModel::direct;
    if (model_ >= ColourModel::cie_lab || !options_.target_profile.empty()) prepare_transform(page);
    page.was_converted = model_ >= ColourModel::cmyk || transform_;
    page.keeps_scale = page.bits == 0 && !transform_ && (model_ == ColourModel::direct || is_gray_ramp());
    if (page.was_converted) page.bits = 0;
    convert_no_data(page);
    if (model_ == ColourModel::white_is_zero && page.metadata.layout.starts_with("ImageJ="))
      page.losses.emplace_back(
          "ImageJ's inverting colour table is applied, so the values are the reverse of those that ImageJ "
          "measures; invert gives them back");
    direct_ = page.format;
    return page;
  }

  void read_ids(std::uint32_t* ids) override { decoder_->read_ids(ids); }

  void read_pixels(void* pixels) override {
    read(stored_.size, pixels, [&](void* stored) { decoder_->read_pixels(stored); });
  }

  std::optional<Blocks> blocks() override { return decoder_->blocks(); }

  void read_blocks(Rect box, void* pixels) override {
    read(size_of(box), pixels, [&](void* stored) { decoder_->read_blocks(box, stored); });
  }

 private:
  void read(ImageSize size, void* pixels, const std::function<void(void*)>& decode) const {
    if (model_ == ColourModel::direct && !transform_) return decode(pixels);
    require_host_memory(with_size(stored_, size).bytes());
    Raster stored(with_size(stored_, size));
    decode(stored.bytes.data());
    const std::size_t width = size.width;
    std::vector<double> row(width * direct_.channels);
    std::vector<double> colours(width * std::max(4, stored_.colours));
    std::vector<double> converted(width * 4);
    const int given = model_ == ColourModel::indexed ? table_colours_ : stored_.colours;
    for (std::int64_t y = 0; y < size.height; ++y) {
      const std::uint8_t* samples = &stored.bytes[y * stored.format.row_bytes()];
      for (std::size_t x = 0; x < width; ++x) read_colour(samples, x * stored_.channels, &colours[x * given]);
      if (transform_)
        cmsDoTransform(transform_.get(), colours.data(), converted.data(),
                       static_cast<cmsUInt32Number>(width));
      for (std::size_t x = 0; x < width; ++x) {
        double* out = std::copy_n(transform_ ? &converted[x * direct_.colours] : &colours[x * given],
                                  direct_.colours, &row[x * direct_.channels]);
        for (int channel = stored_.colours; channel < stored_.channels; ++channel)
          *out++ = sample_value(samples, stored_.type, x * stored_.channels + channel);
      }
      store_samples(row, direct_.type, static_cast<char*>(pixels) + y * with_size(direct_, size).row_bytes());
    }
  }

  static void set_colours(PixelFormat& format, int colours) {
    format.channels += colours - std::exchange(format.colours, colours);
  }

  void describe_palette(Page& page) {
    table_ = std::exchange(page.palette, {});
    table_.resize(std::size_t{1} << 8 * sample_bytes(stored_.type));
    divisor_ = palette_divisor(table_);
    table_colours_ =
        std::ranges::all_of(table_,
                            [](const auto& entry) { return entry[0] == entry[1] && entry[1] == entry[2]; })
            ? 1
            : 3;
    set_colours(page.format, table_colours_);
    page.format.type = divisor_ != 0 ? SampleType::uint8 : SampleType::uint16;
    page.bits = 0;
  }

  /// Whether it has a palette that gives each index its own number.
  [[nodiscard]] bool is_gray_ramp() const {
    bool holds = model_ == ColourModel::indexed && table_colours_ == 1 &&
                 (divisor_ != 0) == (stored_.type == SampleType::uint8);
    for (std::size_t index = 0; holds && index < table_.size(); ++index)
      holds = std::cmp_equal(table_[index][0] / std::max(divisor_, 1), index);
    return holds;
  }

  [[nodiscard]] double inverted(double value) const {
    return (is_signed_whole(stored_.type) ? 0 : 1) - value;
  }

  /// The no-data value is a stored sample, and only some conversions keep that apart from all others.
  void convert_no_data(Page& page) const {
    std::optional<double>& no_data = page.metadata.no_data;
    if (!no_data || (!transform_ && (model_ == ColourModel::direct || is_gray_ramp()))) return;
    if (model_ == ColourModel::white_is_zero && !transform_) {
      const SampleType type = stored_.type;
      no_data = is_whole(type) ? inverted(0) * full_scale(type) - *no_data
                               : as_stored(inverted(as_stored(*no_data, type)), type);
      return;
    }
    no_data.reset();
    page.losses.emplace_back(
        model_ == ColourModel::indexed
            ? "its no-data value is an index, and is dropped; read: {palette: indices} keeps it"
            : "its no-data value does not hold for the converted colours; it is dropped");
  }

  void prepare_transform(Page& page) {
    ColourSpace& space = page.metadata.colour;
    const bool is_lab = model_ >= ColourModel::cie_lab;
    if (!is_lab && (page.model == ColourModel::indexed || page.format.is_premultiplied))
      throw ImageError("convert_profile takes neither indices nor premultiplied colour");
    if (is_lab && stored_.colours != 3)
      throw ImageError("Lab without a and b cannot be read; save it as gray");
    const int given = model_ == ColourModel::cmyk ? 4 : page.format.colours;
    if (!is_lab && space.profile.empty() && given != 1 && given != 3)
      throw ImageError("it has " + std::to_string(given) + " colours, and no profile to convert them from");
    const std::string& target = options_.target_profile.empty() ? srgb_profile() : options_.target_profile;
    const Profile to = open_profile(target);
    const Profile from = is_lab ? Profile(cmsCreateLab4Profile(nullptr), cmsCloseProfile)
                                : open_profile(source_profile(space, given));
    const int channels = static_cast<int>(cmsChannelsOf(cmsGetColorSpace(from.get())));
    if (channels != given)
      throw ImageError("its colour profile is not for its " + std::to_string(given) + " colours");
    const bool is_gray = cmsGetColorSpace(to.get()) == cmsSigGrayData;
    const cmsUInt32Number input = is_lab       ? TYPE_Lab_DBL
                                  : given == 4 ? TYPE_CMYK_DBL
                                  : given == 1 ? TYPE_GRAY_DBL
                                               : TYPE_RGB_DBL;
    transform_.reset(cmsCreateTransform(from.get(), input, to.get(), is_gray ? TYPE_GRAY_DBL : TYPE_RGB_DBL,
                                        INTENT_PERCEPTUAL, 0));
    if (!transform_)
      throw ImageError(
          "LittleCMS cannot convert from its colour profile to this one, which must be gray or RGB");
    set_colours(page.format, is_gray ? 1 : 3);
    space = {.profile = target};
  }

  /// As gray or RGB; or, for a transform, in the units of LittleCMS.
  void read_colour(const void* samples, std::size_t first, double* out) const {
    const int colours = stored_.colours;
    for (int colour = 0; colour < colours; ++colour)
      out[colour] = sample_value(samples, stored_.type, first + colour);
    const double greatest = stored_.type == SampleType::uint8 ? 255 : 65535;
    if (model_ == ColourModel::indexed) {
      const auto& entry = table_[std::lround(out[0] * greatest)];
      for (int colour = 0; colour < table_colours_; ++colour)
        out[colour] =
            divisor_ != 0 ? std::floor(1.0 * entry[colour] / divisor_) / 255 : entry[colour] / 65535.0;
    } else if (model_ == ColourModel::white_is_zero) {
      std::transform(out, out + colours, out, [&](double value) { return inverted(value); });
    } else if (model_ == ColourModel::cmyk) {
      std::transform(out, out + 4, out, [&, black = out[3]](double ink) {
        return transform_ ? 100 * ink : (1 - ink) * (1 - black);
      });
    } else if (model_ != ColourModel::direct) {
      out[0] *= model_ == ColourModel::icc_lab && greatest > 255 ? 100 * 65535.0 / 65280 : 100;
      for (double* chroma : {out + 1, out + 2}) {
        *chroma *= greatest * 256 / (greatest + 1);
        *chroma -= model_ == ColourModel::icc_lab ? 128 : *chroma >= 128 ? 256 : 0;
      }
    }
  }

  std::unique_ptr<ImageReader> decoder_;
  ReadOptions options_;
  PixelFormat stored_;
  PixelFormat direct_;
  ColourModel model_ = ColourModel::direct;
  ColourTable table_;
  int table_colours_ = 3;
  int divisor_ = 0;
  Transform transform_{nullptr, cmsDeleteTransform};
};

}  // namespace

std::unique_ptr<ImageReader> with_direct_colour(std::unique_ptr<ImageReader> decoder,
                                                const ReadOptions& options) {
  return std::make_unique<DirectColour>(std::move(decoder), options);
}

}  // namespace gridkiln
