#include "kernels/conduction/explicit_steps.hpp"

#include <algorithm>

#include "kernels/device/ordered_sum.hpp"

#ifdef __CUDACC__
#include "kernels/conduction/pair_source.cuh"
#endif

namespace gridkiln::conduction {
namespace {

template <class Geometry>
struct Update {
  Stencil<Geometry> stencil;
  View field;
  const double* values;
  double length;
  double* next;

  /// Only for cubic cells.
  [[nodiscard]] GK_PORTABLE double of_plain(const Kind& kind, double power, double own,
                                            const Neighbours& near) const {
    return own + length * kind.inverse_capacity * (stencil.geometry.plain_flow(kind, own, near) + power);
  }

  GK_PORTABLE void operator()(int index) const {
    const Kind& kind = stencil.kind(index);
    const double own = field[index];
    next[index] = kind.role != Role::free
                      ? own
                      : own + length * kind.inverse_capacity *
                                  (stencil.gain(index, own, field, values) / stencil.at(index).volume());
  }
};

template <class Geometry>
void update_plain(int begin, int end, const Update<Geometry>& update) {
  const Kind& known = update.stencil.kind(begin);
  const Kind kind{.conductance = known.conductance, .inverse_capacity = known.inverse_capacity};
  const double power = update.values[known.source];
  GK_INDEPENDENT_ITERATIONS
  for (int cell = begin; cell < end; ++cell)
    update.next[cell] =
        update.of_plain(kind, power, update.field[cell], update.stencil.around(cell, update.field));
}

/// What Stencil::face_flows finds for each face on one side of a bordering run.
struct AlikeFaces {
  Role role;
  double link;
  double given;  // the temperature beyond, or the flow through a face

  [[nodiscard]] GK_PORTABLE double flow(double own, double theirs) const {
    return role == Role::inflow ? given : link * ((role == Role::free ? theirs : given) - own);
  }
};

template <class Geometry>
GK_PORTABLE void update_bordering(int begin, int end, const Update<Geometry>& update) {
  const Stencil<Geometry>& stencil = update.stencil;
  const Kind& kind = stencil.kind(begin);
  AlikeFaces faces[kMostSides] = {};
  for (int side = 0; side < 2 * Geometry::kDimensions; ++side) {
    const Kind& beyond = stencil.kind(stencil.beside(begin, side));
    const double given = update.values[beyond.source];
    faces[side] = {
        beyond.role, stencil.link(begin, side),
        beyond.role == Role::inflow ? contact_flow(Geometry{}, kind, 0, beyond, side, given) : given};
  }
  const double power = update.values[kind.source];
  const double factor = update.length * kind.inverse_capacity;
  GK_INDEPENDENT_ITERATIONS
  for (int cell = begin; cell < end; ++cell) {
    const double own = update.field[cell];
    const Neighbours near = stencil.around(cell, update.field);
    const double flows =
        stencil.over_sides([&](int side) { return faces[side].flow(own, near.values[side]); });
    update.next[cell] = own + factor * (flows + power);
  }
}

template <class Geometry>
GK_VECTORISED void update_on_host(int begin, int end, const Update<Geometry> update,
                                  std::span<const AlikeRun> runs) {
  constexpr int kCacheLine = 8;  // in cells; a long run's vectors should not straddle two
  for (auto run = std::ranges::upper_bound(runs, begin, {}, &AlikeRun::end); begin < end; ++run) {
    const int last = smaller(end, run->end);
    if constexpr (Geometry::kIsCubic) {
      if (run->cells == AlikeRun::plain && last - begin > 8 * kCacheLine) {
        update_plain(begin, begin + kCacheLine, update);
        begin = round_up(begin, kCacheLine);
      }
      if (run->cells == AlikeRun::plain) update_plain(begin, last, update);
      if (run->cells == AlikeRun::bordering) update_bordering(begin, last, update);
      if (run->cells == AlikeRun::unfree)
        std::copy(update.field.data + begin, update.field.data + last, update.next + begin);
    }
    for (; run->cells == AlikeRun::mixed && begin < last; ++begin) update(begin);
    begin = last;
  }
}

#ifdef __CUDACC__
/// Below this a step is bound by latency and not by memory, and a thread for each cell is quickest.
constexpr int kFewestCellsForStrips = 1 << 20;

template <class Geometry>
struct UpdateOneCell {
  Update<Geometry> update;
  int cells;
  __device__ void operator()(int block) const {
    const int index = block * kBlockThreads + threadIdx.x;
    if (index < cells) update(index);
  }
  int blocks() const { return divide_up(cells, kBlockThreads); }
};

/// A thread takes a pair of cells in each of kLength rows, or in a volume layers, as if they were plain, with
/// the cells beside them from its warp; and then does again the few that are not.
template <int Dimensions, class Pairs>
struct UpdateStrip {
  static constexpr bool kIsVolume = Dimensions == 3;
  static constexpr int kLength = 2;  // longer strips take more registers than they save loads
  // In a volume a block has a row for each warp. Blocks go through all layers of a band of rows before the
  // next band, so that the layers which two strips share are still in the cache. A warp's rows of a band lie
  // end to end, so that no lanes idle.
  static constexpr int kWarpPairs = 32;
  static constexpr int kBlockRows = kBlockThreads / kWarpPairs;
  static constexpr int kBandBlocks = 8;
  static constexpr int kLayersAhead = 12;  // of those that it fetches into the cache, for later blocks

