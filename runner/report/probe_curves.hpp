#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runner/io/files.hpp"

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
  ProbeCurves(std::size_t probes, double end_time);

  /// Rows must come in the order of their times. `values` has one for each probe.
  template <class Real>
  void add_row(double time, const Real* values);

  /// Adds the rows in the first `size` bytes of a probes.csv. Passes over what is no row of numbers.
  void add_rows_of(const File& file, std::uint64_t size);

  [[nodiscard]] std::size_t size() const { return probes_; }
  [[nodiscard]] double end_time() const { return end_time_; }
  [[nodiscard]] std::vector<Point> curve(std::size_t probe) const;

 private:
  struct Extremes {
    Point low;
    Point high;
  };

  void add_line(std::string_view line);

  std::size_t probes_;
  double end_time_;
  int last_column_ = -1;
  std::vector<Extremes> extremes_;  // by column, of those that have rows, and then by probe
};

}  // namespace gridkiln::report
