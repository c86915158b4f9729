#include "runner/job/kind.hpp"

namespace gridkiln {

std::optional<std::int64_t> steps_of_shorter_run(const PlannedJob& planned, const FolderView& view) {
  const JobKind& kind = kind_of(*planned.job);
  if (kind.extensible_key() == nullptr) return std::nullopt;
  const Json::json_pointer steps(fmt::format("/job/{}/{}", kind.name, kind.extensible_key()));
  const Json stored = parse_json(view.identity.value_or("")).value_or(Json());
  Json own = parse_json(planned.identity.text()).value();
  if (!own.contains(steps) || !stored.contains(steps) || !stored[steps].is_number() || stored[steps] < 0 ||
      stored[steps] >= own[steps])
    return std::nullopt;
  own[steps] = stored[steps];
  return own == stored ? std::optional(stored[steps].get<std::int64_t>()) : std::nullopt;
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
