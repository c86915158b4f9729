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
TextureWindows windows_for(Device device, const Layout& layout, GpuOverrides overrides) {
  if (overrides.texture_cells != 0) return texture_windows(layout, overrides.texture_cells);
  std::size_t texels = 0;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<Texel>();
  check(cudaDeviceGetTexture1DLinearMaxWidth(&texels, &format, device.gpu), "reading the texture limit");
  return texture_windows(layout, static_cast<std::int64_t>(texels) * kTexelCells<Real>);
}

unsigned support_blocks(std::int64_t threads) {
  return static_cast<unsigned>(divide_up<std::int64_t>(threads, kSupportThreads));
}

template <class Real>
class GpuBackend final : public Backend<Real> {
 public:
  GpuBackend(Device device, const Layout& layout, std::span<const Problem> problems, GpuOverrides overrides)
      : stream_(device),
        layout_(layout),
        probes_each_(static_cast<unsigned>(problems[0].probes.size())),
        strips_(strip_tiling(layout, sizeof(Real), gpu_shape<Real>(device))),
        use_strips_(overrides.kernel == GpuOverrides::Kernel::fastest
                        ? strips_are_faster(layout, sizeof(Real), gpu_shape<Real>(device))
                        : overrides.kernel == GpuOverrides::Kernel::strip),
        early_ghosts_(can_launch_early(refresh_ghost_cells<Real>)),
        windows_(windows_for<Real>(device, layout, overrides)),
        field_(layout, windows_, stream_),
        next_(layout, windows_, stream_),
        held_(layout.held_words()),
        holding_(strips_.count) {
    std::vector<Edges> edges;
    std::vector<Cell> probes;
    for (const Problem& problem : problems) {
      host_k_.push_back(static_cast<Real>(problem.k));
      edges.push_back(problem.edges);
      probes.insert(probes.end(), problem.probes.begin(), problem.probes.end());
    }
    k_.assign(host_k_, stream_);
    edges_.assign(edges, stream_);
    probes_.assign(probes, stream_);
  }

  void write(int member, const Real* cells) override {
    copy_grid(corner(member), layout_.pitch, cells, layout_.grid.width);
  }

  void read(int member, Real* cells) override {
    copy_grid(cells, layout_.grid.width, corner(member), layout_.pitch);
    stream_.wait();
  }

  void release_all() override { held_.clear(stream_); }

  void paint(int member, const Region& region, Real temperature, bool hold) override {
    // One bitmap at a time is on the GPU, so many masks take no more memory than one.
    if (region.bitmap && region.bitmap != bitmap_source_) {
      bitmap_.assign(*region.bitmap, stream_);
      bitmap_source_ = region.bitmap;
    }
    const unsigned blocks = support_blocks(std::int64_t{region.box.width} * region.box.height);
    paint_cells<<<blocks, kSupportThreads, 0, stream_>>>(
        field_.cells(), hold ? held_.data() : nullptr, layout_, member, region.box,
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

  void expect_samples(std::size_t rows) override { samples_.reserve(rows * probes_.size()); }

  void pass(int depth, std::uint32_t sampled) override {
    launch_early(early_ghosts_, refresh_ghost_cells<Real>, ghost_blocks(), kSupportThreads, stream_,
                 field_.cells(), layout_, edges_.data());
    if (sampled != 0 && probes_each_ != 0) {
      trace_probes<<<dim3(probes_each_, layout_.members), dim3(kProbeSide, kProbeSide), 0, stream_>>>(
          field_.cells(), held_.data(), layout_, k_.data(), probes_.data(), sampled,
          samples_.data() + sampled_);
      sampled_ += std::popcount(sampled) * probes_.size();
    }
    const bool strips = use_strips_ && depth == kStripDepth;
    const Tiling tiling = strips ? strips_ : block_tiling(layout_, depth);
    for (const Launch launch : plan_launches(layout_, tiling, windows_, PassArguments<Real>::kMaxMembers)) {
      PassArguments<Real> arguments{field_.window(launch.window),
                                    launch.window * windows_.stride,
                                    launch.first_tile,
                                    next_.cells(),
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

  std::vector<Real> finish() override {
    std::vector<Real> samples(std::exchange(sampled_, 0));
    if (!samples.empty()) {
      check(cudaMemcpyAsync(samples.data(), samples_.data(), samples.size() * sizeof(Real),
                            cudaMemcpyDeviceToHost, stream_),
            "reading the probes");
    }
    stream_.wait();
    return samples;
  }

 private:
  Real* corner(int member) const { return field_.cells() + layout_.index(member, 0, 0); }

  dim3 ghost_blocks() const { return dim3(support_blocks(layout_.ghosts()), layout_.members); }

  void copy_grid(Real* to, std::int64_t to_pitch, const Real* from, std::int64_t from_pitch) const {
    check(
        cudaMemcpy2DAsync(to, to_pitch * sizeof(Real), from, from_pitch * sizeof(Real),
                          layout_.grid.width * sizeof(Real), layout_.grid.height, cudaMemcpyDefault, stream_),
        "copying the field");
  }

  Stream stream_;
  Layout layout_;
  unsigned probes_each_;
  Tiling strips_;
  bool use_strips_;
  bool early_ghosts_;
  TextureWindows windows_;
  FieldTexture<Real> field_;
  FieldTexture<Real> next_;
  DeviceArray<std::uint32_t> held_;
  DeviceArray<bool> holding_;  // for each tile of strips_
  std::vector<Real> host_k_;
  DeviceArray<Real> k_;
  DeviceArray<Edges> edges_;
  DeviceArray<Cell> probes_;
  DeviceArray<Real> samples_;
  std::size_t sampled_ = 0;
  DeviceArray<std::uint8_t> bitmap_;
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
