#pragma once

// What linear and nonlinear steps of TR-BDF2 share. The method is of second order and L-stable.
#include <numbers>

#include "kernels/conduction/body.hpp"

namespace gridkiln::conduction {

// A trapezoid reaches kMiddle of the step, and a backward difference its end; with this share both solve
// the same matrix. In all, the gains at the start and the middle weigh kEarly, and that at the end kLate.
constexpr double kMiddle = 2 - std::numbers::sqrt2;
constexpr double kLate = kMiddle / 2;
constexpr double kEarly = (1 - kLate) / 2;

/// The sources' values at the start, the middle and the end.
using StageValues = std::array<std::vector<double>, 3>;

/// Fluxes and powers are shifted to bring their tables' heat exactly.
StageValues stage_values(const Body& body, const Step& step);

std::vector<double> mean_over_stages(const StageValues& stages);

/// The step itself, unless it is the first. A start that differs from its edges is a jump, which one long
/// step would overshoot by up to a fifth.
std::vector<Step> parts_of(const Step& step);

}  // namespace gridkiln::conduction
