#pragma once

#include <optional>

#include "runner/base/files/digest.hpp"
#include "runner/store/output_folder.hpp"

namespace gridkiln {

/// How far a spool had come at a checkpoint.
struct SpoolMark {
  std::uint64_t size = 0;
  std::string sha256;
};

/// An output that grows over a whole simulation, in the work folder, hashed as it is written.
///
/// Going back to a mark never truncates: what follows it is written again with the same bytes. So it is
/// harmless if the file already has its final name too, or if a second run is writing to it.
class Spool {
 public:
  Spool(OutputFolder& folder, std::string output_name);

  /// Takes over an earlier run's file, if one starts with the marked bytes.
  bool resume(const SpoolMark& mark);
  void discard_earlier();
  void start();

  void append(std::string_view bytes);

  /// Syncs first.
  [[nodiscard]] SpoolMark mark() const;

  /// Closes the file and gives it its final name. The spool's own stays, for a resume after a kill then.
  FileDigest publish();

  /// A network file system cannot remove the work folder while a file in it is open.
  void close() { file_.reset(); }

  [[nodiscard]] const File& file() const { return file_.value(); }
  [[nodiscard]] std::uint64_t size() const { return size_; }

 private:
  [[nodiscard]] std::vector<std::string> earlier_files() const;
  [[nodiscard]] std::string unused_path() const;

  OutputFolder& folder_;
  std::string output_name_;
  std::string path_;  // unique to this run, so that it never publishes another's unfinished file
  std::optional<File> file_;
  Sha256 hash_;
  std::uint64_t size_ = 0;
};

}  // namespace gridkiln
