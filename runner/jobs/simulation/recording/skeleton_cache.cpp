#include "runner/jobs/simulation/recording/skeleton_cache.hpp"

#include "runner/base/recent_values.hpp"

namespace gridkiln {
namespace {

/// All that a plain skeleton depends on.
struct SkeletonKey {
  explicit SkeletonKey(const SnapshotSeries& series)
      : axes(series.settings.recording.axes),
        snapshots(series.settings.recording.snapshots),
        precision(series.settings.precision),
        job_length(series.job.size()) {}
  Axes axes;
  Schedule snapshots;
  Precision precision;
  std::size_t job_length;
  bool operator==(const SkeletonKey&) const = default;
};

struct Skeleton {
  std::string bytes;
  std::size_t job_at;
};

RecentValues<SkeletonKey, Skeleton>& recent_skeletons() {
  static RecentValues<SkeletonKey, Skeleton> recent(32);
  return recent;
}

}  // namespace

void remember_skeleton(const SnapshotSeries& series, std::string_view bytes) {
  if (const std::size_t job_at = bytes.find(series.job); job_at != std::string_view::npos)
    recent_skeletons().add(SkeletonKey(series), {std::string(bytes), job_at});
}

std::optional<std::string> recall_skeleton(const SnapshotSeries& series) {
  std::optional<Skeleton> found = recent_skeletons().find(SkeletonKey(series));
  if (!found) return std::nullopt;
  return found->bytes.replace(found->job_at, series.job.size(), series.job);
}

}  // namespace gridkiln
