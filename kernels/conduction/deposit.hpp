#pragma once

#include "kernels/conduction/beam.hpp"
#include "kernels/conduction/resident_body.hpp"

namespace gridkiln::conduction {

template <class Operator, class Take>
struct Deposit {
  Operator stencil;
  Spot spot;
  int first_cell;
  const double* weights;
  Take take;

  GK_PORTABLE void operator()(int number) const {
    const int x = number % spot.box.width;
    const int y = number / spot.box.width % spot.box.height;
    const int z = number / spot.box.width / spot.box.height;
    const int index = first_cell + z * stencil.layer + y * stencil.pitch + x;
    const double* down = weights + spot.box.width;
    if (stencil.is_free(index)) take(index, spot.watts * weights[x] * down[y] * down[spot.box.height + z]);
  }
};

/// Calls `take(index, watts)` on the device for each free cell of each spot in turn. `weights` are there too.
template <class Operator, class Take>
void deposit(const ResidentBody& resident, const Operator& stencil, std::span<const Spot> spots,
             const double* weights, const Take& take) {
  for (const Spot& spot : spots) {
    const int first_cell = resident.body.layout().index(spot.box.start_of_row(0));
    for_each_branchy(resident.stream, static_cast<int>(spot.box.cells()),
                     Deposit<Operator, Take>{stencil, spot, first_cell, weights + spot.first_weight, take});
  }
}

}  // namespace gridkiln::conduction
