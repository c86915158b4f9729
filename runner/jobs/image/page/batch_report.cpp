#include "runner/jobs/image/page/batch_report.hpp"

#include <algorithm>

#include "kernels/device/parallel.hpp"
#include "runner/base/system/crash_guard.hpp"
#include "runner/formats/image/image_reader.hpp"
#include "runner/jobs/image/gathering.hpp"
#include "runner/jobs/image/memory_gate.hpp"
#include "runner/jobs/image/streaming/stream_plan.hpp"
#include "runner/report/html.hpp"

namespace gridkiln {
namespace {

constexpr std::int64_t kSamples = 4;

report::Preview preview_of_file(const std::string& path, MemoryGate& gate, bool with_icon) {
  try {
    const CrashGuard guard(path);
    const std::unique_ptr<ImageReader> reader = ImageReader::open(path);
    const Page page = reader->next_page();
    if (page.format.size.pixels() > kMostPixelsWhole || page.format.bytes() > gate.total() / 2) {
      const PixelFormat upright = with_size(page.format, upright_size(page.format.size, page.orientation));
      return {{}, report::caption_of(upright, reader->page_count()) + "; too large to decode for a preview"};
    }
    const std::shared_ptr<void> turn = gate.enter(page.format.bytes());
    const auto pixels = std::make_unique_for_overwrite<std::uint8_t[]>(page.format.bytes());
    reader->read_pixels(pixels.get());
    return report::make_preview({page.format, pixels.get(), page.orientation}, reader->page_count(),
                                with_icon);
  } catch (const std::exception& error) {
    return report::missing_preview(error);
  }
}

}  // namespace

void BatchReport::choose_samples(std::span<const std::size_t> only) {
  may_read_others_ = only.empty();
  for (const std::int64_t at :
       report::spread(only.empty() ? planned_.item_count() : std::ssize(only), kSamples)) {
    const std::string& item = planned_.inputs[only.empty() ? at : only[at]].item;
    samples_[item].item = item;
  }
}

report::BeforeAndAfter* BatchReport::sample_of(std::size_t input) {
  const auto found = samples_.find(planned_.inputs[input].item);
  return found != samples_.end() ? &found->second : nullptr;
}

/// Those chosen beforehand that did not fail, and others in place of the rest.
std::vector<const Record*> BatchReport::choose(const std::vector<Record>& records) const {
  std::vector<const Record*> chosen;
  std::vector<const Record*> others;
  for (const Record& record : records) {
    if (is_gathered(record)) (samples_.contains(record.item) ? chosen : others).push_back(&record);
  }
  for (const std::int64_t index :
       report::spread(std::ssize(others), may_read_others_ ? kSamples - std::ssize(chosen) : 0))
    chosen.push_back(others[index]);
  std::ranges::sort(chosen);
  return chosen;
}

std::string BatchReport::page(const std::vector<Record>& records, const Json& job_json,
                              std::span<const report::TableSummary> tables, const Redraw& redraw) {
  const Job& job = *planned_.job;
  const auto& settings = settings_of<ImageSettings>(job);
  const std::vector<const Record*> chosen = choose(records);
  std::vector<report::BeforeAndAfter> sheet;
  sheet.reserve(chosen.size());
  for (const Record* record : chosen) {
    sheet.push_back(std::move(samples_[record->item]));
    sheet.back().item = record->item;
    if (settings.makes_labels() && sheet.back().outlines.caption.empty()) redraw(sheet.back());
  }
  MemoryGate gate(Device{}, thread_count());
  parallel_for(2 * std::ssize(sheet), [&](std::int64_t task) {
    const Record& record = *chosen[task / 2];
    const bool is_after = task % 2 == 1;
    report::Preview& preview = is_after ? sheet[task / 2].after : sheet[task / 2].before;
    if (!preview.picture.uri.empty()) return;
    const std::string& result = settings.reduce ? settings.reduce->file : record.outputs.back().path;
    preview = preview_of_file(is_after ? job.output + "/" + result : record.input.path, gate, is_after);
  });
  return report::batch_page(job.name, job_json, planned_.inputs.size(), records, sheet, tables);
}

}  // namespace gridkiln
