#pragma once

#include <map>
#include <span>

#include "runner/base/files/file_stamp.hpp"
#include "runner/store/identity.hpp"

namespace gridkiln {

/// Work item `n`, counted over all jobs, belongs to shard `n % count`.
struct Shard {
  int index = 0;
  int count = 1;
};

struct PlanOptions {
  std::optional<Shard> shard = std::nullopt;
  bool force = false;
  bool extends = false;          // a job that only has more steps than its folder
  bool tolerates_stale = false;  // `plan` shows it as a state
  bool forbids_feeding = false;  // shards cannot wait for each other
  Trust trust = Trust::contents;

  /// Spares reading a batch's files to see if they are ready for a later job, which then simply waits.
  bool waits_for_batches = false;
  int ranks = 1;
};

class JobKind;

struct PlannedJob {
  const Job* job = nullptr;
  int ranks = 1;  // that will share it
  std::span<const JobKind* const> all_kinds = {};
  Identity identity = {};
  Ownership ownership = {};
  bool may_extend = false;  // the folder is stale only by its steps, and has not passed this job's
  bool is_waiting = false;  // for an earlier job's outputs; it is prepared again when reached
  bool has_items = false;   // its inputs are dealt to shards and tracked one by one; otherwise it is one item
  std::vector<InputFile> inputs = {};  // sorted by item
  std::int64_t first_item = 0;
  std::size_t sweep_points = 0;
  std::uint64_t copied_bytes = 0;  // of its named files, but for those that an earlier point of its sweep has
  std::shared_ptr<const FolderView> view = nullptr;  // kept for a job with items, whose manifest can be large
  std::vector<std::string> warnings = {};            // about its settings and its files

  [[nodiscard]] std::int64_t item_count() const { return has_items ? std::ssize(inputs) : 1; }
  [[nodiscard]] bool is_dealt_to(const std::optional<Shard>& shard, std::int64_t item = 0) const {
    return !shard || (first_item + item) % shard->count == shard->index;
  }
};

enum class JobState : std::uint8_t { todo, partial, done, stale, failed };

/// What a job takes, and how far it is.
struct Survey {
  JobState state = JobState::todo;
  std::string reason = {};
  std::int64_t items = 0;
  std::int64_t items_done = 0;
  std::uint64_t memory = 0;  // bytes, on the device that computes
  std::uint64_t disk = 0;
  std::int64_t steps = 0;
  std::optional<double> time_step = std::nullopt;  // s, where a job's duration is cut into steps
  std::vector<int> cells = {};                     // along each axis, if they are graded
};

/// The results of checking a file, which the points of a sweep would otherwise each repeat.
using CheckCache = std::map<std::string, std::string>;

/// Reports what `read` throws, which it calls once for each `key`. `use` may be " as a mask" or the like.
void check_named_file(const LocatedPath& file, const std::string& use, const std::string& key,
                      const std::function<void()>& read, CheckCache& cache, Diagnostics& diagnostics);

/// The mistake for an input that the job itself would replace.
std::string reads_own_result(const std::string& path);

/// The mistake for a file that stands where an output must go.
std::string in_the_way(const std::string& folder, const std::string& relative);

}  // namespace gridkiln
