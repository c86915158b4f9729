#pragma once

#include "kernels/conduction/probe.hpp"
#include "kernels/conduction/resident_body.hpp"
#include "runner/jobs/conduction/settings.hpp"
#include "runner/jobs/simulation/model.hpp"

namespace gridkiln {

/// A job cut into cells, and its totals so far.
struct Solid {
  /// Throws conduction::BadGeometry or config::BadTable.
  Solid(const Job& job, const config::Tables& tables, RegionMaker& regions, const FileNamer& locate,
        int parts);

  [[nodiscard]] std::vector<double> values_at(std::int64_t state) const {
    return body.values_at(settings.timeline.seconds(state));
  }
  /// By source, the highest temperatures that held cells have had.
  [[nodiscard]] std::vector<double> peaks_at(std::int64_t state) const;

  const ConductionSettings& settings;
  conduction::Problem problem;
  conduction::Body body;
  std::vector<conduction::Probe> probes;
  conduction::Totals totals;
  /// At first a checkpoint's, and then on the ranks or the host. There they are brought up to date whenever
  /// temperatures are read, since a snapshot is written while the next steps are taken.
  std::optional<Field> peaks;
  std::function<void()> update_peaks;  // while there is a stepper
};

}  // namespace gridkiln
