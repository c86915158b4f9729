#pragma once

#include "runner/jobs/simulation/recording/temperature_file.hpp"
#include "runner/store/spool.hpp"

namespace gridkiln {

/// Builds temperature.h5 by appending to a spool. As a rule the spool is the file itself: its
/// skeleton, then the snapshots. If the file has chunks, it holds each chunk after its length, to be
/// assembled last.
class SnapshotWriter {
 public:
  SnapshotWriter(OutputFolder& folder, SnapshotSeries series);

  [[nodiscard]] Spool& spool() { return spool_; }
  void start();
  /// Takes each of `series_of` in turn. Given the state of temperatures, it throws NotFinite for them.
  void append(const Field& field, std::optional<std::int64_t> checked_state = std::nullopt);
  FileDigest publish();

 private:
  OutputFolder& folder_;
  SnapshotSeries series_;
  Spool spool_;
};

}  // namespace gridkiln
