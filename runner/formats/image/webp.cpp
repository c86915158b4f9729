// OpenImageIO 2.5 never writes WebP losslessly, and spoils colour under low alpha, so this uses libwebp.
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/proxies.hpp"

namespace gridkiln {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

WebPData webp_data(std::string_view bytes) {
  return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
}

/// Takes the memory that libwebp allocated.
std::string take(WebPData data) {
  std::string bytes(as_bytes(data.bytes, data.size));
  WebPDataClear(&data);
  return bytes;
}

class WebpReader final : public ImageReader {
 public:
  explicit WebpReader(const File& file) : path_(file.label()), bytes_(file.read_all()) {
    errno = 0;
    const WebPData data = webp_data(bytes_);
    container_.reset(WebPDemux(&data));
    if (!container_ || WebPGetFeatures(data.bytes, data.size, &features_) != VP8_STATUS_OK) fail();
    const bool has_alpha = features_.has_alpha != 0;
    constexpr int kLossy = 1;
    page_ = {.format = {{features_.width, features_.height}, has_alpha ? 4 : 3, 3, has_alpha},
             .file_format = format_named("webp"),
             .compression = features_.format == kLossy ? "lossy" : "lossless",
             .survives_reencoding = features_.format != kLossy};
    if (const std::string_view exif = chunk("EXIF"); !exif.empty())
      page_.orientation = page_.metadata.read_exif(exif, page_.losses);
    page_.metadata.xmp = chunk("XMP ");
    page_.metadata.colour.profile = chunk("ICCP");
  }

  [[nodiscard]] int page_count() const override {
    return static_cast<int>(WebPDemuxGetI(container_.get(), WEBP_FF_FRAME_COUNT));
  }

  Page next_page() override {
    WebPIterator frame{};
    if (WebPDemuxGetFrame(container_.get(), ++current_, &frame) == 0) fail();
    if (page_count() > 1)
      page_.metadata.animation = {1.0 * frame.duration,
                                  static_cast<int>(WebPDemuxGetI(container_.get(), WEBP_FF_LOOP_COUNT))};
    WebPDemuxReleaseIterator(&frame);
    return page_;
  }

  void read_pixels(void* pixels) override {
    errno = 0;
    const WebPData data = webp_data(bytes_);
    if (!decoder_) decoder_.reset(WebPAnimDecoderNew(&data, nullptr));
    std::uint8_t* rgba = nullptr;
    int time = 0;
    if (!decoder_ || WebPAnimDecoderGetNext(decoder_.get(), &rgba, &time) == 0) fail();
    for (std::int64_t pixel = 0; pixel < page_.format.size.pixels(); ++pixel) {
      std::copy_n(rgba + 4 * pixel, page_.format.channels,
                  static_cast<std::uint8_t*>(pixels) + pixel * page_.format.channels);
    }
  }

 private:
  [[noreturn]] void fail() const {
    throw_any_system_error("read", path_, true);
    cannot_decode("webp");
  }

  std::string_view chunk(const char* name) const {
    WebPChunkIterator found{};
    if (WebPDemuxGetChunk(container_.get(), name, 1, &found) == 0) return {};
    const std::string_view bytes = as_bytes(found.chunk.bytes, found.chunk.size);
    WebPDemuxReleaseChunkIterator(&found);
    return bytes;
  }

  std::string path_;
  SharedBytes bytes_;
  Owned<WebPDemuxer> container_{nullptr, WebPDemuxDelete};
  Owned<WebPAnimDecoder> decoder_{nullptr, WebPAnimDecoderDelete};
  WebPBitstreamFeatures features_{};
  Page page_;
  int current_ = 0;
};

/// Frames are encoded one by one: libwebp's animation encoder merges equal frames, and would lose pages.
class WebpWriter final : public ImageWriter {
 public:
  explicit WebpWriter(const WriterSetup& setup) : ImageWriter(setup) {}

