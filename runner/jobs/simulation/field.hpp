#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string_view>

#include "runner/jobs/simulation/settings.hpp"

namespace gridkiln {

/// With a pixel for each cell.
inline ImageSize picture_size(GridSize grid) { return {grid.width, grid.height}; }

/// A grid of temperatures on the host, row after row.
class Field {
 public:
  /// The cells start uninitialised.
  Field(GridSize grid, Precision precision)
      : grid_(grid), precision_(precision), storage_(new double[divide_up(size(), sizeof(double))]) {}

  [[nodiscard]] GridSize grid() const { return grid_; }
  [[nodiscard]] Precision precision() const { return precision_; }
  [[nodiscard]] std::size_t size() const { return grid_.cells() * cell_bytes(precision_); }
  [[nodiscard]] void* data() { return storage_.get(); }
  [[nodiscard]] const void* data() const { return storage_.get(); }
  [[nodiscard]] std::string_view bytes() const {
    return {reinterpret_cast<const char*>(storage_.get()), size()};
  }

  /// Calls `use` with a pointer to the cells, as float or double.
  template <class Use>
  auto visit(Use use) {
    return precision_ == Precision::float32 ? use(static_cast<float*>(data())) : use(storage_.get());
  }
  template <class Use>
  auto visit(Use use) const {
    const double* cells = storage_.get();
    return precision_ == Precision::float32 ? use(reinterpret_cast<const float*>(cells)) : use(cells);
  }

 private:
  GridSize grid_;
  Precision precision_;
  std::unique_ptr<double[]> storage_;
};

/// Trying again cannot help.
struct NotFinite : std::runtime_error {
  NotFinite(const Axes& axes, std::int64_t state)
      : std::runtime_error(
            "the temperatures are not finite at " + axes.moment(state) + ": their sums overflow; " +
            (axes.is_physical() ? "check the job's units" : "scale them down, or use precision: float64")) {}
};

struct FieldSummary {
  bool is_finite = true;  // if not, the rest means nothing
  double min = 0;
  double max = 0;
  double mean = 0;
};

/// The same bits for any thread count.
FieldSummary summarise(const Field& field);

bool is_finite(const Field& field);

}  // namespace gridkiln
