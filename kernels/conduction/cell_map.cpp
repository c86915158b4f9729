#include "kernels/conduction/cell_map.hpp"

#include <algorithm>
#include <array>

#include "kernels/grid/region.hpp"

namespace gridkiln::conduction {

CellMap::CellMap(const Layout& layout, const Kind* kinds, const Box& layers, int margin)
    : layout_(layout), kinds_(kinds), box_(layers) {
  const Box room = widened(margin);
  const int axis = layout.slab_axis();
  first_ = room.begin(axis) * layout.slab_stride();
  size_ = static_cast<std::size_t>(room.end(axis) - room.begin(axis) + 2) * layout.slab_stride();
  codes_ = std::make_unique_for_overwrite<Code[]>(size_);
}

Box CellMap::widened(int margin) const {
  const int axis = layout_.slab_axis();
  return layout_.slab(box_.begin(axis) - margin, box_.end(axis) + margin);
}

void CellMap::mark_row(Cell first) {
  Code* const codes = &(*this)[layout_.index(first)];
  std::array<const Code*, kMostSides> beside{};
  for (int side = 0; side < kMostSides; ++side)
    beside[side] = side < layout_.sides() ? codes + layout_.offset(side) : codes;
  for (int x = 0, width = box_.width; x < width; ++x) {
    const Code code = codes[x];
    int differences = 0;
    for (const Code* others : beside) differences |= kind_of(others[x]) ^ code;
    if (differences == 0 && kinds_[code].role == Role::free) codes[x] = code | kPlain;
  }
}

void CellMap::mark_plain() {
  // A row is marked while its neighbours are not.
  for (const int parity : {0, 1}) {
    for_each_row(box_, [&](Cell first) {
      if ((first.y + first.z) % 2 == parity) mark_row(first);
    });
  }
}

void CellMap::list_contacts(Cell first, std::vector<Touch>& found) const {
  for (int index = layout_.index(first), end = index + box_.width; index < end; ++index) {
    if (is_plain((*this)[index]) || !kind(index).is_solid()) continue;
    const bool is_free = kind(index).role == Role::free;
    for (int side = 0; side < layout_.sides(); ++side) {
      const Kind& other = kind(index + layout_.offset(side));
      if (other.role != Role::free && other.source != 0 && (is_free || !other.is_solid()))
        found.push_back(touch(index, side));
    }
  }
}

/// A few rows at a time, since a porous body has more contacts than cells.
void CellMap::for_each_contact(const Box& layers, const std::function<void(const Touch&)>& visit) const {
  constexpr int kCellsAtOnce = 1 << 19;
  const std::int64_t at_once = divide_up(kCellsAtOnce, layers.width);
  for (std::int64_t done = 0; done < layers.rows(); done += at_once) {
    std::vector<std::vector<Touch>> rows(std::min(at_once, layers.rows() - done));
    for_each_row(static_cast<int>(rows.size()), layers.width,
                 [&](int row) { list_contacts(layers.start_of_row(done + row), rows[row]); });
    for (const std::vector<Touch>& row : rows) std::ranges::for_each(row, std::cref(visit));
  }
}

}  // namespace gridkiln::conduction
