#include "runner/jobs/image/file_filter.hpp"

#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/system/stopwatch.hpp"
#include "runner/formats/image/sidecars.hpp"
#include "runner/jobs/image/kind.hpp"
#include "runner/jobs/image/page_work.hpp"
#include "runner/jobs/image/stored_samples.hpp"
#include "runner/report/page.hpp"

namespace gridkiln {
namespace {

/// Encoding these samples again would change them, and the save asks for no change: the file is its own copy.
bool is_best_copied(const Page& page, const SaveOptions& options) {
  return !page.survives_reencoding && !page.was_converted && page.orientation == 1 &&
         options.format == page.file_format && options.depth.value_or(page.format.type) == page.format.type &&
         !options.quality && options.compression.empty() && !options.strips_metadata;
}

SaveOptions with_format(SaveOptions options, const PendingFile& output) {
  if (options.format == nullptr) options.format = format_by_extension(output.file().label());
  if (options.format == nullptr)
    throw ImageError("its name gives no format that can be written; choose one with save: {format: ...}");
  return options;
}

}  // namespace

/// One file's pages, through the chain and into its outputs.
class FileFilter::Pass {
 public:
  Pass(FileFilter& filter, const WatchedFile& input, std::span<const PendingFile> outputs, GpuJpeg* jpeg,
       report::BeforeAndAfter* sample)
      : filter_(filter),
        input_(input),
        jpeg_(jpeg),
        sample_(sample),
        reader_(ImageReader::open(input.open(), filter.read_options())),
        writers_(outputs.size()) {
    for (const Save& save : saves_of(filter.setup_.settings)) {
      const PendingFile& output = outputs[setups_.size()];
      setups_.push_back({output.file(), with_format(save.options, output), reader_->page_count(),
                         filter.setup_.scratch_folder});
    }
  }

  Result run(Device device) {
    for (int number = 0; number < reader_->page_count(); ++number) {
      if (number > 0 && filter_.setup_.should_abandon()) return {.is_complete = false};
      const Page page = reader_->next_page();
      const std::shared_ptr<void> turn = filter_.setup_.gate.enter(PageWork::bytes_for(page.format));
      filters::Workspace& workspace = filter_.workspace_on(device);
      filter_page(workspace, page, number == 0);
      // The next group needs the same memory as this one.
      filter_.ahead_.pixels_of(page) ? workspace.stream().wait() : filter_.settle();
      if (turn) filter_.release();
    }
    for (const std::unique_ptr<ImageWriter>& writer : writers_) {
      if (writer) writer->finish();
    }
    for (const std::string& sidecar : sidecars_of(input_.path()))
      result_.warnings.insert(
          "the " + extension_of(sidecar) +
          " file beside it is not read, so a place on the map that it gives is not carried over");
    return result_;
  }

 private:
  void filter_page(filters::Workspace& workspace, const Page& page, bool is_first) {
    const std::vector<std::string>& warnings = filter_.setup_.settings.warnings;
    if (is_whole(page.format.type)) result_.warnings.insert(warnings.begin(), warnings.end());
    PageWork work(workspace, page, result_.warnings);
    const auto decode = [&](GpuJpeg* nvjpeg) { return work.read_on_gpu(nvjpeg, filter_.ahead_); };
    if (!on_gpu(workspace, page.file_format, page.shrink == 1, decode))
      work.read(*reader_, previewer(is_first && page.shrink == 1, &report::BeforeAndAfter::before));
    StageContext context{workspace, [this](const std::string& path) { return filter_.load_named(path); }};
    std::size_t save = 0;
    bool is_filtered = false;
    std::vector<const Stage*> waiting;  // for the next save; a chain ends with one
    for (const auto& step : filter_.setup_.settings.chain) {
      if (const auto* stage = std::get_if<Stage>(&step)) {
        waiting.push_back(stage);
        is_filtered = true;
        continue;
      }
      work.apply(std::exchange(waiting, {}), context);
      const WriterSetup& setup = setups_[save];
      std::unique_ptr<ImageWriter>& writer = writers_[save++];
      const auto encode = [&](GpuJpeg* nvjpeg) { return work.save_on_gpu(nvjpeg, setup); };
      if (is_first && !is_filtered && is_best_copied(page, setup.options)) {
        setup.file.write_at(0, input_.open().read_all());
      } else if (is_first && (setup.pages > 1 || !on_gpu(workspace, setup.options.format, true, encode))) {
        writer = ImageWriter::create(setup);
      }
      if (writer)
        work.save(*writer, setup.options,
                  previewer(is_first && save == setups_.size(), &report::BeforeAndAfter::after));
    }
  }

