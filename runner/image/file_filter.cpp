#include "runner/image/file_filter.hpp"

#include "runner/image/page_work.hpp"
#include "runner/image/planning.hpp"
#include "runner/io/paths.hpp"
#include "runner/system/log.hpp"
#include "runner/system/resources.hpp"

namespace gridkiln {
namespace {

/// Encoding these samples again would change them, and the save asks for no change: the file is its own copy.
bool is_best_copied(const Page& page, const SaveOptions& options) {
  return !page.survives_reencoding && !page.was_converted && page.orientation == 1 &&
         options.format == page.file_format && options.depth.value_or(page.format.type) == page.format.type &&
         !options.quality && options.compression.empty();
}

SaveOptions with_format(SaveOptions options, const PendingFile& output) {
  if (options.format == nullptr) options.format = format_by_extension(output.file().label());
  if (options.format == nullptr)
    throw ImageError("its name gives no format that can be written; choose one with save: {format: ...}");
  return options;
}

void apply_stage(const Stage& stage, StageContext& context, PageWork& work) {
  try {
    work.apply([&](filters::Image image) { return stage.apply(context, std::move(image)); });
  } catch (const filters::FilterError& error) {
    throw ImageError(stage.name + ": " + error.what());
  }
}

}  // namespace

FileFilter::Result FileFilter::run(const std::string& input, std::span<const PendingFile> outputs) {
  try {
    try {
      return run_on(setup_.device, input, outputs);
    } catch (const filters::TooLargeForTextures& error) {
      log::info(display_path(input) + ": filtering on the CPU, since " + error.what());
      for (const PendingFile& output : outputs) output.file().resize(0);
      return run_on(Device{}, input, outputs);
    }
  } catch (...) {
    release();  // a file that fails may have claimed a lot of memory
    throw;
  }
}

FileFilter::Result FileFilter::run_on(Device device, const std::string& input,
                                      std::span<const PendingFile> outputs) {
  const std::unique_ptr<ImageReader> reader = ImageReader::open(input);
  std::vector<SaveOptions> saves;
  std::vector<std::unique_ptr<ImageWriter>> writers;
  for (const Save& save : saves_of(setup_.settings))
    saves.push_back(with_format(save.options, outputs[saves.size()]));

  Result result;
  for (int number = 0; number < reader->page_count(); ++number) {
    if (number > 0 && setup_.should_abandon()) return {false, {}};
    const Page page = reader->next_page();
    const std::shared_ptr<void> turn = setup_.gate.enter(working_bytes(page.format));
    if (device.gpu != device_.gpu) release();
    if (!workspace_) workspace_ = filters::make_workspace(device_ = device, require_host_memory);
    {
      PageWork work(*workspace_, page, *reader);
      StageContext context{*workspace_, [this](const std::string& path) { return load_named(path); }};
      std::size_t save = 0;
      std::size_t stages = 0;
      for (const auto& step : setup_.settings.chain) {
        if (const auto* stage = std::get_if<Stage>(&step)) {
          apply_stage(*stage, context, work);
          ++stages;
          continue;
        }
        if (number == 0 && stages == 0 && is_best_copied(page, saves[save])) {
          outputs[save].file().write_at(0, read_file(input));
          writers.emplace_back();
        } else if (number == 0) {
          writers.push_back(ImageWriter::create(
              {outputs[save].file(), saves[save], reader->page_count(), setup_.scratch_folder}));
        }
        if (writers[save]) {
          for (std::string& loss : work.save(*writers[save], saves[save]))
            result.losses.insert(std::move(loss));
        }
        ++save;
      }
    }
    workspace_->settle();
    if (turn) release();
  }
  for (const std::unique_ptr<ImageWriter>& writer : writers) {
    if (writer) writer->finish();
  }
  return result;
}

filters::Image FileFilter::load_named(const std::string& path) {
  if (!named_images_.contains(path)) {
    const Raster still = read_still_image(setup_.locate(path));
    named_images_.emplace(path, upload_stored(*workspace_, still.format, still.bits, still.bytes.data()));
    workspace_->settle();
  }
  return named_images_.at(path);
}

void FileFilter::release() {
  named_images_.clear();
  workspace_.reset();
}

}  // namespace gridkiln
