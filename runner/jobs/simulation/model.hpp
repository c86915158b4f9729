#pragma once

// What differs between the kinds of simulation. Folders, recording, checkpoints and batches are shared.
#include <span>

#include "runner/job/run_context.hpp"
#include "runner/jobs/simulation/drawing.hpp"
#include "runner/jobs/simulation/recording/checkpoint.hpp"
#include "runner/jobs/simulation/start.hpp"

namespace gridkiln {

/// Moves the fields of a batch from state to state, on a device.
class Stepper {
 public:
  virtual ~Stepper() = default;

  virtual void write(int member, const Slab& slab) = 0;
  virtual void read(int member, const Slab& slab) = 0;
  /// Reads the cells as they are at the time, by way of a room in `place`.
  virtual Field field(int member, const SimulationSettings& settings, Place place) {
    return {settings.grid, settings.precision, [this, member](const Slab& slab) { read(member, slab); },
            place};
  }

  /// Takes what was written as state `state`.
  virtual void start(std::int64_t state) = 0;

  /// Steps on to `target`, unless the run is stopped during a steady solve. Returns the probe values, by
  /// state, member and probe, at the states in `sampled`, which ascend within [state(), target).
  virtual std::vector<double> advance(std::int64_t target, std::span<const std::int64_t> sampled) = 0;

  [[nodiscard]] virtual std::int64_t state() const = 0;
  [[nodiscard]] virtual std::int64_t steps_taken() const { return state(); }
  [[nodiscard]] virtual std::int64_t state_after(std::int64_t steps) const { return state() + steps; }

  /// Advancing by multiples of this many steps wastes no work.
  [[nodiscard]] virtual int best_stride() const { return 1; }
};

/// What is known of the last state beyond its cells.
struct Conclusion {
  std::vector<double> probes;
  std::optional<double> mean = std::nullopt;  // by volume, where that is not the mean of the cells
  Results more = {};
  std::vector<std::string> warnings = {};
};

/// One job's simulation. Unless they say so, the const functions are cheap, and need no `set_up`.
class Model {
 public:
  virtual ~Model() = default;

  [[nodiscard]] virtual const SimulationSettings& settings() const = 0;

  /// Those of its heaters and materials.
  [[nodiscard]] virtual std::vector<Shape> shapes() const = 0;

  /// Those of its heaters and edges, for the colour range. It needs `set_up` if it is physical.
  [[nodiscard]] virtual std::vector<double> imposed_temperatures() const = 0;

  /// What `members` such simulations take on the device that steps them.
  [[nodiscard]] virtual std::uint64_t stepping_bytes(int members) const = 0;

  /// What one takes on the host beside that, and beside any copy of its field.
  [[nodiscard]] virtual std::uint64_t host_bytes(bool /*is_divided*/) const { return 0; }

  /// Whether the two can advance in the same kernel launches.
  [[nodiscard]] virtual bool can_share_a_batch(const Model& /*other*/) const { return false; }

  /// See JobKind::why_not_divisible.
  [[nodiscard]] virtual std::string why_not_divisible() const { return ""; }

  /// The longest step in seconds, where the steps are not the user's own.
  [[nodiscard]] virtual std::optional<double> time_step() const { return std::nullopt; }

  /// Reports what `set_up` would refuse, and cuts the job into cells if only they can tell. May throw what
  /// that does.
  virtual void check_cells(int /*parts*/, Diagnostics& /*diagnostics*/) const {}

  /// `regions` and what `locate` refers to must outlive the run. The grid is divided into `parts`.
  virtual void set_up(RegionMaker& regions, const FileNamer& locate, int parts) = 0;

  /// What only the cells show, once it is set up.
  [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }

  /// `batch` holds this model and those that share a batch with it, all set up.
  virtual std::unique_ptr<Stepper> make_stepper(std::span<Model* const> batch, const RunContext& context) = 0;

  /// Running totals, which a checkpoint keeps beside the field.
  [[nodiscard]] virtual RunningTotals totals() const { return {}; }
  virtual void resume(const RunningTotals& /*totals*/) {}

  [[nodiscard]] virtual Drawing drawing() const = 0;

  /// What snapshots hold beside the temperatures, which these read: see `series_of`.
  [[nodiscard]] virtual std::vector<Field> derived_fields(const Field& /*temperatures*/,
                                                          std::int64_t /*state*/) const {
    return {};
  }

  virtual Conclusion conclude(const Field& last, const FieldSummary& summary) = 0;
};

/// Throws OutOfMemory.
void require_device_memory(Device device, std::uint64_t bytes);

/// The job must be a simulation.
std::unique_ptr<Model> make_model(const Job& job);

}  // namespace gridkiln
