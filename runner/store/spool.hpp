#pragma once

#include <atomic>
#include <future>
#include <optional>

#include "runner/base/files/digest.hpp"
#include "runner/store/output_folder.hpp"

namespace gridkiln {

/// How far a spool had come at a checkpoint.
struct SpoolMark {
  std::uint64_t size = 0;
  std::string sha256;
};

/// An output that grows over a whole simulation, in the work folder. It is hashed as it is written; or,
/// once it is large, by a thread that follows the writing, since hashing is the slower.
///
/// Going back to a mark never truncates: what follows it is written again with the same bytes. So it is
/// harmless if the file already has its final name too, or if a second run is writing to it.
class Spool {
 public:
  Spool(OutputFolder& folder, std::string output_name);
  ~Spool() { close(); }

  /// Takes over an earlier run's file, if one starts with the marked bytes.
  bool resume(const SpoolMark& mark);
  void discard_earlier();
  void start();
  /// Makes those two leave the files of earlier runs.
  void keep_earlier() { keeps_earlier_ = true; }

  void append(std::string_view bytes);
  /// For bytes that others have written at its end, by its `path`.
  void grow(std::uint64_t bytes);

  /// Syncs first.
  [[nodiscard]] SpoolMark mark();

  /// Closes the file and gives it its final name. The spool's own stays, for a resume after a kill then.
  FileDigest publish();

  /// A network file system cannot remove the work folder while a file in it is open.
  void close();

  [[nodiscard]] const File& file() const { return file_.value(); }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

 private:
  [[nodiscard]] std::vector<std::string> earlier_files() const;
  [[nodiscard]] std::string unused_path() const;
  void hash_what_is_written();
  void catch_up();
  void keep_up();

  OutputFolder& folder_;
  std::string output_name_;
  std::string path_;  // unique to this run, so that it never publishes another's unfinished file
  std::optional<File> file_;
  Sha256 hash_;
  std::atomic<std::uint64_t> size_ = 0;
  std::atomic<std::uint64_t> hashed_ = 0;
  std::atomic<bool> is_closing_ = false;
  std::future<void> hashing_;  // owns `hash_` while it is valid
  bool keeps_earlier_ = false;
};

}  // namespace gridkiln
