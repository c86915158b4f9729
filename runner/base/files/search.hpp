#pragma once

// Finds input files. Patterns are absolute; `*`, `?`, `[...]` and `**` are special, unless after a backslash.
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace gridkiln {

std::string escape_pattern(std::string_view literal);

/// The path that a pattern's leading components name, up to the first with a wildcard.
std::string fixed_part(const std::string& pattern);

/// Whether a file's or a folder's name fits one component of a pattern.
bool name_matches(const std::string& component, const std::string& name);

struct SearchRules {
  std::function<bool(const std::string& name)> is_wanted_in_folders;
  std::function<bool(const std::string& path)> may_enter;  // asked of each folder below the fixed part
  std::function<bool(const std::string& name)> is_spare_in_folders = nullptr;
};

struct SearchResult {
  std::string base;
  std::vector<std::string> files;  // relative to `base`
  bool matched = false;            // an empty folder is a match
  std::vector<std::string> spare_files =
      {};  // of folders, for the caller to take or leave; not among `files`
};

/// Skips dotfiles unless the pattern spells the dot. Extensions match in any case. Throws FileError.
SearchResult search(const std::string& pattern, const SearchRules& rules);

}  // namespace gridkiln
