// BMP has no library of its own. OpenImageIO takes masks and unused bytes for RGBA, and gives no indices.
#include <algorithm>
#include <bit>
#include <utility>

#include "runner/formats/image/codecs.hpp"

namespace gridkiln {
namespace {

class BmpReader final : public ImageReader {
 public:
  explicit BmpReader(const File& file) : bytes_(file.read_all()) {
    const bool is_core = header_bytes_ == 12;  // OS/2's first header, whose sides have 16 bits
    const auto signed_height = static_cast<std::int32_t>(is_core ? field(20, 2) : field(22));
    const ImageSize size{static_cast<int>(is_core ? field(18, 2) : field(18)),
                         signed_height == INT32_MIN ? 0 : std::abs(signed_height)};
    is_top_down_ = signed_height < 0;
    bits_ = static_cast<int>(field(is_core ? 24 : 28, 2));
    encoding_ = header_bytes_ >= 20 ? field(30) : 0;
    const bool has_masks = (encoding_ == kMasks || encoding_ == kAlphaMasks) && bits_ >= 16 && bits_ != 24;
    const bool has_runs = (encoding_ == kRuns8 && bits_ == 8) || (encoding_ == kRuns4 && bits_ == 4);
    if (header_bytes_ < 12 || size.width < 1 || size.height < 1 || field(10) > bytes_.size())
      cannot_decode("bmp");
    if (std::ranges::count(std::array{1, 2, 4, 8, 16, 24, 32}, bits_) == 0 ||
        (encoding_ != kPlain && !has_masks && !has_runs))
      throw ImageError("a BMP of " + std::to_string(bits_) + " bits with compression number " +
                       std::to_string(encoding_) + " cannot be read; save it as png");
    pixels_ = bytes_.substr(field(10));
    const std::uint64_t row_bits = std::uint64_t{1} * size.width * bits_;
    pitch_ = divide_up<std::uint64_t>(row_bits, 32) * 4;
    if (!has_runs && pitch_ * (size.height - 1) + divide_up<std::uint64_t>(row_bits, 8) > pixels_.size())
      cannot_decode("bmp");
    format_ = {size};
    if (bits_ > 8) describe_colours(has_masks);
  }

  [[nodiscard]] int page_count() const override { return 1; }

  Page next_page() override {
    Page page{.format = format_, .file_format = format_named("bmp")};
    if (header_bytes_ >= 40 && field(38) > 0 && field(42) > 0)
      page.metadata.resolution = {field(38) / 100.0, field(42) / 100.0, Resolution::centimetre};
    const std::string_view space = header_bytes_ >= 108 ? bytes_.substr(70, 4) : "";
    if (space == "DEBM" && header_bytes_ >= 124)
      page.metadata.colour.profile =
          bytes_.substr(std::min(14 + std::size_t{field(126)}, bytes_.size()), field(130));
    if (space == "KNIL" || (space == std::string(4, '\0') && field(74) != 0))
      page.losses.emplace_back("its linked or calibrated colour space is not read");
    if (bits_ > 8) return page;
    page.model = ColourModel::indexed;
    const std::size_t each = header_bytes_ == 12 ? 3 : 4;
    const std::size_t count = header_bytes_ >= 40 && field(46) > 0 ? std::min(field(46), 256U) : 1U << bits_;
    const auto part = [&](std::size_t at) { return widened(field(at, 1)); };
    for (std::size_t at = 14 + header_bytes_; page.palette.size() < count && at + each <= field(10);
         at += each)
      page.palette.push_back({part(at + 2), part(at + 1), part(at), UINT16_MAX});
    if (page.palette.empty()) cannot_decode("bmp", "it lacks its palette");
    return page;
  }

  void read_pixels(void* pixels) override {
    if (encoding_ == kRuns8 || encoding_ == kRuns4) return read_runs(pixels);
    const bool is_opaque = !format_.has_alpha || leaves_alpha_unused();
    const int each = sample_bytes(format_.type);
    for (int y = 0; y < format_.size.height; ++y) {
      const std::string_view stored = pixels_.substr(y * pitch_);
      std::uint8_t* out = row(pixels, y);
      for (std::size_t x = 0; std::cmp_less(x, format_.size.width); ++x) {
        if (bits_ <= 8) {
          *out++ = index_in(stored, x);
        } else if (bits_ == 24) {
          out = std::reverse_copy(&stored[3 * x], &stored[3 * x] + 3, out);
        } else {
          const std::uint32_t word = word_at(y, x);
          for (int channel = 0; channel < format_.channels; ++channel) {
            const std::uint32_t sample =
                channel == 3 && is_opaque ? UINT32_MAX : masked(word, masks_[channel]);
            out = std::copy_n(reinterpret_cast<const std::uint8_t*>(&sample), each, out);
          }
        }
      }
    }
  }

