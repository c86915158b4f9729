#pragma once

#include "runner/formats/image/image_reader.hpp"

namespace gridkiln {

/// Some whole rows of a page.
struct Band {
  int page = 0;
  int top = 0;
  Raster pixels;

  [[nodiscard]] int end() const { return top + pixels.format.size.height; }
};

/// Reads an image by bands, and holds only the latest. Going back starts the file again.
class BandReader {
 public:
  enum class Rows : std::uint8_t {
    stored,
    upright  // as `read_upright` gives them
  };

  /// A page is one band if it has at most `bytes`, or can only be decoded whole. Each upright band of a
  /// turned page takes a pass over the file, so it has at most `turned_bands`.
  BandReader(ImageOpener open, std::size_t bytes, Rows rows, int turned_bands = 1);

  [[nodiscard]] int page_count() const { return page_count_; }
  const Page& page(int number);
  /// The one with that row. It lasts until the next call.
  const Band& band(int page, int row);

 private:
  void turn_to(int page, int row);
  Raster read_rows();
  void read_band();
  void read_turned_band(int row);

  ImageOpener open_;
  std::size_t bytes_;
  Rows rows_;
  std::size_t turned_bands_;
  std::unique_ptr<ImageReader> reader_;  // none once all is read, so that the file is closed
  int page_count_;
  int number_ = -1;  // of the reader's page
  Page page_ = {};
  std::optional<Blocks> blocks_;  // unless it is one band
  int next_row_ = 0;
  bool has_rows_left_ = false;
  std::optional<Band> band_;
};

}  // namespace gridkiln
