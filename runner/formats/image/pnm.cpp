// PBM, PGM, PPM and PAM, with any greatest value.
#include <algorithm>
#include <map>
#include <utility>

#include "runner/base/text/strings.hpp"
#include "runner/formats/image/codecs.hpp"

namespace gridkiln {
namespace {

class PnmReader final : public ImageReader {
 public:
  explicit PnmReader(const File& file) : bytes_(file.read_all()), rest_(bytes_) {
    // A binary file may hold several pictures, one after the other.
    do {
      Picture picture{.kind = rest_[1]};
      rest_.remove_prefix(2);
      picture.kind == '7' ? read_named_header(picture) : read_header(picture);
      if (picture.greatest < 1 || picture.greatest > UINT16_MAX)
        cannot_decode("pnm", "its greatest value is not from 1 to 65535");
      PixelFormat& format = picture.format;
      format.type = picture.greatest > UINT8_MAX ? SampleType::uint16 : SampleType::uint8;
      skip_to(1);
      const std::size_t pitch =
          picture.kind == '4' ? divide_up<std::size_t>(format.size.width, 8) : format.row_bytes();
      if (static_cast<double>(pitch) * format.size.height /
              (picture.is_text() ? sample_bytes(format.type) : 1) >
          static_cast<double>(rest_.size()))
        cannot_decode("pnm");
      picture.samples = rest_;
      skip_to(picture.is_text() ? rest_.size() : pitch * format.size.height);
      pictures_.push_back(picture);
    } while (rest_.starts_with('P') && rest_.substr(1, 1).find_first_of("4567") == 0);
  }

  [[nodiscard]] int page_count() const override { return static_cast<int>(pictures_.size()); }
  Page next_page() override {
    const Picture& picture = pictures_.at(++page_);
    return {.format = picture.format, .model = picture.model, .file_format = format_named("pnm")};
  }

  void read_pixels(void* pixels) override {
    const Picture& picture = pictures_[page_];
    const auto& [kind, format, greatest, model, samples] = picture;
    const std::size_t each = sample_bytes(format.type);
    const auto top = static_cast<std::uint64_t>(full_scale(format.type));
    rest_ = samples;
    if (picture.is_bits()) return read_bits(picture, static_cast<std::uint8_t*>(pixels));
    if (!picture.is_text() && greatest == UINT8_MAX)
      return void(samples.copy(static_cast<char*>(pixels), format.bytes()));
    for (std::size_t at = 0; at < format.bytes(); at += each) {
      const std::uint64_t stored = picture.is_text() ? next_number() : big_endian(samples.substr(at, each));
      const std::uint64_t sample = std::min(top, (stored * top + greatest / 2) / greatest);
      std::copy_n(reinterpret_cast<const char*>(&sample), each, static_cast<char*>(pixels) + at);
    }
  }

 private:
  struct Picture {
    char kind;
    PixelFormat format = {};
    int greatest = 0;
    ColourModel model = ColourModel::direct;
    std::string_view samples = {};

    [[nodiscard]] bool is_text() const { return kind < '4'; }
    [[nodiscard]] bool is_bits() const { return kind == '1' || kind == '4'; }
  };
  static constexpr const char* kSpace = " \t\r\n\v\f";

  void read_header(Picture& picture) {
    const int channels = picture.kind == '3' || picture.kind == '6' ? 3 : 1;
    picture.format = {{next_number(), next_number()}, channels, channels};
    picture.greatest = picture.is_bits() ? 1 : next_number();
  }

  void read_named_header(Picture& picture) {
    PixelFormat& format = picture.format;
    const std::map<std::string_view, int*> numbers{{"WIDTH", &format.size.width},
                                                   {"HEIGHT", &format.size.height},
                                                   {"DEPTH", &format.channels},
                                                   {"MAXVAL", &picture.greatest}};
    std::string_view meaning;
    for (std::string_view key = next_word(); key != "ENDHDR"; key = next_word()) {
      if (key == "332") throw ImageError("it is a thumbnail of XV, which cannot be read");
      if (key == "TUPLTYPE") {
        meaning = rest_.substr(0, rest_.find('\n'));
        skip_to(meaning.size());
      } else {
        if (!numbers.contains(key)) cannot_decode("pnm");
        *numbers.at(key) = next_number();
      }
    }
    format.has_alpha = format.channels > 1 && meaning.find("_ALPHA") != std::string_view::npos;
    format.colours = format.channels - (format.has_alpha ? 1 : 0);
    if (format.colours == 4 && meaning.find("CMYK") != std::string_view::npos)
      picture.model = ColourModel::cmyk;
  }

  /// 1 is black. As text, the digits need no space between them.
  void read_bits(const Picture& picture, std::uint8_t* pixels) {
    const auto [width, height] = picture.format.size;
    const auto next_digit = [&] {
      skip_space();
      if (!rest_.starts_with('0') && !rest_.starts_with('1')) cannot_decode("pnm");
      return std::exchange(rest_, rest_.substr(1))[0] == '1';
    };
    for (std::int64_t y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const bool is_black =
            picture.is_text()
                ? next_digit()
                : (byte_at(rest_, y * divide_up<std::int64_t>(width, 8) + x / 8) << x % 8 & 0x80U) != 0;
        *pixels++ = is_black ? 0 : UINT8_MAX;
      }
    }
  }

  void skip_to(std::size_t at) { rest_.remove_prefix(std::min(at, rest_.size())); }

  /// And comments.
  void skip_space() {
    for (skip_to(rest_.find_first_not_of(kSpace)); rest_.starts_with('#');
         skip_to(rest_.find_first_not_of(kSpace)))
      skip_to(rest_.find_first_of("\r\n"));
  }

  std::string_view next_word() {
    skip_space();
    const std::string_view word = rest_.substr(0, rest_.find_first_of(kSpace));
    skip_to(word.size());
    return word;
  }

  int next_number() {
    skip_space();
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    skip_to(digits.size());
    const std::optional<int> number = parse_number<int>(digits);
    if (!number) cannot_decode("pnm");
    return *number;
  }

  SharedBytes bytes_;
  std::string_view rest_;
  std::vector<Picture> pictures_;
  int page_ = -1;
};

}  // namespace

std::unique_ptr<ImageReader> open_pnm(const File& file) {
  std::string magic(2, '\0');
  file.read_at(0, magic.data(), magic.size());
  return magic.find_first_of("1234567") == 1 ? std::make_unique<PnmReader>(file) : nullptr;
}

}  // namespace gridkiln
