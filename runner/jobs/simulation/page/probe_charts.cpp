#include "runner/jobs/simulation/page/probe_curves.hpp"

#include "runner/report/line_chart.hpp"

namespace gridkiln::report {

Html probe_charts(const ProbeCurves& curves, std::span<const std::string> names, const Scale& time,
                  const std::string& time_title, const std::string& value_title) {
  Html html = first_few_note(curves.size(), names.size(), "probe", kProbesFile);
  const LineChart chart{"The probes' temperatures over time",
                        {ProbeCurves::kColumns, 260},
                        time,
                        horizontal_ticks(time, ProbeCurves::kColumns),
                        time_title,
                        value_title};
  for (std::size_t first = 0; first < curves.size(); first += kMostLines) {
    std::vector<Line> lines;
    for (std::size_t probe = first; probe < std::min(first + kMostLines, curves.size()); ++probe) {
      lines.push_back({names[probe], {}});
      for (const auto& [moment, value] : curves.curve(probe)) lines.back().points.push_back({moment, value});
    }
    html.add("{}", line_chart(chart, lines));
  }
  return html;
}

}  // namespace gridkiln::report
