#include "runner/jobs/heat/part.hpp"

#include <deque>

#include "kernels/heat/simulation.hpp"
#include "runner/jobs/simulation/model.hpp"

namespace gridkiln {
namespace {

heat::Problem take_problem(ranks::Message& order) {
  heat::Problem problem;
  order.take(problem.k, problem.edges, problem.probes);
  problem.heaters.resize(order.next<std::size_t>());
  for (heat::Heater& heater : problem.heaters) {
    std::vector<std::uint8_t> bits;
    order.take(heater.region.box, bits, heater.temperature, heater.from, heater.until);
    if (!bits.empty())
      heater.region.bitmap = std::make_shared<const std::vector<std::uint8_t>>(std::move(bits));
  }
  return problem;
}

class HeatPart final : public Part {
 public:
  using Part::Part;

 private:
  template <class Real>
  using Simulations = std::deque<heat::Simulation<Real>>;

  void make_blocks(ranks::Message& order) override {
    if (precision() == Precision::float64) simulations_.emplace<Simulations<double>>();
    std::visit(
        [&]<class Real>(Simulations<Real>& all) {
          std::uint64_t bytes = 0;
          for (const GridBlock& block : blocks())
            bytes += heat::Backend<Real>::bytes({division().size(block), 1});
          require_device_memory(device(), bytes);
          for (const GridBlock& block : blocks())
            all.emplace_back(device(), division().size(block), std::vector{take_problem(order)});
        },
        simulations_);
  }

  void obey_own(ranks::Message& order, ranks::Message& answer) override {
    const auto what = order.next<HeatOrder>();
    const auto state = order.next<std::int64_t>();
    std::visit(
        [&](auto& all) {
          if (what == HeatOrder::advance)
            return advance(all, state, order.next<std::vector<std::int64_t>>(), answer);
          for (auto& simulation : all) simulation.start(state);
        },
        simulations_);
  }

  template <class Real>
  void advance(Simulations<Real>& all, std::int64_t target, const std::vector<std::int64_t>& sampled,
               ranks::Message& answer) {
    const std::int64_t depth = division().halo();
    std::vector<std::vector<double>> values(all.size());
    take_passes(divide_up(target - all[0].state(), depth), [&](std::size_t block, std::int64_t /*pass*/) {
      const std::int64_t from = all[block].state();
      const std::int64_t to = std::min(from + depth, target);
      const std::vector<Real> found = all[block].advance(
          to, {std::ranges::lower_bound(sampled, from), std::ranges::lower_bound(sampled, to)});
      values[block].insert(values[block].end(), found.begin(), found.end());
    });
    for (const std::vector<double>& of_block : values) answer.put(of_block);
  }

  [[nodiscard]] Layers layers(std::size_t block) const override {
    return std::visit([&](const auto& all) { return Layers(all[block].cells(0), division().grid()); },
                      simulations_);
  }
  void write_core(Quantity /*quantity*/, const Slab& slab) override {
    std::visit([&]<class Real>(Simulations<Real>& all) { all[0].cells(0).write(slab.as<const Real>()); },
               simulations_);
  }
  void read_core(Quantity /*quantity*/, const Slab& slab) override {
    std::visit([&]<class Real>(Simulations<Real>& all) { all[0].cells(0).read(slab.as<Real>()); },
               simulations_);
  }

  std::variant<Simulations<float>, Simulations<double>> simulations_;  // by block
};

}  // namespace

void put_problem(ranks::Message& order, const heat::Problem& problem) {
  const std::vector<std::uint8_t> no_bits;
  order.put(problem.k, problem.edges, problem.probes, problem.heaters.size());
  for (const auto& [region, temperature, from, until] : problem.heaters)
    order.put(region.box, region.bitmap ? *region.bitmap : no_bits, temperature, from, until);
}

std::unique_ptr<Part> make_heat_part(ranks::World& world, Device device) {
  return std::make_unique<HeatPart>(world, device);
}

}  // namespace gridkiln
