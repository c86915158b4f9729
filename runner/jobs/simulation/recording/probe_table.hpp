#pragma once

// The layout of probes.csv.
#include <span>

#include "runner/jobs/simulation/field.hpp"

namespace gridkiln {

constexpr const char* kProbesFile = "probes.csv";

std::string probe_header(const Recording& recording);

/// `values` has one for each probe. Throws NotFinite.
void append_probe_row(std::string& rows, const Axes& axes, std::int64_t state, std::span<const double> values,
                      Precision precision);

}  // namespace gridkiln
