#pragma once

// Quantities over time, typed or from CSV files.
#include "kernels/conduction/curve.hpp"
#include "runner/config/types.hpp"

namespace gridkiln::config {

/// A number, or a table of it over time.
TypePtr quantity();

/// Calls `visit` with the entry of each table below a resolved section.
void for_each_table(const Node& section, const std::function<void(const Entry& table)>& visit);

/// Of a `table`'s value, on the job's clock. Throws std::runtime_error for a file that cannot be used, which
/// is read where `locate` says.
conduction::Curve read_table(const Node& table, const FileNamer& locate);

/// What the steps of a job may miss in its tables, and signs of a wrong unit.
std::vector<std::string> table_warnings(const Node& section, double longest_step, const FileNamer& locate);

}  // namespace gridkiln::config
