#include "runner/jobs/conduction/tables.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <mutex>

#include "runner/base/files/digest.hpp"
#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/text/characters.hpp"
#include "runner/base/text/units.hpp"
#include "runner/config/choices.hpp"
#include "runner/config/schema.hpp"
#include "runner/formats/csv_numbers.hpp"
#include "runner/jobs/conduction/settings.hpp"

namespace gridkiln::config {
namespace {

using conduction::Curve;

Choices<double> time_units() { return {{{"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}}}; }

class Quantity final : public Type {
 public:
  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    if (node->kind == Node::Kind::list) return refuse(*node, key, resolver);
    if (node->kind != Node::Kind::map) return resolver.resolve(*constant_, node, key);
    NodePtr resolved = resolver.resolve(*table_, node, key);
    if (resolved->is_broken) return resolved;
    const std::vector<NodePtr>& rows = (*resolved)["table"].items;
    for (std::size_t row = 1; row < rows.size(); ++row) {
      const Node& before = *rows[row - 1]->items[0];
      const Node& time = *rows[row]->items[0];
      if (time.number() > before.number()) continue;
      return resolver.fail(time.where,
                           "the times of a table must ascend, but " + time.text + " follows " + before.text);
    }
    return resolved;
  }
  [[nodiscard]] std::string describe() const override {
    return "a number or {table: [[seconds, value], ...]}";
  }
  [[nodiscard]] Schema schema(SchemaPart part) const override {
    return any_of({constant_->schema(part), table_->schema(part)});
  }
  [[nodiscard]] const Type* child(std::string_view key) const override { return table_->child(key); }
  [[nodiscard]] NodePtr longhand(const NodePtr& node, std::string_view key) const override {
    return node->is_scalar() && key == "table" ? make_map(node->where, {}) : node;
  }

 private:
  TypePtr constant_ = number();
  TypePtr in_file_ = map_with({required("file", input_file(), "a CSV file with a header"),
                               required("time", any_name(), "the column of the times, which ascend"),
                               required("value", any_name(), "the column of the values"),
                               defaulted("time_unit", time_units().type(), "s", "of the times")});
  TypePtr table_ = map_with({required(
      "table", by_form({nullptr, in_file_, list_of(list_of(constant_, {.min = 2, .max = 2}), {.min = 1})}),
      "[seconds, value] in ascending times, or a file's columns; linear between, level outside")});
};

/// The points of a sweep each have a copy of the file, and share one reading of it.
Curve read_table_file(const Node& table, const std::string& path) {
  constexpr std::size_t kMostKept = 16;
  static std::mutex mutex;
  static std::deque<std::pair<std::string, Curve>> recent;
  const std::string key = to_json(table, [&](const std::string& /*given*/) { return sha256_of_file(path); });
  const std::scoped_lock lock(mutex);
  const auto found =
      std::ranges::find(recent, key, [](const auto& known) -> const auto& { return known.first; });
  if (found != recent.end()) return found->second;
  std::vector<Curve::Point> points =
      read_csv_curve(read_file(path), {table["time"].text, table["value"].text});
  const double unit = time_units()[table["time_unit"]];
  for (Curve::Point& point : points) point[0] *= unit;
  if (!std::isfinite(points.back()[0] - points.front()[0]))
    throw std::runtime_error("its times are too large");
  if (recent.size() == kMostKept) recent.pop_back();
  return recent.emplace_front(key, Curve(std::move(points))).second;
}

/// Gives each table with the key of its quantity.
void walk_tables(const Node& node, std::string_view key,
                 const std::function<void(const Entry&, std::string_view)>& visit) {
  for (const NodePtr& item : node.items) walk_tables(*item, key, visit);
  for (const Entry& entry : node.entries) {
    if (entry.key == "table") visit(entry, key);
    // Below these the names are the user's.
    if (entry.key != "table" && entry.key != "materials" && entry.key != "probes")
      walk_tables(*entry.value, entry.key, visit);
  }
}

/// The time of the first peak or dip that is half the table's range high, and narrower there than `step`.
std::optional<double> narrow_peak(const Curve& curve, double from, double to, double step) {
  const std::vector<Curve::Point>& points = curve.points();
  const auto [low, high] =
      std::ranges::minmax(points, {}, [](const Curve::Point& point) { return point[1]; });
  for (std::size_t at = 1; at + 1 < points.size(); ++at) {
    const auto [time, value] = points[at];
    if (time < from || time > to || (points[at - 1][1] - value) * (points[at + 1][1] - value) < 0) continue;
    const auto [least, most] = std::minmax({curve.at(time - step / 2), curve.at(time + step / 2)});
    if (std::max(least - value, value - most) > 0.501 * (high[1] - low[1])) return time;
  }
  return std::nullopt;
}

}  // namespace

TypePtr quantity() { return std::make_shared<Quantity>(); }

void for_each_table(const Node& section, const std::function<void(const Entry&)>& visit) {
  walk_tables(section, "", [&](const Entry& table, std::string_view /*quantity*/) { visit(table); });
}

Curve read_table(const Node& table, const FileNamer& locate) {
  if (table.kind == Node::Kind::list) {
    return Curve(mapped(table.items, [](const NodePtr& row) {
      return Curve::Point{row->items[0]->number(), row->items[1]->number()};
    }));
  }
  try {
    return read_table_file(table, locate(table["file"].text));
  } catch (const FileError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("cannot use {} as a table: {}", display_path(table["file"].text), error.what()));
  }
}

std::vector<std::string> table_warnings(const Node& section, double longest_step, const FileNamer& locate) {
  std::vector<std::string> warnings;
  const double start = start_time_of(section);
  const double end = start + section["duration"].number();
  walk_tables(section, "", [&](const Entry& table, std::string_view quantity) {
    const Curve curve = read_table(*table.value, locate);
    const Node* file = table.value->find("file");
    const auto warn = [&](const std::string& doubt) {
      const std::string text =
          fmt::format("a table of {}{} {}", quantity,
                      file != nullptr ? " in " + visible(name_of(file->text)) : "", doubt);
      if (std::ranges::count(warnings, text) == 0) warnings.push_back(text);
    };
    // A short ramp, or a flash of under a second, is likely meant.
    if (const double last = curve.points().back()[0];
        curve.points().size() > 2 && last >= 1 && last <= (end - start) / 1000)
      warn(fmt::format(
          "ends at {} s, within the first thousandth of the run; {}", last,
          file != nullptr ? "if its times are not seconds, give time_unit" : "write its times in seconds"));
    // Fluxes and powers bring their heat with any step.
    if (quantity != "temperature" && quantity != "ambient") return;
    if (const std::optional<double> time = narrow_peak(curve, start, end, longest_step))
      warn(fmt::format(
          "has a peak at {} s that steps of {} can jump over; write a time_step well below its width", *time,
          with_prefix(longest_step, "s")));
  });
  return warnings;
}

}  // namespace gridkiln::config
