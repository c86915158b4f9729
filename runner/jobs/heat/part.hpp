#pragma once

#include "kernels/heat/problem.hpp"
#include "runner/jobs/simulation/division/part.hpp"

namespace gridkiln {

enum class HeatOrder : std::uint8_t {
  start,   // a state
  advance  // a state, and those to sample; the answer has the probes' values of each block
};

/// A part is set up with one for each block.
void put_problem(ranks::Message& order, const heat::Problem& problem);

std::unique_ptr<Part> make_heat_part(ranks::World& world, Device device);

}  // namespace gridkiln
