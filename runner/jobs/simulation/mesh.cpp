#include "runner/jobs/simulation/mesh.hpp"

#include <algorithm>

namespace gridkiln {

int MeshAxis::cell_at(Length place) const {
  if (faces) return static_cast<int>(std::ranges::upper_bound(*faces, place) - faces->begin()) - 1;
  return place < origin ? -1 : static_cast<int>(std::min<Length>((place - origin) / cell, count));
}

int MeshAxis::first_centre_from(Length place) const {
  const int index = std::clamp(cell_at(place), 0, count - 1);
  return centre(index) < place ? index + 1 : index;
}

int MeshAxis::nearest_centre(Length place) const {
  const int after = std::min(first_centre_from(place), count - 1);
  return after > 0 && place - centre(after - 1) < centre(after) - place ? after - 1 : after;
}

double MeshAxis::in_cells(Length place) const {
  const int index = cell_at(place);
  return index == count
             ? count
             : index + static_cast<double>(place - face(index)) / static_cast<double>(width(index));
}

Mesh::Mesh(GridSize size) : grid(size), ruler(1) {
  const Length cell = ruler(1);
  for (int axis = 0; axis < 3; ++axis) axes[axis] = {size[axis], -cell / 2, cell};
}

Mesh::Mesh(const Ruler& of, const std::vector<MeshAxis>& given)
    : grid{given[0].count, given[1].count, given.size() > 2 ? given[2].count : 0},
      ruler(of),
      // A plane is one layer around z = 0.
      axes{given[0], given[1],
           given.size() > 2 ? given[2] : MeshAxis{1, -given[0].width(0) / 2, given[0].width(0)}},
      is_physical(true) {}

}  // namespace gridkiln
