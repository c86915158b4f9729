#pragma once

// HDF5 serves one thread at a time, and takes longer over a skeleton than a small simulation takes to run.
// Those of a sweep's points often differ only in the job's text, which lies where no checksum covers it. So a
// text of the same length can take its place, and that gives the very bytes that HDF5 would write.
#include "runner/jobs/simulation/recording/temperature_file.hpp"

namespace gridkiln {

/// `bytes` are all that `write_plain_skeleton` puts before the snapshots. Both are thread-safe.
void remember_skeleton(const SnapshotSeries& series, std::string_view bytes);
std::optional<std::string> recall_skeleton(const SnapshotSeries& series);

}  // namespace gridkiln
