#include "runner/jobs/simulation/kind.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"
#include "runner/job/kind.hpp"
#include "runner/jobs/simulation/division/division.hpp"
#include "runner/jobs/simulation/model.hpp"
#include "runner/jobs/simulation/page/geometry_figure.hpp"
#include "runner/jobs/simulation/recording/frames.hpp"
#include "runner/jobs/simulation/recording/temperature_file.hpp"
#include "runner/store/folder_state.hpp"

namespace gridkiln {
namespace {

void check_files(const PlannedJob& planned, const Model& model, CheckCache& cache, Diagnostics& diagnostics) {
  const SimulationSettings& settings = model.settings();
  const int parts = Division::parts_for(settings.grid, planned.ranks);
  const auto check = [&](const LocatedPath& file, const std::string& use, const std::string& key,
                         const std::function<void()>& read) {
    if (planned.identity.file(file.path).sha256.empty()) return;
    const bool is_graded = settings.mesh().is_graded();  // then other jobs of that size have other cells
    check_named_file(file, " as " + use + (is_graded ? " on graded cells" : ""),
                     (is_graded ? planned.job->output : size_text(settings.grid)) + key, read, cache,
                     diagnostics);
  };
  if (const auto* file = std::get_if<LocatedPath>(&settings.initial))
    check(*file, "the start", settings.has_holes ? " with holes" : "",
          [&] { check_start_file(file->path, settings, parts); });
  std::vector<Shape> shapes = model.shapes();
  for (const Patch& patch : settings.initial_regions) shapes.push_back(patch.shape);
  for (const Shape& shape : shapes) {
    if (const auto* file = std::get_if<LocatedPath>(&shape))
      check(*file, "a mask", "", [&] { check_mask(file->path, settings.grid, parts); });
    if (const auto* labels = std::get_if<Labels>(&shape)) {
      check(labels->file, "labels", fmt::format(" {}", fmt::join(labels->values, ",")),
            [&] { check_labels(labels->file.path, labels->values, settings.grid, parts); });
    }
  }
}

/// Those of the job's outputs that are there already.
std::vector<std::string> existing_outputs(const std::string& folder, const Recording& recording) {
  std::vector<std::string> names{kTemperatureFile, kFinalImage};
  if (!recording.probe_names.empty()) names.emplace_back(kProbesFile);
  std::erase_if(names, [&](const std::string& name) { return !exists(folder + "/" + name); });
  if (!recording.frames) return names;
  for (const FolderEntry& entry : list_folder(folder + "/" + kFramesFolder)) {
    const std::int64_t state = recording.axes.state_at(stem_of(entry.name)).value_or(-1);
    if (state >= 0 && recording.frames->has(state) && name_of(frame_name(recording, state)) == entry.name) {
      names.push_back(frame_name(recording, state));
    }
  }
  return names;
}

void check_cells(const PlannedJob& planned, const Model& model, Diagnostics& diagnostics) {
  try {
    if (!planned.is_waiting)
      model.check_cells(Division::parts_for(model.settings().grid, planned.ranks), diagnostics);
  } catch (const OutOfMemory&) {
    return;  // no mistake in the job
  } catch (const std::runtime_error& error) {
    diagnostics.add(planned.job->where, error.what());
  }
}

}  // namespace

void SimulationKind::prepare(PlannedJob& planned, const std::shared_ptr<const FolderView>& view,
                             CheckCache& cache, Diagnostics& diagnostics) const {
  if (planned.ownership.kind == Ownership::Kind::ours) return;  // checked when the folder was claimed

  const std::unique_ptr<const Model> model = make_model(*planned.job);
  check_files(planned, *model, cache, diagnostics);
  if (diagnostics.empty()) check_cells(planned, *model, diagnostics);
  if (planned.ownership.kind == Ownership::Kind::foreign || !view->exists) return;
  std::set<std::string> owned = owned_files(*view);
  for (const std::string& file : outputs_of_lost_manifest(planned, *view)) owned.insert(file);
  for (const std::string& file : existing_outputs(planned.job->output, model->settings().recording)) {
    if (!owned.contains(file)) diagnostics.add(planned.job->where, in_the_way(planned.job->output, file));
  }
}

Survey SimulationKind::survey(const PlannedJob& planned, const PlanOptions& options) const {
  const std::unique_ptr<const Model> model = make_model(*planned.job);
  Survey found{.items = planned.is_dealt_to(options.shard) ? 1 : 0,
               .memory = model->stepping_bytes(1),
               .disk = static_cast<std::uint64_t>(std::min(disk_need(model->settings()).most, 1e19)),
               .steps = model->settings().steps,
               .time_step = model->time_step()};
  const Mesh& mesh = model->settings().mesh();
  for (int axis = 0; mesh.is_graded() && axis < mesh.grid.dimensions(); ++axis)
    found.cells.push_back(mesh.grid[axis]);
  if (planned.ownership.kind != Ownership::Kind::ours) return found;
  const FolderView view = inspect_folder(planned.job->output);
  found.state = JobState::partial;
  if (is_finished(planned.job->output, view, options.trust)) {
    found.state = JobState::done;
    found.items_done = found.items;
  } else if (view.manifest && view.manifest->is_done) {
    found.reason = "an output is missing or damaged";
  } else if (view.manifest) {
    found.state = JobState::failed;
    for (const Record& record : view.manifest->records) found.reason += record.error;
  }
  return found;
}

void SimulationKind::preview(const Job& job, const std::string& stem) const {
  const std::unique_ptr<Model> model = make_model(job);
  RegionMaker regions;
  model->set_up(regions, std::identity{}, 1);
  for (const std::string& warning : model->warnings()) log::warn("{}: {}", job.name, warning);
  make_folders(parent_of(stem));
  for (const auto& [ending, bytes] :
       report::preview_files(job.name, model->drawing(), model->settings().recording))
    write_atomically(stem + ending, bytes, parent_of(stem));
}

DiskNeed disk_need(const SimulationSettings& settings) {
  constexpr double kBestDeflate = 1032;
  constexpr double kSmallestImage = 67;
  constexpr double kShortestNumber = 2;  // with its comma
  constexpr double kLongestNumber = 24;
  const Recording& recording = settings.recording;
  const auto field = static_cast<double>(settings.field_bytes());
  const auto snapshots =
      static_cast<double>(recording.snapshots.count()) * static_cast<double>(series_of(settings).size()) +
      (recording.has_material ? 0.5 : 0);
  const double picture =
      3.0 * static_cast<double>(frame_size(settings.mesh(), recording.slice, recording.max_size).pixels());
  const double frame = recording.colormap ? picture : field / settings.grid[recording.slice.axis];
  const double frames = recording.frames ? static_cast<double>(recording.frames->count()) : 0;
  const double numbers = recording.probe_names.empty()
                             ? 0
                             : static_cast<double>(recording.probes.count()) *
                                   static_cast<double>(recording.probe_names.size() + 1);
  const double least = snapshots * (sizeof(double) + field / (recording.compresses ? kBestDeflate : 1)) +
                       frames * std::max(kSmallestImage, frame / kBestDeflate) + numbers * kShortestNumber;
  // Two checkpoints are kept while a third is written. Plain chunks lie in the spool and in the file.
  const double copies = is_chunked(recording) && !recording.compresses ? 2 : 1;
  return {least, std::max(least, copies * snapshots * field + frames * frame + picture +
                                     numbers * kLongestNumber + 3 * field * (recording.has_peak ? 2 : 1))};
}

}  // namespace gridkiln
