#include "runner/jobs/heat/divided_stepper.hpp"

#include "kernels/heat/simulation.hpp"
#include "runner/jobs/heat/part.hpp"
#include "runner/jobs/simulation/division/parts.hpp"

namespace gridkiln {
namespace {

/// A region's cells in some of its layers, moved along their axis.
Region moved_layers(const Region& region, int axis, int begin, int end, int shift) {
  Region moved{region.box.with(axis, begin + shift, end + shift), region.bitmap};
  if (!region.bitmap || (axis == 2 && region.view().is_prism)) return moved;
  const std::size_t layer = RegionView::pitch(region.box) * (axis == 2 ? region.box.height : 1);
  const std::uint8_t* first = region.bitmap->data() + (begin - region.box.begin(axis)) * layer;
  moved.bitmap = std::make_shared<const std::vector<std::uint8_t>>(first, first + (end - begin) * layer);
  return moved;
}

/// Without probes. What a cut takes for its edge does not matter, but a periodic one would need its opposite.
heat::Problem problem_in(const GridBlock& block, const heat::Problem& whole,
                         std::span<const LazyRegion> regions, const Division& division) {
  const int axis = division.axis();
  heat::Problem problem{whole.k, whole.edges, {}, {}};
  heat::Edge& lower = axis == 2 ? problem.edges.front : problem.edges.top;
  heat::Edge& upper = axis == 2 ? problem.edges.back : problem.edges.bottom;
  const bool is_periodic = lower.kind == heat::EdgeKind::periodic;
  if (is_periodic || block.first > 0) lower = {};
  if (is_periodic || block.first + block.count < division.layers()) upper = {};
  // Heaters may share a mask, so all are asked for the same layers in turn.
  for (const int turn : {-division.layers(), 0, division.layers()}) {
    for (std::size_t number = 0; number < regions.size(); ++number) {
      const Box& box = regions[number].box();
      const int begin = std::max(box.begin(axis), block.first + turn);
      const int end = std::min(box.end(axis), block.first + block.count + turn);
      if (const std::optional<Region> region = regions[number].within(box.with(axis, begin, end)))
        problem.heaters.emplace_back(whole.heaters[number]).region =
            moved_layers(*region, axis, begin, end, -block.first - turn);
    }
  }
  return problem;
}

Division division_of(const heat::Problem& problem, GridSize grid, const RunContext& context) {
  const heat::Edge& edge = grid.is_volume() ? problem.edges.front : problem.edges.top;
  return {grid, context.world->size(), heat::steps_a_pass(context.device(), grid),
          edge.kind == heat::EdgeKind::periodic};
}

class DividedHeatStepper final : public Stepper {
 public:
  DividedHeatStepper(const heat::Problem& problem, std::span<const LazyRegion> regions,
                     const SimulationSettings& settings, const RunContext& context)
      : division_(division_of(problem, settings.grid, context)),
        probe_count_(problem.probes.size()),
        probes_(division_.parts()),
        parts_(context, "heat", make_heat_part(*context.world, context.device()), division_, settings,
               [&](int rank, ranks::Message& order) { describe(problem, regions, rank, order); }) {}

  void write(int /*member*/, const Slab& slab) override { parts_.write(Quantity::temperature, slab); }
  void read(int /*member*/, const Slab& slab) override { parts_.read(Quantity::temperature, slab); }
  Field field(int /*member*/, const SimulationSettings& /*settings*/, Place /*place*/) override {
    return parts_.field(Quantity::temperature);
  }

  void start(std::int64_t state) override {
    state_ = state;
    parts_.ask(HeatOrder::start, state);
  }

  std::vector<double> advance(std::int64_t target, std::span<const std::int64_t> sampled) override {
    const std::span answers =
        parts_.ask(HeatOrder::advance, target, std::vector(sampled.begin(), sampled.end()));
    state_ = target;
    std::vector<double> values(sampled.size() * probe_count_);
    for (std::size_t rank = 0; rank < answers.size(); ++rank) {
      for (const std::vector<std::size_t>& numbers : probes_[rank]) {
        const auto found = answers[rank].next<std::vector<double>>();
        for (std::size_t at = 0; at < found.size(); ++at)
          values[at / numbers.size() * probe_count_ + numbers[at % numbers.size()]] = found[at];
      }
    }
    return values;
  }

  [[nodiscard]] std::int64_t state() const override { return state_; }
  [[nodiscard]] int best_stride() const override { return division_.halo(); }

 private:
  /// A probe goes to the block that is right about it throughout a pass.
  void describe(const heat::Problem& whole, std::span<const LazyRegion> regions, int rank,
                ranks::Message& order) {
    const int axis = division_.axis();
    const std::vector<GridBlock> blocks = division_.blocks(rank);
    probes_[rank].resize(blocks.size());
    for (std::size_t number = 0; number < probe_count_; ++number) {
      if (!division_.box(rank).has(whole.probes[number])) continue;
      const auto rim = std::find_if(blocks.begin() + 1, blocks.end(), [&](const GridBlock& block) {
        return (whole.probes[number][axis] - block.first) / division_.halo() == 1;
      });
      probes_[rank][rim != blocks.end() ? rim - blocks.begin() : 0].push_back(number);
    }
    std::vector<heat::Problem> problems = division_.from_blocks(
        rank, [&](const GridBlock& block) { return problem_in(block, whole, regions, division_); });
    for (std::size_t block = 0; block < blocks.size(); ++block) {
      heat::Problem& problem = problems[block];
      for (const std::size_t number : probes_[rank][block])
        problem.probes.emplace_back(whole.probes[number])[axis] -= blocks[block].first;
      put_problem(order, problem);
    }
  }

  Division division_;
  std::size_t probe_count_;
  std::vector<std::vector<std::vector<std::size_t>>> probes_;  // their numbers, by rank and block
  Parts parts_;
  std::int64_t state_ = 0;
};

}  // namespace

std::unique_ptr<Stepper> make_divided_stepper(const heat::Problem& problem,
                                              std::span<const LazyRegion> regions,
                                              const SimulationSettings& settings, const RunContext& context) {
  return std::make_unique<DividedHeatStepper>(problem, regions, settings, context);
}

}  // namespace gridkiln
