#pragma once

// Quantities over time, typed or from CSV files.
#include "kernels/conduction/curve.hpp"
#include "runner/config/types.hpp"

namespace gridkiln::config {

/// A number, or a table of it over time.
TypePtr quantity();

/// Calls `visit` with the entry of each table below a resolved section, and the key of its quantity.
void for_each_table(const Node& section,
                    const std::function<void(const Entry& table, std::string_view key)>& visit);

struct BadTable : std::runtime_error {
  BadTable(Location place, const std::string& message) : runtime_error(message), where(std::move(place)) {}
  Location where;
};

/// The tables of a section, on the job's clock.
class Tables {
 public:
  /// Reads files where `locate` says; if that is null, their tables are 0. Throws BadTable or FileError.
  Tables(const Node& section, const FileNamer& locate);

  /// Takes the value of a `table` key.
  const conduction::Curve& operator[](const Node& table) const { return curves_.at(&table); }

 private:
  std::map<const Node*, conduction::Curve> curves_;
};

}  // namespace gridkiln::config
