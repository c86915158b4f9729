#include "runner/jobs/conduction/warnings.hpp"

#include <cmath>

#include "runner/base/mapped.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/jobs/conduction/tables.hpp"
#include "runner/jobs/simulation/start_file/earlier_run.hpp"

namespace gridkiln {

std::vector<std::string> geometry_warnings(const ConductionSettings& settings, const conduction::Body& body) {
  const conduction::Doubts& doubts = body.doubts();
  std::vector<std::string> warnings;
  const auto add = [&](const auto& items, const auto& name, const std::string& doubt) {
    constexpr std::size_t kMostNamed = 5;
    if (items.empty()) return;
    const std::size_t named = std::min(items.size(), kMostNamed);
    warnings.push_back(doubt + ": " + join(mapped(std::span(items).first(named), name), ", ") +
                       (named < items.size() ? fmt::format(" and {} more", items.size() - named) : ""));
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
  add(doubts.hidden_regions, region, "later regions cover every cell of a region");
  add(doubts.thin_regions, region,
      "what is left of a round or slanting region is under 1.5 cells thick, so it may leak or fall apart; "
      "use smaller cells");
  add(doubts.unused_labels, label, "a label is listed, but no pixel has it");
  add(doubts.idle_surfaces, surface, "a condition has no effect, since no solid touches it");
  const auto heater = [](std::size_t number) { return fmt::format("heaters.{}", number); };
  add(doubts.insulating_heaters, heater,
      "a held heater lies in a material that conducts far worse than what it heats, and half a cell of that "
      "is in "
      "the way; make it a region whose surface has that temperature");
  add(doubts.weakening_heaters, heater,
      "a later power_density replaces a stronger one where they overlap; put the stronger last, or give "
      "power, "
      "which adds");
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
  config::for_each_table(section, [&](const config::Entry& /*table*/) { has_tables = true; });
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

}  // namespace gridkiln
