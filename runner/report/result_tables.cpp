#include "runner/report/page.hpp"

#include <algorithm>
#include <optional>

#include "runner/base/text/strings.hpp"
#include "runner/report/scale.hpp"
#include "runner/store/output_folder.hpp"

namespace gridkiln::report {
namespace {

constexpr std::size_t kRowsATable = 13;
constexpr std::size_t kMostInGroup = 104;
constexpr std::size_t kLongestResultName = 60;

/// Joins the groups of one title.
Results by_title(const Results& results) {
  Results joined;
  for (const ResultGroup& group : results) {
    if (group.entry) continue;
    const auto known = std::ranges::find(joined, group.title, &ResultGroup::title);
    if (known != joined.end()) {
      known->values.insert(known->values.end(), group.values.begin(), group.values.end());
    } else if (!group.values.empty()) {
      joined.push_back(group);
    }
  }
  return joined;
}

std::string with_unit(const std::string& text, const std::string& unit) {
  return unit.empty() ? text : text + " (" + unit + ")";
}

/// The heading has the first value's unit, and a row its own if that is another.
Html table(const ResultGroup& group, std::span<const Result> rows, int digits) {
  const std::string& unit = group.values[0].unit;
  Html html;
  html.add(R"(<table><thead><tr><th colspan="2">{}</th></tr></thead>)", with_unit(group.title, unit));
  for (const Result& row : rows) {
    const std::string label =
        with_unit(row.label.empty() ? row.name : row.label, row.unit == unit ? "" : row.unit);
    html.add(R"(<tr><td>{}</td><td class="number">{}</td></tr>)", clipped(label, kLongestResultName),
             result_text(row.text(), digits));
  }
  return html.add("</table>\n");
}

/// A row for each group, and a column for each result of the fullest.
Html entry_table(std::span<const ResultGroup> groups, int digits) {
  const ResultGroup& fullest =
      *std::ranges::max_element(groups, {}, [](const ResultGroup& group) { return group.values.size(); });
  Html html;
  html.add("<table><thead><tr><th>{}</th>", fullest.title);
  for (const Result& column : fullest.values)
    html.add(R"(<th class="number">{}</th>)",
             with_unit(column.label.empty() ? column.name : column.label, column.unit));
  html.add("</tr></thead>");
  for (const ResultGroup& group : groups) {
    html.add("<tr><td>{}</td>", clipped(group.entry.value_or(""), kLongestResultName));
    for (const Result& column : fullest.values) {
      const auto found = std::ranges::find(group.values, column.name, &Result::name);
      html.add(R"(<td class="number">{}</td>)",
               found != group.values.end() ? result_text(found->text(), digits) : "");
    }
    html.add("</tr>");
  }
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

Html result_tables(const Results& results, int digits) {
  Html tables;
  Html notes;
  for (const ResultGroup& group : by_title(results)) {
    const std::span shown = std::span(group.values).first(std::min(kMostInGroup, group.values.size()));
    for (std::size_t first = 0; first < shown.size(); first += kRowsATable)
      tables.add("{}",
                 table(group, shown.subspan(first, std::min(kRowsATable, shown.size() - first)), digits));
    notes.add("{}", first_few_note(shown.size(), group.values.size(), "value", kManifestFile));
  }
  for (auto first = results.begin(); first != results.end();) {
    const std::span groups(first, std::find_if(first + 1, results.end(), [&](const ResultGroup& next) {
                             return !first->entry || next.key != first->key;
                           }));
    first += std::ssize(groups);
    if (!groups[0].entry) continue;
    const std::span shown = groups.first(std::min(kMostInGroup, groups.size()));
    tables.add("{}", entry_table(shown, digits));
    notes.add("{}", first_few_note(shown.size(), groups.size(), "row", kManifestFile));
  }
  return notes.add(R"(<div class="row results">{}</div>)", tables);
}

}  // namespace gridkiln::report
