#pragma once

// How a sweep's results move with its values. Each is empty if there is nothing to show.
#include "runner/report/sweep_page.hpp"

namespace gridkiln::report {

Html sweep_charts(std::span<const SweepPoint> points, std::span<const std::string> results);

/// For a sweep over `cell`.
Html convergence_table(std::span<const SweepPoint> points, std::span<const std::string> results);

}  // namespace gridkiln::report
