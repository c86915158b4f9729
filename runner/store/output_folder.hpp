#pragma once

// A job's output folder, and the order of writes that keeps it valid after a kill at any moment:
//   1. identity.json says whose the folder is, before anything else is there;
//   2. the manifest moves into the work folder before a finished folder changes;
//   3. each output is written under a temporary name, noted in a journal, synced, and then renamed;
//   4. the manifest is written, and the work folder removed.
// So manifests and journals together name every file that gridkiln may replace or delete. Nothing here
// depends on the lock, which some shared file systems do not honour: two runs write the same bytes.
#include <map>
#include <mutex>
#include <optional>
#include <span>

#include "runner/base/files/folder_lock.hpp"
#include "runner/store/manifest.hpp"

namespace gridkiln {

constexpr const char* kIdentityFile = "identity.json";
constexpr const char* kManifestFile = "manifest.json";
constexpr const char* kReportFile = "report.html";
constexpr const char* kWorkFolder = ".gridkiln";

/// What a folder says about itself at one moment.
struct FolderView {
  bool exists = false;
  std::optional<std::string> identity;  // the file's text
  bool has_manifest_file = false;
  std::optional<Manifest> manifest;  // if that file is valid
  bool has_work = false;
  bool is_marked_checked = false;
  bool has_first_release_items = false;                 // version 0.1.0 recorded outputs of a batch's files
  std::vector<Record> withdrawn;                        // of manifests in the work folder
  std::map<std::string, std::vector<Record>> journals;  // by a name that starts with their command's
  std::string stamp;                                    // changes when the manifest is replaced

  template <class Visit>
  void for_each_record(Visit visit) const {
    for (const auto& [name, journal] : journals) {
      for (const Record& record : journal) visit(record);
    }
    for (const Record& record : withdrawn) visit(record);
    if (!manifest) return;
    for (const Record& record : manifest->records) visit(record);
  }
};

FolderView inspect_folder(const std::string& path);

/// Cheaply tells whether inspecting a finished folder again would give the same.
bool is_unchanged(const std::string& path, const FolderView& view);

/// Whether a run is at work in the folder, or has left anything to tidy.
bool is_in_use(const std::string& path);

/// Whether some job, finished or not, has its outputs in `path`.
bool is_output_folder(const std::string& path);

class OutputFolder {
 public:
  /// Creates the folder if need be. `command` goes into the journal's name.
  explicit OutputFolder(std::string path, std::string command = "");

  /// Held until destruction, or the death of the process. Shards share it.
  bool try_lock(bool shared) { return lock_.try_lock(shared); }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path(const std::string& relative) const { return path_ + "/" + relative; }
  [[nodiscard]] std::string work_path() const { return path(kWorkFolder); }

  /// Steps 1 and 2. Throws if another job claimed the folder since `view` was taken.
  void begin(const std::string& identity, const FolderView& view);

  // These three may be called from several threads.
  [[nodiscard]] PendingFile create(const std::string& relative) const;
  void note(const Record& record);

  /// Step 3, for the files that are `record`'s outputs.
  void publish(const Record& record, std::span<PendingFile> files);

  /// Says that the files of the manifest have been read. The mark goes with the work folder.
  void mark_checked() const;

  /// Journals are not synced line by line: after a power cut, work whose line is lost is only done again.
  void sync_journal();

  /// Step 4, in two halves. The first syncs the manifest and the subfolders that `records` name. A failed job
  /// that can go on later keeps its work.
  [[nodiscard]] PendingFile prepare_manifest(const std::string& text,
                                             const std::vector<Record>& records) const;
  void finish(PendingFile manifest, bool keep_work);

  /// The work is finished whatever becomes of its leftovers, so this only warns.
  void remove_work() const;

  /// Deletes what the view's records name and `more`, then the work folder, and last the identity.
  void clear(const FolderView& view, const std::vector<std::string>& more) const;

 private:
  /// Removes a file, and the folders that this leaves empty.
  void remove(const std::string& relative) const;

  void withdraw_manifest() const;

  std::string path_;
  std::string command_;
  FolderLock lock_;
  std::mutex journal_mutex_;
  std::optional<File> journal_;
  std::uint64_t journal_size_ = 0;
};

}  // namespace gridkiln
