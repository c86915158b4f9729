#pragma once

#include <functional>
#include <utility>

#include "kernels/grid/region.hpp"

namespace gridkiln {

/// A Region that may be made piece by piece, whenever it is asked for, so that it is never held whole.
class LazyRegion {
 public:
  /// Gives a region that is right within a part of the box, and whose own box holds that part.
  using Maker = std::function<Region(const Box& part)>;

  LazyRegion() = default;
  LazyRegion(const Box& box, Maker make) : box_(box), make_(std::move(make)) {}
  explicit LazyRegion(const Region& kept)
      : LazyRegion(kept.box, [kept](const Box& /*part*/) { return kept; }) {}

  [[nodiscard]] const Box& box() const { return box_; }

  /// Nothing if the boxes do not meet. One from a file is quick only if it is asked for layer after layer.
  [[nodiscard]] std::optional<Region> within(const Box& wanted) const {
    const std::optional<Box> part = overlap(box_, wanted);
    return part ? std::optional(make_(*part)) : std::nullopt;
  }

  /// As that of a Region.
  template <class Visit>
  void for_each_cell(const Box& wanted, const Visit& visit) const {
    if (const std::optional<Region> region = within(wanted)) region->for_each_cell(wanted, visit);
  }

 private:
  Box box_;
  Maker make_;
};

/// Gives the labels of the row that starts at a cell.
using LabelRows = std::function<const std::uint16_t*(Cell first)>;
/// Those of some whole layers, or rows of a plane.
using LabelSource = std::function<LabelRows(const Box& layers)>;

}  // namespace gridkiln
