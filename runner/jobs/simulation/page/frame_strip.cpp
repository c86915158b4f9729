#include "runner/jobs/simulation/page/frame_strip.hpp"

#include "kernels/device/parallel.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/stopwatch.hpp"
#include "runner/base/text/units.hpp"
#include "runner/jobs/simulation/grid_image.hpp"
#include "runner/jobs/simulation/recording/frames.hpp"
#include "runner/report/html.hpp"
#include "runner/report/page.hpp"

namespace gridkiln::report {
namespace {

constexpr std::int64_t kMostFrames = 6;
constexpr ImageSize kFrameBox{164, 164};

}  // namespace

FrameStrip::FrameStrip(const Recording& recording, Precision precision)
    : recording_(recording), precision_(precision) {
  if (!recording.frames) return;
  for (const std::int64_t index : spread(recording.frames->count(), kMostFrames))
    entries_.try_emplace((*recording.frames)[index]);
}

/// Flux or power may take such a job far beyond the temperatures that it names.
bool FrameStrip::frames_span_themselves() const {
  return !recording_.colormap && recording_.final_spans_itself;
}

FrameStrip::Entry FrameStrip::entry_of(const PixelView& frame, TemperatureRange /*range*/) {
  return {embedded(reduced_bytes(frame, kFrameBox), fitted(frame.format.size, kFrameBox))};
}

FrameStrip::Entry FrameStrip::entry_of(const Field& plane, TemperatureRange range) const {
  const Mesh& mesh = recording_.axes.mesh;
  if (!frames_span_themselves())
    return {field_picture(plane, mesh, recording_.slice, {.range = range}, kFrameBox)};
  const FieldSummary own = summarise(plane);
  return {field_picture(plane, mesh, recording_.slice, {.range = {own.min, own.max}}, kFrameBox),
          range_text({own.min, own.max}, recording_.axes)};
}

FrameStrip::Entry FrameStrip::read_entry(const std::string& path, TemperatureRange range) const {
  if (!recording_.colormap)
    return entry_of(image_field({path, recording_.slice.size(recording_.axes.mesh.grid), 1}, precision_),
                    range);
  const Raster frame = read_still_image(path);
  return entry_of(PixelView{frame.format, frame.bytes.data()}, range);
}

void FrameStrip::keep(std::int64_t state, const std::function<Entry()>& make_entry) {
  const auto found = entries_.find(state);
  if (found == entries_.end()) return;
  try {
    const Stopwatch clock;
    found->second = make_entry();
    log_cost(frame_name(recording_, state), clock.seconds());
  } catch (const std::exception& error) {
    log::debug("a frame will be read again for the report: {}", error.what());
  }
}

Html FrameStrip::html(const std::string& folder, TemperatureRange range) {
  if (entries_.empty()) return {};
  std::vector<std::int64_t> missing;
  for (const auto& [state, entry] : entries_) {
    if (entry.picture.uri.empty()) missing.push_back(state);
  }
  // Frames of temperatures that cannot be read in bands are as large as the field, so they take turns.
  const std::int64_t at_a_time = recording_.colormap ? 1 : kMostFrames;
  parallel_ranges(std::ssize(missing), at_a_time, [&](std::int64_t begin, std::int64_t end) {
    for (const std::int64_t state : std::span(missing).subspan(begin, end - begin))
      entries_.at(state) = read_entry(folder + "/" + frame_name(recording_, state), range);
  });

  Html html;
  html.add(R"(<p class="note">Showing {} of {})", entries_.size(),
           counted(recording_.frames->count(), "frame"));
  if (frames_span_themselves()) {
    html.add(", each coloured over its own values");
  } else if (recording_.final_spans_itself) {
    html.add(", with colours that span {}", range_text(range, recording_.axes));
  }
  html.add(R"(.</p><div class="row">)");
  for (const auto& [state, entry] : entries_) {
    const std::string moment = recording_.axes.moment(state);
    html.add("<figure>{}<figcaption>{}<div>{}</div></figcaption></figure>\n",
             image_element(entry.picture, moment), moment, entry.own_range);
  }
  return html.add("</div>");
}

}  // namespace gridkiln::report
