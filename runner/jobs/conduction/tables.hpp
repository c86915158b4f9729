#pragma once

// Quantities over time, properties over temperature and paths, typed or from CSV files.
#include "kernels/conduction/curve.hpp"
#include "runner/config/types.hpp"

namespace gridkiln::config {

/// A value of `constant`, which by default is any number, or a table of it over time.
TypePtr quantity(const TypePtr& constant = nullptr);

/// A value of `constant`, or a table of it over temperature.
TypePtr property(const TypePtr& constant);

/// Places over time.
TypePtr track();

/// Calls `visit` with the entry of each table over time below a resolved section, and the key of its
/// quantity. That of a path is empty.
void for_each_table(const Node& section,
                    const std::function<void(const Entry& table, std::string_view key)>& visit);

struct BadTable : std::runtime_error {
  BadTable(Location place, const std::string& message) : runtime_error(message), where(std::move(place)) {}
  Location where;
};

/// Tables of a section, on the job's clock. One that was not read is 1 throughout.
class Tables {
 public:
  enum class Choice : std::uint8_t { all, those_that_limit_a_step };

  Tables() = default;
  /// Reads files where `locate` says. Throws BadTable or FileError.
  Tables(const Node& section, const FileNamer& locate, Choice choice = Choice::all);

  /// Take the value of a `table`, `by_temperature` or `path` key. A path has a column for each axis.
  const conduction::Curve& operator[](const Node& table) const { return column(table, 0); }
  [[nodiscard]] const conduction::Curve& column(const Node& table, int number) const;

  [[nodiscard]] bool empty() const { return curves_.empty(); }

 private:
  std::map<const Node*, std::vector<conduction::Curve>> curves_;
  conduction::Curve unread_{1};
};

}  // namespace gridkiln::config
