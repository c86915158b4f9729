#include "runner/jobs/simulation/recording/skeleton_cache.hpp"

#include <deque>
#include <mutex>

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
  SkeletonKey key;
  std::string bytes;
  std::size_t job_at;
};

std::mutex skeletons_mutex;
std::deque<Skeleton> recent_skeletons;

}  // namespace

void remember_skeleton(const SnapshotSeries& series, std::string_view bytes) {
  constexpr std::size_t kMostKept = 32;
  const std::size_t job_at = bytes.find(series.job);
  if (job_at == std::string_view::npos) return;
  const std::scoped_lock lock(skeletons_mutex);
  if (recent_skeletons.size() == kMostKept) recent_skeletons.pop_back();
  recent_skeletons.push_front({SkeletonKey(series), std::string(bytes), job_at});
}

std::optional<std::string> recall_skeleton(const SnapshotSeries& series) {
  const SkeletonKey key(series);
  const std::scoped_lock lock(skeletons_mutex);
  const auto found = std::ranges::find(recent_skeletons, key, &Skeleton::key);
  if (found == recent_skeletons.end()) return std::nullopt;
  return std::string(found->bytes).replace(found->job_at, key.job_length, series.job);
}

}  // namespace gridkiln
