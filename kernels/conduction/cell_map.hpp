#pragma once

#include <functional>
#include <memory>
#include <span>

#include "kernels/conduction/stencil.hpp"

namespace gridkiln::conduction {

/// A face of a solid cell, with the codes on its two sides.
struct Touch {
  int cell;
  int side;
  Code own;
  Code other;
};

/// The codes of some whole layers of a body, or rows of a plane, and of the cells that border on them. Cells
/// are numbered by the whole body's layout.
class CellMap {
 public:
  /// It has room for `margin` more layers at each end, and their ghosts. The codes start uninitialised.
  CellMap(const Layout& layout, const Kind* kinds, const Box& layers, int margin);

  [[nodiscard]] const Box& box() const { return box_; }
  /// With more layers at each end, as far as the grid has them.
  [[nodiscard]] Box widened(int margin) const;
  /// All its room.
  [[nodiscard]] std::span<Code> codes() const { return {codes_.get(), size_}; }

  [[nodiscard]] Code& operator[](int index) { return codes_[index - first_]; }
  [[nodiscard]] const Code& operator[](int index) const { return codes_[index - first_]; }
  [[nodiscard]] const Kind& kind(int index) const { return kinds_[kind_of((*this)[index])]; }
  [[nodiscard]] Touch touch(int index, int side) const {
    return {index, side, (*this)[index], (*this)[index + layout_.offset(side)]};
  }

  /// Within its box, once all is painted.
  void mark_plain();

  /// Those of some of its layers, in the order of their cells; see Contact.
  void for_each_contact(const Box& layers, const std::function<void(const Touch&)>& visit) const;

 private:
  void mark_row(Cell first);
  void list_contacts(Cell first, std::vector<Touch>& found) const;

  Layout layout_;
  const Kind* kinds_;
  Box box_;
  int first_;
  std::size_t size_;
  std::unique_ptr<Code[]> codes_;
};

}  // namespace gridkiln::conduction
