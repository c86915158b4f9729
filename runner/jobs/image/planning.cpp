#include "runner/jobs/image/kind.hpp"

#include <algorithm>
#include <atomic>
#include <unordered_map>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/digest.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/crash_guard.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/formats/image/image_reader.hpp"
#include "runner/jobs/image/gathering.hpp"
#include "runner/jobs/image/inputs.hpp"
#include "runner/jobs/image/ledger.hpp"
#include "runner/jobs/image/page_work.hpp"
#include "runner/jobs/image/partners.hpp"
#include "runner/store/folder_state.hpp"

namespace gridkiln {
namespace {

void check_outputs(const PlannedJob& planned, const ImageSettings& settings, std::set<std::string> owned,
                   Diagnostics& diagnostics) {
  const Job& job = *planned.job;
  // After a power cut an unfinished folder may hold outputs of its own that no journal names.
  const bool knows_its_files = planned.ownership.kind != Ownership::Kind::ours || planned.view->manifest;
  for (const std::string& name : gathered_files(settings)) {
    if (knows_its_files && !owned.contains(name) && exists(job.output + "/" + name) &&
        !is_in_use(job.output) && !owned_files(inspect_folder(job.output)).contains(name))
      return diagnostics.add(job.where, in_the_way(job.output, name));
  }
  for (const Save& save : saves_of(settings)) {
    if (save.kind == Save::Kind::part) continue;
    const bool may_be_taken = knows_its_files && exists(job.output + "/" + save.folder);
    std::unordered_map<std::string, const InputFile*> writers;
    for (const InputFile& input : planned.inputs) {
      const auto [writer, is_new] = writers.emplace(output_name(save, input.item), &input);
      const std::string& name = writer->first;
      if (!is_new) {
        diagnostics.add(settings.list ? settings.list->file.where : settings.inputs[0].where,
                        fmt::format("{} and {} would both be saved as {}", display_path(writer->second->path),
                                    display_path(input.path), name));
      } else if (may_be_taken && !owned.contains(name) && exists(job.output + "/" + name)) {
        // Another run may have written it since the folder was inspected.
        // One that is still going on another machine may not have flushed its journal.
        if (!planned.view->has_work && exists(job.output + "/" + kWorkFolder)) continue;
        owned = owned_files(inspect_folder(job.output));
        if (!owned.contains(name)) return diagnostics.add(job.where, in_the_way(job.output, name));
      }
    }
  }
}

/// Whether its tables and its reduction are there, and count no more files than those that are `done`.
bool has_gathered(const PlannedJob& planned, const Manifest& manifest, std::int64_t done) {
  const auto is_intact = [&](const std::string& name) {
    const FileDigest* listed = manifest.output(name);
    return listed == nullptr || has_digest(planned.job->output + "/" + name, listed->sha256);
  };
  const std::vector<std::string> names = gathered_files(settings_of<ImageSettings>(*planned.job));
  return names.empty() || (std::ranges::count_if(manifest.records, is_gathered) == done &&
                           std::ranges::all_of(names, is_intact));
}

/// For a batch whose reduction must be made again, of which `ready` files have their parts.
void describe_reduction(const PlannedJob& planned, const std::string& file, std::int64_t ready,
                        Survey& found) {
  std::vector<std::string> gone = reduced_items(*planned.view);
  std::erase_if(gone, [&](const std::string& item) {
    return std::ranges::binary_search(planned.inputs, item, {}, &InputFile::item);
  });
  std::vector<std::string> reasons;
  if (!gone.empty() && exists(planned.job->output + "/" + file))
    reasons.push_back(
        planned.inputs.empty()
            ? "no input is left, so " + file + " stays as it is"
            : file + " will be replaced by one without the inputs that are gone: " + first_few(gone));
  if (ready < found.items_done)
    reasons.push_back("to make " + file + ", its finished files are filtered again");
  if (reasons.empty()) return;
  if (found.items_done < found.items && !found.reason.empty()) reasons.insert(reasons.begin(), found.reason);
  found.reason = join(reasons, "; ");
  found.items_done = ready;
}

}  // namespace

std::vector<Save> saves_of(const ImageSettings& settings) {
  std::vector<Save> saves;
  for (const auto& step : settings.chain) {
    if (const auto* save = std::get_if<Save>(&step)) saves.push_back(*save);
    if (const auto* measure = std::get_if<Measure>(&step)) saves.push_back(measure->rows());
  }
  return saves;
}

std::string output_name(const Save& save, const std::string& item) {
  if (save.kind == Save::Kind::part) return save.folder + "/part-" + sha256(item) + ".tif";
  std::string name = save.folder + "/" + item;
  if (save.kind == Save::Kind::rows) return name + ".csv";
  if (save.options.format == nullptr) return name;
  return name.substr(0, name.size() - extension_of(name).size()) + save.options.format->extensions[0];
}

std::vector<LocatedPath> ImageKind::places_searched(const Job& job) const {
  if (job.frozen_inputs) return {};
  const auto& settings = settings_of<ImageSettings>(job);
  std::vector<LocatedPath> searched = places_of_inputs(settings);
  for (const std::string& folder : partner_folders(settings)) searched.push_back({folder, job.where});
  return searched;
}

void ImageKind::prepare(PlannedJob& planned, const std::shared_ptr<const FolderView>& view, CheckCache& cache,
                        Diagnostics& diagnostics) const {
  planned.has_items = true;
  planned.view = view;
  for (const NamedFile& file : planned.identity.files) {
    if (file.sha256.empty()) continue;
    const std::string& path = file.source.path;
    const bool is_profile = path == settings_of<ImageSettings>(*planned.job).profile_file;
    check_named_file(
        file.source, is_profile ? " as a colour profile" : "", "",
        [&] { is_profile ? void(read_profile(path)) : check_still_image(path); }, cache, diagnostics);
  }
  if (planned.is_waiting) return;
  const Job& job = *planned.job;
  const ImageSettings& settings = settings_of<ImageSettings>(job);
  std::set<std::string> owned = owned_files(*planned.view);
  planned.inputs = job.frozen_inputs ? *job.frozen_inputs : find_inputs(job, settings, owned, diagnostics);
  for (InputFile& input : planned.inputs) input.partners = partners_of(settings, input.item);
  check_outputs(planned, settings, std::move(owned), diagnostics);
}

Survey ImageKind::survey(const PlannedJob& planned, const PlanOptions& options) const {
  const std::optional<Shard>& shard = options.shard;
  Survey found;
  if (!planned.view) return found;
  const FolderView& view = *planned.view;
  const bool is_ours = planned.ownership.kind == Ownership::Kind::ours;
  const Ledger ledger(planned.job->output, view);
  std::atomic<std::int64_t> items = 0;
  std::atomic<std::int64_t> done = 0;
  std::atomic<std::int64_t> with_parts = 0;
  std::atomic<std::int64_t> failed = 0;
  std::atomic<std::uint64_t> bytes = 0;
  parallel_for(planned.item_count(), [&](std::int64_t index) {
    if (!planned.is_dealt_to(shard, index)) return;
    const InputFile& input = planned.inputs[index];
    bytes += size_or_zero(input.path);
    ++items;
    if (const std::optional<Record> record = is_ours ? ledger.finished(input, options.trust) : std::nullopt) {
      ++done;
      if (has_part(*record)) ++with_parts;
    } else if (is_ours && ledger.has_failed(input.item)) {
      ++failed;
    }
  });
  found = {.items = items,
           .items_done = done,
           .disk = bytes * saves_of(settings_of<ImageSettings>(*planned.job)).size()};
  try {
    if (!planned.inputs.empty()) {
      const CrashGuard guard(planned.inputs[0].path);
      const PixelFormat format = ImageReader::open(planned.inputs[0].path)->next_page().format;
      found.memory =
          PageWork::bytes_for(format) + settings_of<ImageSettings>(*planned.job).scratch_bytes(format);
    }
  } catch (const std::exception& error) {
    found.reason = std::string("the memory is unknown, since the first input is bad: ") + error.what();
  }
  if (!is_ours) return found;
  const bool is_closed = shard || (view.manifest && view.manifest->is_done &&
                                   has_intact_report(planned.job->output, *view.manifest) &&
                                   has_gathered(planned, *view.manifest, done));
  found.state = done == items && is_closed ? JobState::done : JobState::partial;
  if (found.state == JobState::partial && found.reason.empty()) {
    if (done == items) {
      const std::vector<std::string> names = gathered_files(settings_of<ImageSettings>(*planned.job));
      found.reason = "only its " + (names.empty() ? "" : join(names, ", ") + ", ") +
                     "report or manifest is left to write";
    } else if (view.manifest) {
      found.reason = "an input is new or changed, or an output is missing or damaged";
    }
  }
  if (failed > 0 && done + failed == items) {
    found.state = JobState::failed;
    found.reason = std::to_string(failed) + " of its files failed";
  }
  const std::optional<Reduce>& reduce = settings_of<ImageSettings>(*planned.job).reduce;
  if (reduce && !shard && found.state != JobState::done &&
      (done + failed < items || !view.manifest || !has_gathered(planned, *view.manifest, done)))
    describe_reduction(planned, reduce->file, with_parts, found);
  return found;
}

}  // namespace gridkiln
