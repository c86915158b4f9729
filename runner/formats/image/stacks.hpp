#pragma once

// How a file's pages lie along the axes of a stack.
#include "runner/formats/image/metadata.hpp"

namespace gridkiln {

/// Arrays are by axis, in this order.
constexpr std::array<const char*, 3> kStackAxes{"c", "z", "t"};
constexpr int kAxisC = 0;
constexpr int kAxisZ = 1;
constexpr int kAxisT = 2;

struct StackAxes {
  std::array<int, 3> sizes{1, 1, 1};
  std::array<int, 3> order{kAxisC, kAxisZ, kAxisT};  // from the one that changes fastest

  [[nodiscard]] int pages() const { return sizes[0] * sizes[1] * sizes[2]; }
  [[nodiscard]] bool has_pages(int count) const { return 1.0 * sizes[0] * sizes[1] * sizes[2] == count; }
  /// The pages from one plane to the next along an axis.
  [[nodiscard]] int stride(int axis) const {
    int pages = 1;
    for (int at = 0; order[at] != axis; ++at) pages *= sizes[order[at]];
    return pages;
  }
  [[nodiscard]] int position(int page, int axis) const { return page / stride(axis) % sizes[axis]; }
};

/// What `select` or `project` leaves of a stack.
struct StackCut {
  StackAxes before;
  StackAxes after = before;
  std::array<int, 3> first = {};
  std::optional<int> projected = std::nullopt;

  [[nodiscard]] bool keeps(int axis, int position) const {
    return position >= first[axis] && position < first[axis] + after.sizes[axis];
  }
  [[nodiscard]] bool keeps_page(int page) const {
    return std::ranges::all_of(before.order,
                               [&](int axis) { return keeps(axis, before.position(page, axis)); });
  }
};

/// From the first page's description; without one the pages are z. Throws ImageError if it cannot be
/// followed.
StackAxes stack_axes(const std::string& layout, int channels, int pages);

/// Makes the first page's description, and what ImageJ keeps beside it, true of what is left.
void cut_stack(Metadata& first, const StackCut& cut, Losses& losses);

struct PixelArea {
  double area;
  std::string unit;  // of length
};

/// As an ImageJ or OME description calibrates the first page.
std::optional<PixelArea> pixel_area(const Metadata& first);

// ImageJ's parts of these.
StackAxes imagej_axes(const std::string& layout);
void cut_imagej(Metadata& first, const StackCut& cut, Losses& losses);
std::optional<PixelArea> imagej_pixel_area(const Metadata& first);

}  // namespace gridkiln
