#include "kernels/heat/column_kernel.cuh"
#include "kernels/heat/gpu_fields.cuh"

namespace gridkiln::heat {
namespace {

template <class Real>
class GpuVolume final : public GpuFields<Real> {
 public:
  GpuVolume(Device device, const Layout& layout, std::span<const Problem> problems, GpuOverrides overrides)
      : GpuFields<Real>(device, layout, problems, overrides),
        columns_(layout, sizeof(Real), device_attribute(device, cudaDevAttrMultiProcessorCount),
                 this->texture_cells_),
        holding_(this->stream_, columns_.count) {
    check(cudaFuncSetAttribute(step_columns<Real, kVolumeHalo>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               sizeof(EdgeRows<kVolumeHalo>)),
          "sizing the heat kernel");
  }

  int best_depth() const override { return kVolumeHalo; }

  void pass(int depth, std::uint32_t sampled) override {
    constexpr int kSide = 2 * kVolumeHalo - 1;
    refresh_ghost_cells<<<this->ghost_blocks(), kSupportThreads, 0, this->stream_>>>(
        this->field_.data(), this->layout_, this->edges_.data());
    this->sample_probes(trace_probes<Real, kSide, kSide>, dim3(kSide, kSide, kSide), sampled);
    depth == kVolumeHalo ? launch<kVolumeHalo>() : depth >= 2 ? launch<2>() : launch<1>();
    if (depth == 3) pass(1, 0);
  }

 private:
  void find_holding() override {
    find_holding_columns<<<static_cast<unsigned>(columns_.count), dim3(kWarpSize, kColumnWarps), 0,
                           this->stream_>>>(holding_.data(), this->held_.data(), this->layout_, columns_);
  }

  template <int Depth>
  void launch() {
    const Layout& layout = this->layout_;
    ColumnArguments<Real> arguments{
        this->next_.data(), this->held_.data(), holding_.data(), this->k_.data(), layout, columns_};
    const std::int64_t rows = layout.layer() / layout.pitch;
    for (std::int64_t number = 0; number * columns_.window_stride * rows < layout.rows(); ++number)
      arguments.windows[number] =
          this->window(number * columns_.window_stride * rows, columns_.window_layers * rows);
    step_columns<Real, Depth><<<static_cast<unsigned>(columns_.count), dim3(kWarpSize, kColumnWarps),
                                sizeof(EdgeRows<Depth>), this->stream_>>>(arguments);
    check_launch("stepping the field");
    std::swap(this->field_, this->next_);
  }

  Columns columns_;
  Buffer<bool> holding_;  // by column
};

}  // namespace

template <class Real>
std::unique_ptr<Backend<Real>> make_gpu_volume(Device device, const Layout& layout,
                                               std::span<const Problem> problems, GpuOverrides overrides) {
  return std::make_unique<GpuVolume<Real>>(device, layout, problems, overrides);
}

template std::unique_ptr<Backend<float>> make_gpu_volume(Device, const Layout&, std::span<const Problem>,
                                                         GpuOverrides);
template std::unique_ptr<Backend<double>> make_gpu_volume(Device, const Layout&, std::span<const Problem>,
                                                          GpuOverrides);

}  // namespace gridkiln::heat
