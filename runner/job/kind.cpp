#include "runner/job/kind.hpp"

#include "runner/base/files/digest.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/ranks/crew.hpp"

namespace gridkiln {

std::unique_ptr<ranks::Worker> JobKind::make_worker(ranks::World& /*world*/, Device /*device*/) const {
  throw std::logic_error(std::string(name) + " jobs cannot be divided");
}
namespace {

std::string extensible_kinds(const PlannedJob& planned) {
  std::vector<std::string> names;
  for (const JobKind* kind : planned.all_kinds) {
    if (kind->extensible_key() != nullptr) names.emplace_back(kind->name);
  }
  return join(names, " and ");
}

/// Whether the job that identity.json names has come to its end. A kill may leave an earlier job's manifest.
bool has_ended(const FolderView& view) {
  if (!view.manifest) return !view.has_work;
  const FileDigest* listed = view.manifest->output(kIdentityFile);
  return view.manifest->is_done &&
         (!view.has_work || (listed != nullptr && listed->sha256 == sha256(view.identity.value_or(""))));
}

}  // namespace

ExtensionChance chance_to_extend(const PlannedJob& planned, const FolderView& view) {
  const JobKind& kind = kind_of(*planned.job);
  const char* key = kind.extensible_key();
  if (key == nullptr) return {.obstacle = "only " + extensible_kinds(planned) + " jobs can be extended"};
  const Json::json_pointer steps(fmt::format("/job/{}/{}", kind.name, key));
  const Json stored = parse_json(view.identity.value_or("")).value_or(Json());
  Json own = parse_json(planned.identity.text()).value();
  const auto wanted = own.at(steps).get<std::int64_t>();
  if (stored.contains(steps) && stored[steps].is_number() && stored[steps] >= 0) own[steps] = stored[steps];
  if (own != stored)
    return {.obstacle = fmt::format("a job can be extended only if nothing but {} changes", key)};
  const auto earlier = stored[steps].get<std::int64_t>();
  const std::int64_t reached = has_ended(view) ? earlier : kind.steps_saved(planned.job->output);
  if (wanted < std::min(earlier, reached))
    return {.obstacle = fmt::format("it has come to step {}, and cannot be taken back", reached)};
  return {earlier};
}

std::vector<std::string> outputs_of_lost_manifest(const PlannedJob& planned, const FolderView& view) {
  if (view.manifest || view.has_work || !view.identity)
    return {};  // the first two say exactly what was written
  const Json identity = parse_json(*view.identity).value_or(Json());
  for (const JobKind* kind : planned.all_kinds) {
    if (identity.contains("job") && identity["job"].contains(kind->name))
      return kind->fixed_outputs(identity["job"][kind->name]);
  }
  return {};
}

}  // namespace gridkiln
