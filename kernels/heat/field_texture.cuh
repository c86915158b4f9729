#pragma once

// A lane's access to a batch of fields, through the textures over it.
#include <cstring>
#include <vector>

#include "kernels/heat/tiling.hpp"

namespace gridkiln::heat {

/// Textures have no float64 format, so both precisions travel as 16 untyped bytes.
using Texel = uint4;

template <class Real>
constexpr int kTexelCells = sizeof(Texel) / sizeof(Real);

template <class Real>
__device__ __forceinline__ Texel as_texel(const Real* cells) {
  Texel bits;
  memcpy(&bits, cells, sizeof bits);
  return bits;
}

/// Reads consecutive cells of one row after another, from a starting cell downward.
template <class Real>
struct RowReader {
  cudaTextureObject_t texture;
  int texel;
  int pitch;

  template <int Count>
  __device__ __forceinline__ void next(Real (&cells)[Count]) {
#pragma unroll
    for (int part = 0; part < Count / kTexelCells<Real>; ++part) {
      const Texel bits = tex1Dfetch<Texel>(texture, texel + part);
      memcpy(cells + part * kTexelCells<Real>, &bits, sizeof bits);
    }
    texel += pitch;
  }
};

/// Copies a texel in a way that the compiler cannot remove. Otherwise the next fetch into `from` is put off
/// until the copy's last use, too late to hide its latency.
template <class Real>
__device__ __forceinline__ void detach_texel(Real* to, const Real* from, unsigned zero) {
  Texel bits = as_texel(from);
  bits = {bits.x | zero, bits.y | zero, bits.z | zero, bits.w | zero};
  memcpy(to, &bits, sizeof bits);
}

/// Stores one texel's worth of cells; `to` must be aligned to a texel. The compiler turns a plain `if` into
/// a branch, which splits the unrolled loop around it.
template <class Real>
__device__ __forceinline__ void store_texel_if(bool wanted, Real* to, const Real* cells) {
  const Texel bits = as_texel(cells);
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.global.v4.u32 [%1], {%2, %3, %4, %5}; }" ::"r"(
                   static_cast<unsigned>(wanted)),
               "l"(to), "r"(bits.x), "r"(bits.y), "r"(bits.z), "r"(bits.w));
}

/// What one launch of a stepping kernel works on: a block for each tile of a Launch.
template <class Real>
struct PassArguments {
  static constexpr unsigned kMaxMembers = 2048 / sizeof(Real);

  cudaTextureObject_t window;
  std::int64_t window_top;
  unsigned first_tile;
  Real* out;
  const std::uint32_t* held;
  Layout layout;
  Tiling tiling;
  unsigned zero = 0;  // one that the compiler cannot see through
  /// By `blockIdx.y`. Read from here, k stays out of the vector registers, whose ports limit the arithmetic.
  Real k[kMaxMembers] = {};

  __device__ __forceinline__ unsigned tile_number() const {
    return first_tile + blockIdx.y * gridDim.x + blockIdx.x;
  }
  __device__ __forceinline__ Tile tile() const { return tiling[tile_number()]; }

  /// `x` must be a multiple of 4.
  __device__ __forceinline__ RowReader<Real> reader(int member, int x, int y) const {
    const int pitch = static_cast<int>(layout.pitch / kTexelCells<Real>);
    const int row = static_cast<int>(layout.row(member, y) - window_top);
    return {window, row * pitch + (kHalo + x) / kTexelCells<Real>, pitch};
  }
};

constexpr unsigned kWholeWarp = 0xffffffffU;

}  // namespace gridkiln::heat
