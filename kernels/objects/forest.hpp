#pragma once

#include "kernels/device/atomics.hpp"

namespace gridkiln::objects {

/// Disjoint sets that many threads search and join at once. The paths depend on their timing, but the roots
/// do not.
struct Forest {
  int* parents;  // a root is its own

  /// Halves the path on its way.
  [[nodiscard]] GK_PORTABLE int root_of(int node) const {
    for (;;) {
      const int parent = atomics::load(parents + node);
      const int above = atomics::load(parents + parent);
      if (above == parent) return parent;
      atomics::store(parents + node, above);
      node = above;
    }
  }

  /// The lesser root stays one.
  GK_PORTABLE void join(int first, int second) const {
    for (;;) {
      first = root_of(first);
      second = root_of(second);
      const int greater = larger(first, second);
      if (first == second || atomics::replace(parents + greater, greater, smaller(first, second))) return;
    }
  }
};

}  // namespace gridkiln::objects
