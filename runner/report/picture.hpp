#pragma once

// Small pictures to embed in a page. Each costs the same however large its source is.
#include "runner/formats/image/raster.hpp"
#include "runner/report/html.hpp"

namespace gridkiln::report {

struct Picture {
  std::string uri;  // a data URI; empty if there is no picture
  ImageSize shown;  // in CSS pixels
};

/// `size` scaled to fit `box`, but never so thin that it cannot be seen.
ImageSize fitted(ImageSize size, ImageSize box);

/// `encoded` is a file of the given format, "png" or "jpeg".
std::string data_uri(std::string_view encoded, const std::string& format);

/// `rgb` has 8 bits. One that is enlarged to be `shown` is kept lossless, and its pixels stay square.
Picture embedded(const Raster& rgb, ImageSize shown);

Html image_element(const Picture& picture, std::string_view description);

/// Pixels that lie elsewhere. `format` describes them as stored.
struct PixelView {
  PixelFormat format;
  const void* pixels;
  int orientation = 1;
  std::optional<ImageSize> full_size = std::nullopt;  // of the page, if they are only some of its pixels
};

/// Upright float64 pixels of the size that `fitted` gives, or less if the source has fewer; each is the mean
/// of a few samples. The channels are gray or RGB, weighed by alpha, and then alpha if the source has it.
Raster reduced(const PixelView& view, ImageSize box);

/// The same from 8-bit samples without alpha to 8-bit RGB, at a fraction of the cost.
Raster reduced_bytes(const PixelView& view, ImageSize box);

/// The size of the picture that stands for a job in a sweep's table.
constexpr ImageSize kIconBox{96, 72};

/// 8-bit RGB, reduced or enlarged to fit `box`.
Picture thumbnail(const Raster& rgb, ImageSize box);

}  // namespace gridkiln::report
