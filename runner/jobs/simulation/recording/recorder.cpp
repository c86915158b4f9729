#include "runner/jobs/simulation/recording/recorder.hpp"

#include "kernels/device/parallel.hpp"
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

Recorder::Recorder(OutputFolder& folder, const FolderView& view, const Model& model, Setup setup)
    : folder_(folder),
      model_(model),
      settings_(model.settings()),
      recording_(settings_.recording),
      setup_(std::move(setup)),
      snapshots_(folder, {settings_, setup_.job, [&model] { return model.drawing(); }}),
      probes_(folder, kProbesFile),
      for_report_(settings_) {
  view.for_each_record([&](const Record& record) {
    for (const FileDigest& output : record.outputs) {
      const std::string& name = output.path;
      if (name.starts_with(kFramesFolder) || name == kTemperatureFile || name == kFinalImage ||
          name == kProbesFile)
        earlier_outputs_.emplace(output.path, output.sha256);
    }
  });
}

std::optional<std::pair<Checkpoint, Field>> Recorder::resume() {
  const RunningTotals kept = model_.totals();
  const auto has_totals = [&](const RunningTotals& found) {
    return found.whole.size() == kept.whole.size() &&
           (found.by_surface.empty() || found.by_surface.size() == kept.by_surface.size());
  };
  for (const std::string& path : list_checkpoints(folder_.work_path())) {
    std::optional<Checkpoint> checkpoint =
        load_checkpoint(path, settings_.field_bytes(), recording_.has_peak);
    if (checkpoint && recording_.has_peak)
      checkpoint->totals.peaks = checkpoint_cells(path, settings_.grid, settings_.precision, true);
    if (checkpoint && has_totals(checkpoint->totals) && take_over(*checkpoint)) {
      const Field cells = checkpoint_cells(path, settings_.grid, settings_.precision);
      if (recording_.frames && checkpoint->state == recording_.frames->last)
        record_frame(checkpoint->state, cells.slice(recording_.slice));
      return std::pair{*checkpoint, cells};
    }
    log::warn("{}{}; going back further", display_path(path),
              checkpoint ? " does not match the files written up to it" : " is damaged");
    try_to_remove(path);
  }
  return std::nullopt;
}

bool Recorder::take_over(const Checkpoint& checkpoint) {
  if (checkpoint.identity != setup_.identity || checkpoint.state < 0 ||
      checkpoint.state > recording_.snapshots.last)
    return false;
  const auto resumes = [&](Spool& spool, const char* name) {
    return checkpoint.spools.contains(name) && spool.resume(checkpoint.spools.at(name));
  };
  if (!resumes(snapshots_.spool(), kTemperatureFile)) return false;
  if (!recording_.probe_names.empty() && !resumes(probes_, kProbesFile)) return false;
  range_ = checkpoint.range;
  if (!recording_.frames) return true;
  const Schedule& frames = *recording_.frames;
  for (std::int64_t index = 0; index < frames.count() - 1 && frames[index] <= checkpoint.state; ++index) {
    const std::string name = frame_name(recording_, frames[index]);
    const auto [first, last] = earlier_outputs_.equal_range(name);
    const auto intact = std::find_if(
        first, last, [&](const auto& noted) { return has_digest(folder_.path(name), noted.second); });
    if (intact == last) return false;
    remember({name, intact->second});
  }
  return true;
}

void Recorder::start(TemperatureRange range, DiskNeed need) {
  range_ = recording_.range.value_or(range);
  snapshots_.spool().discard_earlier();
  probes_.discard_earlier();
  require_disk(folder_.path(), need);
  snapshots_.start();
  if (recording_.probe_names.empty()) return;
  probes_.start();
  probes_.append(probe_header(recording_));
  for_report_.curves.emplace(recording_);
}

Raster Recorder::coloured(const Field& plane, TemperatureRange range, std::vector<std::uint8_t> spare) const {
  const Mesh& mesh = settings_.mesh();
  return colour_frame(
      plane, PixelMap::of(mesh, recording_.slice, frame_size(mesh, recording_.slice, recording_.max_size)),
      recording_.colormap.value_or(Colormap::inferno), range, std::move(spare));
}

void Recorder::require_finite(std::int64_t state, const Field& plane) const {
  for (const Box& slab : plane.slabs()) {
    if (!is_finite(plane.read(slab), settings_.has_holes)) throw NotFinite(recording_.axes, state);
  }
}

