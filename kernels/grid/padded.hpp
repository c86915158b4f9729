#pragma once

#include "kernels/device/stream.hpp"
#include "kernels/grid/box.hpp"

namespace gridkiln {

/// A grid's cells on a device, among ghosts and padding.
template <class T>
struct PaddedCells {
  const Stream& stream;
  T* origin;           // the cell 0, 0, 0
  std::int64_t pitch;  // from row to row
  std::int64_t layer;

  /// Both wait for the copy.
  void write(BoxView<const T> from) const {
    for_each_layer(from.box, [&](T* own, std::int64_t offset, std::size_t row) {
      stream.copy_rows(own, pitch * sizeof(T), from.cells + offset, row, row, from.box.height);
    });
  }
  void read(BoxView<T> to) const {
    for_each_layer(to.box, [&](const T* own, std::int64_t offset, std::size_t row) {
      stream.copy_rows(to.cells + offset, row, own, pitch * sizeof(T), row, to.box.height);
    });
  }

 private:
  template <class Copy>
  void for_each_layer(const Box& box, Copy copy) const {
    for (int z = box.z; z < box.end(2); ++z)
      copy(origin + z * layer + box.y * pitch + box.x, box.offset_of({box.x, box.y, z}),
           box.width * sizeof(T));
    stream.wait();
  }
};

}  // namespace gridkiln
