#pragma once

// A stamp is a file's size, inode, modification time and change time as text: what tells, without reading a
// file, that it is as it was. No program can set the change time back.
#include <cstdint>
#include <string>

namespace gridkiln {

struct FileStamp {
  std::string text;  // empty if the file is missing or cannot be asked

  /// False while the last change is so recent that the file system's clock could give another the same time.
  bool is_settled = false;

  /// What can be kept to know the file by later.
  [[nodiscard]] std::string if_settled() const { return is_settled ? text : ""; }
};

/// Asks the server of a network file system, and not this machine's memory of its last answer.
FileStamp stamp_of(const std::string& path);

/// For a file that is about to lose a second name, which moves its change time.
std::string without_change_time(const std::string& stamp);

/// How to tell that a file is as it was.
enum class Trust : std::uint8_t { contents, times };

/// False for an empty stamp.
bool has_stamp(const std::string& path, const std::string& stamp);

}  // namespace gridkiln
