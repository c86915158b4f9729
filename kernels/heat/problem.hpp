#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "kernels/grid/region.hpp"

namespace gridkiln::heat {

enum class EdgeKind : std::uint8_t { insulated, periodic, fixed };

struct Edge {
  EdgeKind kind = EdgeKind::insulated;
  double temperature = 0;  // of a fixed edge
};

/// Opposite edges are both periodic or neither is.
struct Edges {
  Edge left;
  Edge right;
  Edge top;
  Edge bottom;
  Edge front = {};
  Edge back = {};
};

constexpr std::int64_t kForever = std::numeric_limits<std::int64_t>::max();

struct Heater {
  Region region;
  double temperature = 0;
  std::int64_t from = 0;
  std::int64_t until = kForever;
  [[nodiscard]] bool is_on(std::int64_t state) const { return from <= state && state < until; }
};

/// One member of a batch. Members share a grid size and a number of probes, and may differ in all else.
struct Problem {
  double k = 0;
  Edges edges;
  std::vector<Heater> heaters;  // where they overlap, the later one wins
  std::vector<Cell> probes;
};

}  // namespace gridkiln::heat
