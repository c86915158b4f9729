#pragma once

#include "runner/jobs/simulation/field.hpp"
#include "runner/report/axes.hpp"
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

std::string temperature_title(const Axes& axes);

/// "20 to 80 °C".
std::string range_text(TemperatureRange range, const Axes& axes);

/// The size at which a slice is shown, true to scale unless it would be too thin.
ImageSize shown_size(const Mesh& mesh, Slice slice, ImageSize box);

/// As frames are coloured, from a few samples for each pixel.
Picture field_picture(const Field& plane, const Mesh& mesh, Slice slice, const Colouring& colouring,
                      ImageSize box);

/// "At z = 0.5 m".
std::string slice_title(const Mesh& mesh, Slice slice);

/// A slice's picture between its axes.
class SlicePlot {
 public:
  /// The figure is at least `least_height` high, and the picture reaches `rim` beyond the grid.
  SlicePlot(const Mesh& mesh, Slice slice, ImageSize shown, int least_height = 0, int rim = 0);

  /// In the figure.
  [[nodiscard]] double x(double place) const { return plot_.x + across_.place(place) * plot_.width; }
  [[nodiscard]] double y(double place) const { return plot_.y + down_.place(place) * plot_.height; }
  [[nodiscard]] Rect plot() const { return plot_; }
  [[nodiscard]] ImageSize size() const {
    return {plot_.x + plot_.width + 2 * kDigitWidth + rim_, plot_.y + plot_.height + kBottomMargin};
  }
  [[nodiscard]] Html html(const Picture& picture, bool has_square_pixels) const;

 private:
  Slice slice_;
  std::string unit_;
  Scale across_;  // from edge to edge
  Scale down_;
  std::vector<Tick> rows_;
  Rect plot_;
  int rim_;
};

struct FieldFigure {
  const Recording& recording;
  Slice slice;
  const Field& plane;
  Picture picture;
  Colouring colouring;
};

/// The picture between axes, with its colour bar, the probes that lie in it, and in metres its isotherms.
Html field_figure(const FieldFigure& figure);

}  // namespace gridkiln::report
