#pragma once

#include <span>

#include "runner/jobs/simulation/field.hpp"
#include "runner/report/picture.hpp"
#include "runner/report/scale.hpp"

namespace gridkiln::report {

constexpr ImageSize kFieldBox{720, 560};

/// The temperatures at the two ends of a colour map.
struct Colouring {
  Colormap colormap = Colormap::inferno;
  TemperatureRange range = {};
};

/// "°C", "K", or nothing where temperatures have no unit.
std::string temperature_symbol(const Axes& axes);

/// "20 to 80 °C".
std::string range_text(TemperatureRange range, const Axes& axes);

PixelView view_of(const Field& field);

/// `field` has one channel.
Field reduced_field(const PixelView& field, ImageSize box);

/// As frames are coloured.
Raster coloured(const Field& small, const Colouring& colouring);

struct Marker {
  std::string name;
  double x = 0;  // in cells or metres
  double y = 0;
};

struct FieldFigure {
  Picture picture;
  bool has_square_cells = false;  // enlarged so much that smoothing would mislead
  Colouring colouring;
  Scale x;  // from edge to edge
  Scale y;
  std::string length_unit;
  std::string value_title;
  std::span<const Marker> probes;
};

/// The picture between axes, with its colour bar and its probes.
Html field_figure(const FieldFigure& figure);

}  // namespace gridkiln::report
