#include "runner/store/identity.hpp"

#include <algorithm>
#include <unordered_map>

#include "runner/base/files/digest.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/text/json.hpp"
#include "runner/base/text/strings.hpp"

namespace gridkiln {
namespace {

constexpr std::string_view kDigestPrefix = "sha256:";

std::string shown(const Json& value) {
  constexpr std::size_t kLongest = 60;
  std::string text = value.is_null() ? "unset" : value.dump(-1, ' ', true);
  if (text.size() > kLongest) text.replace(kLongest, std::string::npos, 3, '.');
  return text;
}

void find_differences(const Json& was, const Json& is, const std::string& path,
                      std::vector<std::string>& found) {
  if (was == is || is == kDigestPrefix) return;  // a file that is still to be written may turn out the same
  const std::string prefix = path.empty() ? "" : path + ".";
  if (was.is_object() && is.is_object()) {
    const std::size_t before = found.size();
    const Json unset;
    std::unordered_map<std::string, const Json*> unmatched;
    for (const auto& [key, value] : was.items()) unmatched.emplace(key, &value);
    for (const auto& [key, value] : is.items()) {
      const auto earlier = unmatched.extract(key);
      find_differences(earlier ? *earlier.mapped() : unset, value, prefix + key, found);
    }
    for (const auto& [key, value] : was.items()) {
      if (unmatched.contains(key)) find_differences(value, unset, prefix + key, found);
    }
    bool same_order = found.size() == before;
    for (auto old = was.begin(), now = is.begin(); same_order && now != is.end() && old != was.end();
         ++old, ++now) {
      same_order = old.key() == now.key();
    }
    if (found.size() == before && !same_order) found.push_back(path + " is in another order");
  } else if (was.is_array() && is.is_array() && was.size() == is.size()) {
    for (std::size_t at = 0; at < is.size(); ++at)
      find_differences(was[at], is[at], prefix + std::to_string(at), found);
  } else if (was.is_array() && is.is_array()) {
    found.push_back(fmt::format("{} had {} items and now has {}", path, was.size(), is.size()));
  } else if (was.is_string() && is.is_string() && is.get<std::string>().starts_with(kDigestPrefix)) {
    found.push_back("the contents of " + path + " have changed");
  } else {
    found.push_back(fmt::format("{} was {} and is now {}", path, shown(was), shown(is)));
  }
}

bool manifest_vouches_for(const std::string& identity, const Manifest& manifest) {
  const FileDigest wanted{kIdentityFile, sha256(identity)};
  return std::ranges::any_of(manifest.records, [&](const Record& record) {
    return std::ranges::count(record.outputs, wanted) != 0;
  });
}

}  // namespace

std::string NamedFile::copy() const {
  constexpr std::size_t kLongestExtension = 8;
  return "inputs/" + sha256.substr(0, 16) +
         lower_case(extension_of(source.path).substr(0, kLongestExtension));
}

Identity::Identity(const Job& of, std::vector<NamedFile> named) : files(std::move(named)) {
  job = defining_json(
      of, [&](const std::string& path) { return std::string(kDigestPrefix) + file(path).sha256; });
}

std::string Identity::text() const {
  return fmt::format(R"({{"gridkiln":{},"numerics":{},"job":{}}}{})", kFormat, kNumerics, job, '\n');
}

const NamedFile& Identity::file(const std::string& path) const {
  return *std::ranges::find_if(files, [&](const NamedFile& named) { return named.source.path == path; });
}

Ownership ownership(const Identity& identity, const FolderView& view) {
  using enum Ownership::Kind;
  constexpr const char* kNewer = "it was written by a newer version of gridkiln";
  if (!view.identity && !view.has_manifest_file) return {free};
  if (view.manifest && view.manifest->format > kFormat) return {foreign, kNewer};
  const std::string text = identity.text();
  if (view.identity == text || (view.manifest && manifest_vouches_for(text, *view.manifest))) return {ours};

  const Json stored = parse_json(view.identity.value_or("")).value_or(Json());
  if (!stored.contains("gridkiln") || !stored.contains("numerics") || !stored.contains("job")) {
    if (view.manifest) return {stale, "its manifest describes another job"};
    return {foreign, std::string("its ") + (view.identity ? kIdentityFile : kManifestFile) +
                         " is damaged, or not gridkiln's"};
  }
  if (stored["gridkiln"] > kFormat) return {foreign, kNewer};
  std::vector<std::string> differences;
  find_differences(stored["numerics"], kNumerics, "the numerics version", differences);
  find_differences(stored["job"], parse_json(identity.job).value(), "", differences);
  if (differences.empty()) return {ours};
  constexpr std::size_t kMostShown = 4;
  const std::size_t more = differences.size() - std::min(differences.size(), kMostShown);
  differences.resize(differences.size() - more);
  return {stale, join(differences, "; ") + (more > 0 ? fmt::format("; and {} more", more) : "")};
}

}  // namespace gridkiln
