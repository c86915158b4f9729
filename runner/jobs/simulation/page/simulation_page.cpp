#include "runner/jobs/simulation/page/simulation_page.hpp"

#include "runner/base/text/json.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/jobs/simulation/page/geometry_figure.hpp"
#include "runner/jobs/simulation/page/probe_curves.hpp"
#include "runner/jobs/simulation/recording/frames.hpp"
#include "runner/report/page.hpp"

namespace gridkiln::report {
namespace {

std::string summary_of(const SimulationSettings& settings) {
  const Axes& axes = settings.recording.axes;
  if (!axes.is_physical()) return cells_text(axes.mesh) + ", " + counted(settings.steps, "step") + ".";
  return cells_text(axes.mesh) +
         (axes.is_steady ? ", solved for the steady state."
                         : (axes.start_ticks == 0 ? ", for " : ", from " + axes.moment(0) + " to ") +
                               axes.moment(settings.last_state()) + ".");
}

/// `png` is final.png, or empty if that is still to be read.
Picture final_picture(const FinishedSimulation& simulation, const Field& plane, const Colouring& colouring,
                      std::string png) {
  const Recording& recording = simulation.settings.recording;
  const Mesh& mesh = recording.axes.mesh;
  const ImageSize shown = shown_size(mesh, recording.slice, kFieldBox);
  const ImageSize stored = frame_size(mesh, recording.slice, recording.max_size);
  if (stored == picture_size(plane.grid()) || stored.pixels() >= shown.pixels()) {
    if (png.empty()) png = read_file(simulation.folder + "/" + kFinalImage, kLargestCopy + 1);
    if (png.size() <= kLargestCopy) return {data_uri(png, "png"), shown};
  }
  return field_picture(plane, mesh, recording.slice, colouring, kFieldBox);
}

/// Also sets the page's icon.
Html last_state(const FinishedSimulation& simulation, const Colouring& colouring, std::string png,
                Report& page) {
  constexpr double kPlainlyStretched = 1.1;
  const Recording& recording = simulation.settings.recording;
  const Mesh& mesh = recording.axes.mesh;
  Html html;
  bool is_stretched = false;
  for (const Slice slice : shown_slices(recording)) {
    const Field plane = simulation.last.slice(slice);
    const bool is_first = slice.axis == recording.slice.axis;
    if (is_first) page.icon = field_picture(plane, mesh, slice, colouring, kIconBox);
    const Picture picture = is_first ? final_picture(simulation, plane, colouring, std::exchange(png, {}))
                                     : field_picture(plane, mesh, slice, colouring, kFieldBox);
    const auto [least_zoom, most_zoom] =
        std::minmax({picture.shown.width / static_cast<double>(mesh[slice.across()].extent()),
                     picture.shown.height / static_cast<double>(mesh[slice.down()].extent())});
    is_stretched |= most_zoom > kPlainlyStretched * least_zoom;
    if (mesh.grid.is_volume()) html.add("<h3>{}</h3>", slice_title(mesh, slice));
    html.add("{}", field_figure({recording, slice, plane, picture, colouring}));
  }
  if (is_stretched) html.add(R"(<p class="note">The shorter side is stretched, so that it can be seen.</p>)");
  if (mesh.is_physical) html.add(R"(<p class="note">Isotherms lie at the marks of the bar.</p>)");
  const auto [low, high] = colouring.range;
  const double slack = high / 256 - low / 256;  // what no colour would show, such as rounding to float32
  if (low < high && (simulation.summary.min < low - slack || simulation.summary.max > high + slack))
    html.add(R"(<p class="note">Temperatures beyond the bar have the colours of its ends.</p>)");
  return html;
}

Html probes(const FinishedSimulation& simulation, std::optional<ProbeCurves>& curves) {
  const Recording& recording = simulation.settings.recording;
  const Axes& axes = recording.axes;
  if (recording.probe_names.empty() || axes.is_steady || recording.probes.last == 0) return {};
  if (recording.probes.count() == 1)
    return Html().add(R"(<p class="note">Only the last state was read; record.probes gives curves.</p>)");
  if (!curves) curves.emplace(recording).add_rows_of(simulation.folder + "/" + kProbesFile);
  return probe_charts(*curves, recording.probe_names, {axes.time(0), curves->end_time(), !axes.is_physical()},
                      axes.is_physical() ? "time (s)" : "step", temperature_title(axes));
}

}  // namespace

std::string simulation_page(const FinishedSimulation& simulation, Gathered& gathered) {
  const SimulationSettings& settings = simulation.settings;
  const Recording& recording = settings.recording;
  const Colouring colouring{recording.colormap.value_or(Colormap::inferno),
                            final_range(recording, gathered.frame_range, simulation.summary)};
  Report page{.title = simulation.name, .summary = summary_of(settings)};
  page.add_warnings(WarningList(simulation.records));
  page.add_section("Temperature at " + recording.axes.moment(settings.last_state()),
                   [&] { return last_state(simulation, colouring, std::move(gathered.final_image), page); });
  if (recording.axes.is_physical())
    page.add_section("Materials and surfaces",
                     [&] { return geometry_figures(simulation.drawing(), recording); });
  page.add_section("Frames", [&] { return gathered.strip.html(simulation.folder, gathered.frame_range); });
  page.add_section("Probes", [&] { return probes(simulation, gathered.curves); });
  page.add_section("Results", [&] {
    const std::array extremes{number_text(simulation.summary.min), number_text(simulation.summary.max)};
    return result_tables(simulation.results, digits_for(extremes));
  });
  page.add_settings("Settings", simulation.job_json);
  return page.text();
}

std::string failure_page(const std::string& name, const Json& job_json, const std::string& error,
                         std::span<const Record> records) {
  Report page{.title = name, .summary = "The simulation failed: " + error, .has_failures = true};
  page.add_warnings(WarningList(records));
  page.add_settings("Settings", job_json);
  return page.text();
}

}  // namespace gridkiln::report
