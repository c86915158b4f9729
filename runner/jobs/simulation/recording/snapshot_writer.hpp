#pragma once

#include "runner/jobs/simulation/recording/temperature_file.hpp"
#include "runner/store/spool.hpp"

namespace gridkiln {

/// Builds temperature.h5 by appending to a spool. Uncompressed, the spool is the file itself: its
/// skeleton, then the snapshots. Compressed, it holds each chunk after its length, to be assembled last.
class SnapshotWriter {
 public:
  SnapshotWriter(OutputFolder& folder, SnapshotSeries series, bool compresses);

  [[nodiscard]] Spool& spool() { return spool_; }
  void start();
  void append(const Field& field);
  FileDigest publish();

 private:
  OutputFolder& folder_;
  SnapshotSeries series_;
  bool compresses_;
  Spool spool_;
};

}  // namespace gridkiln