  void write_page(const OutputPage& page, const RowSource& rows, Losses& losses) override {
    const std::uint8_t* const pixels = rows(0, page.format.size.height);
    const Animation animation = page.metadata.animation.value_or(Animation{100, 0});
    if (pages_written_ == 0) add_metadata(page.metadata, animation.plays);
    const std::string encoded = encode(page.format, pixels, compression_for(page, losses) == "lossless");
    WebPMuxFrameInfo frame{};
    frame.bitstream = webp_data(encoded);
    frame.duration = static_cast<int>(std::lround(std::min(animation.milliseconds, 16e6)));
    frame.id = WEBP_CHUNK_ANMF;
    frame.blend_method = WEBP_MUX_NO_BLEND;
    require(setup_.pages == 1 ? WebPMuxSetImage(container_.get(), &frame.bitstream, 1)
                              : WebPMuxPushFrame(container_.get(), &frame, 1));
  }

  void finish() override {
    WebPData file{};
    require(WebPMuxAssemble(container_.get(), &file));
    setup_.file.write_at(0, take(file));
  }

 private:
  static void require(WebPMuxError status) {
    if (status == WEBP_MUX_MEMORY_ERROR) throw std::bad_alloc();
    if (status != WEBP_MUX_OK)
      throw ImageError("cannot encode it as webp: libwebp's error " + std::to_string(status));
  }

  [[nodiscard]] std::string encode(const PixelFormat& format, const void* pixels, bool lossless) const {
    WebPConfig config;
    WebPPicture picture;
    if (WebPConfigInit(&config) == 0 || WebPPictureInit(&picture) == 0)
      throw ImageError("libwebp is not the version that was built against");
    config.lossless = picture.use_argb = config.exact = lossless ? 1 : 0;
    if (!lossless) config.quality = static_cast<float>(setup_.options.quality.value_or(kDefaultQuality));
    picture.width = format.size.width;
    picture.height = format.size.height;
    WebPMemoryWriter memory;
    WebPMemoryWriterInit(&memory);
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = &memory;
    const auto import = format.has_alpha ? WebPPictureImportRGBA : WebPPictureImportRGB;
    const bool encoded = import(&picture, static_cast<const std::uint8_t*>(pixels),
                                static_cast<int>(format.row_bytes())) != 0 &&
                         WebPEncode(&config, &picture) != 0;
    WebPPictureFree(&picture);
    std::string bytes = take({memory.mem, memory.size});
    if (picture.error_code == VP8_ENC_ERROR_OUT_OF_MEMORY ||
        picture.error_code == VP8_ENC_ERROR_BITSTREAM_OUT_OF_MEMORY)
      throw std::bad_alloc();
    if (picture.error_code == VP8_ENC_ERROR_PARTITION0_OVERFLOW ||
        picture.error_code == VP8_ENC_ERROR_PARTITION_OVERFLOW)
      throw ImageError(
          "lossy webp cannot hold this much detail; lower the quality, resize it, or save it losslessly");
    if (!encoded)
      throw ImageError("cannot encode it as webp: libwebp's error " + std::to_string(picture.error_code));
    return bytes;
  }

  void add_metadata(const Metadata& metadata, int plays) {
    const auto add = [&](const char* name, std::string_view bytes) {
      const WebPData data = webp_data(bytes);
      if (!bytes.empty()) require(WebPMuxSetChunk(container_.get(), name, &data, 1));
    };
    add("ICCP", metadata.colour.profile);
    add("EXIF", metadata.exif_block(true));
    add("XMP ", metadata.xmp);
    const WebPMuxAnimParams animation{0, std::min(plays, UINT16_MAX)};
    if (setup_.pages > 1) require(WebPMuxSetAnimationParams(container_.get(), &animation));
  }

  Owned<WebPMux> container_{WebPMuxNew(), WebPMuxDelete};
};

}  // namespace

std::unique_ptr<ImageReader> open_webp(const File& file) { return std::make_unique<WebpReader>(file); }
std::unique_ptr<ImageWriter> create_webp(const WriterSetup& setup) {
  return std::make_unique<WebpWriter>(setup);
}

}  // namespace gridkiln
