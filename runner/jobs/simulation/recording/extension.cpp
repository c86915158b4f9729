#include "runner/jobs/simulation/recording/extension.hpp"

#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"
#include "runner/formats/csv.hpp"
#include "runner/jobs/simulation/kind.hpp"
#include "runner/jobs/simulation/recording/frames.hpp"
#include "runner/jobs/simulation/recording/snapshot_writer.hpp"
#include "runner/jobs/simulation/recording/stored_field.hpp"
#include "runner/store/folder_state.hpp"

namespace gridkiln {
namespace {

void append_range(Spool& to, const File& from, std::uint64_t begin, std::uint64_t end) {
  from.for_each_block(
      [&](std::uint64_t offset, std::string_view block) {
        if (offset + block.size() > begin) to.append(block.substr(std::max(begin, offset) - offset));
      },
      end);
}

class Extension {
 public:
  Extension(Claim& claim, const Identity& identity, const Model& model)
      : folder_(claim.folder()),
        view_(claim.view()),
        settings_(model.settings()),
        recording_(settings_.recording),
        earlier_steps_(claim.extended_steps().value()),
        identity_(sha256(identity.text())),
        snapshots_(folder_, {settings_, identity.job, [&model] { return model.drawing(); }}),
        probes_(folder_, kProbesFile) {
    snapshots_.spool().keep_earlier();
    probes_.keep_earlier();
  }

  /// False unless the earlier job is shorter and finished, and what is needed of it is intact.
  bool take_over_outputs(const std::function<TemperatureRange()>& default_range) {
    const auto is_intact = [&](const char* name) {
      const FileDigest* listed = view_.manifest->output(name);
      return listed != nullptr && has_digest(folder_.path(name), listed->sha256);
    };
    // After a kill, the identity may be of a longer job than the manifest.
    if (earlier_steps_ > settings_.steps || !view_.manifest || !view_.manifest->is_done ||
        !is_intact(kIdentityFile) || !is_intact(kTemperatureFile) ||
        (has_probes() && !is_intact(kProbesFile)))
      return false;
    const auto snapshot = [&](std::int64_t index) {
      return stored_field(folder_.path(kTemperatureFile), settings_.grid, settings_.precision, index);
    };
    Checkpoint checkpoint{identity_, earlier_steps_, recording_.range ? *recording_.range : default_range()};
    snapshots_.start();
    for (std::int64_t index = 0; index < recording_.snapshots.count_before(earlier_steps_ + 1); ++index)
      snapshots_.append(snapshot(index));
    checkpoint.spools[kTemperatureFile] = snapshots_.spool().mark();
    if (has_probes()) {  // a checkpoint precedes the row of its state
      std::size_t last_row = 0;
      for_each_csv_row(folder_.path(kProbesFile), [&](std::string_view row) { last_row = row.size(); });
      const File rows(folder_.path(kProbesFile), File::Mode::read);
      probes_.start();
      append_range(probes_, rows, 0, rows.size() - last_row);
      checkpoint.spools[kProbesFile] = probes_.mark();
    }
    save_checkpoint(folder_.work_path(), checkpoint,
                    snapshot(recording_.snapshots.count_before(earlier_steps_)));
    return true;
  }

  /// Only the skeleton of temperature.h5 depends on the number of steps.
  bool take_over_checkpoint() {
    for (const std::string& path : list_checkpoints(folder_.work_path())) {
      std::optional<Checkpoint> checkpoint = load_checkpoint(path, settings_.field_bytes());
      if (!checkpoint || checkpoint->state >= earlier_steps_ || checkpoint->state > settings_.steps ||
          !checkpoint->spools.contains(kTemperatureFile))
        continue;
      if (checkpoint->identity == identity_) return true;
      SpoolMark& mark = checkpoint->spools[kTemperatureFile];
      Spool copied(folder_, kTemperatureFile);
      Spool& earlier = is_chunked(recording_) ? snapshots_.spool() : copied;
      if (checkpoint->identity != sha256(view_.identity.value_or("")) || !earlier.resume(mark)) continue;
      const Schedule& schedule = recording_.snapshots;
      const bool is_at_the_end = checkpoint->state == schedule.last;
      const bool lacks_last = is_at_the_end && !schedule.is_last_due_anyway();
      if (!is_chunked(recording_)) {
        const std::int64_t held = is_at_the_end ? schedule.count() - (lacks_last ? 1 : 0)
                                                : schedule.count_before(checkpoint->state + 1);
        snapshots_.start();
        append_range(snapshots_.spool(), earlier.file(), mark.size - held * settings_.field_bytes(),
                     mark.size);
      }
      const Field cells = checkpoint_cells(path, settings_.grid, settings_.precision);
      if (lacks_last) snapshots_.append(cells);
      mark = snapshots_.spool().mark();
      checkpoint->identity = identity_;
      save_checkpoint(folder_.work_path(), *checkpoint, cells);
      return true;
    }
    return false;
  }

  /// Other steps may need other digits, and a frame may be off the new schedule.
  void rename_frames() {
    std::set<std::string> obsolete;
    view_.for_each_record([&](const Record& record) {
      for (const FileDigest& frame : record.outputs) {
        if (!recording_.frames || parent_of(frame.path) != kFramesFolder) continue;
        const std::int64_t state = recording_.axes.state_at(stem_of(frame.path)).value_or(-1);
        const std::string name =
            state >= 0 && recording_.frames->has(state) ? frame_name(recording_, state) : "";
        if (name == frame.path) continue;
        obsolete.insert(folder_.path(frame.path));
        if (name.empty() || !has_digest(folder_.path(frame.path), frame.sha256)) continue;
        folder_.note({.outputs = {{name, frame.sha256}}});
        rename_file(folder_.path(frame.path), folder_.path(name));
      }
    });
    if (obsolete.empty()) return;
    for (const std::string& path : obsolete) remove_file(path);
    folder_.sync_journal();
    if (exists(folder_.path(kFramesFolder))) sync_folder(folder_.path(kFramesFolder));
  }

 private:
  [[nodiscard]] bool has_probes() const { return !recording_.probe_names.empty(); }

  OutputFolder& folder_;
  const FolderView& view_;
  const SimulationSettings& settings_;
  const Recording& recording_;
  std::int64_t earlier_steps_;
  std::string identity_;  // its digest
  SnapshotWriter snapshots_;
  Spool probes_;
};

}  // namespace

void extend_earlier_run(Claim& claim, const Identity& identity, const Model& model,
                        const std::function<TemperatureRange()>& default_range) {
  require_disk(claim.folder().path(), disk_need(model.settings()));
  make_folders(claim.folder().work_path());
  {
    Extension extension(claim, identity, model);
    if (!extension.take_over_outputs(default_range) && !extension.take_over_checkpoint())
      log::warn("{} has no intact state to go on from; starting again", display_path(claim.folder().path()));
    extension.rename_frames();
  }
  claim.look_again();
}

}  // namespace gridkiln
