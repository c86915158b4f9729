#include "runner/report/sweep_page.hpp"

#include <algorithm>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/formats/image/image_reader.hpp"
#include "runner/report/html.hpp"
#include "runner/report/page.hpp"
#include "runner/report/sweep_charts.hpp"

namespace gridkiln::report {
namespace {

constexpr std::int64_t kMostRows = 1000;
constexpr std::int64_t kMostFailedRows = 100;  // unless there is room for more
constexpr std::size_t kMostResults = 12;
constexpr std::size_t kLongestValue = 120;
constexpr std::size_t kLongestErrorInRow = 300;

/// Spread evenly, but so that a few failures among many points are all seen.
std::vector<std::int64_t> choose_rows(std::span<const SweepPoint> points) {
  std::vector<std::int64_t> done;
  std::vector<std::int64_t> failed;
  for (std::int64_t index = 0; index < std::ssize(points); ++index)
    (points[index].is_done ? done : failed).push_back(index);
  std::vector<std::int64_t> rows;
  for (const std::int64_t at :
       spread(std::ssize(failed), std::max(kMostFailedRows, kMostRows - std::ssize(done))))
    rows.push_back(failed[at]);
  for (const std::int64_t at : spread(std::ssize(done), kMostRows - std::ssize(rows)))
    rows.push_back(done[at]);
  std::ranges::sort(rows);
  return rows;
}

Picture picture_of(const std::string& folder, const std::string& file, Picture icon) {
  try {
    // A point may be older than reports.
    if (icon.uri.empty() && !file.empty() && exists(folder + "/" + file))
      return thumbnail(read_still_image(folder + "/" + file), kIconBox);
  } catch (const std::runtime_error&) {
    return {};  // its row is still of use
  }
  return icon;
}

std::string first_error(const std::string& folder) {
  for (const Record& record : inspect_folder(folder).manifest.value_or(Manifest{}).records) {
    if (!record.error.empty()) return ": " + (record.item.empty() ? "" : record.item + ": ") + record.error;
  }
  return "";
}

/// A result, for the rows that are shown.
struct Column {
  std::vector<std::string> values;
  int digits = 0;
};

Column column_of(const std::string& name, std::span<const SweepPoint> points,
                 std::span<const std::int64_t> rows) {
  const auto values = mapped(rows, [&](std::int64_t row) { return points[row].result(name); });
  return {values, digits_for(values)};
}

Html table_row(const SweepPoint& point, std::span<const Column> columns, std::int64_t number,
               const SweepPictures& pictures) {
  const std::string& folder = point.job->output;
  const std::string name = name_of(folder);
  const std::optional<Picture> icon =
      point.has_its_folder ? read_icon(folder + "/" + kReportFile) : std::nullopt;
  const Picture picture =
      point.has_its_folder ? picture_of(folder, pictures.file, icon.value_or(Picture{})) : Picture{};
  Html label = picture.uri.empty() ? Html() : image_element(picture, name);
  if (icon) {
    if (label.empty()) label.add("report");
    label = Html().add(R"(<a href="./{}/{}" title="{}">{}</a>)", name, kReportFile, name, label);
  }
  Html row;
  row.add("<tr><td>{}</td>", label);
  for (const std::string& value : point.job->sweep_values)
    row.add(R"(<td class="text">{}</td>)", clipped(value, kLongestValue));
  for (const Column& column : columns)
    row.add(R"(<td class="number">{}</td>)", result_text(column.values[number], column.digits));
  if (point.is_done) return row.add("<td>done</td></tr>\n");
  return row.add("<td class=\"text failed\">failed{}</td></tr>\n",
                 clipped(point.has_its_folder ? first_error(folder) : "", kLongestErrorInRow));
}

/// Lets a long path break after its dots.
Html heading(const std::string& path) {
  Html html;
  for (const std::string& part : split(clipped(path, kLongestValue), '.'))
    html.empty() ? html.add("{}", part) : html.add(".<wbr>{}", part);
  return html;
}

std::vector<std::string> shown_results(std::span<const SweepColumn> all) {
  std::vector<std::string> results;
  for (const auto& [name, is_diagnostic] : all) {
    if (!is_diagnostic && results.size() < kMostResults) results.push_back(name);
  }
  return results;
}

Html point_table(std::span<const SweepPoint> points, std::span<const SweepColumn> all_results,
                 const SweepPictures& pictures) {
  const std::vector<std::int64_t> chosen = choose_rows(points);
  const std::vector<std::string> results = shown_results(all_results);
  Html html;
  if (chosen.size() < points.size()) {
    html.add(R"(<p class="note">Showing {} of the {}, spread evenly; sweep.csv has them all.</p>)",
             counted(chosen.size(), "point"), counted(points.size(), "point"));
  }
  if (results.size() < all_results.size()) {
    html.add(R"(<p class="note">Showing {} of {}; sweep.csv has them all.</p>)", results.size(),
             counted(all_results.size(), "result"));
  }
  if (!pictures.note.empty()) html.add(R"(<p class="note">{}</p>)", pictures.note);
  html.add("<table><thead><tr><th>point</th>");
  for (const std::string& key : points[0].job->sweep->keys) html.add("<th>{}</th>", heading(key));
  std::vector<Column> columns;
  for (const std::string& name : results) {
    html.add(R"(<th class="number">{}</th>)", heading(name));
    columns.push_back(column_of(name, points, chosen));
  }
  html.add("<th>status</th></tr></thead>\n");
  std::vector<Html> rows(chosen.size());
  parallel_for(std::ssize(rows),
               [&](std::int64_t row) { rows[row] = table_row(points[chosen[row]], columns, row, pictures); });
  for (const Html& row : rows) html.add("{}", row);
  return html.add("</table>");
}

}  // namespace

std::string SweepPoint::result(const std::string& name) const {
  const auto found = results.find(name);
  return found != results.end() ? found->second : "";
}

std::string sweep_page(std::span<const SweepPoint> points, std::span<const SweepColumn> results,
                       const SweepPictures& pictures) {
  const Job& first = *points[0].job;
  const std::size_t failed = std::ranges::count(points, false, &SweepPoint::is_done);
  Report page{.kind = ReportKind::sweep, .title = parent_of(first.name), .has_failures = failed > 0};
  page.summary = "A sweep of " + counted(points.size(), "point") +
                 (failed > 0 ? "; " + counted(failed, "point") + " failed." : ".");
  WarningList warnings("point");
  for (const SweepPoint& point : points) {
    for (const std::string& warning : point.warnings) warnings.add(warning, name_of(point.job->output));
  }
  page.add_warnings(warnings);
  page.add_section("Charts", [&] { return sweep_charts(points, shown_results(results)); });
  page.add_section("Convergence", [&] { return convergence_table(points, shown_results(results)); });
  page.add_section("Points", [&] { return point_table(points, results, pictures); });
  page.add_settings("Settings of the first point", *parse_json(job_file_text(first, ".", name_of)));
  return page.text();
}

}  // namespace gridkiln::report
