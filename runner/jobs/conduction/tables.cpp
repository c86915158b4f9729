#include "runner/jobs/conduction/tables.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "runner/base/files/digest.hpp"
#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/recent_values.hpp"
#include "runner/config/choices.hpp"
#include "runner/config/schema.hpp"
#include "runner/formats/csv_numbers.hpp"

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

/// For tables with one file, time and unit. The points of a sweep each have a copy of the file, and share one
/// reading.
std::vector<Curve> read_table_file(std::span<const Node* const> tables, const std::string& path) {
  static RecentValues<std::vector<std::string>, std::vector<Curve>> recent(16);
  const std::string bytes = read_file(path);
  std::vector<std::string> columns{(*tables[0])["time"].text};
  for (const Node* table : tables) columns.push_back((*table)["value"].text);
  std::vector<std::string> key = columns;
  key.insert(key.end(), {(*tables[0])["time_unit"].text, sha256(bytes)});
  if (std::optional<std::vector<Curve>> known = recent.find(key)) return std::move(*known);
  const std::vector<std::vector<double>> values = read_csv_columns(bytes, columns);
  const double unit = time_units()[(*tables[0])["time_unit"]];
  if (!std::isfinite(values[0].back() * unit - values[0].front() * unit))
    throw std::runtime_error("its times are too large");
  std::vector<Curve> curves;
  for (const std::vector<double>& column : std::span(values).subspan(1)) {
    std::vector<Curve::Point> points(column.size());
    for (std::size_t row = 0; row < points.size(); ++row) points[row] = {values[0][row] * unit, column[row]};
    curves.emplace_back(std::move(points));
  }
  recent.add(std::move(key), curves);
  return curves;
}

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

}  // namespace

TypePtr quantity() { return std::make_shared<Quantity>(); }

void for_each_table(const Node& section, const std::function<void(const Entry&, std::string_view)>& visit) {
  walk_tables(section, "", visit);
}

Tables::Tables(const Node& section, const FileNamer& locate) {
  std::map<std::array<std::string, 3>, std::vector<const Node*>> in_files;
  for_each_table(section, [&](const Entry& entry, std::string_view /*key*/) {
    const Node& table = *entry.value;
    if (!curves_.emplace(&table, 0).second) return;
    if (table.has_files && locate)
      in_files[{table["file"].text, table["time"].text, table["time_unit"].text}].push_back(&table);
    if (table.has_files) return;
    curves_.at(&table) = Curve(mapped(table.items, [](const NodePtr& row) {
      return Curve::Point{row->items[0]->number(), row->items[1]->number()};
    }));
  });
  for (const auto& [source, tables] : in_files) {
    try {
      const std::vector<Curve> curves = read_table_file(tables, locate(source[0]));
      for (std::size_t at = 0; at < tables.size(); ++at) curves_.at(tables[at]) = curves[at];
    } catch (const FileError&) {
      throw;
    } catch (const std::runtime_error& error) {
      throw BadTable((*tables[0])["file"].where,
                     fmt::format("cannot use {} as a table: {}", display_path(source[0]), error.what()));
    }
  }
}

}  // namespace gridkiln::config
