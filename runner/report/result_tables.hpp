#pragma once

#include <span>

#include "runner/store/manifest.hpp"
#include "runner/report/html.hpp"
#include "runner/jobs/simulation/axes.hpp"

namespace gridkiln::report {

/// Six significant digits, or a few more where that would make `values` all read the same.
int digits_for(std::span<const std::string> values);

/// `value` is as a manifest spells it. Counts are never rounded.
std::string result_text(const std::string& value, int digits);

/// Whether a result tells how the answer was found, and is no part of it.
bool is_diagnostic(const std::string& name);

/// A simulation's results, in a small table for each group.
Html result_tables(const Results& results, const Axes& axes);

}  // namespace gridkiln::report
