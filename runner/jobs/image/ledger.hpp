#pragma once

#include <set>

#include "runner/base/files/digest.hpp"
#include "runner/job/planned_job.hpp"

namespace gridkiln {

/// What a folder's manifest and journals say about each item.
class Ledger {
 public:
  struct Entry {
    const Record* record;
    bool is_checked;      // a run has made or read it since the command last finished
    bool is_own = false;  // an earlier worker or pass of this very command did
  };

  /// `view` must outlive it.
  Ledger(std::string folder, const FolderView& view, const std::string& command = "none");

  [[nodiscard]] bool knows(const std::string& item) const { return by_item_.contains(item); }

  /// An entry whose files still have its stamps, a success if there is one. Null if there is none.
  [[nodiscard]] const Entry* unchanged(const InputFile& input) const;

  /// The record that makes `input` done: of the same contents, with intact outputs, and freshly stamped.
  [[nodiscard]] std::optional<Record> finished(const InputFile& input, Trust trust,
                                               const StopCheck& check_stop = nullptr) const;

  /// What this command has already made of the item, a failure rather than a success. Null if nothing.
  [[nodiscard]] const Record* own(const std::string& item) const;

  /// The records of inputs that have vanished, for the outputs that are still there and not in `taken`.
  [[nodiscard]] std::vector<Record> orphans(const std::vector<InputFile>& inputs,
                                            const std::set<std::string>& taken) const;

  /// Whether some record has outputs of the same input, and of the same partners if those could be read.
  [[nodiscard]] bool has_outputs_of(const Record& sources) const;
  [[nodiscard]] bool has_failed(const std::string& item) const;
  [[nodiscard]] bool has_succeeded(const std::string& item) const;

 private:
  [[nodiscard]] auto entries_of(const std::string& item) const;

  std::string folder_;
  std::multimap<std::string_view, Entry>
      by_item_;  // those of journals first, and before all those with a part
};

bool have_same_contents(std::span<const FileDigest> first, std::span<const FileDigest> second);

/// `record`, for an input and partners that may have moved.
Record record_at(Record record, const InputFile& input);

}  // namespace gridkiln
