#include "runner/report/sweep_charts.hpp"

#include <cmath>
#include <map>

#include "runner/base/mapped.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/report/convergence.hpp"
#include "runner/report/line_chart.hpp"

namespace gridkiln::report {
namespace {

constexpr ImageSize kSweepPlot{300, 170};
constexpr std::size_t kMostChartedKeys = 3;
constexpr std::int64_t kMostPointsInLine = 100;
constexpr std::size_t kLongestTitle = 28;

/// Changes of this share of a result are what the solver leaves.
constexpr double kNegligibleChange = 1e-8;

std::optional<double> finite_number(const std::string& text) {
  const std::optional<double> number = parse_number<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::string without_section(const std::string& key) { return key.substr(key.find('.') + 1); }

/// The points that differ only in one key, and in those that move together with it.
struct Family {
  std::string name;  // the others' values
  std::vector<const SweepPoint*> points = {};
};

/// A sweep, seen along one key.
struct SweepAlongKey {
  SweepAlongKey(std::span<const SweepPoint> points, std::size_t of) : key(of) {
    const Sweep& sweep = *points[0].job->sweep;
    std::map<std::vector<std::string>, std::size_t> numbers;
    for (const SweepPoint& point : points) {
      std::vector<std::string> others;
      for (std::size_t other = 0; other < sweep.keys.size(); ++other) {
        if (sweep.leaders[other] != sweep.leaders[key])
          others.push_back(without_section(sweep.keys[other]) + " " + point.job->sweep_values[other]);
      }
      const auto [found, is_new] = numbers.emplace(others, families.size());
      if (is_new) families.push_back({join(others, ", ")});
      families[found->second].points.push_back(&point);
      const std::string& value = point.job->sweep_values[key];
      if (places.emplace(value, values.size()).second) values.push_back(value);
    }
    is_numeric =
        std::ranges::all_of(values, [](const std::string& text) { return finite_number(text).has_value(); });
    for (auto& [text, place] : places) place = is_numeric ? finite_number(text).value_or(0) : place;
  }

  /// In the order of the places, without the points that lack the result.
  [[nodiscard]] Line line(const Family& family, const std::string& result) const {
    Line found{family.name, {}};
    for (const SweepPoint* point : family.points) {
      if (const std::optional<double> value = finite_number(point->result(result)))
        found.points.push_back({places.at(point->job->sweep_values[key]), *value});
    }
    std::ranges::stable_sort(found.points, {}, [](const auto& point) { return point[0]; });
    return found;
  }

  std::size_t key;
  std::vector<Family> families;
  std::vector<std::string> values;
  std::map<std::string, double> places;  // a number's is itself, and words are counted
  bool is_numeric = false;
};

bool varies(const Line& line) {
  if (line.points.empty()) return false;
  const auto [low, high] = std::ranges::minmax(line.points, {}, [](const auto& point) { return point[1]; });
  return high[1] - low[1] > kNegligibleChange * std::max(std::abs(low[1]), std::abs(high[1]));
}

LineChart chart_along(const SweepAlongKey& along, const std::string& title) {
  const auto [low, high] =
      std::ranges::minmax(mapped(along.places, [](const auto& entry) { return entry.second; }));
  const long double margin = (1.0L * high - low) / (along.is_numeric ? 25 : 8);
  LineChart chart{"", kSweepPlot, {low - margin, high + margin}, {}, clipped(title, 2 * kLongestTitle), ""};
  if (along.is_numeric) chart.ticks = horizontal_ticks(chart.across, kSweepPlot.width);
  const std::vector<std::int64_t> labelled = spread(along.is_numeric ? 0 : std::ssize(along.values), 5);
  const auto labels = mapped(labelled, [&](std::int64_t at) {
    return clipped(along.values[at], kSweepPlot.width / kDigitWidth / labelled.size());
  });
  const bool differ = std::set(labels.begin(), labels.end()).size() == labels.size();
  if (!differ) chart.across_title = clipped(title, kLongestTitle) + ", by number";
  for (std::size_t at = 0; at < labelled.size(); ++at)
    chart.ticks.push_back(
        {chart.across.place(labelled[at]), differ ? labels[at] : std::to_string(labelled[at] + 1)});
  return chart;
}

Html charts_along(const SweepAlongKey& along, const std::string& title,
                  std::span<const std::string> results) {
  LineChart chart = chart_along(along, title);
  const std::vector<std::int64_t> shown = spread(std::ssize(along.families), kMostLines);
  Html figures;
  for (const std::string& result : results) {
    std::vector<Line> lines;
    for (const std::int64_t family : shown) {
      const Line whole = along.line(along.families[family], result);
      if (!whole.points.empty()) lines.push_back({whole.name, {}});
      for (const std::int64_t at : spread(std::ssize(whole.points), kMostPointsInLine))
        lines.back().points.push_back(whole.points[at]);
    }
    if (std::ranges::none_of(lines, varies)) continue;
    chart.description = result + " against " + title;
    chart.value_title = clipped(result, kLongestTitle);
    figures.add(R"(<figure style="width:min-content;min-width:420px">{}</figure>)", line_chart(chart, lines));
  }
  if (figures.empty()) return {};
  Html html;
  if (shown.size() < along.families.size() || std::ssize(along.values) > kMostPointsInLine)
    html.add(R"(<p class="note">Against {}, a chart shows at most {} lines of {} points, spread evenly.</p>)",
             title, kMostLines, kMostPointsInLine);
  return html.add(R"(<div class="row">{}</div>)", figures);
}

std::vector<std::size_t> keys_moving_with(const Sweep& sweep, std::size_t key) {
  std::vector<std::size_t> keys;
  for (std::size_t other = 0; other < sweep.leaders.size(); ++other) {
    if (sweep.leaders[other] == sweep.leaders[key]) keys.push_back(other);
  }
  return keys;
}

std::size_t count_values(std::span<const SweepPoint> points, std::size_t key) {
  std::set<std::string_view> values;
  for (const SweepPoint& point : points) values.insert(point.job->sweep_values[key]);
  return values.size();
}

Html convergence_row(const std::string& result, const Line& line) {
  const std::array finest{line.points[0], line.points[1], line.points[2]};
  const Scale spanned{finest[0][1], finest[1][1]};
  Html row;
  row.add(R"(<tr><td class="text">{}</td><td class="number">{}</td>)",
          line.name.empty() ? result : result + " at " + clipped(line.name, 4 * kLongestTitle),
          spanned.label(finest[0][1]));
  if (const std::optional<Convergence> found = extrapolate(finest))
    return row.add("<td class=\"number\">{}</td><td class=\"number\">{}</td></tr>\n",
                   rounded(found->order, 3), spanned.label(found->limit));
  return row.add("<td class=\"text\" colspan=\"2\">does not settle steadily</td></tr>\n");
}

}  // namespace

Html sweep_charts(std::span<const SweepPoint> points, std::span<const std::string> results) {
  const Sweep& sweep = *points[0].job->sweep;
  Html html;
  for (std::size_t key = 0, charted = 0; key < sweep.leaders.size() && charted < kMostChartedKeys; ++key) {
    if (sweep.leaders[key] != key) continue;
    // Of keys that move together, the one with the most values goes along the axis.
    const std::vector<std::size_t> group = keys_moving_with(sweep, key);
    const std::size_t best =
        std::ranges::max(group, {}, [&](std::size_t one) { return count_values(points, one); });
    std::vector<std::string> names{without_section(sweep.keys[best])};
    for (const std::size_t other : group) {
      if (other != best) names.push_back(without_section(sweep.keys[other]));
    }
    const Html charts = charts_along(SweepAlongKey(points, best), join(names, " with "), results);
    charted += charts.empty() ? 0 : 1;
    html.add("{}", charts);
  }
  return html;
}

Html convergence_table(std::span<const SweepPoint> points, std::span<const std::string> results) {
  const Sweep& sweep = *points[0].job->sweep;
  const std::size_t key = std::ranges::find(sweep.keys, "cell", without_section) - sweep.keys.begin();
  if (key >= sweep.leaders.size()) return {};
  // Any other change would be taken for the cell's.
  for (const std::size_t other : keys_moving_with(sweep, key)) {
    if (other != key && without_section(sweep.keys[other]) != "time_step") return {};
  }
  const SweepAlongKey along(points, key);
  const std::vector<std::int64_t> shown =
      spread(along.is_numeric ? std::ssize(along.families) : 0, kMostLines);
  Html rows;
  for (const std::string& result : results) {
    for (const std::int64_t family : shown) {
      Line line = along.line(along.families[family], result);
      if (line.points.size() < 3) continue;
      line.points.resize(3);
      if (varies(line)) rows.add("{}", convergence_row(result, line));
    }
  }
  if (rows.empty()) return {};
  Html html;
  html.add(R"(<p class="note">{}</p>)",
           "From the three finest cells, for the results that move. The extrapolated value is that "
           "for a cell of 0; trust it if the order is between about 1 and 2.");
  html.add("{}<table><thead><tr><th>result</th>",
           first_few_note(shown.size(), along.families.size(), "combination", "sweep.csv"));
  for (const char* heading : {"finest cell's", "order", "extrapolated"})
    html.add(R"(<th class="number">{}</th>)", heading);
  return html.add("</tr></thead>\n{}</table>", rows);
}

}  // namespace gridkiln::report
