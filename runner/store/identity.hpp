#pragma once

#include "runner/config/job.hpp"
#include "runner/store/output_folder.hpp"

namespace gridkiln {

struct NamedFile {
  LocatedPath source;
  std::string sha256;  // empty while an earlier job has yet to write it

  /// Relative to the output folder. Named by the contents, since places are no part of a job.
  [[nodiscard]] std::string copy() const;
};

/// What makes two jobs the same: their settings, the numerics version and the contents of named files.
struct Identity {
  std::string job;  // JSON
  std::vector<NamedFile> files;

  Identity() = default;
  Identity(const Job& of, std::vector<NamedFile> named);

  /// The contents of identity.json.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] const NamedFile& file(const std::string& path) const;
};

struct Ownership {
  enum class Kind : std::uint8_t { free, ours, stale, foreign };
  Kind kind = Kind::free;
  std::string reason = {};  // for the last two; --force clears only what is stale
};

Ownership ownership(const Identity& identity, const FolderView& view);

}  // namespace gridkiln
