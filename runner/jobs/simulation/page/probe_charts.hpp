#pragma once

#include "runner/jobs/simulation/page/probe_curves.hpp"
#include "runner/report/html.hpp"
#include "runner/report/scale.hpp"

namespace gridkiln::report {

/// A chart for every few probes, since more curves than colours cannot be told apart.
Html probe_charts(const ProbeCurves& curves, std::span<const std::string> names, const Scale& time,
                  const std::string& time_title, const std::string& value_title);

}  // namespace gridkiln::report
