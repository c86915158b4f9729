#pragma once

#include "kernels/conduction/divided_sums.hpp"
#include "runner/jobs/simulation/division/part.hpp"

namespace gridkiln {

enum class ConductionOrder : std::uint8_t {
  hold,  // by source: the values that held cells show as temperatures, and as peaks
  round  // the members of a Round; the answer has those of a DividedSums::Taken
};

/// A part is set up with whether it keeps peaks, the members of its DividedSums::Share, and a cutout for each
/// block.
void put_cutout(ranks::Message& order, const conduction::Cutout& cutout);

std::unique_ptr<Part> make_conduction_part(ranks::World& world, Device device);

}  // namespace gridkiln
