#include "runner/jobs/heat/kind.hpp"

#include "kernels/heat/layout.hpp"
#include "kernels/heat/simulation.hpp"
#include "runner/base/mapped.hpp"
#include "runner/jobs/heat/settings.hpp"
#include "runner/jobs/simulation/kind.hpp"

namespace gridkiln {
namespace {

template <class Real>
class HeatStepper final : public Stepper {
 public:
  HeatStepper(Device device, GridSize grid, std::vector<heat::Problem> problems)
      : simulation_(device, grid, std::move(problems)) {}

  void write(int member, const Field& field) override {
    simulation_.write(member, static_cast<const Real*>(field.data()));
  }
  void read(int member, Field& field) override { simulation_.read(member, static_cast<Real*>(field.data())); }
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
    const heat::Edges& edges = settings_.edges;
    for (const heat::Edge& edge : {edges.left, edges.right, edges.top, edges.bottom}) {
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

  void set_up(RegionMaker& regions, const FileNamer& locate) override {
    problem_ = {settings_.k, settings_.edges, {}, settings_.probes};
    for (const TimedPatch& heater : settings_.heaters)
      problem_.heaters.push_back(
          {regions(heater.shape, locate), heater.temperature, heater.from, heater.until});
  }

  std::unique_ptr<Stepper> make_stepper(std::span<Model* const> batch, const RunContext& context) override {
    auto problems =
        mapped(batch, [](const Model* member) { return dynamic_cast<const HeatModel&>(*member).problem_; });
    if (settings_.precision == Precision::float32)
      return std::make_unique<HeatStepper<float>>(context.device(), settings_.grid, std::move(problems));
    return std::make_unique<HeatStepper<double>>(context.device(), settings_.grid, std::move(problems));
  }

  Conclusion conclude(const Field& last) override {
    Conclusion conclusion;
    last.visit([&](const auto* cells) {
      for (const Cell probe : settings_.probes)
        conclusion.probes.push_back(cells[std::int64_t{probe.y} * settings_.grid.width + probe.x]);
    });
    return conclusion;
  }

 private:
  const HeatSettings& settings_;
  heat::Problem problem_;
};

}  // namespace

const JobKind& heat_kind() {
  static const SimulationKind kKind(
      {"heat", "A simulation on a grid of cells, with a rate and a number of steps.", config::heat_section(),
       config::check_and_read_heat},
      [](const Job& job) -> std::unique_ptr<Model> { return std::make_unique<HeatModel>(job); });
  return kKind;
}

}  // namespace gridkiln
