#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "kernels/filters/image.hpp"
#include "runner/formats/image/image_formats.hpp"
#include "runner/formats/image/metadata.hpp"
#include "runner/formats/image/raster.hpp"

namespace gridkiln {

/// The file is no image that can be read or written. The message gives the cause, without the path.
struct ImageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class File;

/// What a job's `read` and `convert_profile` ask for.
struct ReadOptions {
  int level = 0;
  bool keeps_indices = false;
  bool keeps_polarity = false;      // of white-is-zero samples, which labels need
  std::string target_profile = {};  // empty for no conversion
  /// If set, what an upright size is about to be resized to. A JPEG is then decoded no larger than needed.
  std::function<ImageSize(ImageSize)> resized = nullptr;
};

/// What a decoder's samples stand for. Outside the readers it is `direct`, or `indexed` if that was asked
/// for.
enum class ColourModel : std::uint8_t { direct, indexed, white_is_zero, cmyk, cie_lab, icc_lab };
using ColourTable = std::vector<std::array<std::uint16_t, 4>>;  // red, green, blue and alpha

/// One image of a file, as it is stored: the orientation is not applied yet.
struct Page {
  PixelFormat format;
  int bits =
      0;  // if fewer than the type's; samples other than indices are then stretched over the type's range
  int orientation = 1;
  ColourModel model = ColourModel::direct;
  ColourTable palette = {};
  filters::Placement placement = {};
  std::optional<ImageSize> full_size = {};  // that the metadata tells of, if this is a smaller level
  int shrink = 1;                           // by which a JPEG is decoded smaller
  std::string_view jpeg = {};  // the file, if it is one and is held, while its reader or those bytes last
  Metadata metadata = {};
  const ImageFormat* file_format = nullptr;  // null for one that is only read
  std::string compression = {};              // in the words of `save`; for JPEG its subsampling, as in 4:2:0
  std::vector<int> id_channels = {};         // of a float32 page, those that the file has as uint32
  bool survives_reencoding = true;
  bool was_converted = false;  // to other colours than the file's
  bool keeps_scale = true;     // its samples are the numbers that the file stores
  Losses losses = {};
};

/// How a page is decoded a part at a time: in blocks that lie in a grid from its top left corner.
struct Blocks {
  ImageSize size;
  bool are_sequential = false;    // they are whole rows, and can only be read in order
  std::uint64_t coded_bytes = 0;  // that the decoder holds of the file meanwhile, if they are many
};

class ImageReader {
 public:
  /// Goes by the contents, not the name. Throws ImageError or FileError, as the members do.
  static std::unique_ptr<ImageReader> open(const std::string& path);
  static std::unique_ptr<ImageReader> open(File file, const ReadOptions& options = {});
  virtual ~ImageReader() = default;

  [[nodiscard]] virtual int page_count() const = 0;

  /// Pages are taken in order: the header first, so that the caller can refuse its size, then the pixels.
  virtual Page next_page() = 0;
  virtual void read_pixels(void* pixels) = 0;
  /// Nothing for a page that can only be decoded whole. Ask before any of it is read.
  virtual std::optional<Blocks> blocks() { return std::nullopt; }
  /// In place of `read_pixels`. `box` is some whole blocks, as far as they lie within the page.
  virtual void read_blocks(Rect /*box*/, void* /*pixels*/) {}
  /// The page's `id_channels` alone, as they are stored: float32 rounds those above 2^24.
  virtual void read_ids(std::uint32_t* /*ids*/) {}
};

/// Gives another reader of one file each time.
using ImageOpener = std::function<std::unique_ptr<ImageReader>()>;

/// Decodes only those that a reader cannot pass over.
void skip_pages(ImageReader& reader, int count);

/// ICC profiles, as bytes. The second throws for a file that is none, or for neither gray nor RGB.
const std::string& srgb_profile();
std::string read_profile(const std::string& path);

/// The pixels of the page whose header was just read, or some `blocks` of it. Throws OutOfMemory before it
/// allocates too much.
Raster read_stored(ImageReader& reader, const Page& page, std::optional<Rect> blocks = std::nullopt);
/// Also makes one channel of whole samples that are all gray and opaque, whatever the header says.
void make_upright(Raster& picture, int orientation);
/// `read_stored` and `make_upright`, for a whole page.
Raster read_upright(ImageReader& reader, const Page& page);
/// The same for the only page of a file.
Raster read_still_image(const std::string& path);
/// Throws as that would. Of a large page that can be read by parts, it checks only the header.
void check_still_image(const std::string& path);

/// Whether `read_upright` would make one channel of so many pixels of that format.
bool is_gray_in_colour(const PixelFormat& format, const std::uint8_t* pixels, std::int64_t count);
/// As in Raster.
std::optional<double> stored_no_data(const Page& page);

/// Bit for bit and page for page, however they are encoded. Throws if one cannot be read.
bool have_same_pixels(const std::string& first, const std::string& second);

}  // namespace gridkiln
