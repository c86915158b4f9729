#pragma once

// The outputs that a batch makes of all its files, once each is done or has failed: tables, and a reduction.
#include "runner/job/claim.hpp"
#include "runner/jobs/image/page/object_sections.hpp"
#include "runner/jobs/image/settings.hpp"

namespace gridkiln {

/// Their names in the job's folder.
std::vector<std::string> gathered_files(const ImageSettings& settings);

/// Whether they count the record's file. Of an input that has left such a batch, only the outputs stay on
/// record.
inline bool is_gathered(const Record& record) {
  return !record.item.empty() && record.error.empty() && !record.input.sha256.empty();
}

/// Whether a file's share of the reduction is there. It lasts only until the batch finishes.
bool has_part(const Record& record);

/// The claim must have begun. Each publishes its file, and adds it to `outputs`.
class Gatherer {
 public:
  Gatherer(const Job& job, Claim& claim)
      : job_(job), settings_(settings_of<ImageSettings>(job)), claim_(claim) {}

  std::vector<report::TableSummary> write_tables(std::span<const Record> records);
  /// Fails the files that are not of the most common shape. Writes nothing if no file is left.
  void reduce(std::span<Record> records, Device device);

  std::vector<FileDigest> outputs;

 private:
  [[nodiscard]] std::vector<std::string> parts_of_one_shape(std::span<Record> records) const;
  void publish(const std::string& name, PendingFile file);

  const Job& job_;
  const ImageSettings& settings_;
  Claim& claim_;
};

}  // namespace gridkiln
