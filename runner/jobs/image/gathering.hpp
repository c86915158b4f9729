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

/// The items that the folder's reduction may have been made of, sorted.
std::vector<std::string> reduced_items(const FolderView& view);

/// The claim must have begun. Each publishes its file, and adds it to `outputs`.
class Gatherer {
 public:
  Gatherer(const Job& job, Claim& claim)
      : job_(job), settings_(settings_of<ImageSettings>(job)), claim_(claim) {}

  std::vector<report::TableSummary> write_tables(std::span<const Record> records);
  /// Fails the files that are not of the most common shape. Warns if it replaces an image by one that lacks
  /// some of its files, and leaves that image if no file is left.
  void reduce(std::span<Record> records, Device device);
  /// In place of that, for the one that the manifest lists. Needs no claim.
  void keep_reduction(const FileDigest& listed);

  std::vector<FileDigest> outputs;
  std::vector<std::string> warnings;

 private:
  [[nodiscard]] std::vector<std::string> parts_of_one_shape(std::span<Record> records) const;
  void warn_of_lost_files(std::span<const Record> records, std::size_t parts);
  void warn_of_reduction(const std::string& text);
  void publish(const std::string& name, PendingFile file);

  const Job& job_;
  const ImageSettings& settings_;
  Claim& claim_;
};

}  // namespace gridkiln
