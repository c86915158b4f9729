#pragma once

#include <map>

#include "runner/plan/planned_job.hpp"
#include "runner/report/batch_page.hpp"

namespace gridkiln {

/// Gathers a batch's report. Decoding a large file again would cost a short batch much of its time, so the
/// files to show are chosen beforehand, and their previews are made while their pixels are in memory.
class BatchReport {
 public:
  /// Shards write no report, and so preview nothing.
  BatchReport(const PlannedJob& planned, bool is_shard);

  /// Where the previews of an input go; null for most. May be called from several threads.
  report::BeforeAndAfter* sample_of(std::size_t input);

  /// `records` are those of the manifest, sorted by item. Decodes the files that have no previews yet.
  std::string page(const std::vector<Record>& records, const std::string& job_json);

 private:
  [[nodiscard]] std::vector<const Record*> choose(const std::vector<Record>& records) const;

  const PlannedJob& planned_;
  std::map<std::string, report::BeforeAndAfter> samples_;  // by item
};

}  // namespace gridkiln
