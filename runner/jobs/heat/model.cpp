#include "runner/jobs/heat/kind.hpp"

#include "kernels/heat/layout.hpp"
#include "kernels/heat/simulation.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/jobs/heat/divided_stepper.hpp"
#include "runner/jobs/heat/part.hpp"
#include "runner/jobs/heat/settings.hpp"
#include "runner/jobs/simulation/division/parts.hpp"
#include "runner/jobs/simulation/keys.hpp"
#include "runner/jobs/simulation/kind.hpp"

namespace gridkiln {
namespace {

template <class Real>
class HeatStepper final : public Stepper {
 public:
  HeatStepper(Device device, GridSize grid, std::vector<heat::Problem> problems)
      : simulation_(device, grid, std::move(problems)) {}

  void write(int member, const Slab& slab) override {
    simulation_.cells(member).write(slab.as<const Real>());
  }
  void read(int member, const Slab& slab) override { simulation_.cells(member).read(slab.as<Real>()); }
  void start(std::int64_t state) override { simulation_.start(state); }
  std::vector<double> advance(std::int64_t target, std::span<const std::int64_t> sampled) override {
    const std::vector<Real> values = simulation_.advance(target, sampled);
    return {values.begin(), values.end()};
  }
  [[nodiscard]] std::int64_t state() const override { return simulation_.state(); }
  [[nodiscard]] int best_stride() const override { return simulation_.best_stride(); }

 private:
  heat::Simulation<Real> simulation_;
};

class HeatModel final : public Model {
 public:
  explicit HeatModel(const Job& job) : settings_(settings_of<HeatSettings>(job)) {}

  [[nodiscard]] const SimulationSettings& settings() const override { return settings_; }

  [[nodiscard]] std::vector<Shape> shapes() const override {
    return mapped(settings_.heaters, &Patch::shape);
  }

  [[nodiscard]] std::vector<double> imposed_temperatures() const override {
    std::vector<double> all = mapped(settings_.heaters, &Patch::temperature);
    for (const heat::Edge& edge : edges()) {
      if (edge.kind == heat::EdgeKind::fixed) all.push_back(edge.temperature);
    }
    return all;
  }

  [[nodiscard]] std::uint64_t stepping_bytes(int members) const override {
    const heat::Layout layout(settings_.grid, members);
    return settings_.precision == Precision::float32 ? heat::Backend<float>::bytes(layout)
                                                     : heat::Backend<double>::bytes(layout);
  }

  [[nodiscard]] bool can_share_a_batch(const Model& other) const override {
    const Recording& ours = settings_.recording;
    const Recording& theirs = other.settings().recording;
    return dynamic_cast<const HeatModel*>(&other) != nullptr && settings_.grid == other.settings().grid &&
           settings_.precision == other.settings().precision &&
           ours.probe_names.size() == theirs.probe_names.size() && ours.snapshots == theirs.snapshots &&
           ours.frames == theirs.frames && ours.probes == theirs.probes;
  }

  void set_up(RegionMaker& regions, const FileNamer& locate, int parts) override {
    regions_ = mapped(settings_.heaters, [&](const TimedPatch& heater) {
      return regions(heater.shape, settings_.mesh(), locate, parts);
    });
  }

  std::unique_ptr<Stepper> make_stepper(std::span<Model* const> batch, const RunContext& context) override {
    if (is_divided(settings_.grid, context))
      return make_divided_stepper(problem_within({}), regions_, settings_, context);
    auto problems = mapped(batch, [&](const Model* member) {
      return dynamic_cast<const HeatModel&>(*member).problem_within(Box::of(settings_.grid));
    });
    if (settings_.precision == Precision::float32)
      return std::make_unique<HeatStepper<float>>(context.device(), settings_.grid, std::move(problems));
    return std::make_unique<HeatStepper<double>>(context.device(), settings_.grid, std::move(problems));
  }

  Conclusion conclude(const Field& last, const FieldSummary& /*summary*/) override {
    Conclusion conclusion;
    for (const Cell probe : settings_.probes)
      conclusion.probes.push_back(
          last.read(Box::of(probe)).visit([&](auto cells) -> double { return cells[probe]; }));
    return conclusion;
  }

  [[nodiscard]] Drawing drawing() const override {
    Drawing drawing{{{"free cells"}}};
    for (const TimedPatch& heater : settings_.heaters)
      drawing.legend.push_back({fmt::format("heaters.{}", drawing.legend.size() - 1),
                                "held at " + number_text(heater.temperature)});
    const auto first_edge = static_cast<int>(drawing.legend.size());
    for (int side = 0; side < 2 * settings_.grid.dimensions(); ++side) {
      const heat::Edge edge = edges()[side];
      const bool is_fixed = edge.kind == heat::EdgeKind::fixed;
      drawing.legend.push_back(
          {config::kSides[side],
           is_fixed                                ? "at " + number_text(edge.temperature)
           : edge.kind == heat::EdgeKind::periodic ? "periodic"
                                                   : "insulated",
           edge.kind == heat::EdgeKind::insulated ? Drawing::Look::nothing : Drawing::Look::surface});
    }
    drawing.marks_in = [this, first_edge](const Box& box) {
      return [grid = settings_.grid, first_edge,
              heaters = problem_within(box).heaters](Cell cell) -> Drawing::Mark {
        for (int axis = 0; axis < 3; ++axis) {
          if (cell[axis] < 0 || cell[axis] >= grid[axis])
            return {first_edge + 2 * axis + (cell[axis] < 0 ? 0 : 1)};
        }
        const auto covers = [&](const heat::Heater& heater) {
          return heater.region.box.has(cell) && heater.region.view().has(cell);
        };
        return {static_cast<int>(heaters.rend() - std::find_if(heaters.rbegin(), heaters.rend(), covers))};
      };
    };
    return drawing;
  }

 private:
  /// The regions of the heaters that do not reach the box are empty.
  [[nodiscard]] heat::Problem problem_within(const Box& box) const {
    heat::Problem problem{settings_.k, settings_.edges, {}, settings_.probes};
    for (std::size_t number = 0; number < regions_.size(); ++number) {
      const TimedPatch& heater = settings_.heaters[number];
      problem.heaters.push_back(
          {regions_[number].within(box).value_or(Region{}), heater.temperature, heater.from, heater.until});
    }
    return problem;
  }

  [[nodiscard]] std::array<heat::Edge, kMostSides> edges() const {
    const heat::Edges& all = settings_.edges;
    return {all.left, all.right, all.top, all.bottom, all.front, all.back};
  }

  const HeatSettings& settings_;
  std::vector<LazyRegion> regions_;  // of the heaters
};

}  // namespace

const JobKind& heat_kind() {
  static const SimulationKind kKind(
      {"heat", "A simulation on a grid of cells, with a rate and a number of steps.", config::heat_section(),
       config::check_and_read_heat},
      [](const Job& job) -> std::unique_ptr<Model> { return std::make_unique<HeatModel>(job); },
      make_heat_part);
  return kKind;
}

}  // namespace gridkiln
