#include <gif_lib.h>
#include <algorithm>
#include <cstring>

#include "runner/formats/image/canvas.hpp"
#include "runner/formats/image/codecs.hpp"

namespace gridkiln {
namespace {

/// giflib, going through a file in memory.
class GifDecoder {
 public:
  explicit GifDecoder(std::string_view bytes) : rest_(bytes) {
    const auto read = [](GifFileType* from, GifByteType* data, int count) {
      std::string_view& rest = *static_cast<std::string_view*>(from->UserData);
      const std::size_t taken = rest.copy(reinterpret_cast<char*>(data), count);
      rest.remove_prefix(taken);
      return static_cast<int>(taken);
    };
    gif.reset(DGifOpen(&rest_, read, nullptr));
    if (!gif) cannot_decode("gif");
  }

  /// Reads up to the next frame's pixels. False at the end, which some files leave unmarked.
  bool next_frame() {
    control = {.DisposalMode = DISPOSAL_UNSPECIFIED,
               .UserInputFlag = false,
               .DelayTime = 0,
               .TransparentColor = NO_TRANSPARENT_COLOR};
    for (GifRecordType type{}; !rest_.empty(); read_extension()) {
      require(DGifGetRecordType(gif.get(), &type));
      if (type == IMAGE_DESC_RECORD_TYPE) require(DGifGetImageHeader(gif.get()));
      if (type != EXTENSION_RECORD_TYPE) return type == IMAGE_DESC_RECORD_TYPE;
    }
    return false;
  }

  void skip_pixels() const {
    GifByteType* block = nullptr;
    int code_size = 0;
    for (require(DGifGetCode(gif.get(), &code_size, &block)); block != nullptr;)
      require(DGifGetCodeNext(gif.get(), &block));
  }

  void read_indices(std::uint8_t* indices) const {
    const GifImageDesc& frame = gif->Image;
    constexpr std::array<std::array<int, 2>, 4> kInterlaced{{{0, 8}, {4, 8}, {2, 4}, {1, 2}}};
    for (const auto [first, step] : frame.Interlace ? std::vector(kInterlaced.begin(), kInterlaced.end())
                                                    : std::vector{std::array{0, 1}}) {
      for (std::int64_t y = first; y < frame.Height; y += step)
        require(DGifGetLine(gif.get(), indices + y * frame.Width, frame.Width));
    }
  }

  [[nodiscard]] ColourTable palette() const {
    const ColorMapObject* map = gif->Image.ColorMap != nullptr ? gif->Image.ColorMap : gif->SColorMap;
    if (map == nullptr) cannot_decode("gif", "it lacks its palette");
    ColourTable table;
    for (const GifColorType& colour : std::span(map->Colors, map->ColorCount))
      table.push_back({widened(colour.Red), widened(colour.Green), widened(colour.Blue),
                       widened(std::ssize(table) == control.TransparentColor ? 0 : 255)});
    return table;
  }

  std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif{
      nullptr, [](GifFileType* done) { DGifCloseFile(done, nullptr); }};
  GraphicsControlBlock control{};
  int plays = 1;
  std::string comment;

 private:
  static void require(int status) {
    if (status != GIF_OK) cannot_decode("gif");
  }

  void read_extension() {
    int code = 0;
    GifByteType* block = nullptr;
    std::string body;
    for (require(DGifGetExtension(gif.get(), &code, &block)); block != nullptr;
         require(DGifGetExtensionNext(gif.get(), &block)))
      body += as_bytes(block + 1, block[0]);
    if (code == GRAPHICS_EXT_FUNC_CODE)
      DGifExtensionToGCB(body.size(), reinterpret_cast<const GifByteType*>(body.data()), &control);
    if (code == COMMENT_EXT_FUNC_CODE) comment += body.c_str();
    if (code != APPLICATION_EXT_FUNC_CODE || !body.starts_with(kGifLoopExtension) ||
        body.size() < kGifLoopExtension.size() + 3)
      return;
    const auto repeats = static_cast<int>(little_endian(body.substr(kGifLoopExtension.size() + 1, 2)));
    plays = repeats == 0 ? 0 : repeats + 1;
  }

  std::string_view rest_;
};

class GifReader final : public ImageReader {
 public:
  GifReader(SharedBytes bytes, bool keeps_indices) : bytes_(std::move(bytes)), decoder_(bytes_) {
    GifDecoder ahead(bytes_);
    ImageSize size{ahead.gif->SWidth, ahead.gif->SHeight};
    for (; ahead.next_frame(); ++frames_) {
      // Some writers give too small a screen, or none.
      const GifImageDesc& area = ahead.gif->Image;
      size = {std::max(size.width, area.Left + area.Width), std::max(size.height, area.Top + area.Height)};
      ahead.skip_pixels();
    }
    if (frames_ == 0) cannot_decode("gif");
    keeps_indices_ = keeps_indices;
    if (keeps_indices && (frames_ > 1 || size != ImageSize{ahead.gif->Image.Width, ahead.gif->Image.Height}))
      throw ImageError("its frames are laid over each other, so it has no indices; leave out read.palette");
    page_ = {.format = keeps_indices ? PixelFormat{size} : PixelFormat{size, 4, 3, true},
             .file_format = format_named("gif"),
             .survives_reencoding = false};
    if (!ahead.comment.empty()) page_.metadata.texts["Comment"] = ahead.comment;
    if (frames_ > 1) page_.metadata.animation = {0, ahead.plays};
  }

  [[nodiscard]] int page_count() const override { return frames_; }

  Page next_page() override {
    decoder_.next_frame();
    if (frames_ > 1) page_.metadata.animation->milliseconds = 10.0 * decoder_.control.DelayTime;
    if (keeps_indices_)
      std::tie(page_.model, page_.palette) = std::pair{ColourModel::indexed, decoder_.palette()};
    return page_;
  }

  void read_pixels(void* pixels) override {
    if (keeps_indices_) return decoder_.read_indices(static_cast<std::uint8_t*>(pixels));
    const GifImageDesc& area = decoder_.gif->Image;
    const PixelFormat format{{area.Width, area.Height}, 4, 3, true};
    require_host_memory(2 * format.bytes());
    std::vector<std::uint8_t> indices(format.size.pixels());
    decoder_.read_indices(indices.data());
    ColourTable palette = decoder_.palette();
    palette.resize(256, {0, 0, 0, UINT16_MAX});
    if (decoder_.control.TransparentColor >= 0) palette[decoder_.control.TransparentColor][3] = 0;
    Raster frame(format);
    for (std::size_t at = 0; at < frame.bytes.size(); ++at)
      frame.bytes[at] = palette[indices[at / 4]][at % 4] >> 8U;
    if (!canvas_) canvas_.emplace(page_.format);
    using enum Canvas::Disposal;
    const int disposal = decoder_.control.DisposalMode;
    const Raster& whole = canvas_->add(frame, {area.Left, area.Top}, true,
                                       disposal == DISPOSE_BACKGROUND ? clear
                                       : disposal == DISPOSE_PREVIOUS ? restore
                                                                      : keep);
    std::memcpy(pixels, whole.bytes.data(), whole.bytes.size());
  }

 private:
  SharedBytes bytes_;
  GifDecoder decoder_;
  int frames_ = 0;
  bool keeps_indices_ = false;
  Page page_;
  std::optional<Canvas> canvas_;
};

}  // namespace

std::unique_ptr<ImageReader> open_gif(SharedBytes bytes, bool keeps_indices) {
  return std::make_unique<GifReader>(std::move(bytes), keeps_indices);
}

}  // namespace gridkiln
