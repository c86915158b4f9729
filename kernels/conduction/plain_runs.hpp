#pragma once

// For a CPU: within a run of plain cubic cells every code is the same, so the stencil loses its branches.
#include "kernels/conduction/resident_body.hpp"

namespace gridkiln::conduction {

template <int Dimensions>
struct PlainCells : CubicCells<Dimensions> {
  [[nodiscard]] static GK_PORTABLE PlainCells at(int /*index*/, int /*pitch*/, int /*layer*/) { return {}; }
};

template <int Dimensions>
struct CodesOf<PlainCells<Dimensions>> {
  /// For a stencil whose kinds start with that of the run.
  struct Type {
    GK_PORTABLE Code operator[](int /*index*/) const { return kPlain; }
  };
};

/// Calls `visit(matrix, begin, end)` for the parts of a range in order, each with a matrix that is right
/// there.
template <class Matrix, class Visit>
void split_into_runs(const Matrix& matrix, int begin, int end, Visit visit) {
  visit(matrix, begin, end);
}

template <int Dimensions, class Shift, class Visit>
void split_into_runs(const CellMatrix<Stencil<CubicCells<Dimensions>>, Shift>& matrix, int begin, int end,
                     Visit visit) {
  constexpr int kShortestRun = 8;
  const auto& all = matrix.stencil;
  const auto starts_run = [&](int index) {
    return is_plain(all.codes[index]) &&
           std::memcmp(all.codes + index, all.codes + index + 1, (kShortestRun - 1) * sizeof(Code)) == 0;
  };
  while (begin < end) {
    int first = begin;
    while (first + kShortestRun <= end && !starts_run(first)) ++first;
    if (first + kShortestRun > end) first = end;
    visit(matrix, begin, first);
    if (first == end) return;
    for (begin = first; begin + kShortestRun <= end && starts_run(begin);) begin += kShortestRun - 1;
    while (begin < end && all.codes[begin] == all.codes[first]) ++begin;
    const Kind kind = all.kind(first);
    visit(CellMatrix<Stencil<PlainCells<Dimensions>>, Shift>{{{}, &kind, all.pitch, all.layer}, matrix.shift},
          first, begin);
  }
}

}  // namespace gridkiln::conduction
