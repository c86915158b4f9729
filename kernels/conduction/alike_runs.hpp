#pragma once

#include "kernels/conduction/body.hpp"

namespace gridkiln::conduction {

/// Cubic cells that follow each other in the layout. Unless it is `mixed`, a CPU can step a run as vectors.
struct AlikeRun {
  enum Cells : std::uint8_t {
    mixed,
    unfree,    // of one kind
    plain,     // of one kind
    bordering  // free and of one kind, with one kind beyond each side
  };
  int end;
  Cells cells;
};

/// Covers the layout in order.
std::vector<AlikeRun> alike_runs(const Body& body);

}  // namespace gridkiln::conduction
