#include "runner/report/result_tables.hpp"

#include <algorithm>
#include <optional>

#include "runner/store/output_folder.hpp"
#include "runner/jobs/simulation/page/field_figure.hpp"
#include "runner/report/scale.hpp"
#include "runner/base/text/strings.hpp"

namespace gridkiln::report {
namespace {

constexpr std::size_t kRowsATable = 13;
constexpr std::size_t kMostInGroup = 104;
constexpr std::size_t kLongestResultName = 60;

struct Group {
  std::string heading;
  Results rows = {};
};

/// The heading of its table, and its name there.
std::pair<std::string, std::string> place_of(const std::string& path, const Axes& axes) {
  const std::string unit = axes.is_physical() ? " (" + temperature_symbol(axes) + ")" : "";
  const std::size_t dot = path.find('.');
  if (dot == std::string::npos) {
    if (!is_diagnostic(path)) return {"temperature" + unit, path};
    return {"solver", path == "time_step" ? "time step (s)" : path};
  }
  const std::string group = path.substr(0, dot);
  const std::string name = path.substr(dot + 1);
  if (group == "heat_flow") return {"heat flow inward (W/m)", name};
  if (group != "energy_balance") return {group == "probes" ? group + unit : group, name};
  return {axes.is_steady ? "energy balance (W/m)" : "energy balance (J/m)",
          name == "error" ? "relative error" : name};
}

std::vector<Group> grouped(const Results& results, const Axes& axes) {
  std::vector<Group> groups;
  for (const auto& [path, value] : results) {
    const auto [heading, name] = place_of(path, axes);
    const auto known = std::ranges::find(groups, heading, &Group::heading);
    Group& group = known != groups.end() ? *known : groups.emplace_back(Group{heading});
    group.rows.emplace_back(name, value);
  }
  return groups;
}

Html table(const std::string& heading, std::span<const Results::value_type> rows, int digits) {
  Html html;
  html.add(R"(<table><thead><tr><th colspan="2">{}</th></tr></thead>)", heading);
  for (const auto& [name, value] : rows)
    html.add(R"(<tr><td>{}</td><td class="number">{}</td></tr>)", clipped(name, kLongestResultName),
             result_text(value, digits));
  return html.add("</table>\n");
}

}  // namespace

int digits_for(std::span<const std::string> values) {
  std::vector<double> numbers;
  for (const std::string& value : values) {
    if (const std::optional<double> number = parse_number<double>(value)) numbers.push_back(*number);
  }
  const Scale span = numbers.empty() ? Scale{} : Scale{std::ranges::min(numbers), std::ranges::max(numbers)};
  // Beyond these, they differ by rounding alone.
  return span.shared_digits() > 9 ? 6 : std::max(6, span.shared_digits() + 3);
}

std::string result_text(const std::string& value, int digits) {
  const std::optional<double> number = parse_number<double>(value);
  return number && value.find_first_of(".e") != std::string::npos ? rounded(*number, digits) : value;
}

bool is_diagnostic(const std::string& name) {
  return name.starts_with("energy_balance.") || name.starts_with("solver.") || name == "steps" ||
         name == "time_step";
}

Html result_tables(const Results& results, const Axes& axes) {
  std::vector<std::string> extremes;
  for (const auto& [name, value] : results) {
    if (name == "min" || name == "max") extremes.push_back(value);
  }
  const int digits = digits_for(extremes);
  Html tables;
  Html notes;
  for (const Group& group : grouped(results, axes)) {
    const std::span shown = std::span(group.rows).first(std::min(kMostInGroup, group.rows.size()));
    for (std::size_t first = 0; first < shown.size(); first += kRowsATable)
      tables.add("{}", table(group.heading, shown.subspan(first, std::min(kRowsATable, shown.size() - first)),
                             digits));
    notes.add("{}", first_few_note(shown.size(), group.rows.size(), "value", kManifestFile));
  }
  return notes.add(R"(<div class="row results">{}</div>)", tables);
}

}  // namespace gridkiln::report
