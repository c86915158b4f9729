#pragma once

#include <map>

#include "runner/job/planned_job.hpp"
#include "runner/jobs/image/page/preview.hpp"

namespace gridkiln {

/// Gathers a batch's report. Decoding a large file again would cost a short batch much of its time, so the
/// files to show are chosen beforehand, and their previews are made while their pixels are in memory.
class BatchReport {
 public:
  explicit BatchReport(const PlannedJob& planned) : planned_(planned) {}

  /// Spread over the batch; or over `only`, unless that is empty, and then no other file is read for it.
  void choose_samples(std::span<const std::size_t> only);

  /// Where the previews of an input go; null for most. May be called from several threads.
  report::BeforeAndAfter* sample_of(std::size_t input);

  /// Gives a sample its outlines.
  using Redraw = std::function<void(report::BeforeAndAfter& sample)>;

  /// `records` are those of the manifest, sorted by item, so the job's own come first. Decodes the files
  /// that have no previews yet.
  std::string page(const std::vector<Record>& records, const Json& job_json,
                   std::span<const report::TableSummary> tables, const Redraw& redraw);

 private:
  [[nodiscard]] std::vector<const Record*> choose(const std::vector<Record>& records) const;

  const PlannedJob& planned_;
  bool may_read_others_ = true;
  std::map<std::string, report::BeforeAndAfter> samples_;  // by item
};

}  // namespace gridkiln
