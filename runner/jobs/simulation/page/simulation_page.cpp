#include "runner/jobs/simulation/page/simulation_page.hpp"

#include "runner/base/text/json.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/jobs/simulation/page/probe_curves.hpp"
#include "runner/jobs/simulation/recording/frames.hpp"
#include "runner/report/page.hpp"

namespace gridkiln::report {
namespace {

std::string temperature_title(const Axes& axes) {
  return axes.is_physical() ? "temperature (" + temperature_symbol(axes) + ")" : "temperature";
}

/// Cells are counted at their centres, and metres from the edge.
Scale length_scale(int cells, const Axes& axes) {
  return axes.is_physical() ? Scale{0, cells * axes.cell} : Scale{-0.5, cells - 0.5, true};
}

std::string summary_of(const SimulationSettings& settings) {
  const Axes& axes = settings.recording.axes;
  const std::string cells = fmt::format("{} × {} cells", settings.grid.width, settings.grid.height);
  if (!axes.is_physical()) return cells + ", " + counted(settings.steps, "step") + ".";
  return fmt::format(
      "{} of {} m, {}", cells, rounded(axes.cell, 9),
      axes.is_steady ? "solved for the steady state." : "for " + axes.moment(settings.last_state()) + ".");
}

/// `png` is final.png, or empty if that is still to be read.
Picture field_picture(const FinishedSimulation& simulation, const Colouring& colouring, std::string png) {
  const ImageSize grid = picture_size(simulation.settings.grid);
  const ImageSize shown = fitted(grid, kFieldBox);
  const ImageSize stored = frame_size(simulation.settings.grid, simulation.settings.recording.max_size);
  if (stored == grid || stored.pixels() >= shown.pixels()) {
    if (png.empty()) png = read_file(simulation.folder + "/" + kFinalImage, kLargestCopy + 1);
    if (png.size() <= kLargestCopy) return {data_uri(png, "png"), shown};
  }
  return embedded(coloured(reduced_field(view_of(simulation.last), kFieldBox), colouring), shown);
}

Html last_state(const FinishedSimulation& simulation, const Colouring& colouring, Picture picture) {
  constexpr int kPlainlyEnlarged = 3;
  constexpr double kPlainlyStretched = 1.1;
  const ImageSize grid = picture_size(simulation.settings.grid);
  const Axes& axes = simulation.settings.recording.axes;
  const Recording& recording = simulation.settings.recording;
  std::vector<Marker> probes;
  probes.reserve(recording.probe_places.size());
  for (const auto& [x, y] : recording.probe_places)
    probes.push_back({recording.probe_names[probes.size()], x, y});

  const auto [least_zoom, most_zoom] =
      std::minmax({1.0 * picture.shown.width / grid.width, 1.0 * picture.shown.height / grid.height});
  Html html = field_figure({std::move(picture), most_zoom >= kPlainlyEnlarged, colouring,
                            length_scale(grid.width, axes), length_scale(grid.height, axes),
                            axes.is_physical() ? "m" : "cells", temperature_title(axes), probes});
  if (most_zoom > kPlainlyStretched * least_zoom)
    html.add(R"(<p class="note">The shorter side is stretched, so that it can be seen.</p>)");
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
  return probe_charts(*curves, recording.probe_names, {0, curves->end_time(), !axes.is_physical()},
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
  page.add_section("Temperature at " + recording.axes.moment(settings.last_state()), [&] {
    page.icon = embedded(coloured(reduced_field(view_of(simulation.last), kIconBox), colouring),
                         fitted(picture_size(settings.grid), kIconBox));
    return last_state(simulation, colouring,
                      field_picture(simulation, colouring, std::move(gathered.final_image)));
  });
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
