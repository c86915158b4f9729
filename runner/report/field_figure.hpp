#pragma once

#include <array>
#include <span>

#include "kernels/filters/colormap.hpp"
#include "runner/report/picture.hpp"
#include "runner/report/scale.hpp"

namespace gridkiln::report {

constexpr GridSize kFieldBox{720, 560};

/// The temperatures at the two ends of a colour map.
struct Colouring {
  Colormap colormap = Colormap::inferno;
  std::array<double, 2> range = {};
};

/// 8-bit RGB of a field of one channel, reduced to fit `box`.
Raster coloured(const PixelView& field, const Colouring& colouring, GridSize box);

struct Marker {
  std::string name;
  double x = 0;  // in the units of the axes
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
