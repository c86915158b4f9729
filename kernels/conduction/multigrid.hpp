#pragma once

#include "kernels/conduction/coarsening.hpp"
#include "kernels/conduction/resident_body.hpp"

namespace gridkiln::conduction {

/// A symmetric, positive definite approximation to the inverse of a CellMatrix: a W-cycle with two
/// weighted Jacobi sweeps before and after each correction.
class Multigrid {
 public:
  explicit Multigrid(const ResidentBody& resident);

  /// Call before `apply`.
  void set_shift(double shift);

  /// From `residual()` to `correction()`. Both are 0 outside the free cells.
  void apply();
  [[nodiscard]] View<double> residual() const { return finest_.given.view(); }
  [[nodiscard]] View<double> correction() const { return finest_.solution.view(); }

  /// For the caller, between two calls of `apply`. It too must stay 0 outside the free cells.
  [[nodiscard]] View<double> scratch() const { return finest_.scratch.view(); }

 private:
  struct Vectors {
    Vectors(const Queue& queue, int size);
    int count;
    Buffer<double> given;
    Buffer<double> solution;  // with a last 0, for the finer nodes that have no parent
    Buffer<double> scratch;
    Buffer<double> inverse_diagonal;
  };

  struct Level {
    Level(const Queue& queue, const Network& network);
    Vectors vectors;
    Buffer<int> first_link;
    Buffer<int> neighbours;
    Buffer<double> links;
    Buffer<double> leaks;
    Buffer<double> capacities;
    Buffer<int> parents;
    Buffer<int> first_child;
    Buffer<int> children;
    bool is_visited_twice;
    double fastest_rate;  // 1/s: the largest of a node's links over its capacity
  };

  template <class Matrix>
  void cycle(const Matrix& matrix, const Vectors& vectors, std::size_t coarser);
  void solve_level(std::size_t level);

  const ResidentBody& resident_;
  Vectors finest_;
  double fastest_rate_ = 0;
  std::vector<Level> levels_;
  Network coarsest_;
  Buffer<double> inverse_;
  Buffer<double> parts_;
  double shift_ = -1;
  std::size_t depth_ = 0;  // of the levels in use
  Replay replay_;
};

}  // namespace gridkiln::conduction
