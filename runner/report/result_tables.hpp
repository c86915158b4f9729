#pragma once

#include <span>

#include "runner/io/manifest.hpp"
#include "runner/report/html.hpp"

namespace gridkiln::report {

/// Six significant digits, or a few more where that would make `values` all read the same.
int digits_for(std::span<const std::string> values);

/// `value` is as a manifest spells it. Counts are never rounded.
std::string result_text(const std::string& value, int digits);

/// A simulation's results, in a small table for each group. `temperature_symbol` may be empty.
Html result_tables(const Results& results, const std::string& temperature_symbol);

}  // namespace gridkiln::report
