#include "runner/jobs/conduction/part.hpp"

#include <deque>
#include <utility>

#include "kernels/conduction/simulation.hpp"
#include "runner/jobs/simulation/model.hpp"

namespace gridkiln {
namespace {

/// Lists the members once, for both putting and taking.
template <class Cutout, class Use>
void with_cutout_members(Cutout& cutout, Use use) {
  use(cutout.grid, cutout.codes, cutout.kinds, cutout.intervals, cutout.laws, cutout.pieces,
      cutout.kelvins_at_zero, cutout.is_nonlinear, cutout.is_all_free);
}

class ConductionPart final : public Part {
 public:
  using Part::Part;

 private:
  void make_blocks(ranks::Message& order) override {
    const auto take = [&](auto&... members) { order.take(members...); };
    const auto has_peaks = order.next<bool>();
    conduction::DividedSums::Share share;
    order.take(share.begun, share.watched);
    for (std::size_t block = 0; block < blocks().size(); ++block) {
      conduction::Cutout cutout;
      with_cutout_members(cutout, take);
      const bool keeps_peaks = has_peaks && block == 0;
      require_device_memory(
          device(), conduction::Simulation::device_bytes(cutout.grid, conduction::Method::explicit_steps,
                                                         cutout.intervals.empty(), cutout.is_nonlinear) +
                        (keeps_peaks ? cutout.grid.cells() * sizeof(double) : 0));
      const conduction::Body& body = bodies_.emplace_back(cutout);
      cutout = {};
      // Only the core has sums to take.
      simulations_.emplace_back(device(), body,
                                block == 0 ? list_contacts(body, share.begun) : conduction::ContactLists{},
                                std::exchange(share.watched, {}));
    }
  }

  void obey_own(ranks::Message& order, ranks::Message& answer) override {
    if (order.next<ConductionOrder>() == ConductionOrder::hold) return order.take(held_values_, held_peaks_);
    conduction::Round whole;
    order.take(whole.steps, whole.values, whole.heating.spots, whole.heating.weights, whole.first_spots);
    std::vector<conduction::Round> rounds(blocks().size());
    take_passes(std::ssize(whole.steps), [&](std::size_t number, std::int64_t step) {
      if (step == 0) {
        const GridBlock& block = blocks()[number];
        rounds[number] = whole.within(division().axis(), block.first, block.count);
        simulations_[number].expect_samples(whole.steps.size());
        simulations_[number].load(rounds[number]);
      }
      simulations_[number].take(step, true);
    });
    answer.put(simulations_[0].sums(), simulations_[0].samples());
  }

  [[nodiscard]] Layers layers(std::size_t block) const override {
    return {simulations_[block].cells(), division().grid()};
  }
  [[nodiscard]] PaddedCells<double> core(Quantity quantity) {
    return quantity == Quantity::peak ? simulations_[0].peaks() : simulations_[0].cells();
  }
  void write_core(Quantity quantity, const Slab& slab) override {
    core(quantity).write(slab.as<const double>());
  }
  void read_core(Quantity quantity, const Slab& slab) override {
    core(quantity).read(slab.as<double>());
    bodies_[0].hold(slab.as<double>(), (quantity == Quantity::peak ? held_peaks_ : held_values_).data());
  }

  std::deque<conduction::Body> bodies_;  // by block
  std::deque<conduction::Simulation> simulations_;
  std::vector<double> held_values_;
  std::vector<double> held_peaks_;
};

}  // namespace

void put_cutout(ranks::Message& order, const conduction::Cutout& cutout) {
  with_cutout_members(cutout, [&](const auto&... members) { order.put(members...); });
}

std::unique_ptr<Part> make_conduction_part(ranks::World& world, Device device) {
  return std::make_unique<ConductionPart>(world, device);
}

}  // namespace gridkiln
