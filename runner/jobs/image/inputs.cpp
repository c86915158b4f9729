#include "runner/jobs/image/inputs.hpp"

#include <algorithm>
#include <unordered_set>

#include "runner/base/files/path_set.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/files/search.hpp"
#include "runner/base/mapped.hpp"
#include "runner/jobs/image/kind.hpp"

namespace gridkiln {
namespace {

class InputFinder {
 public:
  InputFinder(const Job& job, const ImageSettings& settings, const std::set<std::string>& owned,
              Diagnostics& diagnostics)
      : job_(job),
        settings_(settings),
        owned_(owned),
        diagnostics_(diagnostics),
        excluded_(settings.exclude) {}

  std::vector<InputFile> run() {
    if (settings_.list) add_listed(*settings_.list);
    for (const LocatedPath& pattern : settings_.inputs) add_matches(pattern);
    std::ranges::stable_sort(inputs_, {}, &InputFile::item);
    return std::move(inputs_);
  }

 private:
  [[nodiscard]] bool is_own_output(const std::string& path) const {
    return path != job_.output && is_within(path, job_.output) &&
           owned_.contains(path.substr(job_.output.size() + 1));
  }

  /// False if it is excluded, or has been found before.
  bool admit(const std::string& path) { return !excluded_.contains(path) && seen_.insert(path).second; }

  void add_listed(const InputList& list) {
    const auto takes = [&](const std::string& path, const Location& where) {
      if (excluded_.contains(path)) return false;
      if (is_own_output(path)) diagnostics_.add(where, reads_own_result(path));
      return true;
    };
    for (InputFile& input : listed_inputs(list, takes, diagnostics_)) {
      if (admit(input.path)) inputs_.push_back(std::move(input));
    }
  }

  void add_matches(const LocatedPath& pattern) {
    const std::string start = fixed_part(pattern.path);
    // To start in another sweep's folder is to ask for its points.
    const auto is_wanted_point = [&](const std::string& folder) {
      return parent_of(folder) == start && name_of(folder).find('=') != std::string::npos &&
             !(job_.sweep && job_.sweep->output == start);
    };
    const auto may_enter = [&](const std::string& folder) {
      return folder != job_.output && !excluded_.contains(folder) &&
             (is_wanted_point(folder) || !is_output_folder(folder));
    };
    const auto is_image = [](const std::string& name) { return format_by_extension(name) != nullptr; };
    const SearchResult found = search(pattern.path, {is_image, may_enter});
    if (!found.matched)
      diagnostics_.add(pattern.where, "nothing matches " + quote(display_path(pattern.path)));
    const std::string base = found.base == "/" ? "/" : found.base + "/";
    std::size_t own_outputs = 0;
    for (const std::string& item : found.files) {
      std::string path = base + item;
      if (is_own_output(path)) {
        ++own_outputs;
      } else if (admit(path)) {
        inputs_.push_back({std::move(path), item});
      }
    }
    if (own_outputs > 0 && own_outputs == found.files.size() && start != job_.output)
      diagnostics_.add(pattern.where, reads_own_result(start));
  }

  const Job& job_;
  const ImageSettings& settings_;
  const std::set<std::string>& owned_;
  Diagnostics& diagnostics_;
  PathSet excluded_;
  std::unordered_set<std::string> seen_;
  std::vector<InputFile> inputs_;
};

}  // namespace

std::vector<InputFile> find_inputs(const Job& job, const ImageSettings& settings,
                                   const std::set<std::string>& owned, Diagnostics& diagnostics) {
  return InputFinder(job, settings, owned, diagnostics).run();
}

std::vector<LocatedPath> places_of_inputs(const ImageSettings& settings) {
  if (!settings.list) {
    return mapped(settings.inputs,
                  [](const LocatedPath& place) { return LocatedPath{fixed_part(place.path), place.where}; });
  }
  const InputList& list = *settings.list;
  std::vector<LocatedPath> places{list.file, list.root};
  std::unordered_set<std::string> folders;
  Diagnostics later;  // the list's mistakes are reported when its inputs are found
  for (const LocatedPath& written : read_input_list(list, later)) {
    const auto [folder, is_new] = folders.insert(parent_of(absolute_path(written.path, list.root.path)));
    if (is_new) places.push_back({*folder, list.file.where});
  }
  return places;
}

}  // namespace gridkiln