void Recorder::record_frame(std::int64_t state, const Field& plane) {
  const std::string name = frame_name(recording_, state);
  if (!recording_.colormap) {
    require_finite(state, plane);
    const SampleType type =
        plane.precision() == Precision::float32 ? SampleType::float32 : SampleType::float64;
    write_image(name, {.size = picture_size(plane.grid()), .type = type}, [&](int top, int count) {
      return static_cast<const std::uint8_t*>(plane.read(top, top + count).cells);
    });
    return for_report_.strip.offer(state, plane, range_);
  }
  if (!frames_.empty() && frames_.front().wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    wait_for_frames(frames_.size() - 1);
  auto draw = [this, state, plane, spare = std::exchange(spare_frame_, {})]() mutable {
    require_finite(state, plane);
    return coloured(plane, range_, std::move(spare));
  };
  // Several frames go on while the field moves on, a thread each. A large plane is not kept for that.
  const auto save = [this, name, state](Raster frame) {
    write_image(name, frame.format, rows_of(frame.format, frame.bytes.data()));
    for_report_.strip.offer(state, report::PixelView{frame.format, frame.bytes.data()}, range_);
    return frame;
  };
  const auto start = [&](auto get_frame) {
    frames_.push_back(std::async(setup_.frames_at_once > 1 ? std::launch::async : std::launch::deferred,
                                 [save, get_frame = std::move(get_frame)]() mutable {
                                   const Solitude solitude;
                                   return save(get_frame());
                                 }));
  };
  if (plane.lies_on_host() && plane.size() * setup_.frames_at_once <= setup_.bytes_for_planes) {
    start(std::move(draw));
  } else {
    start([frame = draw()]() mutable { return std::move(frame); });
  }
  wait_for_frames(setup_.frames_at_once - 1);
}

void Recorder::record(std::int64_t state, const Field& field) {
  if (recording_.frames && recording_.frames->has(state)) record_frame(state, field.slice(recording_.slice));
  if (!recording_.snapshots.has(state)) return;
  snapshots_.append(field, state);
  for (const Field& derived : model_.derived_fields(field, state)) snapshots_.append(derived);
}

void Recorder::add_probe_rows(std::span<const std::int64_t> states, const double* values,
                              std::size_t stride) {
  const std::size_t probes = recording_.probe_names.size();
  if (probes == 0) return;
  std::string rows;
  for (std::size_t row = 0; row < states.size(); ++row) {
    append_probe_row(rows, recording_.axes, states[row], {values + row * stride, probes},
                     settings_.precision);
    if (for_report_.curves) for_report_.curves->add_state(states[row], values + row * stride);
  }
  probes_.append(rows);
}

void Recorder::checkpoint(std::int64_t state, const Field& field) {
  wait_for_frames(0);
  Checkpoint checkpoint{setup_.identity, state, range_, {}, model_.totals()};
  checkpoint.spools[kTemperatureFile] = snapshots_.spool().mark();
  if (!recording_.probe_names.empty()) checkpoint.spools[kProbesFile] = probes_.mark();
  if (exists(folder_.path(kFramesFolder))) sync_folder(folder_.path(kFramesFolder));
  folder_.sync_journal();
  save_checkpoint(folder_.work_path(), checkpoint, field);
}

void Recorder::finish(const Field& field, const FieldSummary& summary) {
  for_report_.frame_range = range_;
  const Raster frame = coloured(field.slice(recording_.slice), final_range(recording_, range_, summary));
  write_image(kFinalImage, frame.format, rows_of(frame.format, frame.bytes.data()));
  wait_for_frames(0);
  if (!recording_.probe_names.empty()) remember(probes_.publish());
  remember(snapshots_.publish());
  snapshots_.spool().close();
}

NotFinite Recorder::earliest(const NotFinite& known) {
  try {
    wait_for_frames(0);
  } catch (const NotFinite& other) {
    if (other.state < known.state) return other;
  } catch (const std::exception& error) {
    log::debug("{}", error.what());  // the first cause is the one to report
  }
  return known;
}

std::vector<FileDigest> Recorder::outputs() {
  frames_.clear();
  // A job that fails sooner than an earlier try must still own that try's files, the damaged ones too.
  for (const auto& [name, digest] : earlier_outputs_) {
    if (!outputs_.contains(name) && exists(folder_.path(name))) outputs_[name] = {name, digest};
  }
  return mapped(outputs_, [](const auto& entry) { return entry.second; });
}

void Recorder::write_image(const std::string& name, const PixelFormat& format, const RowSource& rows) {
  PendingFile pending = folder_.create(name);
  write_still_image(pending.file(), format, rows);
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
    std::future<Raster> oldest = std::move(frames_.front());
    frames_.pop_front();
    spare_frame_ = oldest.get().bytes;
  }
}

}  // namespace gridkiln
