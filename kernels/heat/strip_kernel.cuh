#pragma once

// The kernel for large grids. A block walks down a strip, a texel to a thread, and keeps the newest rows of
// every time level in registers, so the field crosses the memory bus once for kStripDepth steps.
#include "kernels/heat/lane_update.cuh"

namespace gridkiln::heat {

/// How many are held of the cells that a tile reads, and a few beside them.
enum class Holding : std::uint8_t { none, some, all };

/// A block for each tile.
static __global__ void find_holding_tiles(Holding* holding, const std::uint32_t* held, Layout layout,
                                          Tiling tiling) {
  const auto [member, box] = tiling[blockIdx.x];
  const int words = divide_up(box.width + 2 * kStripDepth, 32) + 1;
  unsigned in_any = 0;
  unsigned in_all = ~0U;
  for (int row = threadIdx.x; row < box.height + 2 * kStripDepth; row += blockDim.x) {
    const std::int64_t bit = layout.index(member, {box.x - kStripDepth, box.y - kStripDepth + row});
    for (int word = 0; word < words; ++word) {
      in_any |= held[bit / 32 + word];
      in_all &= held[bit / 32 + word];
    }
  }
  const bool any = __syncthreads_or(in_any != 0) != 0;
  const bool all = __syncthreads_and(in_all == ~0U) != 0;
  if (threadIdx.x == 0) holding[blockIdx.x] = all ? Holding::all : any ? Holding::some : Holding::none;
}

/// Rows take turns as south, centre and north, so after three they are back in the same registers.
constexpr int kStripPhases = 3;

/// A thread's outermost cells at every level, for its neighbours. They travel a texel's worth of levels at
/// a time, which takes half the instructions of shuffles and also reaches across warps.
template <class Real>
struct Mailbox {
  static constexpr int kGroups = kStripDepth / kTexelCells<Real>;
  struct alignas(sizeof(Texel)) Group {
    Real levels[kTexelCells<Real>];
  };
  /// One turn is read while the other is written, so a row needs one barrier.
  struct {
    Group first[kGroups];
    Group last[kGroups];
  } turns[2];
  Texel padding;  // an odd number of texels spreads neighbours over the banks
};

/// The outermost threads read a spare mailbox, which spoils only the margin.
template <class Real>
constexpr std::size_t strip_shared_bytes(int threads) {
  return (threads + 2) * sizeof(Mailbox<Real>);
}

/// Reads a thread's held bits row by row downward, kStripPhases rows at a time and a round ahead.
class HeldReader {
 public:
  __device__ __forceinline__ HeldReader(const std::uint32_t* held, std::int64_t bit, std::int64_t pitch)
      : next_(reinterpret_cast<const std::uint8_t*>(held) + (bit >> 3)),
        pitch_(pitch >> 3),
        to_top_(9 - static_cast<int>(bit & 7)) {}

  /// Returns the rows that the last call fetched as bytes of HeldBits, the first one highest.
  __device__ __forceinline__ unsigned next() {
    const unsigned rows = (ahead_[0] << 16 | ahead_[1] << 8 | ahead_[2]) << to_top_;
#pragma unroll
    for (int phase = 0; phase < kStripPhases; ++phase) {
      ahead_[phase] = __ldg(next_);
      next_ += pitch_;
    }
    return rows;
  }

