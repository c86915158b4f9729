#pragma once

#include "runner/base/text/units.hpp"
#include "runner/jobs/simulation/field.hpp"

namespace gridkiln {

/// The cells for which a start file has no temperature, in any order.
class MissingCells {
 public:
  explicit MissingCells(GridSize grid) : grid_(grid) {}

  /// `cause` is as in "is NaN".
  void add(Cell cell, const char* cause) {
    const Box whole = Box::of(grid_);
    if (count_++ > 0 && whole.offset_of(cell) > whole.offset_of(first_)) return;
    first_ = cell;
    first_cause_ = cause;
  }

  void require_none(const char* subject) const {
    if (count_ == 0) return;
    throw std::runtime_error(fmt::format("{} has no value for {}: the first, at {}, {}; give every cell one",
                                         subject, counted(count_, "cell"), cell_text(first_, grid_),
                                         first_cause_));
  }

 private:
  GridSize grid_;
  std::size_t count_ = 0;
  Cell first_;
  const char* first_cause_ = nullptr;
};

}  // namespace gridkiln
