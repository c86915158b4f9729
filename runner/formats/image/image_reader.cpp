#include "runner/formats/image/image_reader.hpp"

#include "kernels/device/parallel.hpp"
#include "runner/base/files/files.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/units.hpp"
#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/oiio.hpp"

namespace gridkiln {
namespace {

std::unique_ptr<ImageReader> open_decoder(File file, const ReadOptions& options) {
  std::string first_bytes(16, '\0');
  first_bytes.resize(file.read_at(0, first_bytes.data(), first_bytes.size()));
  if (first_bytes.empty()) throw ImageError("the file is empty");
  const ImageFormat* format = format_by_signature(first_bytes);
  const std::string name = format != nullptr ? format->name : "";
  if (name == "tiff") return open_tiff_file(std::move(file), options.level);
  if (name != "exr" && format != nullptr) require_level(options.level, 1);
  if (name == "png") return open_png(std::move(file), options.keeps_indices);
  if (name == "jpeg") return open_jpeg(std::move(file), options);
  if (name == "gif") return open_gif(file.read_all(), options.keeps_indices);
  if (name == "webp") return open_webp(file);
  if (name == "bmp") return open_bmp(file);
  std::unique_ptr<ImageReader> own = name == "pnm" ? open_pnm(file) : nullptr;
  if (format == nullptr && first_bytes.find("ftyp") == 4) own = open_heif(file);
  if (own) require_level(options.level, 1);
  if (own) return own;
  if (const ImageFormat* named = format_by_extension(file.path()); format == nullptr && named != nullptr)
    throw ImageError("not an image: it does not start as a " + named->name + " file does, or any other");
  return open_with_oiio(std::move(file), format, options.level);
}

}  // namespace

bool is_worth_holding(const File& file) {
  constexpr std::size_t kNotWorthAsking = 1 << 20;
  return file.is_in_memory() || file.size() <= kNotWorthAsking ||
         file.size() <= free_host_memory() / 8 / thread_count();
}

void require_level(int level, std::size_t count) {
  if (std::cmp_less(level, count)) return;
  throw ImageError("read.level is " + std::to_string(level) + ", and it has " + counted(count, "level") +
                   ", numbered from 0");
}

std::unique_ptr<ImageReader> ImageReader::open(const std::string& path) {
  require_ordinary_file(path);
  return open(File(path, File::Mode::read));
}

std::unique_ptr<ImageReader> ImageReader::open(File file, const ReadOptions& options) {
  prepare_oiio();
  return with_direct_colour(open_decoder(std::move(file), options), options);
}

}  // namespace gridkiln