 private:
  enum Encoding : std::uint8_t { kPlain, kRuns8, kRuns4, kMasks, kAlphaMasks = 6 };

  void describe_colours(bool has_masks) {
    if (bits_ == 16) masks_ = {0x7C00, 0x3E0, 0x1F, 0};
    for (std::size_t channel = 0; has_masks && channel < 4; ++channel)
      masks_[channel] =
          channel < 3 || header_bytes_ >= 56 || encoding_ == kAlphaMasks ? field(54 + 4 * channel) : 0;
    const bool has_alpha = bits_ == 32 || (bits_ == 16 && masks_[3] != 0);
    const bool is_deep =
        std::ranges::any_of(masks_, [](std::uint32_t mask) { return std::popcount(mask) > 8; });
    format_ = {format_.size,
               has_alpha ? 4 : 3,
               3,
               has_alpha,
               false,
               is_deep ? SampleType::uint16 : SampleType::uint8};
  }

  /// Without masks the fourth byte is unused. Some programs keep alpha there, and then it is not all 0.
  [[nodiscard]] bool leaves_alpha_unused() const {
    if (encoding_ != kPlain) return masks_[3] == 0;
    for (std::size_t at = 3; at < format_.bytes(); at += 4) {
      if (pixels_[at] != 0) return false;
    }
    return true;
  }

  /// Pixels that the runs pass over have index 0.
  void read_runs(void* pixels) const {
    std::fill_n(static_cast<std::uint8_t*>(pixels), format_.bytes(), 0);
    std::string_view rest = pixels_;
    const auto take = [&](std::size_t count) {
      if (rest.size() < count) cannot_decode("bmp");
      return std::exchange(rest, rest.substr(count)).substr(0, count);
    };
    const auto next = [&] { return static_cast<std::uint8_t>(take(1)[0]); };
    const auto [width, height] = format_.size;
    for (std::int64_t x = 0, y = 0; y < height && (y < height - 1 || x < width);) {
      const std::size_t repeats = next();
      const std::size_t count = repeats > 0 ? repeats : next();
      if (repeats > 0 || count > 2) {
        const std::string_view indices =
            take(repeats > 0 ? 1 : divide_up<std::size_t>(count * bits_, 16) * 2);
        for (std::size_t at = 0; at < count && x < width; ++at)
          row(pixels, y)[x++] = index_in(indices, repeats > 0 ? at % (8 / bits_) : at);
      } else if (count == 2) {  // a jump
        x += next();
        y += next();
      } else {  // the end of a row, or of the picture
        x = 0;
        y = count == 0 ? y + 1 : height;
      }
    }
  }

  [[nodiscard]] std::uint8_t* row(void* pixels, std::int64_t stored) const {
    return static_cast<std::uint8_t*>(pixels) +
           (is_top_down_ ? stored : format_.size.height - 1 - stored) * format_.row_bytes();
  }
  [[nodiscard]] std::uint8_t index_in(std::string_view packed, std::size_t at) const {
    return static_cast<std::uint8_t>(packed[at * bits_ / 8] << at * bits_ % 8) >> (8 - bits_);
  }
  [[nodiscard]] std::uint32_t word_at(std::size_t y, std::size_t x) const {
    return field(bytes_.size() - pixels_.size() + y * pitch_ + x * bits_ / 8, bits_ / 8);
  }
  [[nodiscard]] std::uint32_t masked(std::uint32_t word, std::uint32_t mask) const {
    return mask == 0 ? 0
                     : stretched((word & mask) >> std::countr_zero(mask), std::popcount(mask),
                                 8 * sample_bytes(format_.type));
  }
  /// 0 beyond the file's end.
  [[nodiscard]] std::uint32_t field(std::size_t at, std::size_t length = 4) const {
    std::uint32_t value = 0;
    bytes_.copy(reinterpret_cast<char*>(&value), length, std::min(at, bytes_.size()));
    return value;
  }

  SharedBytes bytes_;
  std::size_t header_bytes_ =
      field(14) < bytes_.size() - std::min<std::size_t>(14, bytes_.size()) ? field(14) : 0;
  std::string_view pixels_;
  std::size_t pitch_ = 0;
  int bits_ = 0;
  std::uint32_t encoding_ = kPlain;
  bool is_top_down_ = false;
  std::array<std::uint32_t, 4> masks_{0xFF0000, 0xFF00, 0xFF, 0xFF000000};
  PixelFormat format_;
};

}  // namespace

std::unique_ptr<ImageReader> open_bmp(const File& file) { return std::make_unique<BmpReader>(file); }

}  // namespace gridkiln
