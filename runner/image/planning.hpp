#pragma once

#include "runner/plan/planned_job.hpp"
#include "runner/spec/image_settings.hpp"

namespace gridkiln {

/// The saves of a chain, in order.
std::vector<Save> saves_of(const ImageSettings& settings);

/// Relative to the output folder.
std::string output_name(const Save& save, const std::string& item);

/// Finds the inputs, and checks that no two share an output and that no stranger's file stands in the way.
/// `planned.view` must be set.
void check_image_job(PlannedJob& planned, CheckCache& cache, Diagnostics& diagnostics);

/// What a folder's manifest and journals say about each item.
class Ledger {
 public:
  /// `view` must outlive it.
  Ledger(std::string folder, const FolderView& view);

  /// The record that makes `input` done: of the same contents, and with its outputs sound.
  [[nodiscard]] std::optional<Record> finished(const InputImage& input) const;

  /// The records of inputs that have vanished, for the outputs that are still there and not in `taken`.
  [[nodiscard]] std::vector<Record> orphans(const std::vector<InputImage>& inputs,
                                            const std::set<std::string>& taken) const;

  [[nodiscard]] bool has_outputs_of(const std::string& item, const std::string& digest) const;
  [[nodiscard]] bool has_failed(const std::string& item) const;

 private:
  std::string folder_;
  std::multimap<std::string_view, const Record*> by_item_;
};

Survey survey_image_job(const PlannedJob& planned, const std::optional<Shard>& shard);

/// A generous guess at the memory that filtering one page takes.
std::uint64_t working_bytes(const PixelFormat& format);

}  // namespace gridkiln
