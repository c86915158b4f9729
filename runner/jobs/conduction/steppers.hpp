#pragma once

#include "runner/jobs/conduction/solid.hpp"

namespace gridkiln {

/// On one device, or on the ranks if the grid `is_divided`. `solid` must outlive it.
std::unique_ptr<Stepper> make_conduction_stepper(Solid& solid, const RunContext& context);

}  // namespace gridkiln
