// Some layers of a Body, as a body of their own.
#include <algorithm>

#include "kernels/conduction/painter.hpp"

namespace gridkiln::conduction {

Cutout Body::cut_out(int first, int count) const {
  const GridSize whole = layout_.grid;
  const int axis = layout_.slab_axis();
  const int stride = layout_.slab_stride();
  Cutout cutout{whole,
                std::vector<Code>((count + 2) * stride),
                kinds_,
                {},
                laws_,
                pieces_,
                kelvins_at_zero_,
                is_nonlinear_,
                is_all_free()};
  for_each_slab(first, first + count, [&](const Box& slab, const CellMap& map) {
    // A map has not marked the plain cells beyond its box, so those layers must not replace any.
    const int begin = slab.begin(axis) + (slab.begin(axis) > first ? 1 : 0);
    std::copy_n(&map[begin * stride], (slab.end(axis) + 2 - begin) * stride,
                &cutout.codes[(begin - first) * stride]);
  });
  (whole.is_volume() ? cutout.grid.depth : cutout.grid.height) = count;
  if (is_cubic_) return cutout;
  const auto begin = intervals_.begin() + whole.width + 2 + (whole.is_volume() ? whole.height + 2 : 0);
  cutout.intervals.assign(intervals_.begin(), begin);
  cutout.intervals.insert(cutout.intervals.end(), begin + first, begin + first + count + 2);
  cutout.intervals.insert(cutout.intervals.end(), begin + whole[axis] + 2, intervals_.end());
  return cutout;
}

Body::Body(const Cutout& cutout)
    : layout_(cutout.grid),
      is_cubic_(cutout.intervals.empty()),
      is_nonlinear_(cutout.is_nonlinear),
      kelvins_at_zero_(cutout.kelvins_at_zero),
      laws_(cutout.laws),
      pieces_(cutout.pieces),
      intervals_(cutout.intervals),
      kinds_(cutout.kinds),
      has_held_cells_(!cutout.is_all_free) {
  map_ = std::make_shared<CellMap>(layout_, kinds_.data(), Box::of(cutout.grid), 0);
  const std::span own = map_->codes();
  std::ranges::copy(cutout.codes, own.begin());
  stencil_ = stencil_over(own.data(), kinds_.data(), intervals_.data());
  map_->for_each_contact(map_->box(),
                         [&](const Touch& contact) { contacts_.push_back({contact.cell, contact.side}); });
  // A ghost must not be free, or it would be stepped. The others stay, for the contacts that lie on the cut.
  const auto is_free = [&](Code code) { return kind_by(code).role == Role::free; };
  const int lower = 2 * layout_.slab_axis();
  std::ranges::replace_if(own.first(layout_.slab_stride()), is_free, static_cast<Code>(lower));
  std::ranges::replace_if(own.last(layout_.slab_stride()), is_free, static_cast<Code>(lower + 1));
}

}  // namespace gridkiln::conduction
