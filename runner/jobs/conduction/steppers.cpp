#include "runner/jobs/conduction/steppers.hpp"

#include <utility>

#include "kernels/conduction/simulation.hpp"
#include "runner/jobs/conduction/divided_body.hpp"
#include "runner/jobs/conduction/failures.hpp"

namespace gridkiln {
namespace {

using conduction::Method;

/// A slice's steps are listed, so a fast slice may not grow without end.
constexpr std::int64_t kMostStepsInSlice = 1 << 16;

/// Follows the timeline, wherever the cells lie.
class ConductionStepper : public Stepper {
 public:
  explicit ConductionStepper(Solid& solid)
      : solid_(solid),
        timeline_(solid.settings.timeline),
        is_steady_(solid.settings.method == Method::steady) {}
  ConductionStepper(const ConductionStepper&) = delete;
  ConductionStepper& operator=(const ConductionStepper&) = delete;

  void write(int /*member*/, const Slab& slab) final {
    write_cells(Quantity::temperature, slab);
    if (solid_.settings.recording.has_peak)
      write_cells(Quantity::peak, solid_.peaks ? solid_.peaks->read(slab.box) : slab);
  }

  void start(std::int64_t state) override {
    state_ = is_steady_ ? 0 : state;
    steps_taken_ = is_steady_ ? 0 : timeline_.count_to(state).steps;
  }

  std::vector<double> advance(std::int64_t target, std::span<const std::int64_t> sampled) final {
    try {
      return step_or_settle(target, sampled);
    } catch (const conduction::NotConverged& failure) {
      throw std::runtime_error(failure_text(solid_.settings, failure));
    } catch (const conduction::FlowsNotFinite& failure) {
      throw std::runtime_error(failure_text(solid_.settings, failure));
    } catch (const conduction::BeamAstray& failure) {
      throw std::runtime_error(failure_text(solid_.settings, failure));
    }
  }

  [[nodiscard]] std::int64_t state() const final { return state_; }
  [[nodiscard]] std::int64_t steps_taken() const final { return steps_taken_; }
  [[nodiscard]] std::int64_t state_after(std::int64_t steps) const final {
    return is_steady_ ? 1 : timeline_.state_after(state_, std::min(steps, kMostStepsInSlice));
  }

 protected:
  virtual void write_cells(Quantity quantity, const Slab& slab) = 0;
  /// The state is already the one after them.
  virtual std::vector<double> take(std::span<const conduction::Step> steps) = 0;
  /// False if the run was stopped.
  virtual bool settle() { throw std::logic_error("these cells can only be stepped"); }

  Solid& solid_;

 private:
  std::vector<double> step_or_settle(std::int64_t target, std::span<const std::int64_t> sampled) {
    if (is_steady_) {
      if (settle()) state_ = steps_taken_ = target;
      return {};
    }
    const std::vector<conduction::Step> steps = timeline_.steps(state_, target, sampled);
    state_ = target;
    steps_taken_ += std::ssize(steps);
    return take(steps);
  }

  const Timeline& timeline_;
  bool is_steady_;
  std::int64_t state_ = 0;
  std::int64_t steps_taken_ = 0;
};

class WholeBodyStepper final : public ConductionStepper {
 public:
  WholeBodyStepper(Solid& solid, const RunContext& context)
      : ConductionStepper(solid),
        stop_(context.stop),
        simulation_(context.device(), solid.body, solid.probes, solid.settings.method,
                    solid.settings.solver) {
    solid.update_peaks = [this] { update_peaks(); };
  }
  ~WholeBodyStepper() override { solid_.update_peaks = nullptr; }

  void read(int /*member*/, const Slab& slab) override {
    simulation_.cells().read(slab.as<double>());
    solid_.body.hold(slab.as<double>(), solid_.values_at(state()).data());
    update_peaks();
  }

 private:
  void write_cells(Quantity quantity, const Slab& slab) override {
    (quantity == Quantity::peak ? simulation_.peaks() : simulation_.cells()).write(slab.as<const double>());
  }
  std::vector<double> take(std::span<const conduction::Step> steps) override {
    return simulation_.advance(steps, solid_.totals);
  }
  bool settle() override {
    return simulation_.settle(solid_.totals, [&] { return stop_.should_stop(); });
  }

  void update_peaks() {
    if (!solid_.settings.recording.has_peak || solid_.settings.method == Method::steady ||
        std::exchange(peaks_state_, state()) == state())
      return;
    if (!solid_.peaks || !solid_.peaks->lies_on_host())
      solid_.peaks.emplace(solid_.settings.grid, Precision::float64);
    const BoxView<double> peaks = solid_.peaks->whole().as<double>();
    simulation_.peaks().read(peaks);
    solid_.body.hold(peaks, solid_.peaks_at(state()).data());
  }

  const StopControl& stop_;
  conduction::Simulation simulation_;
  std::int64_t peaks_state_ = -1;
};

class DividedBodyStepper final : public ConductionStepper {
 public:
  DividedBodyStepper(Solid& solid, const RunContext& context)
      : ConductionStepper(solid), body_(solid.body, solid.probes, solid.settings, context) {}
  ~DividedBodyStepper() override { solid_.peaks.reset(); }

  void read(int /*member*/, const Slab& slab) override { body_.parts().read(Quantity::temperature, slab); }
  Field field(int /*member*/, const SimulationSettings& /*settings*/, Place /*place*/) override {
    return body_.parts().field(Quantity::temperature);
  }

  void start(std::int64_t state) override {
    ConductionStepper::start(state);
    if (solid_.settings.recording.has_peak) solid_.peaks = body_.parts().field(Quantity::peak);
    hold();
  }

 private:
  void write_cells(Quantity quantity, const Slab& slab) override { body_.parts().write(quantity, slab); }
  std::vector<double> take(std::span<const conduction::Step> steps) override {
    hold();
    return body_.advance(steps, solid_.totals);
  }
  void hold() {
    body_.hold(solid_.values_at(state()), solid_.peaks ? solid_.peaks_at(state()) : std::vector<double>());
  }

  DividedBody body_;
};

}  // namespace

std::unique_ptr<Stepper> make_conduction_stepper(Solid& solid, const RunContext& context) {
  if (is_divided(solid.settings.grid, context)) return std::make_unique<DividedBodyStepper>(solid, context);
  return std::make_unique<WholeBodyStepper>(solid, context);
}

}  // namespace gridkiln
