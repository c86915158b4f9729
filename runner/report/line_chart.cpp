#include "runner/report/line_chart.hpp"

#include <algorithm>

namespace gridkiln::report {
namespace {

/// After Okabe and Ito's, which readers with any colour vision can tell apart.
constexpr std::array<const char*, kMostLines> kLineColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                           "#e69f00", "#56b4e9", "#000000", "#8c8c8c"};
constexpr std::size_t kMostMarkedPoints = 40;
constexpr std::size_t kLongestLegend = 80;

Scale value_scale(std::span<const Line> lines) {
  Scale scale{lines[0].points.at(0)[1], lines[0].points.at(0)[1]};
  for (const Line& line : lines) {
    for (const auto& [place, value] : line.points)
      scale = {std::min<long double>(scale.low, value), std::max<long double>(scale.high, value)};
  }
  const long double margin = (scale.high - scale.low) / 25;
  return {scale.low - margin, scale.high + margin};
}

Html drawn(const Line& line, const char* colour, Rect plot, const Scale& across, const Scale& values) {
  Html points;
  Html marks;
  for (const auto& [place, value] : line.points) {
    const double x = plot.x + across.place(place) * plot.width;
    const double y = plot.y + (1 - values.place(value)) * plot.height;
    points.add("{},{} ", x, y);
    if (line.points.size() <= kMostMarkedPoints)
      marks.add(R"(<circle cx="{}" cy="{}" r="2.5" fill="{}"/>)", x, y, colour);
  }
  return Html().add("<polyline class=\"curve\" stroke=\"{}\" points=\"{}\"/>{}\n", colour, points, marks);
}

}  // namespace

Html line_chart(const LineChart& chart, std::span<const Line> lines) {
  const Scale values = value_scale(lines);
  const std::vector<Tick> levels = vertical_ticks(values, chart.plot.height);
  const Rect plot{std::max(80, vertical_axis_width(levels)), kTopMargin, chart.plot.width, chart.plot.height};
  Html svg;
  Html legend;
  for (const Tick& level : levels)
    svg.add(R"(<path class="grid" d="M{} {}h{}"/>)", plot.x, plot.y + (1 - level.place) * plot.height,
            plot.width);
  svg.add("{}{}{}", outline(plot), horizontal_axis(plot, chart.ticks, chart.across_title),
          vertical_axis(plot, levels, chart.value_title, Side::left, Direction::up));
  for (std::size_t index = 0; index < lines.size(); ++index) {
    svg.add("{}", drawn(lines[index], kLineColours.at(index), plot, chart.across, values));
    if (lines[index].name.empty()) continue;
    legend.add(R"(<li><i style="background:{}"></i>{}</li>)", kLineColours[index],
               clipped(lines[index].name, kLongestLegend));
  }
  const ImageSize size{plot.x + plot.width + 40, plot.y + plot.height + kBottomMargin};
  return Html().add("{}<ul class=\"row legend\" style=\"margin-left:{}px\">{}</ul>\n",
                    svg_element(size, chart.description, svg), plot.x, legend);
}

}  // namespace gridkiln::report
