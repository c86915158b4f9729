#include <gif_lib.h>
#include <unordered_map>

#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/oiio.hpp"
#include "runner/formats/image/proxies.hpp"

namespace gridkiln {
namespace {

struct IndexedFrame {
  std::vector<std::uint8_t> indices;
  ColourTable palette;
};

/// Nothing for more than 256 colours. `colours` has `step` samples a pixel; the alpha is that of `page`.
std::optional<IndexedFrame> index_exactly(const std::uint8_t* colours, int step, const PixelFormat& format,
                                          const std::uint8_t* page) {
  IndexedFrame frame{std::vector<std::uint8_t>(format.size.pixels()), {}};
  std::unordered_map<std::uint32_t, std::uint8_t> known;
  for (std::size_t at = 0; at < frame.indices.size(); ++at) {
    const std::uint8_t* pixel = colours + at * step;
    const bool is_clear = format.has_alpha && page[4 * at + 3] < 128;
    const auto [found, is_new] =
        known.try_emplace(is_clear ? 1U << 24U : big_endian(as_bytes(pixel, 3)), known.size());
    if (known.size() > 256) return std::nullopt;
    if (is_new)
      frame.palette.push_back(
          {widened(pixel[0]), widened(pixel[1]), widened(pixel[2]), widened(is_clear ? 0 : 255)});
    frame.indices[at] = found->second;
  }
  return frame;
}

IndexedFrame indexed(const OutputPage& page, const std::uint8_t* pixels, Losses& losses) {
  const PixelFormat& format = page.format;
  if (!page.palette.empty()) return {{pixels, pixels + format.bytes()}, page.palette};
  for (std::size_t at = 3; format.has_alpha && at < format.bytes() && losses.empty(); at += 4) {
    if (pixels[at] % 255 != 0)
      losses.emplace_back("gif cannot hold partial alpha; it is rounded to clear or opaque");
  }
  if (std::optional<IndexedFrame> exact = index_exactly(pixels, format.channels, format, pixels))
    return std::move(*exact);
  losses.emplace_back("gif cannot hold more than 256 colours; they are reduced");
  // OpenImageIO's encoder chooses 255 colours and dithers, but it can store neither delays nor alpha.
  Raster reduced({format.size, 4, 3, true});
  for (std::int64_t at = 0; at < format.size.pixels(); ++at)
    std::copy_n(pixels + at * format.channels, 3, &reduced.bytes[3 * at]);
  const auto dithered =
      open_gif(SharedBytes(encode_bytes(
                   OIIO::ImageSpec(format.size.width, format.size.height, 3, OIIO::TypeDesc::UINT8), "gif",
                   reduced.bytes.data())),
               false);
  dithered->next_page();
  dithered->read_pixels(reduced.bytes.data());
  return index_exactly(reduced.bytes.data(), 4, format, pixels).value();
}

class GifWriter final : public ImageWriter {
 public:
  explicit GifWriter(const WriterSetup& setup) : ImageWriter(setup), sink_(setup.file) {
    const auto write = [](GifFileType* to, const GifByteType* data, int count) {
      return static_cast<int>(static_cast<FileSink*>(to->UserData)->write(data, count));
    };
    gif_.reset(EGifOpen(&sink_, write, nullptr));
    if (!gif_) throw std::bad_alloc();
    EGifSetGifVersion(gif_.get(), true);
  }

  void finish() override {
    gif_.reset();
    sink_.finish();
  }

 private:
  void write_page(const OutputPage& page, const RowSource& rows, Losses& losses) override {
    const std::uint8_t* const pixels = rows(0, page.format.size.height);
    const auto [width, height] = page.format.size;
    const Animation animation = page.metadata.animation.value_or(Animation{1000, 0});
    IndexedFrame frame = indexed(page, pixels, losses);
    std::vector<GifColorType> colours(256);
    GraphicsControlBlock control{
        page.format.has_alpha ? DISPOSE_BACKGROUND : DISPOSE_DO_NOT, false,
        static_cast<int>(std::lround(std::min(animation.milliseconds / 10, 65535.0))), NO_TRANSPARENT_COLOR};
    for (std::size_t index = 0; index < std::min(frame.palette.size(), colours.size()); ++index) {
      const auto& [red, green, blue, alpha] = frame.palette[index];
      colours[index] = {static_cast<GifByteType>(red >> 8U), static_cast<GifByteType>(green >> 8U),
                        static_cast<GifByteType>(blue >> 8U)};
      if (alpha == 0) control.TransparentColor = static_cast<int>(index);
    }
    const ColorMapObject map{256, 8, false, colours.data()};
    if (pages_written_ == 0) start(page, map, animation.plays);
    std::array<GifByteType, 4> extension{};
    EGifGCBToExtension(&control, extension.data());
    if (setup_.pages > 1 || control.TransparentColor >= 0)
      require(EGifPutExtension(gif_.get(), GRAPHICS_EXT_FUNC_CODE, extension.size(), extension.data()));
    require(EGifPutImageDesc(gif_.get(), 0, 0, width, height, false, pages_written_ == 0 ? nullptr : &map));
    for (std::int64_t y = 0; y < height; ++y)
      require(EGifPutLine(gif_.get(), &frame.indices[y * width], width));
  }

  void start(const OutputPage& page, const ColorMapObject& map, int plays) {
    require(EGifPutScreenDesc(gif_.get(), page.format.size.width, page.format.size.height, 8, 0, &map));
    if (setup_.pages > 1 && plays != 1) {
      const std::string repeats = '\1' + little_endian_bytes(std::clamp(plays - 1, 0, UINT16_MAX), 2);
      require(EGifPutExtensionLeader(gif_.get(), APPLICATION_EXT_FUNC_CODE));
      for (const std::string_view block : {kGifLoopExtension, std::string_view(repeats)})
        require(EGifPutExtensionBlock(gif_.get(), static_cast<int>(block.size()), &block.front()));
      require(EGifPutExtensionTrailer(gif_.get()));
    }
    if (page.metadata.texts.contains("Comment"))
      require(EGifPutComment(gif_.get(), page.metadata.texts.at("Comment").c_str()));
  }

  void require(int status) const {
    if (status != GIF_OK)
      throw ImageError("cannot encode it as gif: giflib's error " + std::to_string(gif_->Error));
  }

  FileSink sink_;
  std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif_{
      nullptr, [](GifFileType* done) { EGifCloseFile(done, nullptr); }};
};

}  // namespace

std::unique_ptr<ImageWriter> create_gif(const WriterSetup& setup) {
  return std::make_unique<GifWriter>(setup);
}

}  // namespace gridkiln
