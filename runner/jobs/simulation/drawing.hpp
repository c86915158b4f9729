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
  std::size_t fillings = 0;  // the first entries; the others are only for the edges
  /// Also takes the cells just beyond a side, for its condition.
  std::function<Mark(Cell)> at = nullptr;
};

}  // namespace gridkiln
