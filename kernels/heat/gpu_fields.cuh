#pragma once

#include <bit>

#include "kernels/heat/backend.hpp"
#include "kernels/heat/field_texture.cuh"
#include "kernels/heat/support_kernels.cuh"

namespace gridkiln::heat {

inline unsigned support_blocks(std::int64_t threads) {
  return static_cast<unsigned>(divide_up<std::int64_t>(threads, kSupportThreads));
}

template <class Kernel>
void allow_shared_bytes(Kernel* kernel, std::size_t bytes) {
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes)),
        "sizing the heat kernel");
}

/// What a GPU does around a pass, in two dimensions and in three: heaters, ghosts and samples.
template <class Real>
class GpuFields : public Backend<Real> {
 public:
  GpuFields(Device device, const Layout& layout, std::span<const Problem> problems, GpuOverrides overrides)
      : Backend<Real>(device, layout, problems),
        texture_cells_(overrides.texture_cells != 0
                           ? overrides.texture_cells
                           : static_cast<std::int64_t>(stream_.texture_limits().length) * kTexelCells<Real>) {
    std::vector<Edges> edges;
    std::vector<Cell> probes;
    for (const Problem& problem : problems) {
      host_k_.push_back(static_cast<Real>(problem.k));
      edges.push_back(problem.edges);
      probes.insert(probes.end(), problem.probes.begin(), problem.probes.end());
    }
    k_.assign(stream_, host_k_);
    edges_.assign(stream_, edges);
    probes_.assign(stream_, probes);
  }

  void paint(int member, const Region& region, Real temperature, bool hold) final {
    // One bitmap at a time is on the GPU, so many masks take no more memory than one.
    if (region.bitmap && region.bitmap != bitmap_source_) {
      bitmap_.assign(stream_, *region.bitmap);
      bitmap_source_ = region.bitmap;
    }
    RegionView cells = region.view();
    if (region.bitmap) cells.bitmap = bitmap_.data();
    paint_cells<<<support_blocks(region.box.cells()), kSupportThreads, 0, stream_>>>(
        field_.data(), hold ? held_.data() : nullptr, layout_, member, cells, temperature);
    check_launch("placing a heater");
  }

  void hold_ghosts() final {
    hold_ghost_cells<<<ghost_blocks(), kSupportThreads, 0, stream_>>>(held_.data(), layout_, edges_.data());
    find_holding();
    check_launch("holding the edges");
  }

  void expect_samples(std::size_t rows) final { samples_.reserve(stream_, rows * probes_.size()); }
  std::vector<Real> finish() final { return samples_.read(std::exchange(sampled_, 0)); }

 protected:
  /// Notes the tiles that have a held cell, once those have changed.
  virtual void find_holding() = 0;

  dim3 ghost_blocks() const { return dim3(support_blocks(layout_.ghosts()), layout_.members); }

  void refresh_ghosts() {
    launch_as(start_, refresh_ghost_cells<Real>, ghost_blocks(), kSupportThreads, 0, stream_, field_.data(),
              layout_, edges_.data());
  }

  /// Launches `trace` with a block for each probe, along x, and member, along y.
  template <class Kernel>
  void sample_probes(Kernel* trace, dim3 threads, std::uint32_t sampled) {
    if (sampled == 0 || probes_.size() == 0) return;
    const dim3 blocks(static_cast<unsigned>(probes_.size() / layout_.members), layout_.members);
    trace<<<blocks, threads, 0, stream_>>>(field_.data(), held_.data(), layout_, k_.data(), probes_.data(),
                                           sampled, samples_.data() + sampled_);
    sampled_ += std::popcount(sampled) * probes_.size();
  }

  /// A texture over some rows of the layout.
  cudaTextureObject_t window(std::int64_t top, std::int64_t rows) const {
    const std::size_t cells = smaller(rows, layout_.rows() - top) * layout_.pitch;
    return field_.texture({.texel_bytes = sizeof(Texel),
                           .width = cells / kTexelCells<Real>,
                           .offset = top * layout_.pitch * sizeof(Real)});
  }

  using Backend<Real>::stream_;
  using Backend<Real>::layout_;
  using Backend<Real>::field_;
  using Backend<Real>::held_;
  std::int64_t texture_cells_;  // the most that one can span
  Start start_ = can_launch_early(refresh_ghost_cells<Real>) ? Start::early : Start::ordinary;
  std::vector<Real> host_k_;
  Buffer<Real> k_;
  Buffer<Edges> edges_;

 private:
  Buffer<Cell> probes_;
  Buffer<Real> samples_{stream_, 0};
  std::size_t sampled_ = 0;
  Buffer<std::uint8_t> bitmap_;
  std::shared_ptr<const std::vector<std::uint8_t>> bitmap_source_;
};

}  // namespace gridkiln::heat
