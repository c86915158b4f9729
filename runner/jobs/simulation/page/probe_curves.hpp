#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runner/jobs/simulation/settings.hpp"
#include "runner/report/html.hpp"
#include "runner/report/scale.hpp"

namespace gridkiln::report {

/// What a chart needs of the probes' rows, in the same memory however many there are: the lowest and the
/// highest value under each column of pixels. So no spike is lost.
class ProbeCurves {
 public:
  static constexpr int kColumns = 800;
  static constexpr std::size_t kMostProbes = 64;

  struct Point {
    double time;
    double value;
  };

  /// It keeps the first kMostProbes.
  explicit ProbeCurves(const Recording& recording);

  /// Rows must come in the order of their times. `values` has one for each probe.
  void add_state(std::int64_t state, const double* values) {
    add_row(start_time_ + static_cast<double>(state) * tick_, values);
  }

  /// Of a probes.csv. Passes over what is no row of numbers.
  void add_rows_of(const std::string& path);

  [[nodiscard]] std::size_t size() const { return probes_; }
  [[nodiscard]] double end_time() const { return end_time_; }
  [[nodiscard]] std::vector<Point> curve(std::size_t probe) const;

 private:
  struct Extremes {
    Point low;
    Point high;
  };

  void add_row(double time, const double* values);
  void add_line(std::string_view line);

  std::size_t probes_;
  double tick_;  // the time from one state to the next
  double start_time_;
  double end_time_;
  int last_column_ = -1;
  std::vector<Extremes> extremes_;  // by column, of those that have rows, and then by probe
};

/// A chart for every few probes, since more curves than colours cannot be told apart.
Html probe_charts(const ProbeCurves& curves, std::span<const std::string> names, const Scale& time,
                  const std::string& time_title, const std::string& value_title);

}  // namespace gridkiln::report
