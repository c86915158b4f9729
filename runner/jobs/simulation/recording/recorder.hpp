#pragma once

#include <deque>
#include <future>

#include "runner/jobs/simulation/model.hpp"
#include "runner/jobs/simulation/page/simulation_page.hpp"
#include "runner/jobs/simulation/recording/checkpoint.hpp"
#include "runner/jobs/simulation/recording/snapshot_writer.hpp"
#include "runner/store/disk_space.hpp"

namespace gridkiln {

/// The first state from `state` on at which the whole field is recorded.
std::int64_t next_recorded_state(const Recording& recording, std::int64_t state);

/// Writes one simulation's snapshots, frames, probes and checkpoints.
///
/// A checkpoint of state t follows the snapshot and frame of t, and precedes its probe row. One of the last
/// state, which only --extend leaves, precedes its frame too.
/// `add_probe_rows` may run beside `record`; other calls may not overlap.
class Recorder {
 public:
  struct Setup {
    std::string job;       // JSON, for temperature.h5
    std::string identity;  // its digest
    int frames_at_once = 1;
    std::uint64_t bytes_for_planes = 0;  // that wait to become frames
  };

  /// `model` must outlive it.
  Recorder(OutputFolder& folder, const FolderView& view, const Model& model, Setup setup);

  /// The newest checkpoint whose files are all intact, and that has the totals that the model keeps, with its
  /// cells.
  std::optional<std::pair<Checkpoint, Field>> resume();

  /// `range` is for frames whose settings give none. Throws if the disk has no room for `need`.
  void start(TemperatureRange range, DiskNeed need);

  /// Writes what is due at `state`. It may keep a copy of a field that lies on the host, whose cells must
  /// then stay as they are. Throws NotFinite, perhaps of an earlier frame.
  void record(std::int64_t state, const Field& field);

  /// Row `i` starts at `values[i * stride]`. Throws NotFinite.
  void add_probe_rows(std::span<const std::int64_t> states, const double* values, std::size_t stride);

  void checkpoint(std::int64_t state, const Field& field);

  /// Publishes the rest, once the last state and its probe row are recorded.
  void finish(const Field& field, const FieldSummary& summary);

  /// A frame that is still being drawn may be of an earlier state that is not finite.
  NotFinite earliest(const NotFinite& known);

  /// What is in the folder under its final name, from this run or an earlier one.
  std::vector<FileDigest> outputs();

  /// Whole once finished.
  [[nodiscard]] report::Gathered& for_report() { return for_report_; }

 private:
  bool take_over(const Checkpoint& checkpoint);
  [[nodiscard]] Raster coloured(const Field& plane, TemperatureRange range,
                                std::vector<std::uint8_t> spare = {}) const;
  void require_finite(std::int64_t state, const Field& plane) const;
  void record_frame(std::int64_t state, const Field& plane);
  void write_image(const std::string& name, const PixelFormat& format, const RowSource& rows);
  void remember(FileDigest output);
  void wait_for_frames(std::size_t at_most);

  OutputFolder& folder_;
  const Model& model_;
  const SimulationSettings& settings_;
  const Recording& recording_;
  Setup setup_;
  SnapshotWriter snapshots_;
  Spool probes_;
  TemperatureRange range_ = {};
  report::Gathered for_report_;
  std::mutex outputs_mutex_;
  std::map<std::string, FileDigest> outputs_;
  std::multimap<std::string, std::string> earlier_outputs_;
  std::vector<std::uint8_t> spare_frame_;
  std::deque<std::future<Raster>> frames_;  // last, so that it waits for them before the rest is destroyed
};

}  // namespace gridkiln
