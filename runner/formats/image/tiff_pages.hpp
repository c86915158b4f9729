#pragma once

#include <tiffio.h>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "runner/formats/image/oiio.hpp"
#include "runner/formats/image/proxies.hpp"

namespace gridkiln {

/// A TIFF file that seems to start at the selected page, since OpenImageIO may walk the whole chain of pages
/// to reach each one. Also has what OpenImageIO gets wrong about a page, from libtiff itself.
/// Throws ImageError or FileError.
class TiffPages final : public FileSource {
 public:
  /// Refuses a broken chain of pages, which to OpenImageIO looks like its end.
  explicit TiffPages(const File& file);

  /// The levels of a MIP map are one page.
  [[nodiscard]] int count() const { return static_cast<int>(directories_.size()); }

  void select(int page);

  /// Pillow leaves out a mask's bit depth, which then is 1. OpenImageIO takes such a page for 8 bits.
  [[nodiscard]] bool lacks_depth() const { return directories_[page_].lacks_depth; }

  /// As 0 and 255.
  void read_bilevel(std::uint8_t* pixels);

  /// OpenImageIO cuts them at 64 KB, which the description of an OME-TIFF often passes.
  void complete_texts(OIIO::ImageSpec& spec);

 private:
  struct Directory {
    std::uint64_t offset;
    bool lacks_depth;
  };

  std::size_t load(std::size_t offset, char* data, std::size_t count) override;
  void require(bool succeeded, const std::string& fault) const;

  std::vector<Directory> directories_;
  int page_ = 0;
  std::string header_;  // in place of the file's own; its second half is the first page's offset
};

// Opening libtiff on a proxy, and hearing its errors.

using TiffHandle = std::unique_ptr<TIFF, void (*)(TIFF*)>;

/// Null on failure. The proxy must outlive the handle.
TiffHandle open_tiff(Proxy& proxy, const char* mode);

/// On a proxy, OpenImageIO 2.5 leaves libtiff to its default handlers, which print.
void replace_default_tiff_handlers();

/// This thread's first error since the last call, or nothing.
std::string take_tiff_error();

}  // namespace gridkiln
