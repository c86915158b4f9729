#include <algorithm>

#include "kernels/heat/block_kernel.cuh"
#include "kernels/heat/gpu_fields.cuh"
#include "kernels/heat/strip_kernel.cuh"

namespace gridkiln::heat {
namespace {

template <class Real>
GpuShape gpu_shape(Device device) {
  GpuShape shape{device_attribute(device, cudaDevAttrMultiProcessorCount), 0};
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&shape.strips_each, step_strips<Real>, kWarpSize,
                                                      strip_shared_bytes<Real>(kWarpSize)),
        "sizing the heat kernel");
  allow_shared_bytes(step_strips<Real>,
                     strip_shared_bytes<Real>(kWarpSize * std::min(kStripMaxWarps, shape.strips_each)));
  return shape;
}

template <class Real>
class GpuPlane final : public GpuFields<Real> {
 public:
  GpuPlane(Device device, const Layout& layout, std::span<const Problem> problems, GpuOverrides overrides)
      : GpuFields<Real>(device, layout, problems, overrides),
        strips_(strip_tiling(layout, sizeof(Real), gpu_shape<Real>(device))),
        use_strips_(overrides.kernel == GpuOverrides::Kernel::fastest
                        ? strips_are_faster(layout, sizeof(Real), gpu_shape<Real>(device))
                        : overrides.kernel == GpuOverrides::Kernel::strip),
        windows_(texture_windows(layout, this->texture_cells_)),
        holding_(stream_, strips_.count),
        fits_on_chip_(
            !use_strips_ && device_attribute(device, cudaDevAttrCooperativeLaunch) != 0 &&
            block_tiling(layout, kHalo).count <= gpu_shape<Real>(device).multiprocessors &&
            plan_launches(layout, block_tiling(layout, kHalo), windows_, PassArguments<Real>::kMaxMembers)
                    .size() == 1) {}

  int best_depth() const override { return use_strips_ ? kStripDepth : kHalo; }

  void pass(int depth, std::uint32_t sampled) override { launch_passes(depth, sampled, 1); }

  void full_passes(int count) override {
    fits_on_chip_ ? launch_passes(kHalo, 0, count) : Backend<Real>::full_passes(count);
  }

 private:
  static constexpr std::size_t kBlockSharedBytes = kOuterRowSets<Real> * sizeof(OuterRows<Real>);

  void launch_passes(int depth, std::uint32_t sampled, int count) {
    constexpr int kSide = 2 * kHalo - 1;
    const bool strips = use_strips_ && depth == kStripDepth;
    if (strips || sampled != 0) this->refresh_ghosts();
    this->sample_probes(trace_probes<Real, kSide, 1>, dim3(kSide, kSide), sampled);
    const Tiling tiling = strips ? strips_ : block_tiling(layout_, depth);
    for (const Launch launch : plan_launches(layout_, tiling, windows_, PassArguments<Real>::kMaxMembers)) {
      PassArguments<Real> arguments{this->window(launch.window * windows_.stride, windows_.rows),
                                    launch.window * windows_.stride,
                                    launch.first_tile,
                                    next_.data(),
                                    held_.data(),
                                    layout_,
                                    tiling};
      std::copy_n(&this->host_k_[launch.first_member], launch.members, arguments.k);
      const dim3 blocks(launch.tiles_each, launch.members);
      if (strips) {
        const int threads = strip_threads(tiling, sizeof(Real));
        step_strips<<<blocks, threads, strip_shared_bytes<Real>(threads), stream_>>>(arguments,
                                                                                     holding_.data());
      } else {
        launch_as(count > 1 ? Start::cooperative : this->start_, step_blocks<Real>, blocks,
                  dim3(kWarpSize, kBlockWarps), kBlockSharedBytes, stream_, arguments, depth, count,
                  field_.data(), this->edges_.data());
      }
    }
    check_launch("stepping the field");
    if (count % 2 == 1) std::swap(field_, next_);
  }

  void find_holding() override {
    if (!use_strips_) return;
    find_holding_tiles<<<static_cast<unsigned>(strips_.count), kSupportThreads, 0, stream_>>>(
        holding_.data(), held_.data(), layout_, strips_);
  }

  using Backend<Real>::stream_;
  using Backend<Real>::layout_;
  using Backend<Real>::field_;
  using Backend<Real>::next_;
  using Backend<Real>::held_;
  Tiling strips_;
  bool use_strips_;
  TextureWindows windows_;
  Buffer<Holding> holding_;  // for each tile of strips_
  bool fits_on_chip_;
};

}  // namespace

template <class Real>
std::unique_ptr<Backend<Real>> make_gpu_plane(Device device, const Layout& layout,
                                              std::span<const Problem> problems, GpuOverrides overrides) {
  return std::make_unique<GpuPlane<Real>>(device, layout, problems, overrides);
}

template std::unique_ptr<Backend<float>> make_gpu_plane(Device, const Layout&, std::span<const Problem>,
                                                        GpuOverrides);
template std::unique_ptr<Backend<double>> make_gpu_plane(Device, const Layout&, std::span<const Problem>,
                                                         GpuOverrides);

}  // namespace gridkiln::heat
