#include "runner/jobs/simulation/recording/recorder.hpp"

#include "runner/base/files/file_stamp.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/formats/csv.hpp"
#include "runner/formats/image/image_writer.hpp"
#include "runner/jobs/simulation/recording/frames.hpp"

namespace gridkiln {
namespace {

std::string probe_header(const Recording& recording) {
  std::string header = "time";
  for (const std::string& name : recording.probe_names) header += "," + csv_field(name);
  return header + "\n";
}

/// `values` has one for each probe. Throws NotFinite.
void append_probe_row(std::string& rows, const Axes& axes, std::int64_t state, std::span<const double> values,
                      Precision precision) {
  rows += axes.time_text(state);
  for (const double value : values) {
    if (!std::isfinite(value)) throw NotFinite(axes, state);
    rows += ',';
    rows += precision == Precision::float32 ? number_text(static_cast<float>(value)) : number_text(value);
  }
  rows += '\n';
}

}  // namespace

std::int64_t next_recorded_state(const Recording& recording, std::int64_t state) {
  const std::int64_t snapshot = recording.snapshots.next(state);
  return recording.frames ? std::min(snapshot, recording.frames->next(state)) : snapshot;
}

Recorder::Recorder(OutputFolder& folder, const FolderView& view, Setup setup)
    : folder_(folder),
      setup_(std::move(setup)),
      snapshots_(
          folder,
          {setup_.grid, setup_.precision, setup_.recording.snapshots, setup_.recording.axes, setup_.job},
          setup_.recording.compresses),
      probes_(folder, kProbesFile),
      for_report_(setup_.recording) {
  view.for_each_record([&](const Record& record) {
    for (const FileDigest& output : record.outputs) {
      const std::string& name = output.path;
      if (name.starts_with(kFramesFolder) || name == kTemperatureFile || name == kFinalImage ||
          name == kProbesFile)
        earlier_outputs_.emplace(output.path, output.sha256);
    }
  });
}

std::optional<Checkpoint> Recorder::resume(Field& field, std::size_t totals) {
  for (const std::string& path : list_checkpoints(folder_.work_path())) {
    std::optional<Checkpoint> checkpoint = load_checkpoint(path, field);
    if (checkpoint && checkpoint->totals.size() == totals && take_over(*checkpoint)) return checkpoint;
    log::warn("{}{}; going back further", display_path(path),
              checkpoint ? " does not match the files written up to it" : " is damaged");
    try_to_remove(path);
  }
  return std::nullopt;
}

bool Recorder::take_over(const Checkpoint& checkpoint) {
  const Recording& recording = setup_.recording;
  if (checkpoint.identity != setup_.identity || checkpoint.state < 0 ||
      checkpoint.state > recording.snapshots.last)
    return false;
  const auto resumes = [&](Spool& spool, const char* name) {
    return checkpoint.spools.contains(name) && spool.resume(checkpoint.spools.at(name));
  };
  if (!resumes(snapshots_.spool(), kTemperatureFile)) return false;
  if (!recording.probe_names.empty() && !resumes(probes_, kProbesFile)) return false;
  range_ = checkpoint.range;
  if (!recording.frames) return true;
  const Schedule& frames = *recording.frames;
  for (std::int64_t index = 0; index < frames.count() && frames[index] <= checkpoint.state; ++index) {
    const std::string name = frame_name(recording, frames[index]);
    const auto [first, last] = earlier_outputs_.equal_range(name);
    const auto intact = std::find_if(
        first, last, [&](const auto& noted) { return has_digest(folder_.path(name), noted.second); });
    if (intact == last) return false;
    remember({name, intact->second});
  }
  return true;
}

void Recorder::start(TemperatureRange range, DiskNeed need) {
  range_ = setup_.recording.range.value_or(range);
  snapshots_.spool().discard_earlier();
  probes_.discard_earlier();
  require_disk(folder_.path(), need);
  snapshots_.start();
  if (setup_.recording.probe_names.empty()) return;
  probes_.start();
  probes_.append(probe_header(setup_.recording));
  for_report_.curves.emplace(setup_.recording);
}

void Recorder::record(std::int64_t state, const Field& field) {
  const Recording& recording = setup_.recording;
  if (!is_finite(field)) throw NotFinite(recording.axes, state);
  if (recording.frames && recording.frames->has(state)) {
    const std::string name = frame_name(recording, state);
    if (recording.colormap) {
      // Encoding is the slow part and needs only the small frame, so several go on while the field moves on.
      auto encode = [this, name, state,
                     frame = colour_frame(field, *recording.colormap, range_, recording.max_size)] {
        write_image(name, frame.format, frame.bytes.data());
        for_report_.strip.offer(state, {frame.format, frame.bytes.data()}, range_);
      };
      frames_.push_back(std::async(setup_.frames_at_once > 1 ? std::launch::async : std::launch::deferred,
                                   std::move(encode)));
      wait_for_frames(setup_.frames_at_once - 1);
    } else {
      const report::PixelView cells = report::view_of(field);
      write_image(name, cells.format, cells.pixels);
      for_report_.strip.offer(state, cells, range_);
    }
  }
  if (recording.snapshots.has(state)) snapshots_.append(field);
}

void Recorder::add_probe_rows(std::span<const std::int64_t> states, const double* values,
                              std::size_t stride) {
  const std::size_t probes = setup_.recording.probe_names.size();
  if (probes == 0) return;
  std::string rows;
  for (std::size_t row = 0; row < states.size(); ++row) {
    append_probe_row(rows, setup_.recording.axes, states[row], {values + row * stride, probes},
                     setup_.precision);
    if (for_report_.curves) for_report_.curves->add_state(states[row], values + row * stride);
  }
  probes_.append(rows);
}

void Recorder::checkpoint(std::int64_t state, const Field& field, std::vector<double> totals) {
  wait_for_frames(0);
  Checkpoint checkpoint{setup_.identity, state, range_, {}, std::move(totals)};
  checkpoint.spools[kTemperatureFile] = snapshots_.spool().mark();
  if (!setup_.recording.probe_names.empty()) checkpoint.spools[kProbesFile] = probes_.mark();
  if (exists(folder_.path(kFramesFolder))) sync_folder(folder_.path(kFramesFolder));
  folder_.sync_journal();
  save_checkpoint(folder_.work_path(), checkpoint, field);
}

void Recorder::finish(const Field& field, const FieldSummary& summary) {
  const Recording& recording = setup_.recording;
  for_report_.frame_range = range_;
  const TemperatureRange range = final_range(recording, range_, summary);
  const Raster frame =
      colour_frame(field, recording.colormap.value_or(Colormap::inferno), range, recording.max_size);
  write_image(kFinalImage, frame.format, frame.bytes.data());
  wait_for_frames(0);
  if (!recording.probe_names.empty()) remember(probes_.publish());
  remember(snapshots_.publish());
  snapshots_.spool().close();
}

std::vector<FileDigest> Recorder::outputs() {
  frames_.clear();
  // A job that fails sooner than an earlier try must still own that try's files, the damaged ones too.
  for (const auto& [name, digest] : earlier_outputs_) {
    if (!outputs_.contains(name) && exists(folder_.path(name))) outputs_[name] = {name, digest};
  }
  return mapped(outputs_, [](const auto& entry) { return entry.second; });
}

void Recorder::write_image(const std::string& name, const PixelFormat& format, const void* pixels) {
  PendingFile pending = folder_.create(name);
  write_still_image(pending.file(), format, pixels);
  // Hashing has to read the file anyway, so the report need not read it again.
  const bool is_kept = name == kFinalImage && pending.file().size() <= report::kLargestCopy;
  if (is_kept) for_report_.final_image = pending.file().read_all();
  const Record record{
      .outputs = {{name, is_kept ? sha256(for_report_.final_image) : sha256(pending.file())}}};
  folder_.publish(record, {&pending, 1});
  remember(record.outputs[0]);
}

void Recorder::remember(FileDigest output) {
  if (output.stamp.empty()) output.stamp = stamp_of(folder_.path(output.path)).text;
  const std::scoped_lock lock(outputs_mutex_);
  outputs_[output.path] = output;
}

void Recorder::wait_for_frames(std::size_t at_most) {
  while (frames_.size() > at_most) {
    std::future<void> oldest = std::move(frames_.front());
    frames_.pop_front();
    oldest.get();
  }
}

}  // namespace gridkiln