  Update<CubicCells<Dimensions>> update;
  Pairs fetch;
  GridSize grid;

  GK_PORTABLE int pairs_in_row() const { return update.stencil.pitch / 2; }
  GK_PORTABLE int across() const { return divide_up(kBandBlocks * pairs_in_row(), int{kWarpPairs}); }
  GK_PORTABLE int strips() const { return divide_up(grid[Dimensions - 1], int{kLength}); }
  int blocks() const {
    return kIsVolume ? across() * strips() * divide_up(grid.height, kBlockRows * kBandBlocks)
                     : divide_up(strips() * pairs_in_row(), kBlockThreads);
  }

  __device__ void operator()(int block) const {
    const int lane = threadIdx.x % kWarpPairs;
    if constexpr (kIsVolume) {
      const int along = block % across() * kWarpPairs + lane;
      const int sheet = block / across();
      const int group = along / pairs_in_row();
      const int y = (sheet / strips() * kBandBlocks + group) * kBlockRows + threadIdx.x / kWarpPairs;
      const bool is_inside = group < kBandBlocks && y < grid.height;
      if (__any_sync(~0U, is_inside))
        step((y + 1 - group) * pairs_in_row() + along, update.stencil.layer / 2, sheet % strips() * kLength,
             lane, is_inside);
    } else {
      const int thread = block * kBlockThreads + threadIdx.x;
      step(thread % pairs_in_row(), pairs_in_row(), thread / pairs_in_row() * kLength, lane, true);
    }
  }