  PageWork::Observer previewer(bool is_shown, report::Preview report::BeforeAndAfter::* stage) {
    if (sample_ == nullptr || !is_shown) return nullptr;
    return [this, stage](const PixelFormat& format, const void* pixels) {
      // In a small result the encoder's losses can be seen, and it is soon decoded.
      constexpr std::int64_t kSmall = 512 * 512;
      const bool is_after = stage == &report::BeforeAndAfter::after;
      if (is_after && format.size.pixels() <= kSmall) return;
      const Stopwatch clock;
      sample_->*stage = report::make_preview({format, pixels}, reader_->page_count(), is_after);
      report::log_cost(display_path(input_.path()), clock.seconds());
    };
  }

  /// Tries `code` with nvJPEG if that is asked for, and then with the exact codec.
  template <class Code>
  bool on_gpu(const filters::Workspace& workspace, const ImageFormat* format, bool suits_nvjpeg, Code code) {
    if (!workspace.stream().is_gpu() || format != format_named("jpeg")) return false;
    if (jpeg_ != nullptr) {
      const bool succeeded = suits_nvjpeg && code(jpeg_);
      (succeeded ? result_.used_gpu_codec : result_.fell_back) = true;
      if (succeeded) return true;
    }
    return sample_ == nullptr && code(nullptr);  // previews are made of pixels on the host
  }

  FileFilter& filter_;
  const WatchedFile& input_;
  GpuJpeg* jpeg_;
  report::BeforeAndAfter* sample_;
  std::unique_ptr<ImageReader> reader_;
  std::vector<WriterSetup> setups_;
  std::vector<std::unique_ptr<ImageWriter>> writers_;  // none for an output that is written in one go
  Result result_;
};

FileFilter::Result FileFilter::run(const WatchedFile& input, bool needs_cpu_codec,
                                   std::span<const PendingFile> outputs, report::BeforeAndAfter* sample) {
  try {
    try {
      return Pass(*this, input, outputs, needs_cpu_codec ? nullptr : setup_.jpeg, sample).run(setup_.device);
    } catch (const filters::TooLargeForTextures& error) {
      log::info("{}: filtering on the CPU, since {}", display_path(input.path()), error.what());
      for (const PendingFile& output : outputs) output.file().resize(0);
      return Pass(*this, input, outputs, nullptr, sample).run(Device{});
    }
  } catch (...) {
    release();  // a file that fails may have claimed a lot of memory
    throw;
  }
}

void FileFilter::add_to_group(const WatchedFile& input) {
  const std::unique_ptr<ImageReader> reader = ImageReader::open(input.open(), read_options());
  const Page page = reader->next_page();
  if (!is_worth_launches(page.full_size.value_or(page.format.size))) ahead_.add(page);
}

void FileFilter::decode_group() {
  constexpr std::size_t kFewestWorthLaunches = 4;
  if (ahead_.size() >= kFewestWorthLaunches) ahead_.decode(workspace_on(setup_.device));
}

void FileFilter::end_group() {
  if (std::exchange(ahead_, {}).size() > 0) settle();
}

void FileFilter::settle() {
  if (workspace_) workspace_->settle();
  reuse_.value().trim();
}

filters::Workspace& FileFilter::workspace_on(Device device) {
  if (workspace_ && device.gpu != device_.gpu) release();
  device_ = device;
  if (!workspace_) workspace_ = std::make_unique<filters::Workspace>(device, require_host_memory);
  return *workspace_;
}

filters::Image FileFilter::load_named(const std::string& path) {
  if (!named_images_.contains(path)) {
    const Raster still = read_still_image(setup_.locate(path));
    named_images_.emplace(path, upload_stored(*workspace_, still.format, still.bits, still.bytes.data()));
    workspace_->settle();
  }
  return named_images_.at(path);
}

const ReadOptions& FileFilter::read_options() {
  const ImageSettings& settings = setup_.settings;
  if (!settings.profile_file.empty() && read_.target_profile.empty())
    read_.target_profile = read_profile(setup_.locate(settings.profile_file));
  return read_;
}

void FileFilter::release() {
  ahead_ = {};
  named_images_.clear();
  workspace_.reset();
  reuse_.emplace();
}

}  // namespace gridkiln
