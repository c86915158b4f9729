#pragma once

// Images with a pixel for each cell: masks, labels, starts and frames of temperatures. All of these throw
// std::runtime_error, with the cause, for a file that does not suit the grid.
#include "runner/formats/image/band_reader.hpp"
#include "runner/jobs/simulation/field.hpp"

namespace gridkiln {

/// For a plane that is not stored by rows, so that each piece of it takes a pass over the file.
inline int passes_for(int parts) { return std::min(parts, 4); }

/// It has a page for each z, or one that serves them all. A large plane is never held whole, if its format
/// allows that.
class GridImage {
 public:
  /// A plane is decoded in bands of about `band_bytes`, or a turned one in `passes_for` the grid's `parts`.
  GridImage(const std::string& path, GridSize grid, int parts, const ReadOptions& options = {},
            std::size_t band_bytes = 16 << 20);

  [[nodiscard]] GridSize grid() const { return grid_; }
  /// Whether one page serves all layers of a volume.
  [[nodiscard]] bool is_extruded() const { return grid_.is_volume() && reader_.page_count() == 1; }
  /// Those with pixels of their own.
  [[nodiscard]] Box stored_cells() const {
    return is_extruded() ? Box::of(grid_).with(2, 0, 1) : Box::of(grid_);
  }
  /// What it holds at a time. It decodes the first rows to tell.
  std::size_t held_bytes();

  /// Calls `use(part, pixels, first)` in order for parts of a box of whole rows. Each lies in one layer, and
  /// its pixels follow each other from the number `first`.
  void for_each_part(
      const Box& box,
      const std::function<void(const Box& part, const Raster& pixels, std::size_t first)>& use);

 private:
  std::string path_;
  GridSize grid_;
  BandReader reader_;
};

void require_one_channel(const Raster& pixels);

/// Is decoded whenever it is read, which is quick only in order. Pixels without a value give NaN.
Field image_field(GridImage image, Precision precision);

}  // namespace gridkiln
