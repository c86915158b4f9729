#pragma once

#include <span>

#include "runner/report/html.hpp"
#include "runner/store/results.hpp"

namespace gridkiln::report {

/// Six significant digits, or a few more where that would make `values` all read the same.
int digits_for(std::span<const std::string> values);

/// `value` is as a manifest spells it. Counts are never rounded.
std::string result_text(const std::string& value, int digits);

/// A small table for each title.
Html result_tables(const Results& results, int digits);

}  // namespace gridkiln::report
