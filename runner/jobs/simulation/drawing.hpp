#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/grid/box.hpp"

namespace gridkiln {

/// What each cell is, for pictures and for /material.
struct Drawing {
  enum class Look : std::uint8_t { solid, surface, nothing };
  struct Entry {
    std::string name;
    std::string detail = {};
    Look look = Look::solid;
  };
  struct Mark {
    int entry = 0;
    bool is_heated = false;
  };

  std::vector<Entry> legend;
  std::size_t fillings = 0;                 // the first entries; the others are only for the edges
  using Marks = std::function<Mark(Cell)>;  // for any thread
  /// Those of a box, which may reach just beyond a side, for its condition. Ask in the order of the layers.
  std::function<Marks(const Box&)> marks_in = nullptr;
};

}  // namespace gridkiln
