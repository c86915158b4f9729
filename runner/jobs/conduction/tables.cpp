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
#include "runner/jobs/simulation/mesh.hpp"

namespace gridkiln::config {
namespace {

using conduction::Curve;

constexpr const char* kByTemperature = "by_temperature";

Choices<double> time_units() {
  return {{{"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}}};
}

/// Rows of numbers whose first column ascends, or the columns of a file.
class Rows final : public Type {
 public:
  Rows(std::string first_column, ListShape row, std::vector<Key> columns)
      : first_column_(std::move(first_column)) {
    columns.insert(columns.begin(), required("file", input_file(), "a CSV file with a header"));
    forms_ = by_form({nullptr, map_with(std::move(columns)), list_of(list_of(number(), row), {.min = 1})});
  }

  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    NodePtr resolved = resolver.resolve(*forms_, node, key);
    for (std::size_t row = 1; !resolved->is_broken && row < resolved->items.size(); ++row) {
      const Node& before = *resolved->items[row - 1]->items[0];
      const Node& own = *resolved->items[row]->items[0];
      if (own.number() > before.number()) continue;
      return resolver.fail(own.where, fmt::format("the {} must ascend, but {} follows {}", first_column_,
                                                  own.text, before.text));
    }
    return resolved;
  }
  [[nodiscard]] std::string describe() const override { return forms_->describe(); }
  [[nodiscard]] Schema schema(SchemaPart part) const override { return forms_->schema(part); }
  [[nodiscard]] bool takes_scalars() const override { return false; }
  [[nodiscard]] const Type* child(std::string_view key) const override { return forms_->child(key); }
  [[nodiscard]] NodePtr longhand(const NodePtr& node, std::string_view key) const override {
    return forms_->longhand(node, key);
  }

 private:
  std::string first_column_;
  TypePtr forms_;
};

/// A constant, or a map with a table under its one key.
class Tabled final : public Type {
 public:
  Tabled(TypePtr constant, const Key& table, std::string description)
      : constant_(std::move(constant)),
        key_(table.key),
        table_(map_with({table})),
        description_(std::move(description)) {}

  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    if (node->kind == Node::Kind::list) return refuse(*node, key, resolver);
    const auto is_of_constant = [&](const Entry& entry) { return constant_->child(entry.key) != nullptr; };
    const bool is_table =
        node->kind == Node::Kind::map && std::ranges::none_of(node->entries, is_of_constant);
    return resolver.resolve(is_table ? *table_ : *constant_, node, key);
  }
  [[nodiscard]] std::string describe() const override { return description_; }
  [[nodiscard]] Schema schema(SchemaPart part) const override {
    return any_of({constant_->schema(part), table_->schema(part)});
  }
  [[nodiscard]] const Type* child(std::string_view key) const override {
    return (key == key_ ? table_ : constant_)->child(key);
  }
  [[nodiscard]] NodePtr longhand(const NodePtr& node, std::string_view key) const override {
    return node->is_scalar() && key == key_ ? make_map(node->where, {}) : constant_->longhand(node, key);
  }

 private:
  TypePtr constant_;
  std::string key_;
  TypePtr table_;
  std::string description_;
};

Key time_unit_key() { return defaulted("time_unit", time_units().type(), "s", "of the times"); }
Key value_key() { return required("value", any_name(), "the column of the values"); }

/// Tables with the same of this are read together.
struct FileAndScale {
  std::string path;
  std::string column;
  double unit = 1;
  auto operator<=>(const FileAndScale&) const = default;
};

FileAndScale scale_of(const Node& table) {
  const Node* time = table.find("time");
  if (time == nullptr) return {table["file"].text, table["temperature"].text};
  return {table["file"].text, time->text, time_units()[table["time_unit"]]};
}

std::vector<std::string> value_columns(const Node& table, int dimensions) {
  if (const Node* value = table.find("value")) return {value->text};
  return mapped(std::span(kAxisNames).first(dimensions), [&](const char* axis) { return table[axis].text; });
}

/// A curve for each of `columns`. The points of a sweep each have their own name for the file, and share one
/// reading.
std::vector<Curve> read_table_file(const FileAndScale& scale, std::vector<std::string> columns,
                                   const std::string& path) {
  static RecentValues<std::vector<std::string>, std::vector<Curve>> recent(16);
  const std::string bytes = read_file(path);
  columns.insert(columns.begin(), scale.column);
  std::vector<std::string> key = columns;
  key.insert(key.end(), {std::to_string(scale.unit), sha256(bytes)});
  if (std::optional<std::vector<Curve>> known = recent.find(key)) return std::move(*known);
  const std::vector<std::vector<double>> values = read_csv_columns(bytes, columns);
  if (!std::isfinite(values[0].back() * scale.unit - values[0].front() * scale.unit))
    throw std::runtime_error("its times are too large");
  std::vector<Curve> curves;
  for (const std::vector<double>& column : std::span(values).subspan(1)) {
    std::vector<Curve::Point> points(column.size());
    for (std::size_t row = 0; row < points.size(); ++row)
      points[row] = {values[0][row] * scale.unit, column[row]};
    curves.emplace_back(std::move(points));
  }
  recent.add(std::move(key), curves);
  return curves;
}

std::vector<Curve> typed_curves(const Node& table) {
  std::vector<Curve> curves;
  for (std::size_t column = 1; column < table.items[0]->items.size(); ++column) {
    curves.emplace_back(mapped(table.items, [&](const NodePtr& row) {
      return Curve::Point{row->items[0]->number(), row->items[column]->number()};
    }));
  }
  return curves;
}

void walk_tables(const Node& node, std::string_view key,
                 const std::function<void(const Entry&, std::string_view)>& visit) {
  for (const NodePtr& item : node.items) walk_tables(*item, key, visit);
  const bool has_users_names = key == "materials" || key == "probes";
  for (const Entry& entry : node.entries) {
    if (!has_users_names && (entry.key == "table" || entry.key == kByTemperature || entry.key == "path")) {
      visit(entry, entry.key == "path" ? "" : key);
    } else {
      walk_tables(*entry.value, has_users_names ? std::string_view() : entry.key, visit);
    }
  }
}

}  // namespace

TypePtr quantity(const TypePtr& constant) {
  const auto rows = std::make_shared<Rows>(
      "times of a table", ListShape{.min = 2, .max = 2},
      std::vector{required("time", any_name(), "the column of the times, which ascend"), value_key(),
                  time_unit_key()});
  return std::make_shared<Tabled>(
      constant ? constant : number(),
      required("table", rows,
               "[seconds, value] in ascending times, or a file's columns; linear between, level outside"),
      (constant ? constant->describe() : "a number") + " or {table: [[seconds, value], ...]}");
}

TypePtr property(const TypePtr& constant) {
  const auto rows = std::make_shared<Rows>(
      "temperatures of a table", ListShape{.min = 2, .max = 2},
      std::vector{required("temperature", any_name(), "the column of the temperatures, which ascend"),
                  value_key()});
  return std::make_shared<Tabled>(
      constant,
      required(kByTemperature, rows,
               "[temperature, value] in ascending order, or a file's columns; linear between, level outside"),
      constant->describe() + ", or {by_temperature: [[temperature, value], ...]}");
}

TypePtr track() {
  std::vector columns{defaulted("time", any_name(), "time", "the column of the times, which ascend")};
  for (const char* axis : kAxisNames)
    columns.push_back(defaulted(axis, any_name(), axis, "the column of that coordinate, m"));
  columns.push_back(time_unit_key());
  return std::make_shared<Rows>("times of a path", ListShape{.min = 3, .max = 4}, std::move(columns));
}

void for_each_table(const Node& section, const std::function<void(const Entry&, std::string_view)>& visit) {
  walk_tables(section, "", [&](const Entry& table, std::string_view key) {
    if (table.key != kByTemperature) visit(table, key);
  });
}

Tables::Tables(const Node& section, const FileNamer& locate, Choice choice) {
  const int dimensions = static_cast<int>(section["size"].entries.size());
  std::map<FileAndScale, std::vector<const Node*>> in_files;
  walk_tables(section, "", [&](const Entry& entry, std::string_view key) {
    const Node& table = *entry.value;
    const bool limits_a_step = entry.key == kByTemperature || key == "h" || key == "emissivity";
    if ((choice != Choice::all && !limits_a_step) || curves_.contains(&table)) return;
    curves_[&table] = table.has_files ? std::vector<Curve>() : typed_curves(table);
    if (table.has_files) in_files[scale_of(table)].push_back(&table);
  });
  for (const auto& [scale, tables] : in_files) {
    std::vector<std::string> columns;
    std::vector<const Node*> owners;
    for (const Node* table : tables) {
      std::ranges::move(value_columns(*table, dimensions), std::back_inserter(columns));
      owners.resize(columns.size(), table);
    }
    try {
      const std::vector<Curve> curves = read_table_file(scale, columns, locate(scale.path));
      for (std::size_t at = 0; at < curves.size(); ++at) curves_[owners[at]].push_back(curves[at]);
    } catch (const FileError&) {
      throw;
    } catch (const std::runtime_error& error) {
      throw BadTable((*tables[0])["file"].where,
                     fmt::format("cannot use {} as a table: {}", display_path(scale.path), error.what()));
    }
  }
}

const Curve& Tables::column(const Node& table, int number) const {
  const auto found = curves_.find(&table);
  return found != curves_.end() ? found->second.at(number) : unread_;
}

}  // namespace gridkiln::config
