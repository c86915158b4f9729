#include <algorithm>
#include <bit>

#include "kernels/heat/backend.hpp"
#include "kernels/heat/block_kernel.cuh"
#include "kernels/heat/strip_kernel.cuh"
#include "kernels/heat/support_kernels.cuh"

namespace gridkiln::heat {
namespace {

template <class Real>
GpuShape gpu_shape(Device device) {
  GpuShape shape{device_attribute(device, cudaDevAttrMultiProcessorCount), 0};
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&shape.strips_each, step_strips<Real>, kWarpSize,
                                                      strip_shared_bytes<Real>(kWarpSize)),
        "sizing the heat kernel");
  const std::size_t most = strip_shared_bytes<Real>(kWarpSize * std::min(kStripMaxWarps, shape.strips_each));
  check(cudaFuncSetAttribute(step_strips<Real>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(most)),
        "sizing the heat kernel");
  return shape;
}

template <class Real>
TextureWindows windows_for(const Stream& stream, const Layout& layout, GpuOverrides overrides) {
  const auto most = static_cast<std::int64_t>(stream.texture_limits().length) * kTexelCells<Real>;
  return texture_windows(layout, overrides.texture_cells != 0 ? overrides.texture_cells : most);
}

unsigned support_blocks(std::int64_t threads) {
  return static_cast<unsigned>(divide_up<std::int64_t>(threads, kSupportThreads));
}

template <class Real>
class GpuBackend final : public Backend<Real> {
 public:
  GpuBackend(Device device, const Layout& layout, std::span<const Problem> problems, GpuOverrides overrides)
      : Backend<Real>(device, layout, problems),
        probes_each_(static_cast<unsigned>(problems[0].probes.size())),
        strips_(strip_tiling(layout, sizeof(Real), gpu_shape<Real>(device))),
        use_strips_(overrides.kernel == GpuOverrides::Kernel::fastest
                        ? strips_are_faster(layout, sizeof(Real), gpu_shape<Real>(device))
                        : overrides.kernel == GpuOverrides::Kernel::strip),
        early_ghosts_(can_launch_early(refresh_ghost_cells<Real>)),
        windows_(windows_for<Real>(stream_, layout, overrides)),
        holding_(stream_, strips_.count) {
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

  void paint(int member, const Region& region, Real temperature, bool hold) override {
    // One bitmap at a time is on the GPU, so many masks take no more memory than one.
    if (region.bitmap && region.bitmap != bitmap_source_) {
      bitmap_.assign(stream_, *region.bitmap);
      bitmap_source_ = region.bitmap;
    }
    const unsigned blocks = support_blocks(std::int64_t{region.box.width} * region.box.height);
    paint_cells<<<blocks, kSupportThreads, 0, stream_>>>(
        field_.data(), hold ? held_.data() : nullptr, layout_, member, region.box,
        region.bitmap ? bitmap_.data() : nullptr, temperature);
    check_launch("placing a heater");
  }

  void hold_ghosts() override {
    hold_ghost_cells<<<ghost_blocks(), kSupportThreads, 0, stream_>>>(held_.data(), layout_, edges_.data());
    if (use_strips_) {
      find_holding_tiles<<<static_cast<unsigned>(strips_.count), kSupportThreads, 0, stream_>>>(
          holding_.data(), held_.data(), layout_, strips_);
    }
    check_launch("holding the edges");
  }

  int best_depth() const override { return use_strips_ ? kStripDepth : kHalo; }

  void expect_samples(std::size_t rows) override { samples_.reserve(stream_, rows * probes_.size()); }

  void pass(int depth, std::uint32_t sampled) override {
    launch_early(early_ghosts_, refresh_ghost_cells<Real>, ghost_blocks(), kSupportThreads, stream_,
                 field_.data(), layout_, edges_.data());
    if (sampled != 0 && probes_each_ != 0) {
      trace_probes<<<dim3(probes_each_, layout_.members), dim3(kProbeSide, kProbeSide), 0, stream_>>>(
          field_.data(), held_.data(), layout_, k_.data(), probes_.data(), sampled,
          samples_.data() + sampled_);
      sampled_ += std::popcount(sampled) * probes_.size();
    }
    const bool strips = use_strips_ && depth == kStripDepth;
    const Tiling tiling = strips ? strips_ : block_tiling(layout_, depth);
    for (const Launch launch : plan_launches(layout_, tiling, windows_, PassArguments<Real>::kMaxMembers)) {
      PassArguments<Real> arguments{window(launch.window),
                                    launch.window * windows_.stride,
                                    launch.first_tile,
                                    next_.data(),
                                    held_.data(),
                                    layout_,
                                    tiling};
      std::copy_n(&host_k_[launch.first_member], launch.members, arguments.k);
      const dim3 blocks(launch.tiles_each, launch.members);
      if (strips) {
        const int threads = strip_threads(tiling, sizeof(Real));
        step_strips<<<blocks, threads, strip_shared_bytes<Real>(threads), stream_>>>(arguments,
                                                                                     holding_.data());
      } else {
        step_blocks<<<blocks, dim3(kWarpSize, kBlockWarps), 0, stream_>>>(arguments, depth);
      }
    }
    check_launch("stepping the field");
    std::swap(field_, next_);
  }

  std::vector<Real> finish() override { return samples_.read(std::exchange(sampled_, 0)); }

 private:
  cudaTextureObject_t window(std::int64_t number) const {
    const std::int64_t top = number * windows_.stride;
    const std::size_t cells = smaller(windows_.rows, layout_.rows() - top) * layout_.pitch;
    return field_.texture({.texel_bytes = sizeof(Texel),
                           .width = cells / kTexelCells<Real>,
                           .offset = top * layout_.pitch * sizeof(Real)});
  }

  dim3 ghost_blocks() const { return dim3(support_blocks(layout_.ghosts()), layout_.members); }

  using Backend<Real>::stream_;
  using Backend<Real>::layout_;
  using Backend<Real>::field_;
  using Backend<Real>::next_;
  using Backend<Real>::held_;
  unsigned probes_each_;
  Tiling strips_;
  bool use_strips_;
  bool early_ghosts_;
  TextureWindows windows_;
  Buffer<bool> holding_;  // for each tile of strips_
  std::vector<Real> host_k_;
  Buffer<Real> k_;
  Buffer<Edges> edges_;
  Buffer<Cell> probes_;
  Buffer<Real> samples_{stream_, 0};
  std::size_t sampled_ = 0;
  Buffer<std::uint8_t> bitmap_;
  std::shared_ptr<const std::vector<std::uint8_t>> bitmap_source_;
};

}  // namespace

template <class Real>
std::unique_ptr<Backend<Real>> make_gpu_backend(Device device, const Layout& layout,
                                                std::span<const Problem> problems, GpuOverrides overrides) {
  return std::make_unique<GpuBackend<Real>>(device, layout, problems, overrides);
}

template std::unique_ptr<Backend<float>> make_gpu_backend(Device, const Layout&, std::span<const Problem>,
                                                          GpuOverrides);
template std::unique_ptr<Backend<double>> make_gpu_backend(Device, const Layout&, std::span<const Problem>,
                                                           GpuOverrides);

}  // namespace gridkiln::heat
