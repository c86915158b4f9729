#include <algorithm>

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
                 this->texture_cells_,
                 std::ranges::any_of(problems, [](const Problem& one) { return !one.heaters.empty(); })),
        tasks_(this->stream_, columns_.count) {
    allow_shared_bytes(step_columns<Real, kVolumeHalo>, sizeof(EdgeRows<kVolumeHalo>));
  }

  int best_depth() const override { return kVolumeHalo; }

  void pass(int depth, std::uint32_t sampled) override {
    constexpr int kSide = 2 * kVolumeHalo - 1;
    this->refresh_ghosts();
    this->sample_probes(trace_probes<Real, kSide, kSide>, dim3(kSide, kSide, kSide), sampled);
    depth == kVolumeHalo ? launch<kVolumeHalo>() : depth >= 2 ? launch<2>() : launch<1>();
    if (depth == 3) pass(1, 0);
  }

 private:
  void find_holding() override {
    find_holding_columns<<<static_cast<unsigned>(columns_.count), dim3(kWarpSize, kColumnWarps), 0,
                           this->stream_>>>(tasks_.data(), this->held_.data(), this->layout_, columns_);
    std::vector<ColumnTask> tasks = tasks_.read(tasks_.size());
    std::ranges::stable_partition(tasks, &ColumnTask::holds);
    tasks_.write(tasks);
  }

  template <int Depth>
  void launch() {
    const Layout& layout = this->layout_;
    ColumnArguments<Real> arguments{
        this->next_.data(), this->held_.data(), tasks_.data(), this->k_.data(), layout, columns_};
    const std::int64_t rows = layout.layer() / layout.pitch;
    for (std::int64_t number = 0; number * columns_.window_stride * rows < layout.rows(); ++number)
      arguments.windows[number] =
          this->window(number * columns_.window_stride * rows, columns_.window_layers * rows);
    launch_as(this->start_, step_columns<Real, Depth>, static_cast<unsigned>(columns_.count),
              dim3(kWarpSize, kColumnWarps), sizeof(EdgeRows<Depth>), this->stream_, arguments);
    check_launch("stepping the field");
    std::swap(this->field_, this->next_);
  }

  Columns columns_;
  Buffer<ColumnTask> tasks_;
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
