#include "runner/jobs/conduction/warnings.hpp"

#include <algorithm>
#include <cmath>

#include "runner/base/files/paths.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/text/characters.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/jobs/simulation/start_file/earlier_run.hpp"

namespace gridkiln {
namespace {

/// The time of the first peak or dip that is half as high as the table's range within the run, and narrower
/// there than `step`.
std::optional<double> narrow_peak(const conduction::Curve& curve, double from, double to, double step) {
  constexpr double kLowestPeak = 0.5;  // K; a sensor flickers by less
  const auto is_within = [&](const conduction::Curve::Point& point) {
    return point[0] >= from && point[0] <= to;
  };
  auto [low, high] = std::minmax({curve.at(from), curve.at(to)});
  for (const conduction::Curve::Point& point : curve.points()) {
    if (is_within(point)) std::tie(low, high) = std::minmax({low, high, point[1]});
  }
  for (const conduction::Curve::Point& point : curve.points()) {
    if (!is_within(point)) continue;
    const auto [time, value] = point;
    const auto [least, most] = std::minmax({curve.at(time - step / 2), curve.at(time + step / 2)});
    if (std::max(least - value, value - most) > std::max(0.501 * (high - low), kLowestPeak)) return time;
  }
  return std::nullopt;
}

/// Empty unless the table's times hardly go with those of the run.
std::string clock_warning(const conduction::Curve& curve, bool is_in_file, double from, double to) {
  const double first = curve.points().front()[0];
  const double last = curve.points().back()[0];
  if (curve.points().size() < 2) return "";
  if (is_in_file && first >= to)
    return fmt::format("begins at {0} s, after the run's end; write start_time: {0}, or check time_unit",
                       first);
  if (is_in_file && last - from <= (to - from) / 10)
    return fmt::format("ends at {} s, and is level from there to {} s; check time_unit and start_time", last,
                       to);
  // A typed ramp, or a flash of under a second, is likely meant.
  if (curve.points().size() > 2 && last - from >= 1 && last - from <= (to - from) / 1000)
    return fmt::format("ends at {} s, within the first thousandth of the run; write its times in seconds",
                       last);
  return "";
}

/// The seconds in which a beam moves by its own width, on the legs where it has power and that is less than
/// `step`. Nothing if those are mere hops.
std::optional<double> time_to_cross(const conduction::Beam& beam, const conduction::Problem& problem,
                                    double duration, double step) {
  constexpr double kShareOfHops = 0.01;  // of the time with power
  std::array<double, 3> width{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  for (int axis = 0; axis < problem.grid.dimensions(); ++axis) {
    if (problem.grid[axis] > 1)
      width[axis] = std::max(2 * beam.sigma[axis], std::ranges::min(problem.spacing.widths[axis]));
  }
  double powered = 0;
  double hurried = 0;
  double widths_hurried = 0;
  for (double to = 0; to < duration;) {
    const double from = to;
    to = std::min({beam.path[0].next_point(from), beam.power.next_point(from), duration});
    if (beam.power.at(from) == 0 && beam.power.at(to) == 0) continue;
    const auto along = [&](int axis) {
      return (beam.path[axis].at(to) - beam.path[axis].at(from)) / width[axis];
    };
    const double widths = std::hypot(along(0), along(1), along(2));
    powered += to - from;
    if (widths * step <= 1.001 * (to - from)) continue;
    hurried += to - from;
    widths_hurried += widths;
  }
  if (widths_hurried <= 1 || hurried < kShareOfHops * powered) return std::nullopt;
  return hurried / widths_hurried;
}

}  // namespace

std::vector<std::string> geometry_warnings(const ConductionSettings& settings, const conduction::Body& body) {
  const conduction::Diagnostics& diagnostics = body.diagnostics();
  std::vector<std::string> warnings;
  const auto add = [&](const auto& items, const auto& name, const std::string& warning) {
    if (!items.empty()) warnings.push_back(warning + ": " + first_few(mapped(items, name)));
  };
  const auto region = [](std::size_t number) { return fmt::format("regions.{}", number); };
  const auto label = [&](const std::pair<std::size_t, std::size_t>& unused) {
    const auto& labels = std::get<Labels>(settings.problem.regions[unused.first].place.shape);
    return fmt::format("{} in {}", labels.values[unused.second], region(unused.first));
  };
  const auto surface = [&](int number) {
    const Drawing::Entry& entry = settings.drawing.legend[settings.surfaces[number].entry];
    return quote(entry.name) + " (" + entry.detail + ")";
  };
  add(diagnostics.hidden_regions, region, "later regions cover every cell of a region");
  add(diagnostics.thin_regions, region,
      "what is left of a round or slanting region is under 1.5 cells thick, so it may leak or fall apart; "
      "use smaller cells");
  add(diagnostics.unused_labels, label, "a label is listed, but no pixel has it");
  add(diagnostics.idle_surfaces, surface, "a condition has no effect, since no solid touches it");
  const auto heater = [&](std::size_t at) { return fmt::format("heaters.{}", settings.heaters[at].number); };
  add(diagnostics.insulating_heaters, heater,
      "a held heater lies in a material that conducts far worse than what it heats, and half a cell "
      "of that is in the way; make it a region whose surface has that temperature");
  add(diagnostics.weakening_heaters, heater,
      "a later power_density replaces a stronger one where they overlap; "
      "put the stronger last, or give power, which adds");
  if (body.floating_cells() > 0)
    warnings.push_back(
        "solid that touches nothing that fixes a temperature is NaN, and counts in no result: " +
        counted(body.floating_cells(), "cell"));
  return warnings;
}

std::vector<std::string> start_warnings(const config::Node& section, const ConductionSettings& settings,
                                        const FileNamer& locate) {
  const auto* file = std::get_if<LocatedPath>(&settings.initial);
  const std::optional<EarlierRun> earlier =
      file != nullptr ? read_earlier_run(locate(file->path)) : std::nullopt;
  if (!earlier) return {};
  std::vector<std::string> warnings;
  bool has_tables = false;
  config::for_each_table(
      section, [&](const config::Entry& /*table*/, std::string_view /*key*/) { has_tables = true; });
  if (has_tables && earlier->end_time > 0 && section.find("start_time") == nullptr)
    warnings.push_back(
        fmt::format("the start file ends at {0} s, and this job's tables begin again at 0 s; write "
                    "start_time: {0} to go on in them, or start_time: 0",
                    earlier->end_time));
  if (const std::string& unit = settings.recording.axes.temperature_unit; earlier->temperature_unit != unit)
    warnings.push_back(fmt::format(
        "the start file is in {}, and its numbers are taken as {}; give both jobs the same temperature_unit",
        quote(earlier->temperature_unit), unit));
  const Mesh& mesh = settings.mesh();
  for (int axis = 0; axis < mesh.grid.dimensions(); ++axis) {
    const double own = mesh.ruler.number(mesh[axis].extent());
    if (earlier->sizes[axis] > 0 && std::abs(earlier->sizes[axis] / own - 1) > 1e-6)
      warnings.push_back(fmt::format(
          "the start file's body is {:.6g} m along {}, and is stretched to {:.6g} m; give both jobs the same "
          "size and cell",
          earlier->sizes[axis], kAxisNames[axis], own));
  }
  return warnings;
}

std::vector<std::string> table_warnings(const config::Node& section, const config::Tables& tables,
                                        double longest_step) {
  std::vector<std::string> warnings;
  const double start = config::start_time_of(section);
  const double end = start + section["duration"].number();
  config::for_each_table(section, [&](const config::Entry& table, std::string_view key) {
    if (table.key == "path") return;  // a short scan and a long cooling are usual
    const conduction::Curve& curve = tables[*table.value];
    const config::Node* file = table.value->find("file");
    std::string warning = clock_warning(curve, file != nullptr, start, end);
    // Fluxes and powers bring their heat with any step.
    const bool needs_steps = warning.empty() && (key == "temperature" || key == "ambient");
    if (const std::optional<double> time =
            needs_steps ? narrow_peak(curve, start, end, longest_step) : std::nullopt)
      warning =
          fmt::format("has a peak at {} s that steps of {:.3g} s can jump over; write a shorter time_step",
                      *time, longest_step);
    const std::string text = fmt::format(
        "a table of {}{} {}", key, file != nullptr ? " in " + visible(name_of(file->text)) : "", warning);
    if (!warning.empty() && std::ranges::count(warnings, text) == 0) warnings.push_back(text);
  });
  return warnings;
}

std::vector<std::string> beam_warnings(const ConductionSettings& settings,
                                       const conduction::Problem& problem) {
  std::vector<std::string> warnings;
  const double duration = settings.timeline.seconds(settings.last_state());
  for (std::size_t at = 0; at < problem.beams.size(); ++at) {
    if (const auto seconds = time_to_cross(problem.beams[at], problem, duration, settings.time_step))
      warnings.push_back(
          fmt::format("the gaussian of heaters.{} moves by its own width in {:.3g} s, so steps of {:.3g} s "
                      "smear its heat along the path; write time_step: {:.2g} or less",
                      settings.beams[at].number, *seconds, settings.time_step, *seconds / 2));
  }
  return warnings;
}

std::vector<std::string> result_warnings(const ConductionSettings& settings, const FieldSummary& last) {
  const std::string& unit = settings.recording.axes.temperature_unit;
  const double slack = (last.max - last.min) / 100;  // a rise from 0 K may undershoot
  if (last.min + slack >= -config::kelvins_at_zero(unit)) return {};
  return {
      fmt::format("the lowest temperature, {:.4g} {}, is below absolute zero; "
                  "check temperature_unit, and the signs and units of fluxes and powers",
                  last.min, unit)};
}

}  // namespace gridkiln
