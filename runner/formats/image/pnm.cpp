// PGM and PPM, with any greatest value.
#include <algorithm>

#include "runner/base/text/strings.hpp"
#include "runner/formats/image/codecs.hpp"

namespace gridkiln {
namespace {

class PnmReader final : public ImageReader {
 public:
  explicit PnmReader(const File& file) : bytes_(whole_file(file)), rest_(bytes_) {
    // A binary file may hold several pictures, one after the other.
    do {
      const char kind = rest_[1];
      rest_.remove_prefix(2);
      const int channels = kind == '3' || kind == '6' ? 3 : 1;
      const ImageSize size{next_number(), next_number()};
      const int greatest = next_number();
      if (greatest < 1 || greatest > UINT16_MAX)
        cannot_decode("pnm", "its greatest value is not from 1 to 65535");
      const PixelFormat format{size,     channels,
                               channels, false,
                               false,    greatest > UINT8_MAX ? SampleType::uint16 : SampleType::uint8};
      rest_.remove_prefix(std::min<std::size_t>(1, rest_.size()));
      const bool is_text = kind < '5';
      if (static_cast<double>(size.pixels()) * channels * (is_text ? 1 : sample_bytes(format.type)) >
          static_cast<double>(rest_.size()))
        cannot_decode("pnm");
      pictures_.push_back({format, greatest, is_text, rest_});
      rest_.remove_prefix(is_text ? rest_.size() : format.bytes());
    } while (rest_.starts_with("P5") || rest_.starts_with("P6"));
  }

  [[nodiscard]] int page_count() const override { return static_cast<int>(pictures_.size()); }
  Page next_page() override {
    return {.format = pictures_.at(++page_).format, .file_format = format_named("pnm")};
  }

  void read_pixels(void* pixels) override {
    const auto& [format, greatest, is_text, samples] = pictures_[page_];
    const std::size_t each = sample_bytes(format.type);
    const auto top = static_cast<std::uint64_t>(full_scale(format.type));
    rest_ = samples;
    if (!is_text && greatest == UINT8_MAX)
      return void(samples.copy(static_cast<char*>(pixels), format.bytes()));
    for (std::size_t at = 0; at < format.bytes(); at += each) {
      const std::uint64_t stored = is_text ? next_number() : big_endian(samples.substr(at, each));
      const std::uint64_t sample = std::min(top, (stored * top + greatest / 2) / greatest);
      std::copy_n(reinterpret_cast<const char*>(&sample), each, static_cast<char*>(pixels) + at);
    }
  }

 private:
  int next_number() {
    const auto skip_to = [&](std::size_t at) { rest_.remove_prefix(std::min(at, rest_.size())); };
    constexpr const char* kSpace = " \t\r\n\v\f";
    for (skip_to(rest_.find_first_not_of(kSpace)); rest_.starts_with('#');
         skip_to(rest_.find_first_not_of(kSpace)))
      skip_to(rest_.find_first_of("\r\n"));
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    skip_to(digits.size());
    const std::optional<int> number = parse_number<int>(digits);
    if (!number) cannot_decode("pnm");
    return *number;
  }

  struct Picture {
    PixelFormat format;
    int greatest;
    bool is_text;
    std::string_view samples;
  };

  std::string bytes_;
  std::string_view rest_;
  std::vector<Picture> pictures_;
  int page_ = -1;
};

}  // namespace

std::unique_ptr<ImageReader> open_pnm(const File& file) {
  std::string magic(2, '\0');
  file.read_at(0, magic.data(), magic.size());
  return magic.find_first_of("2356") == 1 ? std::make_unique<PnmReader>(file) : nullptr;
}

}  // namespace gridkiln
