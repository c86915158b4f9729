#include "runner/jobs/image/file_filter.hpp"

#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/jobs/image/chain_pass.hpp"
#include "runner/jobs/image/label_files.hpp"

namespace gridkiln {

FileFilter::Result FileFilter::run(const Files& files, bool needs_cpu_codec, report::BeforeAndAfter* sample) {
  for (Pass::Way way{setup_.device, needs_cpu_codec ? nullptr : setup_.jpeg};;) {
    std::optional<Pass> pass;
    // Its stations hold memory of the workspace.
    const auto end_and_release = [&] {
      pass.reset();
      release();
    };
    try {
      return pass.emplace(*this, files, way, sample).run();
    } catch (const filters::TooLargeForTextures& error) {
      way.prefers_streaming = pass && pass->could_stream();
      if (!way.prefers_streaming) {
        log::info("{}: filtering on the CPU, since {}", display_path(files.input.path()), error.what());
        way = {Device{}, nullptr, way.has_wide_labels};
      }
    } catch (const NeedsWideLabels&) {
      way.has_wide_labels = true;
    } catch (const Pass::Abandoned&) {
      return {.is_complete = false};
    } catch (const OutOfMemory&) {
      way.prefers_streaming = pass && pass->could_stream() && !setup_.gate.is_shared();
      end_and_release();
      if (!way.prefers_streaming) throw;
    } catch (...) {
      end_and_release();  // a file that fails may have claimed a lot of memory
      throw;
    }
    pass.reset();
    for (const auto& digest : files.digests) digest->forget();
    for (const PendingFile& output : files.outputs) output.file().resize(0);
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

const KeptImage& FileFilter::load_named(const std::string& path) {
  if (!named_images_.contains(path)) {
    named_images_.emplace(path, upload_still(*workspace_, read_still_image(setup_.locate(path))));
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
  return_freed_memory();
}

}  // namespace gridkiln
