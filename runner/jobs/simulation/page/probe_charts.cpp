#include "runner/jobs/simulation/page/probe_curves.hpp"

#include <algorithm>
#include <array>

#include "runner/report/axes.hpp"

namespace gridkiln::report {
namespace {

using Curve = std::vector<ProbeCurves::Point>;

/// After Okabe and Ito's, which readers with any colour vision can tell apart.
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                              "#e69f00", "#56b4e9", "#000000", "#8c8c8c"};
constexpr int kPlotHeight = 260;
constexpr std::size_t kMostMarkedPoints = 40;
constexpr std::size_t kLongestLegend = 80;

Scale value_scale(std::span<const Curve> curves) {
  Scale scale{curves[0].at(0).value, curves[0].at(0).value};
  for (const Curve& curve : curves) {
    const auto [low, high] = std::ranges::minmax(curve, {}, &ProbeCurves::Point::value);
    scale = {std::min<long double>(scale.low, low.value), std::max<long double>(scale.high, high.value)};
  }
  const long double margin = (scale.high - scale.low) / 25;
  return {scale.low - margin, scale.high + margin};
}

Html drawn(const Curve& curve, const char* colour, Rect plot, const Scale& time, const Scale& values) {
  Html points;
  Html marks;
  for (const ProbeCurves::Point& point : curve) {
    const double x = plot.x + time.place(point.time) * plot.width;
    const double y = plot.y + (1 - values.place(point.value)) * plot.height;
    points.add("{},{} ", x, y);
    if (curve.size() <= kMostMarkedPoints)
      marks.add(R"(<circle cx="{}" cy="{}" r="2.5" fill="{}"/>)", x, y, colour);
  }
  return Html().add("<polyline class=\"curve\" stroke=\"{}\" points=\"{}\"/>{}\n", colour, points, marks);
}

}  // namespace

Html probe_charts(const ProbeCurves& curves, std::span<const std::string> names, const Scale& time,
                  const std::string& time_title, const std::string& value_title) {
  Html html = first_few_note(curves.size(), names.size(), "probe", kProbesFile);
  const std::vector<Tick> times = horizontal_ticks(time, ProbeCurves::kColumns);
  for (std::size_t first = 0; first < curves.size(); first += kColours.size()) {
    std::vector<Curve> group(std::min(kColours.size(), curves.size() - first));
    for (std::size_t index = 0; index < group.size(); ++index) group[index] = curves.curve(first + index);
    const Scale values = value_scale(group);
    const std::vector<Tick> levels = vertical_ticks(values, kPlotHeight);
    const Rect plot{std::max(80, vertical_axis_width(levels)), kTopMargin, ProbeCurves::kColumns,
                    kPlotHeight};
    Html chart;
    Html legend;
    for (const Tick& level : levels)
      chart.add(R"(<path class="grid" d="M{} {}h{}"/>)", plot.x, plot.y + (1 - level.place) * plot.height,
                plot.width);
    chart.add("{}{}{}", outline(plot), horizontal_axis(plot, times, time_title),
              vertical_axis(plot, levels, value_title, Side::left, Direction::up));
    for (std::size_t index = 0; index < group.size(); ++index) {
      chart.add("{}", drawn(group[index], kColours[index], plot, time, values));
      legend.add(R"(<li><i style="background:{}"></i>{}</li>)", kColours[index],
                 clipped(names[first + index], kLongestLegend));
    }
    const ImageSize size{plot.x + plot.width + 40, plot.y + plot.height + kBottomMargin};
    html.add("{}<ul class=\"row legend\" style=\"margin-left:{}px\">{}</ul>\n",
             svg_element(size, "The probes' temperatures over time", chart), plot.x, legend);
  }
  return html;
}

}  // namespace gridkiln::report
