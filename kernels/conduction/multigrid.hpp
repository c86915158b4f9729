#pragma once

#include "kernels/conduction/network.hpp"
#include "kernels/device/for_each.hpp"

namespace gridkiln::conduction {

/// Is added up like a sum.
struct Greatest {
  double value;
  GK_PORTABLE void operator+=(const Greatest& other) { value = larger(value, other.value); }
};

/// A symmetric, positive definite approximation to the inverse of a CellMatrix: a W-cycle with two
/// weighted Jacobi sweeps before and after each correction.
class Multigrid {
  static constexpr std::size_t kVectorBytes = 4 * sizeof(double);
  /// Of a Level, for a node with four links and four children.
  static constexpr std::size_t kNodeBytes =
      kVectorBytes + (4 + 2) * sizeof(double) + (2 + 3 * 4) * sizeof(int);

 public:
  static constexpr std::size_t kBytesACell = kVectorBytes;  // beside the coarse levels

  /// Blocks give a third as many nodes as there are cells, and fine mixtures up to thrice that. The figure
  /// for pairs is the most that was measured.
  static std::size_t coarse_bytes_a_cell(GridSize grid, bool is_cubic) {
    return is_cubic && !grid.is_volume() ? divide_up<std::size_t>(kNodeBytes, 3) : 64;
  }

  explicit Multigrid(const ResidentBody& resident);

  /// Call before `apply`. False if that was its shift already; otherwise `apply` makes other launches.
  bool set_shift(double shift);
  /// In place of that for good: a term for each cell's diagonal, which must stay as it is until the next
  /// call. True if `apply` now makes other launches.
  bool set_storage(View storage);

  /// From `residual()` to `correction()`. Both are 0 outside the free cells.
  void apply();
  [[nodiscard]] View residual() const { return finest_.given; }
  [[nodiscard]] View correction() const { return finest_.solution; }

  /// For the caller, between two calls of `apply`. It too must stay 0 outside the free cells.
  [[nodiscard]] View scratch() const { return finest_.scratch; }

 private:
  struct Vectors {
    Vectors(const Stream& stream, int size);
    int count;
    std::array<Buffer<double>, 4> buffers;
    View given;
    View solution;  // with a last 0, for the finer nodes that have no parent
    View scratch;
    View inverse_diagonal;
  };

  struct Level : Network {
    Level(const Stream& stream, const Network& network);
    Vectors vectors;
    double fastest_rate;  // 1/s: the largest of a node's links over its capacity
  };

  static std::vector<Level> make_levels(const ResidentBody& resident);

  template <class Matrix>
  void cycle(const Matrix& matrix, const Vectors& vectors, std::size_t coarser);
  void set_up_levels(double finest_rate);
  void solve_level(std::size_t level);

  const ResidentBody& resident_;
  std::vector<Level> levels_;  // first, so that what making them takes is free again for the vectors
  Vectors finest_;
  double fastest_rate_ = 0;
  Buffer<double> inverse_;
  double shift_ = -1;
  View storage_;
  Summer<Greatest> greatest_;
  std::size_t depth_ = 0;  // of the levels in use
};

}  // namespace gridkiln::conduction
