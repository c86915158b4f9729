#include "runner/jobs/image/inputs.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "runner/base/files/path_set.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/files/search.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/jobs/image/kind.hpp"

namespace gridkiln {
namespace {

/// These formats are read, but not written.
bool has_heif_name(const std::string& name) {
  const std::string extension = lower_case(extension_of(name));
  return extension == ".heic" || extension == ".heif" || extension == ".avif";
}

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
    add_heif_files();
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
    const SearchResult found = search(pattern.path, {is_image, may_enter, has_heif_name});
    if (!found.matched)
      diagnostics_.add(pattern.where, "nothing matches " + quote(display_path(pattern.path)));
    const std::string base = found.base == "/" ? "/" : found.base + "/";
    for (const std::string& item : found.spare_files) heif_files_.push_back({base + item, item});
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

  /// Phones leave a JPEG beside each, and a folder that holds both is no mistake.
  void add_heif_files() {
    std::vector<InputFile> spare;
    for (InputFile& file : heif_files_) {
      if (admit(file.path)) spare.push_back(std::move(file));
    }
    if (spare.empty()) return;
    const std::vector<Save> saves = saves_of(settings_);
    if (std::ranges::any_of(saves, [](const Save& save) {
          return save.kind == Save::Kind::image && save.options.format == nullptr;
        }))
      return warn_of_passing_over(spare, "those formats cannot be written; name a `format` in every save");
    std::unordered_map<std::string, int> writers;
    for (const InputFile& file : inputs_) ++writers[output_name(saves.back(), file.item)];
    for (const InputFile& file : spare) ++writers[output_name(saves.back(), file.item)];
    std::vector<InputFile> left;
    for (InputFile& file : spare) {
      const bool is_alone = writers[output_name(saves.back(), file.item)] == 1;
      (is_alone ? inputs_ : left).push_back(std::move(file));
    }
    if (!left.empty()) warn_of_passing_over(left, "another file would have the same output");
  }

  void warn_of_passing_over(const std::vector<InputFile>& files, const char* reason) {
    diagnostics_.warn(settings_.inputs[0].where,
                      fmt::format("passing over {} ({}{}): {}", counted(files.size(), "HEIC or AVIF file"),
                                  display_path(std::ranges::min(files, {}, &InputFile::item).path),
                                  files.size() > 1 ? ", ..." : "", reason));
  }

  const Job& job_;
  const ImageSettings& settings_;
  const std::set<std::string>& owned_;
  Diagnostics& diagnostics_;
  PathSet excluded_;
  std::unordered_set<std::string> seen_;
  std::vector<InputFile> inputs_;
  std::vector<InputFile> heif_files_;  // of folders; a file that a pattern names is an input in any case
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
