#include "runner/engine/verify.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"
#include "runner/store/output_folder.hpp"

namespace gridkiln {
namespace {

class FolderSearch {
 public:
  explicit FolderSearch(const std::string& top) : top_(real_path(top)) {
    visit(top);
    // Links come last, so that a folder goes by its own name if it can.
    while (!links_.empty()) follow(links_.extract(links_.begin()).value());
    std::ranges::sort(found);
  }

  std::vector<std::string> found;

 private:
  void visit(const std::string& folder) {
    if (!seen_.insert(real_path(folder)).second) return;
    const std::string manifest = folder + "/" + kManifestFile;
    if (is_output_folder(folder) || is_sweep_folder(folder) ||
        (exists(manifest) && parse_manifest(read_file(manifest))))
      found.push_back(folder);
    for (const FolderEntry& entry : list_folder(folder)) {
      if (entry.name.starts_with('.') || (!entry.is_folder && !entry.is_broken_link)) continue;
      const std::string path = absolute_path(entry.name, folder);
      if (entry.is_broken_link) {
        log::warn("{} is a link that leads nowhere, so nothing behind it is verified", display_path(path));
        continue;
      }
      std::filesystem::is_symlink(path) ? void(links_.insert(path)) : visit(path);
    }
  }

  void follow(const std::string& link) {
    try {
      if (!is_within(top_, real_path(link)))
        visit(link);  // one that leads back up would take in the neighbours
    } catch (const FileError& error) {
      log::warn("{}; passing over the rest of {}", error.what(), display_path(link));
    }
  }

  std::string top_;
  std::set<std::string> seen_;
  std::set<std::string> links_;
};

}  // namespace

std::vector<std::string> find_result_folders(const std::string& top) { return FolderSearch(top).found; }

}  // namespace gridkiln