 private:
  const std::uint8_t* next_;
  std::int64_t pitch_;
  int to_top_;
  unsigned ahead_[kStripPhases] = {};
};

template <bool Holds, class Real>
__device__ __forceinline__ void walk_strip(const PassArguments<Real>& pass, Tile tile) {
  static_assert(sizeof(Texel) == kStripLaneBytes);
  constexpr int kCells = kTexelCells<Real>;
  extern __shared__ Texel shared[];
  Mailbox<Real>* const mailbox = reinterpret_cast<Mailbox<Real>*>(shared) + 1 + threadIdx.x;

  const Layout& layout = pass.layout;
  const int x = tile.box.x - kStripDepth + static_cast<int>(threadIdx.x) * kCells;
  const int top = tile.box.y - kStripDepth;
  const unsigned rows_to_store = x >= tile.box.x && x < tile.box.x + tile.box.width ? tile.box.height : 0;
  const Real k = pass.k[blockIdx.y];
  RowReader<Real> reader = pass.reader(tile.member, x, top);
  Real* out = pass.out + layout.index(tile.member, {x, top - kStripDepth});
  HeldReader held_reader(pass.held, layout.index(tile.member, {x, top}), layout.pitch);

  Real ahead[kStripPhases][kCells];
#pragma unroll
  for (int phase = 0; phase < kStripPhases; ++phase) reader.next(ahead[phase]);
  if (Holds) held_reader.next();

  unsigned queued = 0;
  HeldBits<kStripDepth> held;  // of each level's centre row
  Real north[kStripDepth][kCells] = {};
  Real centre[kStripDepth][kCells] = {};
  int turn = 0;
  for (int y = -2 * kStripDepth; y < tile.box.height; y += kStripPhases) {
#pragma unroll
    for (int phase = 0; phase < kStripPhases; ++phase) {
      Real row[kCells];
      detach_texel(row, ahead[phase], pass.zero);
      reader.next(ahead[phase]);
      // The row that came in one phase ago is now the first level's centre.
      if (Holds && phase == 1) queued = held_reader.next();
      held.shift(queued, 8 + pass.zero);
      queued <<= 8;
      __syncthreads();
#pragma unroll
      for (int group = 0; group < Mailbox<Real>::kGroups; ++group) {
        const auto west = mailbox[-1].turns[turn].last[group];
        const auto east = mailbox[1].turns[turn].first[group];
        typename Mailbox<Real>::Group first;
        typename Mailbox<Real>::Group last;
#pragma unroll
        for (int i = 0; i < kCells; ++i) {
          const int level = group * kCells + i;
          Real south[kCells];
          copy_lane(south, row);
          first.levels[i] = south[0];
          last.levels[i] = south[kCells - 1];
          update_lane<Holds>(row, north[level], centre[level], south, west.levels[i], east.levels[i], k, held,
                             level);
          copy_lane(north[level], centre[level]);
          copy_lane(centre[level], south);
        }
        mailbox->turns[turn ^ 1].first[group] = first;
        mailbox->turns[turn ^ 1].last[group] = last;
      }
      turn ^= 1;
      store_texel_if(static_cast<unsigned>(y + phase) < rows_to_store, out, row);
      out += layout.pitch;
      // The exit splits the loop: in a longer stretch, ptxas tests some of the held bits one by one.
      if (Holds && phase == 0 && y + 1 >= tile.box.height) return;
    }
  }
}

template <class Real>
__device__ __forceinline__ void copy_strip(const PassArguments<Real>& pass, Tile tile) {
  constexpr int kAtOnce = 8;
  const int x = tile.box.x + static_cast<int>(threadIdx.x) * kTexelCells<Real>;
  if (x >= tile.box.x + tile.box.width) return;
  RowReader<Real> reader = pass.reader(tile.member, x, tile.box.y);
  Real* const out = pass.out + pass.layout.index(tile.member, {x, tile.box.y});
  for (int y = 0; y < tile.box.height; y += kAtOnce) {
    Real rows[kAtOnce][kTexelCells<Real>];
#pragma unroll
    for (auto& row : rows) reader.next(row);
#pragma unroll
    for (int row = 0; row < kAtOnce; ++row)
      store_texel_if(y + row < tile.box.height, out + (y + row) * pass.layout.pitch, rows[row]);
  }
}

template <class Real>
__global__ void __launch_bounds__(kWarpSize* kStripMaxWarps, 2)
    step_strips(const __grid_constant__ PassArguments<Real> pass, const Holding* holding) {
  const Tile tile = pass.tile();
  // A clipped tile may leave whole warps without cells.
  const int offset = static_cast<int>(threadIdx.x) * kTexelCells<Real>;
  if (__all_sync(kWholeWarp, offset >= tile.box.width + 2 * kStripDepth)) return;
  // Holding costs a quarter more instructions, and most of a grid is far from any heater.
  const Holding own = holding[pass.tile_number()];
  if (own == Holding::all) return copy_strip(pass, tile);
  own == Holding::some ? walk_strip<true>(pass, tile) : walk_strip<false>(pass, tile);
}

}  // namespace gridkiln::heat
