#include "runner/job/kind.hpp"

namespace gridkiln {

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
