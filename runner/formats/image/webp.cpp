// OpenImageIO 2.5 never writes WebP losslessly, and spoils colour under low alpha, so this uses libwebp.
#include <OpenImageIO/tiffutils.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/output_spec.hpp"
#include "runner/formats/image/proxies.hpp"

namespace gridkiln {
namespace {

constexpr const char* kFrameMilliseconds = "webp:duration";
constexpr const char* kLoopCount = "oiio:LoopCount";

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
    spec_ = OIIO::ImageSpec(features_.width, features_.height, features_.has_alpha != 0 ? 4 : 3);
    if (std::string_view exif = chunk("EXIF"); !exif.empty()) {
      if (exif.starts_with("Exif")) exif.remove_prefix(std::min<std::size_t>(6, exif.size()));
      OIIO::decode_exif(OIIO::cspan<std::uint8_t>(webp_data(exif).bytes, std::ssize(exif)), spec_);
    }
    if (const std::string_view xmp = chunk("XMP "); !xmp.empty()) OIIO::decode_xmp(std::string(xmp), spec_);
    if (const std::string_view profile = chunk("ICCP"); !profile.empty()) {
      spec_.attribute("ICCProfile", OIIO::TypeDesc(OIIO::TypeDesc::UINT8, static_cast<int>(profile.size())),
                      profile.data());
    }
    constexpr int kLossy = 1;
    spec_.attribute("compression", features_.format == kLossy ? "lossy" : "lossless");
  }

  [[nodiscard]] int page_count() const override {
    return static_cast<int>(WebPDemuxGetI(container_.get(), WEBP_FF_FRAME_COUNT));
  }

  Page next_page() override {
    WebPIterator frame{};
    if (WebPDemuxGetFrame(container_.get(), ++current_, &frame) == 0) fail();
    if (page_count() > 1) {
      spec_.attribute(kFrameMilliseconds, frame.duration);
      spec_.attribute(kLoopCount, static_cast<int>(WebPDemuxGetI(container_.get(), WEBP_FF_LOOP_COUNT)));
    }
    WebPDemuxReleaseIterator(&frame);
    Page page = page_from_spec(spec_, {.size = {spec_.width, spec_.height},
                                       .channels = spec_.nchannels,
                                       .colours = 3,
                                       .has_alpha = spec_.nchannels == 4});
    page.file_format = format_named("webp");
    page.survives_reencoding = spec_.get_string_attribute("compression") != "lossy";
    return page;
  }

  void read_pixels(void* pixels) override {
    errno = 0;
    const WebPData data = webp_data(bytes_);
    if (!decoder_) decoder_.reset(WebPAnimDecoderNew(&data, nullptr));
    std::uint8_t* rgba = nullptr;
    int time = 0;
    if (!decoder_ || WebPAnimDecoderGetNext(decoder_.get(), &rgba, &time) == 0) fail();
    for (std::size_t pixel = 0; pixel < spec_.image_pixels(); ++pixel) {
      std::copy_n(rgba + 4 * pixel, spec_.nchannels,
                  static_cast<std::uint8_t*>(pixels) + pixel * spec_.nchannels);
    }
  }

 private:
  [[noreturn]] void fail() const {
    throw_any_system_error("read", path_, true);
    throw ImageError("cannot decode it as webp: the file is damaged or cut short");
  }

  std::string_view chunk(const char* name) const {
    WebPChunkIterator found{};
    if (WebPDemuxGetChunk(container_.get(), name, 1, &found) == 0) return {};
    const std::string_view bytes = as_bytes(found.chunk.bytes, found.chunk.size);
    WebPDemuxReleaseChunkIterator(&found);
    return bytes;
  }

  std::string path_;
  std::string bytes_;
  Owned<WebPDemuxer> container_{nullptr, WebPDemuxDelete};
  Owned<WebPAnimDecoder> decoder_{nullptr, WebPAnimDecoderDelete};
  WebPBitstreamFeatures features_{};
  OIIO::ImageSpec spec_;
  int current_ = 0;
};

int frame_milliseconds(const OIIO::ImageSpec& spec) {
  const float rate = spec.get_float_attribute("FramesPerSecond", 10);
  return spec.get_int_attribute(kFrameMilliseconds,
                                rate > 0 ? static_cast<int>(std::lround(1000 / rate)) : 100);
}

/// Frames are encoded one by one: libwebp's animation encoder merges equal frames, and would lose pages.
class WebpWriter final : public ImageWriter {
 public:
  explicit WebpWriter(WriterSetup setup) : setup_(std::move(setup)) {}

  std::vector<std::string> add_page(const OutputPage& page, const void* pixels) override {
    std::vector<std::string> losses;
    const OIIO::ImageSpec spec = output_spec(page, setup_, losses);
    if (size_ && *size_ != page.format.size)
      throw ImageError("its pages differ in size, which webp cannot hold; save it as tiff");
    if (!size_) add_metadata(spec);
    size_ = page.format.size;
    const std::string encoded =
        encode(page.format, pixels, spec.get_string_attribute("compression") == "lossless");
    WebPMuxFrameInfo frame{};
    frame.bitstream = webp_data(encoded);
    frame.duration = frame_milliseconds(spec);
    frame.id = WEBP_CHUNK_ANMF;
    frame.blend_method = WEBP_MUX_NO_BLEND;
    require(setup_.pages == 1 ? WebPMuxSetImage(container_.get(), &frame.bitstream, 1)
                              : WebPMuxPushFrame(container_.get(), &frame, 1));
    return losses;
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

  void add_metadata(const OIIO::ImageSpec& spec) {
    const auto add = [&](const char* name, std::string_view bytes) {
      const WebPData data = webp_data(bytes);
      if (!bytes.empty()) require(WebPMuxSetChunk(container_.get(), name, &data, 1));
    };
    add("ICCP", colour_profile(spec));
    std::vector<char> exif;
    OIIO::encode_exif(spec, exif);
    constexpr std::size_t kEmptyExif = 14;  // a header, and a directory of no tags
    if (exif.size() > kEmptyExif) add("EXIF", {exif.data(), exif.size()});
    add("XMP ", OIIO::encode_xmp(spec, true));
    const WebPMuxAnimParams animation{
        0, spec.get_int_attribute(kLoopCount, spec.get_int_attribute("gif:LoopCount"))};
    if (setup_.pages > 1) require(WebPMuxSetAnimationParams(container_.get(), &animation));
  }

  WriterSetup setup_;
  Owned<WebPMux> container_{WebPMuxNew(), WebPMuxDelete};
  std::optional<ImageSize> size_;
};

}  // namespace

std::unique_ptr<ImageReader> open_webp(const File& file) { return std::make_unique<WebpReader>(file); }
std::unique_ptr<ImageWriter> create_webp(const WriterSetup& setup) {
  return std::make_unique<WebpWriter>(setup);
}

}  // namespace gridkiln
