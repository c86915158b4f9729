#include "runner/jobs/simulation/page/probe_curves.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "runner/formats/csv.hpp"

namespace gridkiln::report {

ProbeCurves::ProbeCurves(const Recording& recording)
    : probes_(std::min(recording.probe_names.size(), kMostProbes)),
      tick_(config::Decimal{1, recording.axes.tick_exponent}.to_double()),
      start_time_(recording.axes.time(0)),
      end_time_(recording.axes.time(recording.probes.last)) {}

void ProbeCurves::add_row(double time, const double* values) {
  // The first row and the last have columns of their own, so that every curve spans the chart.
  int column = time > start_time_ ? kColumns + 1 : 0;
  if (time > start_time_ && time < end_time_)
    column = 1 + static_cast<int>((time - start_time_) / (end_time_ - start_time_) * kColumns);
  if (column > last_column_) {
    last_column_ = column;
    for (const double value : std::span(values, probes_)) extremes_.push_back({{time, value}, {time, value}});
    return;
  }
  for (Extremes& known : std::span(extremes_).last(probes_)) {
    const double value = *values++;
    if (value < known.low.value) known.low = {time, value};
    if (value > known.high.value) known.high = {time, value};
  }
}

void ProbeCurves::add_rows_of(const std::string& path) {
  for_each_csv_row(path, [this](std::string_view line) { add_line(line); });
}

void ProbeCurves::add_line(std::string_view line) {
  std::array<double, kMostProbes + 1> row{};
  for (double& number : std::span(row).first(probes_ + 1)) {
    const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), number);
    if (error != std::errc{} || !std::isfinite(number)) return;
    line.remove_prefix(std::min<std::size_t>(line.size(), end - line.data() + 1));
  }
  add_row(row[0], &row[1]);
}

std::vector<ProbeCurves::Point> ProbeCurves::curve(std::size_t probe) const {
  std::vector<Point> points;
  for (std::size_t at = probe; at < extremes_.size(); at += probes_) {
    const auto& [low, high] = extremes_[at];
    points.push_back(low.time <= high.time ? low : high);
    if (low.time != high.time) points.push_back(low.time < high.time ? high : low);
  }
  return points;
}

}  // namespace gridkiln::report
