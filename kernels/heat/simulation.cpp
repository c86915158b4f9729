#include "kernels/heat/simulation.hpp"

#include <algorithm>

namespace gridkiln::heat {
namespace {

template <class Real>
std::unique_ptr<Backend<Real>> make_backend([[maybe_unused]] Device device, const Layout& layout,
                                            std::span<const Problem> problems,
                                            [[maybe_unused]] GpuOverrides overrides) {
#ifdef GRIDKILN_CUDA
  if (device.is_gpu())
    return (layout.grid.is_volume() ? make_gpu_volume<Real> : make_gpu_plane<Real>)(device, layout, problems,
                                                                                    overrides);
#endif
  return (layout.grid.is_volume() ? make_cpu_volume<Real> : make_cpu_plane<Real>)(layout, problems);
}

}  // namespace

template <class Real>
Simulation<Real>::Simulation(Device device, GridSize grid, std::vector<Problem> problems,
                             GpuOverrides overrides)
    : problems_(std::move(problems)),
      backend_(
          make_backend<Real>(device, Layout(grid, static_cast<int>(problems_.size())), problems_, overrides)),
      switches_{kForever} {
  for (const Problem& problem : problems_) {
    for (const Heater& heater : problem.heaters) {
      // It lets go one state before `until`, and at `until` a heater beneath it may show.
      switches_.insert(switches_.end(), {heater.from, heater.until - 1, heater.until});
    }
  }
  std::ranges::sort(switches_);
}

template <class Real>
void Simulation<Real>::start(std::int64_t state) {
  state_ = state;
  apply_heaters();
  backend_->finish();
}

template <class Real>
void Simulation<Real>::apply_heaters() {
  backend_->release_all();
  for (int member = 0; member < std::ssize(problems_); ++member) {
    for (const Heater& heater : problems_[member].heaters) {
      if (!heater.is_on(state_)) continue;
      backend_->paint(member, heater.region, static_cast<Real>(heater.temperature), heater.is_on(state_ + 1));
    }
  }
  backend_->hold_ghosts();
}

template <class Real>
std::vector<Real> Simulation<Real>::advance(std::int64_t target, std::span<const std::int64_t> sampled) {
  backend_->expect_samples(sampled.size());
  auto next_sample = sampled.begin();
  while (state_ < target) {
    const std::int64_t next_switch = *std::ranges::upper_bound(switches_, state_);
    const int depth = backend_->best_depth();
    const std::int64_t quiet =
        std::min({target, next_switch, next_sample != sampled.end() ? *next_sample : kForever}) - state_;
    const std::int64_t full = std::min<std::int64_t>(quiet / depth, std::numeric_limits<int>::max());
    const std::int64_t end =
        std::min({target, next_switch, state_ + std::max<std::int64_t>(full, 1) * depth});
    std::uint32_t levels = 0;
    for (; next_sample != sampled.end() && *next_sample < end; ++next_sample) {
      levels |= 1U << (*next_sample - state_);
    }
    full > 0 ? backend_->full_passes(static_cast<int>(full))
             : backend_->pass(static_cast<int>(end - state_), levels);
    state_ = end;
    if (state_ == next_switch) apply_heaters();
  }
  return backend_->finish();
}

template class Simulation<float>;
template class Simulation<double>;

}  // namespace gridkiln::heat
