#include "runner/base/files/search.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <optional>
#include <span>

#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/text/strings.hpp"

namespace gridkiln {
namespace {

using Components = std::span<const std::string>;

/// The name that a component stands for, unless it has a wildcard.
std::optional<std::string> literal_name(std::string_view component) {
  std::string name;
  for (std::size_t at = 0; at < component.size(); ++at) {
    if (std::string_view("*?[").find(component[at]) != std::string_view::npos) return std::nullopt;
    if (component[at] == '\\' && at + 1 < component.size()) ++at;
    name += component[at];
  }
  return name;
}

std::string with_lower_extension(const std::string& name) {
  const std::string extension = extension_of(name);
  return name.substr(0, name.size() - extension.size()) + lower_case(extension);
}

/// Takes the fixed components off the front.
std::string take_fixed_part(Components& components) {
  std::string path = "/";
  for (; !components.empty(); components = components.subspan(1)) {
    const std::optional<std::string> name = literal_name(components[0]);
    if (!name) break;
    path = absolute_path(*name, path);
  }
  return path;
}

class Walk {
 public:
  Walk(SearchResult& result, const SearchRules& rules) : result_(result), rules_(rules) {}

  /// `prefix` is empty or ends in a slash. With no components left, the folder itself is the match.
  void visit(const std::string& prefix, Components rest) {
    const std::string folder = absolute_path(prefix, result_.base);
    const std::string real = real_path(folder);
    if (std::ranges::count(ancestors_, real) != 0) return;  // a link back up
    ancestors_.push_back(real);
    match(prefix, list_folder(folder), rest);
    ancestors_.pop_back();
  }

 private:
  void match(const std::string& prefix, const std::vector<FolderEntry>& entries, Components rest) {
    const bool any_depth = !rest.empty() && rest[0] == "**";
    if (any_depth) match(prefix, entries, rest.subspan(1));
    if (any_depth && rest.size() == 1) return;
    result_.matched |= rest.empty();
    for (const FolderEntry& entry : entries) {
      const bool takes_all = rest.empty() || any_depth;
      if (takes_all ? entry.name.starts_with('.') : !name_matches(rest[0], entry.name)) continue;
      const Components below = takes_all ? rest : rest.subspan(1);
      const std::string relative = prefix + entry.name;
      if (entry.is_folder) {
        if (rules_.may_enter(absolute_path(relative, result_.base))) visit(relative + "/", below);
      } else if (rest.empty() && rules_.is_spare_in_folders && rules_.is_spare_in_folders(entry.name)) {
        result_.spare_files.push_back(relative);
      } else if (rest.empty() ? rules_.is_wanted_in_folders(entry.name) : below.empty()) {
        result_.files.push_back(relative);
        result_.matched = true;
      }
    }
  }

  SearchResult& result_;
  const SearchRules& rules_;
  std::vector<std::string> ancestors_;
};

}  // namespace

std::string escape_pattern(std::string_view literal) {
  std::string pattern;
  for (const char c : literal) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

std::string fixed_part(const std::string& pattern) {
  const std::vector<std::string> components = split(pattern, '/');
  Components rest = components;
  return take_fixed_part(rest);
}

bool name_matches(const std::string& component, const std::string& name) {
  if (fnmatch(component.c_str(), name.c_str(), FNM_PERIOD) == 0) return true;
  return !literal_name(component) && fnmatch(with_lower_extension(component).c_str(),
                                             with_lower_extension(name).c_str(), FNM_PERIOD) == 0;
}

SearchResult search(const std::string& pattern, const SearchRules& rules) {
  const std::vector<std::string> components = split(pattern, '/');
  Components rest = components;
  SearchResult result{take_fixed_part(rest), {}};
  if (is_folder(result.base)) {
    Walk(result, rules).visit("", rest);
  } else if (rest.empty() && exists(result.base)) {
    return {parent_of(result.base), {name_of(result.base)}, true};
  }
  return result;
}

}  // namespace gridkiln
