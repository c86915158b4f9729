// Some layers of a Body, as a body of their own.
#include <algorithm>

#include "kernels/conduction/body.hpp"

namespace gridkiln::conduction {

Cutout Body::cut_out(int first, int count) const {
  const GridSize whole = layout_.grid;
  const int axis = whole.dimensions() - 1;
  const std::int64_t stride = layout_.offset(2 * axis + 1);
  Cutout cutout{whole,
                std::vector<Code>((count + 2) * stride),
                kinds_,
                {},
                laws_,
                pieces_,
                kelvins_at_zero_,
                is_nonlinear_,
                is_all_free()};
  std::vector<Code> room;
  for (std::int64_t at = 0; at < std::ssize(cutout.codes); at += layout_.pitch)
    std::copy_n(codes_.read(first * stride + at, static_cast<int>(layout_.pitch), room), layout_.pitch,
                &cutout.codes[at]);
  (whole.is_volume() ? cutout.grid.depth : cutout.grid.height) = count;
  // A ghost must not be free, or it would be stepped. The others stay, for the contacts that lie on the cut.
  const auto is_free = [&](Code code) { return kinds_[kind_of(code)].role == Role::free; };
  const std::span own(cutout.codes);
  std::ranges::replace_if(own.first(stride), is_free, static_cast<Code>(2 * axis));
  std::ranges::replace_if(own.last(stride), is_free, static_cast<Code>(2 * axis + 1));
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
      codes_(layout_.cells(), static_cast<int>(layout_.pitch), Storage::flat),
      intervals_(cutout.intervals),
      kinds_(cutout.kinds),
      stencil_(stencil_over(codes_.data(), kinds_.data(), intervals_.data())),
      has_held_cells_(!cutout.is_all_free) {
  std::ranges::copy(cutout.codes, codes_.data());
}

}  // namespace gridkiln::conduction