  /// `first` is a pair in the layout's first row or layer, and `before` counts those before the strip.
  __device__ void step(int first, int stride, int before, int lane, bool is_inside) const {
    const int length = grid[Dimensions - 1];
    const auto pair_of = [&](int at) {
      return smaller(before + at, length + 1) * stride + (is_inside ? first : 0);
    };
    double2 cells[kLength + 2];
    double2 north[kLength];
    double2 south[kLength];
    ushort2 codes[kLength];
    double beyond[kLength];  // for the ends of the warp
#pragma unroll
    for (int at = 0; at < kLength + 2; ++at) cells[at] = fetch(pair_of(at));
#pragma unroll
    for (int at = 0; at < kLength; ++at) {
      codes[at] = __ldg(reinterpret_cast<const ushort2*>(update.stencil.codes) + pair_of(at + 1));
      const bool needs = before + at < length && (lane == 0 || lane == kWarpPairs - 1);
      beyond[at] = needs ? update.field[2 * pair_of(at + 1) + (lane == 0 ? -1 : 2)] : 0;
      north[at] = kIsVolume ? fetch(pair_of(at + 1) - pairs_in_row()) : cells[at];
      south[at] = kIsVolume ? fetch(pair_of(at + 1) + pairs_in_row()) : cells[at + 2];
    }
    if (kIsVolume && before + kLayersAhead + kLength <= length) {
#pragma unroll
      for (int at = 0; at < kLength; ++at) {
        const int pair = pair_of(at + 1) + kLayersAhead * stride;
        prefetch(reinterpret_cast<const double2*>(update.field.data) + pair);
        prefetch(reinterpret_cast<const ushort2*>(update.stencil.codes) + pair);
      }
    }
    unsigned others = 0;
#pragma unroll
    for (int at = 0; at < kLength; ++at) {
      const double2 own = cells[at + 1];
      const double west = __shfl_up_sync(~0U, own.y, 1);
      const double east = __shfl_down_sync(~0U, own.x, 1);
      const auto plain = [&](Code code, double value, const Neighbours& near) {
        const Kind& kind = update.stencil.kinds[kind_of(code)];
        const Kind known{.conductance = __ldg(&kind.conductance),
                         .inverse_capacity = __ldg(&kind.inverse_capacity)};
        return update.of_plain(known, __ldg(update.values + __ldg(&kind.source)), value, near);
      };
      const double2 next{plain(codes[at].x, own.x,
                               {{lane == 0 ? beyond[at] : west, own.y, north[at].x, south[at].x, cells[at].x,
                                 cells[at + 2].x}}),
                         plain(codes[at].y, own.y,
                               {{own.x, lane == kWarpPairs - 1 ? beyond[at] : east, north[at].y, south[at].y,
                                 cells[at].y, cells[at + 2].y}})};
      if (before + at >= length || !is_inside) continue;
      reinterpret_cast<double2*>(update.next)[pair_of(at + 1)] = next;
      // Ghosts, which have the first codes, may hold anything.
      const auto is_other = [](Code code) { return code >= 2 * Dimensions && !is_plain(code); };
      others |= ((is_other(codes[at].x) ? 1U : 0U) | (is_other(codes[at].y) ? 2U : 0U)) << 2 * at;
    }
    if (!__any_sync(~0U, others != 0)) return;
    // A face across x puts them all in one lane, so the warp shares them out.
    __shared__ int queues[kBlockRows][2 * kLength * kWarpPairs];
    int* queue = queues[threadIdx.x / kWarpPairs];
    int count = 0;
#pragma unroll
    for (int place = 0; place < 2 * kLength; ++place) {
      const bool has = (others >> place & 1U) != 0;
      const unsigned lanes = __ballot_sync(~0U, has);
      if (has) queue[count + __popc(lanes & ((1U << lane) - 1))] = 2 * pair_of(place / 2 + 1) + place % 2;
      count += __popc(lanes);
    }
    __syncwarp();
    for (int at = lane; at < count; at += kWarpPairs) update(queue[at]);
  }
};

// For each multiprocessor, which limits the registers.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
[[maybe_unused]] constexpr int kStepBlocks = 4;
#else
[[maybe_unused]] constexpr int kStepBlocks = 5;
#endif

/// The first blocks sum over the contacts, which saves a launch.
template <class Work, class Term>
__global__ void __launch_bounds__(kBlockThreads, kStepBlocks)
    step_kernel(Work work, Term term, const Segment* segments, int segment_count, Exchange* chunks) {
  const int block = static_cast<int>(blockIdx.x) - segment_count;
  if (block >= 0) return work(block);
  const Exchange sum = sum_chunk_in_block(segments[blockIdx.x], term);
  if (threadIdx.x == 0) chunks[blockIdx.x] = sum;
}
#endif

/// From the body's field to `next`; and the sums over the contacts, by segment.
template <class Geometry>
void launch_step(const ResidentBody& resident, const Update<Geometry>& update, Exchange* chunks,
                 std::vector<double>& flows, std::span<const AlikeRun> runs) {
  const ExchangeTerm<Stencil<Geometry>> term{update.stencil, resident.contacts.data(), update.field,
                                             update.values};
  const int segments = resident.segment_count();
#ifdef __CUDACC__
  if (resident.stream.is_gpu()) {
    const auto start = [&](const auto& work) {
      step_kernel<<<segments + work.blocks(), kBlockThreads, 0, resident.stream>>>(
          work, term, resident.segments.data(), segments, chunks);
      check_launch("launching a step");
    };
    if constexpr (Geometry::kIsCubic) {
      if (resident.cells() >= kFewestCellsForStrips) {
        return with_pairs(resident.field, [&]<class Pairs>(Pairs pairs) {
          start(UpdateStrip<Geometry::kDimensions, Pairs>{update, pairs, resident.body.layout().grid});
        });
      }
    }
    return start(UpdateOneCell<Geometry>{update, resident.cells()});
  }
#endif
  // In a small grid the contacts take much of a step, so the second list uses the flows of the first.
  const auto listed = static_cast<int>(resident.contacts.size() - resident.repeats.size());
  const auto first = static_cast<int>(std::ranges::count(resident.segment_surfaces, -1));
  flows.resize(listed);
  const auto find = [term, kept = flows.data()](int index) {
    const Exchange exchange = term(index);
    kept[index] = exchange.edges;
    return exchange;
  };
  const auto repeat = [kept = flows.data(), places = resident.repeats.data(), listed](int index) {
    return kept[places[index - listed]];
  };
  parallel_ranges(first, 4, [&](int begin, int end) {
    for (int at = begin; at < end; ++at) sum_chunk_on_host(resident.segments.data()[at], find, chunks + at);
  });
  parallel_ranges(segments - first, 64, [&](int begin, int end) {
    for (int at = first + begin; at < first + end; ++at)
      sum_chunk_on_host(resident.segments.data()[at], repeat, &chunks[at].edges);
  });
  parallel_ranges(resident.cells(), 1 << 15,
                  [&](int begin, int end) { update_on_host(begin, end, update, runs); });
}

}  // namespace

ExplicitSteps::ExplicitSteps(ResidentBody& resident)
    : resident_(resident), next_(resident.stream, resident.cells()) {
  const bool has_runs =
      !resident.stream.is_gpu() && !std::holds_alternative<Stencil<GradedCells>>(resident.stencil);
  runs_ = has_runs ? alike_runs(resident.body) : std::vector<AlikeRun>{{resident.cells(), AlikeRun::mixed}};
}

void ExplicitSteps::take(const QueuedStep& step) {
  resident_.with_stencil([&]<class Geometry>(const Stencil<Geometry>& stencil) {
    const Update<Geometry> update{stencil, resident_.field.view(), step.values, step.length, next_.data()};
    launch_step(resident_, update, step.sums, flows_, runs_);
  });
  std::swap(resident_.field, next_);
}

}  // namespace gridkiln::conduction
