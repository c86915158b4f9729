#include "runner/report/picture.hpp"

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "runner/formats/image/image_writer.hpp"

namespace gridkiln::report {
namespace {

constexpr int kThinnestShare = 32;  // of the box
constexpr int kThinnest = 6;

/// Where the samples for each pixel of a reduced picture lie in its source.
class Sampler {
 public:
  Sampler(const PixelView& view, ImageSize box) {
    const PixelFormat& format = view.format;
    const auto offset_of = [&](Pixel upright) {
      const Pixel stored = stored_position(upright, format.size, view.orientation);
      return (std::int64_t{stored.y} * format.size.width + stored.x) * format.channels *
             sample_bytes(format.type);
    };
    const ImageSize upright = upright_size(format.size, view.orientation);
    const ImageSize shown = fitted(upright, box);
    size_ = {std::min(shown.width, upright.width), std::min(shown.height, upright.height)};
    // A sweep has an icon for every point, however short.
    const int most = box == kIconBox ? 2 : 4;
    columns_ = along(size_.width, upright.width, most, offset_of({1, 0}) - offset_of({0, 0}));
    rows_ = along(size_.height, upright.height, most, offset_of({0, 1}) - offset_of({0, 0}));
    corner_ = static_cast<const std::uint8_t*>(view.pixels) + offset_of({0, 0});
  }

  [[nodiscard]] ImageSize size() const { return size_; }
  [[nodiscard]] int samples_a_pixel() const { return columns_.each * rows_.each; }

  /// For each pixel in order, calls `add(sum, source_pixel)` for its samples, and then `finish(sum)`.
  template <class Sum, class Add, class Finish>
  void for_each_pixel(Add add, Finish finish) const {
    for (int y = 0; y < size_.height; ++y) {
      for (int x = 0; x < size_.width; ++x) {
        Sum sum{};
        for (const std::int64_t row : rows_.of(y)) {
          for (const std::int64_t column : columns_.of(x)) add(sum, corner_ + row + column);
        }
        finish(sum);
      }
    }
  }

 private:
  struct Axis {
    int each = 1;
    std::vector<std::int64_t> offsets;  // in bytes
    [[nodiscard]] std::span<const std::int64_t> of(int pixel) const {
      return std::span(offsets).subspan(pixel * each, each);
    }
  };

  static Axis along(int pixels, int length, int most_samples, std::int64_t stride) {
    Axis axis{std::min(most_samples, divide_up(length, pixels)), {}};
    const std::int64_t count = pixels * axis.each;
    for (std::int64_t at = 0; at < count; ++at)
      axis.offsets.push_back((2 * at + 1) * length / (2 * count) * stride);
    return axis;
  }

  ImageSize size_;
  Axis columns_;
  Axis rows_;
  const std::uint8_t* corner_;
};

/// `value(pixel, channel)` reads a sample.
template <int kColours, class Value>
void average(const Sampler& sampler, const PixelFormat format, Value value, double* out) {
  using Mean = std::array<double, kColours + 1>;
  // Samples are weighed before they are added, because the sum of finite numbers need not be finite.
  const double share = 1.0 / sampler.samples_a_pixel();
  sampler.for_each_pixel<Mean>(
      [&](Mean& mean, const std::uint8_t* pixel) {
        const double cover = format.has_alpha ? value(pixel, format.colours) * share : share;
        const double weight = format.is_premultiplied ? share : cover;
        for (int colour = 0; colour < kColours; ++colour) mean[colour] += value(pixel, colour) * weight;
        mean[kColours] += cover;
      },
      [&](const Mean& mean) {
        for (int colour = 0; colour < kColours; ++colour) *out++ = mean[colour];
        if (format.has_alpha) *out++ = mean[kColours];
      });
}

}  // namespace

ImageSize fitted(ImageSize size, ImageSize box) {
  const double scale = std::min(1.0 * box.width / size.width, 1.0 * box.height / size.height);
  const int thinnest = std::max(kThinnest, std::min(box.width, box.height) / kThinnestShare);
  const auto scaled = [&](int side) {
    return std::max(thinnest, static_cast<int>(std::lround(side * scale)));
  };
  return {scaled(size.width), scaled(size.height)};
}

std::string data_uri(std::string_view encoded, const std::string& format) {
  std::string uri = "data:image/" + format + ";base64,";
  const std::size_t start = uri.size();
  uri.resize(start + 4 * divide_up<std::size_t>(encoded.size(), 3) + 1);  // OpenSSL ends it with a zero
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(&uri[start]),
                  reinterpret_cast<const unsigned char*>(encoded.data()), static_cast<int>(encoded.size()));
  uri.pop_back();
  return uri;
}

Picture embedded(const Raster& rgb, ImageSize shown) {
  const std::string format = 2 * rgb.format.size.pixels() <= shown.pixels() ? "png" : "jpeg";
  return {data_uri(encode_in_memory(rgb, format), format), shown};
}

Html image_element(const Picture& picture, std::string_view description) {
  return Html().add(R"(<img src="{}" width="{}" height="{}" alt="{}">)", picture.uri, picture.shown.width,
                    picture.shown.height, description);
}

Raster reduced(const PixelView& view, ImageSize box) {
  const PixelFormat& format = view.format;
  const Sampler sampler(view, box);
  const int colours = format.colours < 3 ? 1 : 3;
  Raster result({.size = sampler.size(),
                 .channels = colours + (format.has_alpha ? 1 : 0),
                 .colours = colours,
                 .has_alpha = format.has_alpha,
                 .is_premultiplied = format.has_alpha,
                 .type = SampleType::float64});
  const auto average_with = [&]<class Value>(Value value) {
    (colours == 1 ? average<1, Value> : average<3, Value>)(sampler, format, value,
                                                           reinterpret_cast<double*>(result.bytes.data()));
  };
  if (format.type == SampleType::float32) {
    average_with(
        [](const void* pixel, int channel) { return double{static_cast<const float*>(pixel)[channel]}; });
  } else {
    average_with([&](const void* pixel, int channel) { return sample_value(pixel, format.type, channel); });
  }
  return result;
}

Raster reduced_bytes(const PixelView& view, ImageSize box) {
  using Sum = std::array<unsigned, 3>;
  const Sampler sampler(view, box);
  Raster result({.size = sampler.size(), .channels = 3, .colours = 3});
  std::uint8_t* out = result.bytes.data();
  const int step = view.format.colours < 3 ? 0 : 1;
  const unsigned share = 65536 / sampler.samples_a_pixel();
  sampler.for_each_pixel<Sum>(
      [step](Sum& sum, const std::uint8_t* pixel) {
        sum = {sum[0] + pixel[0], sum[1] + pixel[step], sum[2] + pixel[2 * step]};
      },
      [&out, share](const Sum& sum) {
        out = std::ranges::transform(sum, out, [&](unsigned part) {
                return (part * share + 32768) >> 16U;
              }).out;
      });
  return result;
}

Picture thumbnail(const Raster& rgb, ImageSize box) {
  return embedded(reduced_bytes({rgb.format, rgb.bytes.data()}, box), fitted(rgb.format.size, box));
}

}  // namespace gridkiln::report
