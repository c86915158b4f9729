#include "runner/jobs/simulation/page/isotherms.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runner/base/mapped.hpp"
#include "runner/jobs/simulation/recording/frames.hpp"

namespace gridkiln::report {
namespace {

constexpr ImageSize kMostSamples{180, 140};
constexpr int kMostPieces = 6000;

struct Sample {
  double x;  // in the figure
  double y;
  double value;
};

/// Marching squares: adds the lines through one square, whose corners go round it, and returns their number.
int add_pieces(const std::array<Sample, 4>& corners, double level, Html& path) {
  int ends = 0;
  for (Sample from = corners.back(); const Sample& to : corners) {
    if ((from.value < level) != (to.value < level)) {
      const double share = (level / 2 - from.value / 2) / (to.value / 2 - from.value / 2);
      path.add("{}{} {}", ends++ % 2 == 0 ? "M" : "L", std::lerp(from.x, to.x, share),
               std::lerp(from.y, to.y, share));
    }
    from = to;
  }
  return ends / 2;
}

}  // namespace

Html isotherms(const FieldFigure& figure, const SlicePlot& plot, std::span<const Tick> marks) {
  const Mesh& mesh = figure.recording.axes.mesh;
  // Single cells, since a mean over graded ones has no place.
  PixelMap pixels = PixelMap::by_number(figure.plane.grid(), kMostSamples);
  for (std::vector<Footprint>* axis : {&pixels.columns, &pixels.rows}) {
    for (Footprint& cells : *axis)
      cells = {std::midpoint(cells.begin, cells.end), std::midpoint(cells.begin, cells.end) + 1};
  }
  const Field small = averaged(figure.plane, pixels);
  const auto values = small.whole().as<const double>();
  const auto xs = mapped(pixels.columns, [&](Footprint cells) {
    return plot.x(mesh.centre(figure.slice.across(), cells.begin));
  });
  const auto ys = mapped(
      pixels.rows, [&](Footprint cells) { return plot.y(mesh.centre(figure.slice.down(), cells.begin)); });
  const auto sample = [&](int x, int y) { return Sample{xs[x], ys[y], values[{x, y}]}; };

  Html html;
  int pieces = 0;
  for (const Tick& mark : marks) {
    if (mark.place <= 0 || mark.place >= 1) continue;
    const double level = std::lerp(figure.colouring.range[0], figure.colouring.range[1], mark.place);
    Html path;
    for (int y = 1; y < std::ssize(ys); ++y) {
      for (int x = 1; x < std::ssize(xs); ++x) {
        const std::array corners{sample(x - 1, y - 1), sample(x, y - 1), sample(x, y), sample(x - 1, y)};
        if (std::ranges::none_of(corners, [](const Sample& corner) { return std::isnan(corner.value); }))
          pieces += add_pieces(corners, level, path);
      }
      if (pieces > kMostPieces) return {};
    }
    if (!path.empty())
      html.add(R"(<path class="isotherm" stroke="{}" d="{}"><title>{}</title></path>)",
               mark.place < 0.6 ? "#fff" : "#000", path, mark.label);
  }
  return html;
}

}  // namespace gridkiln::report
