#include "runner/jobs/image/chain_pass.hpp"

#include "kernels/device/parallel.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/system/stopwatch.hpp"
#include "runner/formats/image/sidecars.hpp"
#include "runner/jobs/image/label_files.hpp"
#include "runner/jobs/image/page/outlines.hpp"
#include "runner/jobs/image/streaming/overview.hpp"
#include "runner/report/page.hpp"

namespace gridkiln {
namespace {

/// Encoding these samples again would change them, and the save asks for no change: the file is its own copy.
bool is_best_copied(const Page& page, const SaveOptions& options) {
  return !page.survives_reencoding && !page.was_converted && page.orientation == 1 &&
         options.format == page.file_format && options.depth.value_or(page.format.type) == page.format.type &&
         !options.quality && options.compression.empty() && !options.strips_metadata && !options.tiles;
}

SaveOptions with_format(SaveOptions options, const PendingFile& output) {
  if (options.format == nullptr) options.format = format_by_extension(output.file().label());
  if (options.format == nullptr)
    throw ImageError("its name gives no format that can be written; choose one with save: {format: ...}");
  return options;
}

bool passes_image_on(const ChainStep& step) {
  return std::holds_alternative<Save>(step) || std::holds_alternative<Keep>(step) ||
         std::holds_alternative<Measure>(step);
}

}  // namespace

FileFilter::Pass::Pass(FileFilter& filter, const Files& files, Way way, report::BeforeAndAfter* sample)
    : filter_(filter),
      settings_(filter.setup_.settings),
      files_(files),
      way_(way),
      sample_(sample),
      reader_(ImageReader::open(files.input.open(), filter.read_options())),
      stations_(settings_.chain.size()) {
  const PendingFile* output = files.outputs.data();
  for (std::size_t at = 0; at < stations_.size(); ++at) {
    const auto* save = std::get_if<Save>(&settings_.chain[at]);
    if (save != nullptr) saves_.push_back(with_format(save->options, *output));
    if (save != nullptr || std::holds_alternative<Measure>(settings_.chain[at]))
      stations_[at].output = output++;
  }
}

FileFilter::Result FileFilter::Pass::run() {
  const auto is_of_stack = [](const Station& station) { return station.stack != nullptr; };
  std::shared_ptr<void> turn;
  for (int number = 0; number < reader_->page_count(); ++number) {
    if (number > 0) check_stop();
    const Page page = reader_->next_page();
    if (number == 0) set_up_stations(page);
    const std::optional<StreamPlan> plan = plan_streaming(page);
    if (!turn) turn = filter_.setup_.gate.enter(plan ? plan->bytes : bytes_for(page));
    plan ? stream_page(page, number, *plan) : start_chain(read_page(page, number == 0));
    // The next group needs the same memory as this one.
    filter_.ahead_.pixels_of(page) ? workspace().stream().wait() : filter_.settle();
    if (number == reader_->page_count() - 1) {
      for (Station& station : stations_) station.stack.reset();
    }
    // The steps of a stack hold their memory from page to page.
    if (turn && std::ranges::none_of(stations_, is_of_stack)) {
      filter_.release();
      streamer_.reset();
      turn.reset();
    }
  }
  for (const Station& station : stations_) {
    if (station.writer) station.writer->finish();
  }
  for (const std::string& sidecar : sidecars_of(files_.input.path()))
    result_.warnings.insert(
        "the " + extension_of(sidecar) +
        " file beside it is not read, so a place on the map that it gives is not carried over");
  return result_;
}

void FileFilter::Pass::set_up_stations(const Page& first) {
  std::optional<StackAxes> axes;
  int pages = reader_->page_count();
  auto partner = files_.partners.begin();
  for (std::size_t at = 0; at < stations_.size(); ++at) {
    const ChainStep& step = settings_.chain[at];
    Station& station = stations_[at];
    station.pages = pages;
    if (const auto* with = std::get_if<Combine>(&step);
        with != nullptr && with->with == Combine::With::partner)
      station.partner.emplace(*partner++, pages);
    if (std::holds_alternative<Measure>(step))
      station.rows.emplace(station.output->file(), files_.item, pixel_area(first.metadata));
    const std::string name = StackStep::name_of(step);
    if (name.empty()) continue;
    naming_errors(name, [&] {
      // Shared levels need no axes, and so take any file.
      const bool needs_axes = !std::holds_alternative<Stage>(step);
      if (needs_axes && !axes) axes = stack_axes(first.metadata.layout, first.format.channels, pages);
      station.stack =
          StackStep::create(step, {axes.value_or(StackAxes{{1, pages, 1}}), stage_context(),
                                   filter_.setup_.scratch_folder, filter_.setup_.gate.share() / 2});
      if (needs_axes) axes = station.stack->axes_after();
      pages = station.stack->axes_after().pages();
    });
  }
  if (settings_.reduce && pages > 1)
    throw ImageError(
        fmt::format("reduce takes one page of each file, and it has {}; select or project them", pages));
}

std::uint64_t FileFilter::Pass::bytes_for(const Page& page) const {
  std::uint64_t pages = 1;
  for (const Station& station : stations_) pages += station.stack ? station.stack->pages_held() : 0;
  return pages * PageWork::bytes_for(page.format) + settings_.scratch_bytes(page.format);
}

StageContext FileFilter::Pass::stage_context() {
  return {workspace(), [this](const std::string& path) { return filter_.load_named(path).image; },
          std::bind_front(&Pass::opener_of, this)};
}

ImageOpener FileFilter::Pass::opener_of(const std::string& named_file) const {
  return [path = filter_.setup_.locate(named_file)] { return ImageReader::open(path); };
}

void FileFilter::Pass::check_stop() const {
  if (filter_.setup_.should_abandon()) throw Abandoned();
}

std::optional<StreamPlan> FileFilter::Pass::plan_streaming(const Page& page) {
  const MemoryGate& gate = filter_.setup_.gate;
  const std::uint64_t whole = bytes_for(page);
  const bool fits = whole <= gate.total();
  const bool takes_turn = whole <= gate.total() / 2;  // with other large ones, beside the threads' shares
  std::string reason = why_not_streamed(page);
  // Streaming would take a file from nvJPEG, whose values are its own.
  const bool is_better_whole =
      way_.jpeg != nullptr ? fits : takes_turn && page.format.size.pixels() <= kMostPixelsWhole;
  could_stream_ = reason.empty() && is_better_whole && !way_.prefers_streaming;
  std::uint64_t least = whole;
  if (reason.empty() && !could_stream_) {
    const auto with = [&](int threads, std::uint64_t bytes) {
      return plan_stream(
          settings_, saves_, page, reader_->blocks().value(),
          {way_.device, threads, bytes, gate.gpu_share(), free_disk_space(filter_.setup_.scratch_folder)});
    };
    StreamPlan plan = with(thread_count(), gate.share());
    if (plan.is_cramped)
      plan = gate.is_shared() ? with(1, gate.share()) : with(thread_count(), gate.total() / 4 * 3);
    if (plan.is_cramped && gate.is_shared()) throw gate.refusal(plan.bytes);
    if (plan.obstacle.empty() && plan.bytes <= gate.total() && (plan.bytes < whole || way_.prefers_streaming))
      return plan;
    if (plan.obstacle.empty()) least = std::min(least, plan.bytes);
    reason = !plan.obstacle.empty()
                 ? plan.obstacle
                 : fmt::format("even by parts it needs {} bytes, {}", plan.bytes, plan.main_need);
  }
  if (!takes_turn && gate.is_shared()) throw gate.refusal(whole);
  if (fits) return std::nullopt;
  throw ImageError(std::string(gate.refusal(whole).what()) + "; it cannot be streamed, since " + reason +
                   advice_on_cap(least - std::min(least, gate.total())));
}

std::string FileFilter::Pass::why_not_streamed(const Page& page) const {
  if (std::string step = whole_page_step(settings_, reader_->page_count()); !step.empty()) return step;
  for (const SaveOptions& save : saves_) {
    if (const std::string what = why_held_whole(save); !what.empty())
      return what + " is saved whole; save it as tiff";
  }
  if (!page.id_channels.empty()) return "its uint32 channels are read whole";
  if (reader_->blocks()) return "";
  const std::string name = page.file_format != nullptr ? page.file_format->name : "its format";
  const std::string kind = name == "jpeg"   ? "a progressive JPEG"
                           : name == "png"  ? "an interlaced or animated PNG"
                           : name == "tiff" ? "a TIFF in old-style JPEG, LogLuv or YCbCr"
                                            : name;
  return kind + " is decoded whole; convert it to a tiled tiff";
}

void FileFilter::Pass::stream_page(const Page& page, int number, const StreamPlan& plan) {
  log::debug("{}: streaming in tiles of {}, on {} threads, within {} bytes",
             display_path(files_.input.path()), size_text(plan.tile), plan.threads, plan.bytes);
  if (!streamer_) {
    const auto open = [this, options = filter_.read_options()] {
      return ImageReader::open(files_.input.open(), options);
    };
    streamer_.emplace(Streamer::Setup{{open, filter_.setup_.scratch_folder, [this] { check_stop(); }},
                                      way_.device,
                                      display_path(files_.input.path()),
                                      result_.warnings});
  }
  const PageWork::Observer show =
      previewer(number == 0, &report::BeforeAndAfter::before, reader_->page_count());
  std::optional<Overview> overview;
  BlockCache::Observer observe;
  if (show) observe = std::bind_front(&Overview::add, &overview.emplace(page.format));
  result_.fell_back |= way_.jpeg != nullptr && page.file_format == format_named("jpeg");
  PageWork work(workspace(), page, result_.warnings);
  work.stream(*streamer_, streamer_->turn_to(number, page.format, plan, observe));
  start_chain(std::move(work));
  if (overview && streamer_->has_decoded_all()) show(overview->view(page.orientation));
}

PageWork FileFilter::Pass::read_page(const Page& page, bool is_first) {
  PageWork work(workspace(), page, result_.warnings);
  const auto decode = [&](GpuJpeg* nvjpeg) { return work.read_on_gpu(nvjpeg, filter_.ahead_); };
  if (!on_gpu(page.file_format, page.shrink == 1, decode))
    work.read(*reader_, previewer(is_first && page.shrink == 1, &report::BeforeAndAfter::before,
                                  reader_->page_count()));
  return work;
}

void FileFilter::Pass::start_chain(PageWork work) {
  if (is_whole(work.source().format.type))
    result_.warnings.insert(settings_.warnings.begin(), settings_.warnings.end());
  if (settings_.uses_input()) work.keep(kInputName);
  if (sample_ != nullptr && settings_.makes_labels()) work.keep(PageWork::kBackdrop);
  advance(std::move(work), 0);
}

void FileFilter::Pass::advance(PageWork work, std::size_t first) {
  StageContext context = stage_context();
  std::vector<const Stage*> waiting;  // for the next step of another kind; a chain ends with one
  for (std::size_t at = first; at < stations_.size(); ++at) {
    const ChainStep& step = settings_.chain[at];
    Station& station = stations_[at];
    if (const auto* stage = std::get_if<Stage>(&step);
        stage != nullptr && (!station.stack || work.is_streamed())) {
      waiting.push_back(stage);
      continue;
    }
    work.apply(std::exchange(waiting, {}), context);
    const int number = station.seen++;
    if (number == 0) draw_outlines(work);
    if (station.stack) {
      try {
        return station.stack->take(number, std::move(work),
                                   [&](PageWork next) { advance(std::move(next), at + 1); });
      } catch (const filters::FilterError& error) {  // later steps have named theirs
        throw ImageError(StackStep::name_of(step) + ": " + error.what());
      }
    }
    if (const auto* keep = std::get_if<Keep>(&step)) work.keep(keep->name);
    if (const auto* with = std::get_if<Combine>(&step)) combine(work, *with, station, number);
    if (const auto* measure = std::get_if<Measure>(&step))
      naming_errors("measure", [&] { station.rows->add_page(*measure, number, work); });
    if (const auto* output = std::get_if<Save>(&step)) save(work, *output, at, number == 0);
  }
}

void FileFilter::Pass::combine(PageWork& work, const Combine& step, Station& station, int number) {
  const std::string name =
      "combine with " + (station.partner ? station.partner->name() : display_path(step.source));
  naming_errors(name, [&] {
    if (step.with == Combine::With::kept) return work.combine_with_kept(step.source, step.operation);
    if (!work.is_streamed())
      return work.combine(station.partner ? upload_still(workspace(), station.partner->whole(number))
                                          : filter_.load_named(step.source),
                          step.operation);
    work.combine(station.partner ? station.partner->by_parts(streamer_.value(), number)
                                 : lazy_still(streamer_.value(), opener_of(step.source), 0, name),
                 step.operation);
  });
}

void FileFilter::Pass::save(PageWork& work, const Save& step, std::size_t at, bool is_first) {
  Station& station = stations_[at];
  WriterSetup setup{station.output->file(), with_format(step.options, *station.output), station.pages,
                    filter_.setup_.scratch_folder};
  if (!files_.digests.empty()) setup.digest = files_.digests[station.output - files_.outputs.data()].get();
  if (work.is_streamed()) setup.check_stop = [this] { check_stop(); };
  if (const std::optional<int> labels = work.effect().labels) {
    // Until some are written, there is no need to start again.
    if (!std::exchange(has_saved_labels_, true))
      way_.has_wide_labels |= needs_wide_labels(setup.options, *labels);
    setup.options = options_for_labels(setup.options, *labels, way_.has_wide_labels);
  }
  const auto encode = [&](GpuJpeg* nvjpeg) { return !work.is_streamed() && work.save_on_gpu(nvjpeg, setup); };
  const bool is_unfiltered = std::ranges::all_of(std::span(settings_.chain).first(at), passes_image_on);
  if (is_first && is_unfiltered && is_best_copied(work.source(), setup.options)) {
    work.require_readable();
    files_.input.open().for_each_block(std::bind_front(&File::write_at, &setup.file));
  } else if (is_first && (setup.pages > 1 || !on_gpu(setup.options.format, true, encode))) {
    station.writer = ImageWriter::create(setup);
  }
  const bool is_shown = is_first && at == stations_.size() - 1 && !settings_.reduce;
  if (station.writer)
    work.save(*station.writer, setup.options,
              previewer(is_shown, &report::BeforeAndAfter::after, station.pages));
}

void FileFilter::Pass::draw_outlines(PageWork& work) {
  if (sample_ == nullptr || !work.effect().labels || !sample_->outlines.caption.empty()) return;
  const ImageSize size = work.shape().size;
  const Rect box = report::outlined_part(size);
  sample_->outlines =
      report::outlines_over(workspace(), size, work.part(box, PageWork::kBackdrop), work.part(box));
}

PageWork::Observer FileFilter::Pass::previewer(bool is_shown, report::Preview report::BeforeAndAfter::* stage,
                                               int pages) {
  if (sample_ == nullptr || !is_shown) return nullptr;
  return [this, stage, pages](const report::PixelView& view) {
    // In a small result the encoder's losses can be seen, and it is soon decoded.
    constexpr std::int64_t kSmall = 512 * 512;
    const bool is_after = stage == &report::BeforeAndAfter::after;
    if (is_after && view.full_size.value_or(view.format.size).pixels() <= kSmall) return;
    const Stopwatch clock;
    sample_->*stage = report::make_preview(view, pages, is_after);
    report::log_cost(display_path(files_.input.path()), clock.seconds());
  };
}

bool FileFilter::Pass::on_gpu(const ImageFormat* format, bool suits_nvjpeg,
                              const std::function<bool(GpuJpeg*)>& code) {
  if (!workspace().stream().is_gpu() || format != format_named("jpeg")) return false;
  if (way_.jpeg != nullptr) {
    const bool succeeded = suits_nvjpeg && code(way_.jpeg);
    (succeeded ? result_.used_gpu_codec : result_.fell_back) = true;
    if (succeeded) return true;
  }
  return sample_ == nullptr && code(nullptr);  // previews are made of pixels on the host
}

}  // namespace gridkiln
