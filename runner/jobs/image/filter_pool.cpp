#include "runner/jobs/image/filter_pool.hpp"

#include <algorithm>
#include <atomic>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/digest.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/system/crash_guard.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/progress.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/system/stop.hpp"
#include "runner/formats/image/image_reader.hpp"
#include "runner/jobs/image/kind.hpp"
#include "runner/store/disk_space.hpp"
#include "runner/store/folder_state.hpp"

namespace gridkiln {
namespace {

std::list<WatchedFile> watch_partners(const InputFile& input) {
  std::list<WatchedFile> partners;
  for (const std::string& path : input.partners) {
    if (!exists(path)) throw ImageError("combine: its partner " + display_path(path) + " is missing");
    partners.emplace_back(path);
  }
  return partners;
}

std::vector<PendingFile> create_outputs(Claim& claim, const std::vector<Save>& saves,
                                        const std::string& item) {
  std::vector<PendingFile> files;
  files.reserve(saves.size());
  for (const Save& save : saves) files.push_back(claim.folder().create(output_name(save, item)));
  return files;
}

}  // namespace

void redraw_outlines(const PlannedJob& planned, Claim& claim, const InputFile& input,
                     report::BeforeAndAfter& sample) {
  const auto& settings = settings_of<ImageSettings>(*planned.job);
  try {
    const CrashGuard guard(input.path);
    MemoryGate gate(Device{}, 1);
    FileFilter filter({settings, Device{}, nullptr, gate,
                       [&](const std::string& path) { return claim.copy_of(path); },
                       claim.folder().work_path(), [&] { return !sample.outlines.caption.empty(); }});
    filter.run({input.item, WatchedFile(input.path), watch_partners(input),
                create_outputs(claim, saves_of(settings), input.item)},
               true, &sample);
  } catch (const std::exception& error) {
    sample.outlines = report::missing_preview(error);
  }
}

std::string filter_task(const PlannedJob& planned, std::size_t input) {
  return planned.job->output + "\n" + planned.inputs[input].path;
}

FilterPool::FilterPool(const PlannedJob& planned, const RunContext& context, Claim& claim,
                       const Ledger& ledger, BatchReport& report)
    : planned_(planned),
      job_(*planned.job),
      context_(context),
      claim_(claim),
      ledger_(ledger),
      report_(report),
      settings_(settings_of<ImageSettings>(job_)),
      saves_(saves_of(settings_)),
      jpeg_(open_gpu_codec()),
      owned_(owned_files(claim.view())) {
  claim_.begin();
}

std::unique_ptr<GpuJpeg> FilterPool::open_gpu_codec() {
  if (!settings_.wants_gpu_codec) return nullptr;
  try {
    if (!context_.device().is_gpu()) throw DeviceError("the job runs on the CPU");
    return GpuJpeg::open(context_.device());
  } catch (const DeviceError& error) {
    codec_warning_ = std::string("using the CPU codec in place of nvJPEG, since ") + error.what();
    log::warn("{}: {}", job_.name, codec_warning_);
    return nullptr;
  }
}

int FilterPool::affordable_threads() const {
  constexpr std::size_t kForTheProcess = 16;
  constexpr std::size_t kForTheGpu = 64;
  const std::size_t reserved = kForTheProcess + (context_.device().is_gpu() ? kForTheGpu : 0);
  const std::size_t limit = open_file_limit();
  const std::size_t for_a_file = 3 + 2 * saves_.size() + 2 * settings_.steps<Combine>().size();
  return static_cast<int>(
      std::clamp<std::size_t>((limit - std::min(limit, reserved)) / for_a_file, 1, thread_count()));
}

void FilterPool::measure(std::span<const std::size_t> inputs) {
  constexpr std::uint64_t kLargestGrouped = 512 << 10;
  is_small_jpeg_.resize(planned_.inputs.size());
  const ImageFormat* const jpeg = format_named("jpeg");
  std::atomic<std::uint64_t> bytes = 0;
  parallel_for(std::ssize(inputs), [&](std::int64_t at) {
    const std::string& path = planned_.inputs[inputs[at]].path;
    const std::uint64_t size = size_or_zero(path);
    bytes += size;
    is_small_jpeg_[inputs[at]] = size <= kLargestGrouped && format_by_extension(path) == jpeg ? 1 : 0;
  });
  warn_if_disk_may_fill(job_.name, claim_.folder().path(saves_.back().folder),
                        {.most = static_cast<double>(bytes) * static_cast<double>(saves_.size())});
}

std::vector<FilterPool::Group> FilterPool::group(std::span<const std::size_t> inputs,
                                                 std::size_t largest) const {
  std::vector<Group> groups;
  for (; !inputs.empty(); inputs = inputs.subspan(groups.back().size())) {
    std::size_t size = 0;
    while (size < std::min(largest, inputs.size()) && is_small_jpeg_[inputs[size]] != 0) ++size;
    groups.push_back(inputs.first(std::max<std::size_t>(size, 1)));
  }
  return groups;
}

void FilterPool::filter(std::vector<std::size_t> inputs, const StopCheck& should_stop,
                        const Receiver& receive) {
  measure(inputs);
  Progress progress({job_.name, 0, std::ssize(inputs), "files", "file"});
  const Receiver count_and_receive = [&](std::size_t input, Record record) {
    receive(input, std::move(record));
    progress.add(1);
  };
  const auto suspicion = [&](std::size_t input) {
    return CrashGuard::suspicion(filter_task(planned_, input));
  };
  const auto others = std::stable_partition(inputs.begin(), inputs.end(), suspicion);
  std::ranges::stable_sort(inputs.begin(), others, std::greater{}, suspicion);
  run_threads({inputs.begin(), others}, 1, should_stop, count_and_receive);
  run_threads({others, inputs.end()}, affordable_threads(), should_stop, count_and_receive);
  // Threads that waited for memory could not help with an image's tiles.
  if (!put_off_.empty()) return_freed_memory();
  std::ranges::sort(put_off_);
  run_threads(std::exchange(put_off_, {}), 1, should_stop, count_and_receive);
}

void FilterPool::run_threads(std::span<const std::size_t> inputs, int threads, const StopCheck& should_stop,
                             const Receiver& receive) {
  if (inputs.empty()) return;
  threads = static_cast<int>(std::min<std::size_t>(threads, inputs.size()));
  MemoryGate gate(context_.device(), threads);
  // Groups must leave no thread idle, and a file that may have crashed a codec stays alone.
  const bool decodes_together =
      context_.device().is_gpu() && !jpeg_ && CrashGuard::suspicion(filter_task(planned_, inputs[0])) == 0;
  const std::vector<Group> groups =
      group(inputs, decodes_together ? std::min({jpeg::kMostTogether, inputs.size() / threads,
                                                 gate.share() / 2 / JpegGroup::kBytesEach})
                                     : 1);
  std::atomic<std::size_t> next = 0;
  parallel_for(threads, [&](std::int64_t /*thread*/) {
    FileFilter filter({settings_, context_.device(), jpeg_.get(), gate,
                       [&](const std::string& path) { return claim_.copy_of(path); },
                       claim_.folder().work_path(), [&] { return should_stop(0); }});
    double longest = 0;
    try {
      for (std::size_t turn = next++; turn < groups.size() && !should_stop(longest); turn = next++) {
        const std::vector<std::unique_ptr<WatchedFile>> held = read_ahead(filter, groups[turn]);
        for (std::size_t at = 0; at < held.size() && (at == 0 || !should_stop(longest)); ++at) {
          const Stopwatch clock;
          if (std::optional<Record> record = filter_file(filter, groups[turn][at], held[at].get()))
            receive(groups[turn][at], std::move(*record));
          longest = std::max(longest, clock.seconds());
        }
        filter.end_group();
      }
    } catch (...) {
      next = groups.size();
      throw;
    }
  });
}

std::vector<std::unique_ptr<WatchedFile>> FilterPool::read_ahead(FileFilter& filter, Group group) const {
  std::vector<std::unique_ptr<WatchedFile>> held(group.size());
  if (group.size() == 1) return held;
  const auto attempt = [&](std::size_t input, const std::function<void()>& work) {
    try {
      const CrashGuard guard(filter_task(planned_, input));
      work();
    } catch (const DeviceError&) {
      throw;
    } catch (const std::exception& error) {
      log::debug("{}: {}", job_.name, error.what());  // the file meets it again in its own turn
    }
  };
  for (std::size_t at = 0; at < group.size(); ++at) {
    attempt(group[at], [&] {
      held[at] = std::make_unique<WatchedFile>(planned_.inputs[group[at]].path);
      if (held[at]->is_held()) filter.add_to_group(*held[at]);
    });
  }
  attempt(group[0], [&] { filter.decode_group(); });
  return held;
}

std::optional<Record> FilterPool::filter_file(FileFilter& filter, std::size_t index,
                                              const WatchedFile* held) {
  const InputFile& input = planned_.inputs[index];
  Record record{.item = input.item, .input = {input.path, ""}};
  // A change of permissions or a new hard link looks like a change too, so it gets a second try.
  for (bool is_last_try = false;; is_last_try = true) {
    try {
      std::optional<WatchedFile> fresh;
      const WatchedFile& watched =
          held != nullptr && !is_last_try
              ? *held
              : fresh.emplace(input.path,
                              std::min<std::uint64_t>(kMostReusedBytes, filter.gate().share() / 4));
      if (!try_to_publish(filter, index, watched, record)) return std::nullopt;
    } catch (const DeviceError&) {
      throw;  // every other file would fail the same way
    } catch (const FileChanged& error) {
      record.input = {input.path, ""};
      if (!is_last_try) continue;
      fail(record, error.what());
    } catch (const std::exception& error) {
      if (dynamic_cast<const OutOfMemory*>(&error) != nullptr && filter.gate().is_shared()) {
        const std::scoped_lock lock(mutex_);
        put_off_.push_back(index);
        return std::nullopt;
      }
      fail(record, cause_of(error));
    }
    return record;
  }
}

/// Fills in `record` as far as it gets. False if the file was abandoned for a stop.
bool FilterPool::try_to_publish(FileFilter& filter, std::size_t index, const WatchedFile& watched,
                                Record& record) {
  const InputFile& input = planned_.inputs[index];
  record.partners.clear();
  std::list<WatchedFile> partners;
  // The digests of large files are made meanwhile. False if a signal has cut one short.
  const auto note_sources = [&] {
    record.input = {input.path, watched.sha256(), watched.stamp()};
    for (const WatchedFile& partner : partners)
      record.partners.push_back({partner.path(), partner.sha256(), partner.stamp()});
    if (record.input.sha256.empty() || std::ranges::count(record.partners, "", &FileDigest::sha256) > 0)
      return false;
    watched.require_unchanged();
    for (const WatchedFile& partner : partners) partner.require_unchanged();
    return true;
  };
  std::vector<PendingFile> files;
  std::vector<std::unique_ptr<GrowingDigest>> digests;
  std::optional<CrashGuard> guard;
  FileFilter::Result result;
  try {
    partners = watch_partners(input);
    files = create_outputs(claim_, saves_, input.item);
    digests =
        mapped(files, [](const PendingFile& file) { return std::make_unique<GrowingDigest>(file.file()); });
    guard.emplace(filter_task(planned_, index));
    result = filter.run({input.item, watched, partners, files, digests}, input.codec == "cpu",
                        report_.sample_of(index));
  } catch (const std::exception&) {
    if (!note_sources()) return false;  // or a file that is being written would be called damaged
    throw;
  } catch (...) {
    if (!note_sources()) return false;
    throw ImageError("a codec gave up on it, and named no cause");
  }
  if (!result.is_complete || !note_sources()) return false;
  record.codec = result.used_gpu_codec ? "gpu" : "cpu";
  if (result.used_gpu_codec && result.fell_back) record.codec = "mixed";
  if (result.fell_back) result.warnings.emplace("nvJPEG cannot take this file, so the CPU codec does");
  record.warnings.assign(result.warnings.begin(), result.warnings.end());
  // It goes with the file, since another run of the same batch may well have a GPU.
  if (!codec_warning_.empty()) record.warnings.push_back(codec_warning_);
  for (const Save& save : saves_) {
    const File& file = files[record.outputs.size()].file();
    const std::optional<std::string> digest =
        digests[record.outputs.size()]->finish(StopControl::is_signalled);
    if (!digest) return false;
    record.outputs.push_back({output_name(save, input.item), *digest});
    if (save.kind != Save::Kind::part) require_right_to_write(record.outputs.back(), file);
  }
  for (const PendingFile& file : files) guard->note_output(file.file().label());
  claim_.folder().publish(record, files);
  stamp_outputs(job_.output, record);
  warn_once(input, result.warnings);
  return true;
}

/// A file that no journal names is taken for this job's own only if it has the very same bytes; or, where the
/// job has no manifest, the same pixels, since an earlier version's encoder wrote other bytes.
void FilterPool::require_right_to_write(const FileDigest& output, const File& fresh) const {
  const std::string path = claim_.folder().path(output.path);
  if (owned_.contains(output.path) || !exists(path) || has_digest(path, output.sha256)) return;
  try {
    const FolderView& view = claim_.view();
    if (view.identity && !view.manifest && view.withdrawn.empty() && have_same_pixels(path, fresh.path()))
      return log::warn("{}: replacing {}, which no manifest lists, and which has the result's pixels",
                       job_.name, display_path(path));
  } catch (const ImageError& error) {
    log::debug("{}: {}", display_path(path), error.what());
  }
  throw std::runtime_error(in_the_way(job_.output, output.path));
}

/// Outputs of an earlier version of the input go, since they would pass for its result. Others stay on
/// record, because the failure may be a passing one.
void FilterPool::fail(Record& record, const std::string& error) {
  log::error("{}: {}: {}", job_.name, display_path(record.input.path), error);
  const bool is_outdated = !record.input.sha256.empty() && !ledger_.has_outputs_of(record);
  const std::vector<FileDigest> fresh = record.outputs;
  record = {.item = record.item, .input = record.input, .error = error, .partners = record.partners};
  try {
    for (const Save& save : saves_) {
      const std::string name = output_name(save, record.item);
      if (!exists(claim_.folder().path(name))) continue;
      const FileDigest found{name, sha256_of_file(claim_.folder().path(name))};
      if (std::ranges::count(fresh, found) != 0 || (owned_.contains(name) && !is_outdated)) {
        record.outputs.push_back(found);
      } else if (owned_.contains(name)) {
        remove_file(claim_.folder().path(name));
      }
    }
    claim_.folder().note(record);
  } catch (const FileError& second) {
    log::debug("{}", second.what());  // the first cause is the one to report
  }
}

void FilterPool::warn_once(const InputFile& input, const std::set<std::string>& warnings) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& warning : warnings) {
    const bool is_first = warned_.insert(warning).second;
    (is_first ? log::warn : log::debug)("{}: {}: {}{}", job_.name, display_path(input.path), warning,
                                        is_first ? " (said once for this job)" : "");
  }
}

}  // namespace gridkiln
