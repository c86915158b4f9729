#pragma once

#include "kernels/conduction/coarsening.hpp"

namespace gridkiln::conduction {

/// The inverse of a small network's matrix with `shift` times the capacities added. It is symmetric.
std::vector<double> dense_inverse(const Network& network, double shift);

}  // namespace gridkiln::conduction
