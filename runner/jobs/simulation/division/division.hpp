#pragma once

// How a grid is divided among ranks. A layer is a row in two dimensions.
#include <algorithm>
#include <vector>

#include "kernels/grid/box.hpp"

namespace gridkiln {

/// Layers that are stepped like a grid of their own. Those near a cut then come out wrong, one more with each
/// step. They may lie beyond a periodic edge.
struct GridBlock {
  int first = 0;
  int count = 0;
  int neighbour = -1;     // of a rim: the rank beyond its cut
  bool is_lower = false;  // and whether that lies before it
};

/// Each part is a slab of whole layers, its core. At each cut it also has a rim: the neighbour's halo and
/// twice as many layers of its own. A pass over the core needs nothing from the neighbours, so the halos
/// travel meanwhile. A pass over each rim then gives the layers that the core got wrong.
class Division {
 public:
  Division() = default;
  /// With halos for `steps_a_pass`, if the parts are thick enough.
  Division(GridSize grid, int ranks, int steps_a_pass, bool is_periodic)
      : grid_(grid), parts_(parts_for(grid, ranks)), is_periodic_(is_periodic) {
    halo_ = std::clamp(layers() / parts_ / 2, 1, steps_a_pass);
  }

  /// A part needs two layers.
  static int parts_for(GridSize grid, int ranks) {
    return std::clamp(grid[grid.dimensions() - 1] / 2, 1, ranks);
  }

  [[nodiscard]] GridSize grid() const { return grid_; }
  [[nodiscard]] int axis() const { return grid_.dimensions() - 1; }
  [[nodiscard]] int layers() const { return grid_[axis()]; }
  [[nodiscard]] int parts() const { return parts_; }
  /// In layers, and so the most steps between two exchanges.
  [[nodiscard]] int halo() const { return halo_; }

  /// The first layer of a part, or the end of the last.
  [[nodiscard]] int cut(int part) const { return static_cast<int>(std::int64_t{layers()} * part / parts_); }
  [[nodiscard]] Box box(int part) const { return Box::of(grid_).with(axis(), cut(part), cut(part + 1)); }
  [[nodiscard]] GridSize size(const GridBlock& block) const {
    return grid_.is_volume() ? GridSize{grid_.width, grid_.height, block.count}
                             : GridSize{grid_.width, block.count};
  }

  /// The core, and then the rims.
  [[nodiscard]] std::vector<GridBlock> blocks(int part) const {
    std::vector<GridBlock> all{{cut(part), cut(part + 1) - cut(part)}};
    if (is_periodic_ || part > 0)
      all.push_back({cut(part) - halo_, 3 * halo_, (part + parts_ - 1) % parts_, true});
    if (is_periodic_ || part + 1 < parts_)
      all.push_back({cut(part + 1) - 2 * halo_, 3 * halo_, (part + 1) % parts_, false});
    return all;
  }

  /// `make(block)` for each of those. It is called in the order of their layers, as files are read.
  template <class Make>
  [[nodiscard]] auto from_blocks(int part, const Make& make) const {
    const std::vector<GridBlock> all = blocks(part);
    std::vector<decltype(make(all[0]))> made(all.size());
    for (const bool is_lower : {true, false}) {
      for (std::size_t number = 0; number < all.size(); ++number) {
        if (all[number].is_lower == is_lower) made[number] = make(all[number]);
      }
    }
    return made;
  }

 private:
  GridSize grid_;
  int parts_ = 1;
  int halo_ = 1;
  bool is_periodic_ = false;
};

}  // namespace gridkiln
