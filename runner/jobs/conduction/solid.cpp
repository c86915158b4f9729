#include "runner/jobs/conduction/solid.hpp"

#include "runner/base/mapped.hpp"
#include "runner/jobs/conduction/outline.hpp"

namespace gridkiln {
namespace {

conduction::Area area_of(const Shape& shape, const Mesh& mesh, RegionMaker& regions, const FileNamer& locate,
                         int parts) {
  const auto* labels = std::get_if<Labels>(&shape);
  if (labels == nullptr) return {regions(shape, mesh, locate, parts), nullptr, face_share(shape, mesh)};
  return {LazyRegion({Box::of(mesh.grid)}),
          open_labels(locate(labels->file.path), labels->values, mesh.grid, parts)};
}

}  // namespace

Solid::Solid(const Job& job, const config::Tables& tables, RegionMaker& regions, const FileNamer& locate,
             int parts)
    : settings(settings_of<ConductionSettings>(job)),
      problem(config::problem_with(*job.resolved, settings.mesh(), tables)
                  .with_areas([&](const PlacedShape& place) {
                    return area_of(place.shape, settings.mesh(), regions, locate, parts);
                  })),
      body(problem, parts),
      probes(place_probes(body, problem.probes)) {
  if (body.is_whole()) {
    for (auto& region : problem.regions) region.place = {};  // labels are as large as the body
  }
  if (!problem.is_steady) totals.by_surface.resize(body.surfaces().size());
}

std::vector<double> Solid::peaks_at(std::int64_t state) const {
  return mapped(body.sources(), [&](const conduction::Source& source) {
    return source.is_temperature ? source.curve.range(0, settings.timeline.seconds(state))[1] : 0;
  });
}

}  // namespace gridkiln
