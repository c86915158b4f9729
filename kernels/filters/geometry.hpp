#pragma once

// Apart from resizing and oblique rotation, these only move samples, and keep the form of alpha.
#include <optional>

#include "kernels/filters/placement.hpp"
#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

/// Without `x` or `y`, it is centred along that axis, rounding to the left or top. Throws
/// FilterError unless it lies within `whole`.
Rect crop_box(ImageSize whole, std::optional<int> x, std::optional<int> y, ImageSize size);
Image crop(Workspace& workspace, Image image, std::optional<int> x, std::optional<int> y, ImageSize size);

struct Margins {
  int left;
  int right;
  int top;
  int bottom;
  ImageSize least = {};  // what is still missing is added on both sides, the odd pixel to the right or below
};

/// The padded image, in the coordinates of the one before.
Rect padded_frame(ImageSize size, const Margins& margins);
/// Unless `colour` is empty, it takes the place of the border: one opaque value, or one for each colour.
Image pad(Workspace& workspace, Image image, const Margins& margins, Border border,
          const std::vector<float>& colour = {});

/// The coordinate that is reversed.
enum class Axis : std::uint8_t { x, y };

/// A move that only reorders pixels.
struct Reorientation {
  int orientation;  // as EXIF numbers them
  Turn turn;
};

Reorientation flip_of(Axis axis);
/// Nothing unless it is a multiple of 90.
std::optional<Reorientation> right_angle(double degrees);
Image reorient(Workspace& workspace, Image image, const Reorientation& how);

Image flip(Workspace& workspace, Image image, Axis axis);

ImageSize rotated_size(ImageSize size, double degrees);

/// Clockwise, onto a canvas that holds all of the image. Other than right angles are bilinear.
Image rotate(Workspace& workspace, Image image, double degrees, Border border);

/// Clockwise.
Turn turn_by(double degrees);
/// What a part of an obliquely turned image reads of the one before. It may stick out of that.
Rect source_of_turned(ImageSize before, const Turn& turn, Rect box);
/// That part, from an image of its source with the border filled in.
Image turned_part(Workspace& workspace, Image source, ImageSize before, const Turn& turn, Rect box);

enum class Fit : std::uint8_t { stretch, inside, cover };
enum class Resampling : std::uint8_t { nearest, box, linear, cubic, lanczos };

/// Either a scale, or one side or both. Sides that follow from them round to the nearest, and to at least 1.
struct SizeRequest {
  std::optional<int> width;
  std::optional<int> height;
  std::optional<double> scale;
  Fit fit = Fit::stretch;
  bool may_enlarge = true;
};

ImageSize requested_size(ImageSize size, const SizeRequest& request);

/// With Pillow's weights. `nearest` only moves samples, and keeps the form of alpha. With `picks_extras` it
/// serves for the channels beyond colour and alpha.
Image resize(Workspace& workspace, Image image, const SizeRequest& request, Resampling resampling,
             bool picks_extras = false);

/// In pixels, which need not be whole.
struct Part {
  double x;
  double y;
  double width;
  double height;
};

/// Stretches `part` to the size `to`, with any resampling but `nearest`. A side whose size stays is kept
/// whole.
Image resize_part(Workspace& workspace, Image image, const Part& part, ImageSize to, Resampling resampling);

}  // namespace gridkiln::filters
