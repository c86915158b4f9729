#include "kernels/conduction/multigrid.hpp"

#include <cmath>
#include <utility>

#include "kernels/conduction/plain_runs.hpp"

namespace gridkiln::conduction {
namespace {

struct Weights {
  double first;
  double second;
};

/// Chebyshev's pair for the eigenvalues from 1/2 to 2, which a coarser level cannot represent.
constexpr Weights kSharpest{0.5617, 1.3895};

/// A pair that never overshoots, for smoothing that has no mirror image in the cycle. With the other, a
/// softened level could make the cycle indefinite.
constexpr Weights kEven{0.8, 0.8};

/// Where no node's links outweigh its storage by more than this, smoothing needs no coarser level.
constexpr double kSmoothableRate = 2;

struct NodeMatrix : NodeGraph {
  double shift;

  [[nodiscard]] GK_PORTABLE double diagonal(int node) const {
    double sum = leaks[node] + shift * capacities[node];
    for (int link = first_link[node]; link < first_link[node + 1]; ++link) sum += links[link];
    return sum;
  }

  template <class At>
  [[nodiscard]] GK_PORTABLE double times(int node, double own, const At& at) const {
    double sum = (leaks[node] + shift * capacities[node]) * own;
    const int end = first_link[node + 1];
#ifndef __CUDA_ARCH__
    if (const int first = first_link[node]; end - first == 4) {
      for (int link = first; link < first + 4; ++link) sum += links[link] * (own - at[neighbours[link]]);
      return sum;
    }
#endif
    // Four at a time, the usual number, so that a GPU fetches them together.
    for (int first = first_link[node]; first < end; first += 4) {
      GK_UNROLL
      for (int offset = 0; offset < 4; ++offset) {
        const int link = smaller(first + offset, end - 1);
        const double flow = links[link] * (own - at[neighbours[link]]);
        sum += first + offset < end ? flow : 0;
      }
    }
    return sum;
  }
};

NodeMatrix matrix_of(const Network& level, double shift) { return {NodeGraph(level), shift}; }

template <class Matrix>
struct InvertDiagonal {
  Matrix matrix;
  double* inverse;
  GK_PORTABLE void operator()(int index) const {
    if (matrix.has(index)) inverse[index] = 1 / matrix.diagonal(index);
  }
};

/// The first sweep from 0, which needs no neighbours and so is not stored.
struct FirstSweep {
  double weight;
  View given;
  View inverse_diagonal;
  GK_PORTABLE double operator[](int index) const { return weight * inverse_diagonal[index] * given[index]; }
};

/// A solution with the coarser level's added.
struct Corrected {
  View solution;
  const int* parents;
  View coarse;
  GK_PORTABLE double operator[](int index) const { return solution[index] + coarse[parents[index]]; }
};

template <class Matrix, class From>
struct Sweep {
  Matrix matrix;
  View given;
  View inverse_diagonal;
  double weight;
  From from;
  double* to;
  GK_PORTABLE void operator()(int index) const {
    if (!matrix.has(index)) return;
    const double own = from[index];
    to[index] = own + weight * inverse_diagonal[index] * (given[index] - matrix.times(index, own, from));
  }
  void for_each_run(int begin, int end, auto visit) const {
    split_into_runs(matrix, begin, end, [&]<class Own>(const Own& own, int first, int last) {
      visit(Sweep<Own, From>{own, given, inverse_diagonal, weight, from, to}, first, last);
    });
  }
};

template <class Matrix>
struct Restrict {
  Matrix matrix;
  View given;
  View solution;
  const int* first_child;
  const int* children;
  double* coarse_given;
  GK_PORTABLE void operator()(int node) const {
    double sum = 0;
    for (int at = first_child[node]; at < first_child[node + 1]; ++at) {
      const int child = children[at];
      sum += given[child] - matrix.times(child, solution[child], solution);
    }
    coarse_given[node] = sum;
  }
};

struct AddChildren {
  const double* finer;
  const int* first_child;
  const int* children;
  double* sums;
  GK_PORTABLE void operator()(int node) const {
    double sum = 0;
    for (int at = first_child[node]; at < first_child[node + 1]; ++at) sum += finer[children[at]];
    sums[node] = sum;
  }
};

/// The product with the dense inverse is summed in parts, to give a GPU more threads.
constexpr int kTermsInPart = 20;

#ifdef __CUDACC__
constexpr int kMostParts = divide_up(kDirectNodes, kTermsInPart);
constexpr int kBlockNodes = 8;

/// A thread for each part, along y, of each node, along x.
__global__ void multiply_in_parts(const double* __restrict__ inverse, const double* __restrict__ given,
                                  int count, double* solution) {
  __shared__ double parts[kMostParts][kBlockNodes];
  const int node = smaller<int>(blockIdx.x * kBlockNodes + threadIdx.x, count - 1);
  const int first = threadIdx.y * kTermsInPart;
  double sum = 0;
#pragma unroll
  for (int offset = 0; offset < kTermsInPart; ++offset) {
    const int other = smaller(first + offset, count - 1);
    const double term = inverse[other * count + node] * given[other];
    sum += first + offset < count ? term : 0;
  }
  parts[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y != 0) return;
  sum = 0;
#pragma unroll
  for (const auto& part : parts) sum += part[threadIdx.x];
  solution[node] = sum;
}
#endif

/// The same sums in the same order, for a CPU, which takes neighbouring nodes in a vector.
GK_VECTORISED void multiply_on_host(const double* inverse, const double* given, int count,
                                    double* __restrict solution) {
  const auto multiply = [&]<int Nodes>(int node) {
    std::array<double, Nodes> total{};
    for (int first = 0; first < count; first += kTermsInPart) {
      std::array<double, Nodes> part{};
      for (int other = first; other < smaller(first + kTermsInPart, count); ++other) {
        keep_loop_order();
        for (int lane = 0; lane < Nodes; ++lane)
          part[lane] += inverse[other * count + node + lane] * given[other];
      }
      for (int lane = 0; lane < Nodes; ++lane) total[lane] += part[lane];
    }
    std::ranges::copy(total, solution + node);
  };
  constexpr int kAtOnce = 16;
  for (int node = 0; count < kAtOnce && node < count; ++node) multiply.template operator()<1>(node);
  for (int node = 0; count >= kAtOnce && node < count; node += kAtOnce)
    multiply.template operator()<kAtOnce>(smaller(node, count - kAtOnce));
}

GK_PORTABLE double rate_of(double links, double capacity) {
  return capacity > 0 ? links / capacity : HUGE_VAL;
}

template <class Graph>
struct Rate {
  Graph graph;
  GK_PORTABLE Greatest operator()(int node) const {
    if (!graph.has(node)) return {};
    double links = 0;
    graph.for_each_link(node, [&](int /*other*/, double link) { links += link; });
    return Greatest{rate_of(links, graph.capacity(node))};
  }
};

/// Of the cells. Cubic ones go by their kinds alone.
double fastest_rate_of(const ResidentBody& resident) {
  using Graded = CellGraph<Stencil<GradedCells>>;
  if (const auto* graded = std::get_if<Stencil<GradedCells>>(&resident.stencil))
    return Summer<Greatest>()(resident.stream, resident.cells(), Rate<Graded>{{*graded}}).value;
  double fastest = 0;
  for (const Kind& kind : resident.body.kinds()) {
    if (kind.role == Role::free)
      fastest = std::max(fastest, rate_of(resident.body.layout().sides() * kind.conductance, kind.capacity));
  }
  return fastest;
}

}  // namespace

Multigrid::Vectors::Vectors(const Stream& stream, int size)
    : count(size),
      buffers{Buffer<double>(stream, size), Buffer<double>(stream, size + 1), Buffer<double>(stream, size),
              Buffer<double>(stream, size)},
      given(buffers[0].view()),
      solution(buffers[1].view()),
      scratch(buffers[2].view()),
      inverse_diagonal(buffers[3].view()) {}

Multigrid::Level::Level(const Stream& stream, const Network& network)
    : Network(network),
      vectors(stream, nodes),
      fastest_rate(Summer<Greatest>()(stream, nodes, Rate<NodeGraph>{NodeGraph(network)}).value) {}

std::vector<Multigrid::Level> Multigrid::make_levels(const ResidentBody& resident) {
  const bool is_square = std::holds_alternative<SquareStencil>(resident.stencil);
  std::vector<Level> levels;
  for (const Network& network : (is_square ? coarsen_in_blocks : coarsen_in_pairs)(resident))
    levels.emplace_back(resident.stream, network);
  return levels;
}

Multigrid::Multigrid(const ResidentBody& resident)
    : resident_(resident),
      levels_(make_levels(resident)),
      finest_(resident.stream, resident.cells()),
      fastest_rate_(fastest_rate_of(resident)) {}

bool Multigrid::set_shift(double shift) {
  if (std::exchange(shift_, shift) == shift) return false;
  const Stream& stream = resident_.stream;
  resident_.with_stencil([&]<class Operator>(const Operator& stencil) {
    for_each_branchy(stream, finest_.count,
                     InvertDiagonal<CellMatrix<Operator>>{{stencil, shift}, finest_.inverse_diagonal.data});
  });
  set_up_levels(fastest_rate_);
  return true;
}

bool Multigrid::set_storage(View storage) {
  const Stream& stream = resident_.stream;
  storage_ = storage;
  shift_ = 1;
  resident_.with_stencil([&]<class Operator>(const Operator& stencil) {
    for_each_branchy(
        stream, finest_.count,
        InvertDiagonal<CellMatrix<Operator, View>>{{stencil, storage}, finest_.inverse_diagonal.data});
  });
  for (const double* finer = storage.data; Level& level : levels_) {
    for_each(stream, level.nodes,
             AddChildren{finer, level.first_child.data(), level.children.data(), level.capacities.data()});
    level.fastest_rate = greatest_(stream, level.nodes, Rate<NodeGraph>{NodeGraph(level)}).value;
    finer = level.capacities.data();
  }
  const std::size_t depth = depth_;
  set_up_levels(HUGE_VAL);
  return depth_ != depth;
}

void Multigrid::set_up_levels(double finest_rate) {
  const Stream& stream = resident_.stream;
  const double shift = shift_;
  depth_ = 0;
  for (double rate = finest_rate; depth_ < levels_.size() && rate > kSmoothableRate * shift; ++depth_) {
    const Level& level = levels_[depth_];
    for_each(stream, level.vectors.count,
             InvertDiagonal<NodeMatrix>{matrix_of(level, shift), level.vectors.inverse_diagonal.data});
    rate = level.fastest_rate;
  }
  if (depth_ == levels_.size()) inverse_.assign(stream, dense_inverse(levels_.back(), shift));
}

void Multigrid::apply() {
  resident_.with_stencil([&]<class Operator>(const Operator& stencil) {
    if (storage_.data != nullptr) return cycle(CellMatrix<Operator, View>{stencil, storage_}, finest_, 0);
    cycle(CellMatrix<Operator>{stencil, shift_}, finest_, 0);
  });
}

template <class Matrix>
void Multigrid::cycle(const Matrix& matrix, const Vectors& vectors, std::size_t coarser) {
  const Stream& stream = resident_.stream;
  const View given = vectors.given;
  const View solution = vectors.solution;
  const View inverse_diagonal = vectors.inverse_diagonal;
  const auto sweep = [&]<class From>(double weight, const From& from, double* to) {
    for_each(stream, vectors.count, Sweep<Matrix, From>{matrix, given, inverse_diagonal, weight, from, to});
  };
  const Weights before = coarser == depth_ ? kEven : kSharpest;
  sweep(before.second, FirstSweep{before.first, given, inverse_diagonal}, solution.data);
  if (coarser == depth_) return;
  const Level& coarse = levels_[coarser];
  for (int visits_left = coarse.is_visited_twice ? 2 : 1; visits_left > 0; --visits_left) {
    for_each(stream, coarse.vectors.count,
             Restrict<Matrix>{matrix, given, solution, coarse.first_child.data(), coarse.children.data(),
                              coarse.vectors.given.data});
    solve_level(coarser);
    const Weights after = visits_left > 1 ? kEven : kSharpest;
    const Corrected corrected{solution, coarse.parents.data(), coarse.vectors.solution};
    if (stream.is_gpu()) {
      sweep(after.first, corrected, vectors.scratch.data);
    } else {  // a CPU pays for no launch, and would gather each value again for every neighbour
      parallel_ranges(vectors.count, 1 << 14, [&](int begin, int end) {
        for (int index = begin; index < end; ++index) solution.data[index] = corrected[index];
      });
      sweep(after.first, solution, vectors.scratch.data);
    }
    sweep(after.second, vectors.scratch, solution.data);
  }
}

void Multigrid::solve_level(std::size_t level) {
  const Vectors& vectors = levels_[level].vectors;
  if (level + 1 < levels_.size()) return cycle(matrix_of(levels_[level], shift_), vectors, level + 1);
  const int count = vectors.count;
#ifdef __CUDACC__
  if (resident_.stream.is_gpu() && count > 0) {
    multiply_in_parts<<<divide_up(count, kBlockNodes), dim3(kBlockNodes, kMostParts), 0, resident_.stream>>>(
        inverse_.data(), vectors.given.data, count, vectors.solution.data);
    return check_launch("solving the coarsest level");
  }
#endif
  multiply_on_host(inverse_.data(), vectors.given.data, count, vectors.solution.data);
}

}  // namespace gridkiln::conduction
