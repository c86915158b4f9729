#include "runner/jobs/image/page/object_sections.hpp"

#include "runner/base/text/units.hpp"
#include "runner/report/axes.hpp"

namespace gridkiln::report {
namespace {

/// A few huge objects would squeeze all others into one bar, so the largest hundredth may be left out.
Html area_histogram(const TableSummary& table) {
  constexpr std::int64_t kBars = 40;
  constexpr ImageSize kPlot{520, 200};
  std::int64_t usual = 0;
  for (std::int64_t seen = 0; const auto& [area, count] : table.areas) {
    if (seen < table.objects - table.objects / 100) usual = area;
    seen += count;
  }
  const std::int64_t width = std::min(table.areas.rbegin()->first, 2 * usual) / kBars + 1;
  std::vector<std::int64_t> bars(kBars + 1);
  for (const auto& [area, count] : table.areas) bars[std::min(area / width, kBars)] += count;
  const std::int64_t beyond = bars.back();
  bars.pop_back();

  const Scale across{0, static_cast<long double>(width * kBars), true};
  const Scale up{0, static_cast<long double>(std::ranges::max(bars)), true};
  const std::vector<Tick> levels = vertical_ticks(up, kPlot.height);
  const Rect plot{std::max(80, vertical_axis_width(levels)), kTopMargin, kPlot.width, kPlot.height};
  Html svg;
  for (std::int64_t bar = 0; bar < kBars; ++bar) {
    if (bars[bar] == 0) continue;
    const double height = up.place(static_cast<long double>(bars[bar])) * plot.height;
    svg.add(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="#0072b2"><title>{} to {}: {}</title></rect>)",
            plot.x + bar * plot.width / kBars, plot.y + plot.height - height, plot.width / kBars - 1, height,
            bar * width, (bar + 1) * width - 1, bars[bar]);
  }
  svg.add("{}{}{}", outline(plot),
          horizontal_axis(plot, horizontal_ticks(across, plot.width), "area (pixels)"),
          vertical_axis(plot, levels, "objects", Side::left, Direction::up));
  Html html = svg_element({plot.x + plot.width + 40, plot.y + plot.height + kBottomMargin},
                          "histogram of areas", svg);
  if (beyond > 0)
    html.add(R"(<p class="note">Not shown: {} of up to {} pixels.</p>)", counted(beyond, "larger object"),
             table.areas.rbegin()->first);
  return html;
}

}  // namespace

Html object_section(const TableSummary& table) {
  constexpr std::size_t kMostFiles = 2000;
  Html html;
  html.add("<p>{} in {}.</p>", counted(table.objects, "object"), counted(table.counts.size(), "file"));
  if (table.objects > 0) html.add("{}", area_histogram(table));
  html.add("{}<table><thead><tr><th>file</th><th>objects</th></tr></thead>\n",
           first_few_note(kMostFiles, table.counts.size(), "file", (table.name + ".csv").c_str()));
  for (const auto& [item, count] : std::span(table.counts).first(std::min(kMostFiles, table.counts.size())))
    html.add("<tr><td class=\"text\">{}</td><td>{}</td></tr>\n", item, count);
  return html.add("</table>");
}

}  // namespace gridkiln::report
