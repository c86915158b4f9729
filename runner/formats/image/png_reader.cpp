#include <algorithm>
#include <cstring>
#include <deque>

#include "kernels/codec/png_rows.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/formats/image/canvas.hpp"
#include "runner/formats/image/png.hpp"
#include "runner/formats/image/png_file.hpp"

namespace gridkiln {
namespace {

struct PngChunk {
  std::string_view whole;  // with its length, name and checksum
  [[nodiscard]] std::string_view name() const { return whole.substr(4, 4); }
  [[nodiscard]] std::string_view body() const { return whole.substr(8, whole.size() - 12); }
  [[nodiscard]] bool has_right_checksum() const {
    return crc32_of(whole.substr(4, whole.size() - 8)) == big_endian(whole.substr(whole.size() - 4));
  }
};

/// Up to the end chunk, or to where the file is cut short.
std::vector<PngChunk> png_chunks(std::string_view rest) {
  std::vector<PngChunk> chunks;
  rest.remove_prefix(std::min<std::size_t>(8, rest.size()));
  while (rest.size() >= 12 + big_endian(rest.substr(0, 4)) &&
         (chunks.empty() || chunks.back().name() != "IEND")) {
    chunks.push_back({rest.substr(0, 12 + big_endian(rest.substr(0, 4)))});
    rest.remove_prefix(chunks.back().whole.size());
  }
  return chunks;
}

/// libpng, reading one picture from pieces of a file, and then from what that has on disk.
class PngDecoder {
 public:
  PngDecoder(std::deque<std::string_view> pieces, PngFile& file) : pieces_(std::move(pieces)), file_(file) {
    const auto fail = [](png_structp, const char* message) { cannot_decode("png", message); };
    png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, [](png_structp, const char*) {});
    info = png_create_info_struct(png);
    if (info == nullptr) throw std::bad_alloc();
    png_set_user_limits(png, INT32_MAX, INT32_MAX);
    png_set_chunk_malloc_max(png, std::size_t{256} << 20U);
    png_set_read_fn(png, this, [](png_structp from, png_bytep data, std::size_t count) {
      static_cast<PngDecoder*>(png_get_io_ptr(from))->take(data, count);
    });
  }
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png, &info, nullptr); }

  PixelFormat start(bool keeps_indices, bool needs_alpha) {
    png_read_info(png, info);
    keeps_indices ? png_set_packing(png) : png_set_expand(png);
    if (needs_alpha) png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
    png_set_swap(png);
    passes_ = png_set_interlace_handling(png);

    png_read_update_info(png, info);
    const int count = png_get_channels(png, info);
    return {
        {static_cast<int>(png_get_image_width(png, info)), static_cast<int>(png_get_image_height(png, info))},
        count,
        count < 3 ? 1 : 3,
        count % 2 == 0,
        false,
        png_get_bit_depth(png, info) == 16 ? SampleType::uint16 : SampleType::uint8};
  }

  [[nodiscard]] bool is_interlaced() const { return passes_ > 1; }

  /// The next rows; all of them, if it is interlaced.
  void read(int rows, void* pixels) {
    for (int pass = 0; pass < passes_; ++pass) {
      for (int y = 0; y < rows; ++y)
        png_read_row(png, static_cast<png_bytep>(pixels) + y * png_get_rowbytes(png, info), nullptr);
    }
  }

  png_structp png = nullptr;
  png_infop info = nullptr;

 private:
  void take(png_bytep data, std::size_t count) {
    while (count > 0) {
      if (pieces_.empty() && pieces_.emplace_back(file_.next_piece()).empty()) cannot_decode("png");
      const std::size_t taken = pieces_.front().copy(reinterpret_cast<char*>(data), count);
      data += taken;
      count -= taken;
      pieces_.front().remove_prefix(taken);
      if (pieces_.front().empty()) pieces_.pop_front();
    }
  }

  std::deque<std::string_view> pieces_;
  PngFile& file_;
  int passes_ = 1;
};

int channels_stored(int colour_type) {
  if (colour_type == PNG_COLOR_TYPE_PALETTE) return 1;
  return ((colour_type & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1) +
         ((colour_type & PNG_COLOR_MASK_ALPHA) != 0 ? 1 : 0);
}

/// False if the picture is large, or anything is amiss.
bool read_plain_rows(std::span<const PngChunk> chunks, const PixelFormat& format, void* pixels) {
  constexpr std::size_t kBestRatio = 1032;  // of deflate; a header may claim more than its file can hold
  if (format.bytes() > kMostReusedBytes) return false;  // libpng needs no copy of the rows
  std::size_t size = 0;
  for (const PngChunk& chunk : chunks) {
    if (!chunk.has_right_checksum()) return false;
    size += chunk.body().size();
  }
  if (format.bytes() / kBestRatio > size) return false;
  const SharedBytes stream(size, [&](char* data, std::size_t room) {
    std::size_t used = 0;
    for (const PngChunk& chunk : chunks)
      used += chunk.body().copy(data + used, room, chunk.name() == "IDAT" ? 0 : 4);
    return used;
  });
  const SharedBytes rows = inflated(stream, png_rows::filtered_bytes(format));
  return !rows.empty() && png_rows::unfilter(format, rows.data(), pixels);
}

/// ImageMagick's: a name, a length, and lines of hexadecimal.
std::string raw_profile(const std::string& text) {
  std::string digits = text.substr(std::min(text.find('\n', text.find('\n', 1) + 1), text.size()));
  std::erase(digits, '\n');
  std::string bytes;
  for (std::size_t at = 0; at + 1 < digits.size(); at += 2)
    bytes += static_cast<char>(std::strtoul(digits.substr(at, 2).c_str(), nullptr, 16));
  return bytes;
}

void read_png_texts(const PngDecoder& decoder, Page& page) {
  Metadata& metadata = page.metadata;
  png_textp texts = nullptr;
  const int count = png_get_text(decoder.png, decoder.info, &texts, nullptr);
  for (const png_text& entry : std::span(texts, count)) {
    const std::string key = entry.key;
    const std::string text = as_utf8(entry.text);
    const auto* const tag =
        std::ranges::find(kPngExifTexts, key, [](const auto& known) { return known.first; });
    if (key == kPngXmpKeyword || key == "Raw profile type xmp") {
      metadata.xmp = key == kPngXmpKeyword ? text : raw_profile(text);
    } else if (key == "Raw profile type exif" || key == "Raw profile type APP1") {
      page.orientation = metadata.read_exif(raw_profile(text), page.losses);
    } else if (tag != kPngExifTexts.end()) {
      metadata.exif.image[tag->second] = Tag::of(text);
    } else if (!key.starts_with("exif:")) {  // ImageMagick's copies of those tags
      metadata.texts[key] = text;
    }
  }
}

/// These chunks are taken as they stand, where libpng would fill one in from another.
void read_png_chunk(const PngChunk& chunk, Page& page) {
  const std::string_view body = chunk.body();
  const auto number = [&](std::size_t index) {
    return static_cast<double>(big_endian(body.substr(4 * index, 4)));
  };
  ColourSpace& colour = page.metadata.colour;
  if (chunk.name() == "eXIf") page.orientation = page.metadata.read_exif(body, page.losses);
  if (chunk.name() == "sRGB" && body.size() == 1) colour.srgb_intent = byte_at(body, 0);
  if (chunk.name() == "gAMA" && body.size() == 4) colour.gamma = number(0) / PNG_FP_1;
  if (chunk.name() == "cICP" && body.size() == 4) colour.cicp = body;
  if (chunk.name() == "cHRM" && body.size() == 32) colour.primaries.emplace();
  for (std::size_t at = 0; chunk.name() == "cHRM" && body.size() == 32 && at < 8; ++at)
    (*colour.primaries)[at] = number(at) / PNG_FP_1;
  if (chunk.name() != "pHYs" || body.size() != 9 || number(0) == 0 || number(1) == 0) return;
  if (body[8] == PNG_RESOLUTION_METER)
    page.metadata.resolution = {number(0) / 100, number(1) / 100, Resolution::centimetre};
  if (body[8] != PNG_RESOLUTION_METER && number(0) != number(1))
    page.metadata.resolution = {number(0), number(1)};
}

class PngReader final : public ImageReader {
 public:
  PngReader(File file, bool keeps_indices) : file_(std::move(file)), chunks_(png_chunks(file_.held())) {
    if (chunks_.empty() || chunks_[0].name() != "IHDR" || chunks_[0].body().size() != 13)
      cannot_decode("png");
    const auto control = std::ranges::find(chunks_, "acTL", &PngChunk::name);
    const bool is_animated = control != chunks_.end() && control->body().size() == 8;
    for (const PngChunk& chunk : chunks_) {
      const bool has_pixels =
          chunk.name() == "IDAT" || (is_animated && chunk.name() == "fdAT" && chunk.body().size() >= 4);
      if (is_animated ? chunk.name() == "fcTL" && chunk.body().size() == 26 : frames_.empty())
        frames_.push_back({is_animated ? chunk.body() : ""});
      // A picture before the first frame stands in for viewers that know no animations.
      if (has_pixels && !frames_.empty()) frames_.back().data.push_back(chunk);
    }
    if (is_animated && frames_.size() != big_endian(control->body().substr(0, 4)))
      cannot_decode("png", "it is damaged or cut short after frame " + std::to_string(frames_.size()));
    if (frames_.empty()) cannot_decode("png");
    if (is_animated) plays_ = static_cast<int>(big_endian(control->body().substr(4)) & INT32_MAX);
    keeps_indices_ = keeps_indices && chunks_[0].body()[9] == PNG_COLOR_TYPE_PALETTE;
    if (keeps_indices_ && is_animated)
      throw ImageError("its frames are laid over each other, so it has no indices; leave out read.palette");
  }

  [[nodiscard]] int page_count() const override { return static_cast<int>(frames_.size()); }

  Page next_page() override {
    const Frame& frame = frames_[++frame_];
    open(frame);
    format_ = decoder_->start(keeps_indices_, plays_.has_value());
    if (frame_ == 0) describe();
    if (!plays_) return page_;
    const double parts = static_cast<double>(big_endian(frame.control.substr(22, 2)));
    page_.metadata.animation = {
        1000 * static_cast<double>(big_endian(frame.control.substr(20, 2))) / (parts > 0 ? parts : 100),
        *plays_};
    return page_;
  }

  void read_pixels(void* pixels) override {
    if (plays_) {
      const std::string_view control = frames_[frame_].control;
      const auto place = [&](std::size_t at) {
        return static_cast<int>(big_endian(control.substr(at, 4)) & INT32_MAX);
      };
      if (format_.size.width > page_.format.size.width || format_.size.height > page_.format.size.height)
        cannot_decode("png", "a frame is larger than the picture");
      if (!canvas_) canvas_.emplace(page_.format);
      Raster frame(format_);
      read_frame(frame.bytes.data());
      using enum Canvas::Disposal;
      const Raster& whole = canvas_->add(frame, {place(12), place(16)}, control[25] != 0,
                                         control[24] == 0   ? keep
                                         : control[24] == 1 ? clear
                                                            : restore);
      std::memcpy(pixels, whole.bytes.data(), whole.bytes.size());
    } else {
      read_frame(pixels);
    }
    decoder_.reset();
  }

  std::optional<Blocks> blocks() override {
    if (plays_ || decoder_->is_interlaced()) return std::nullopt;
    return Blocks{{format_.size.width, 1}, true};
  }

  void read_blocks(Rect box, void* pixels) override { decoder_->read(box.height, pixels); }

 private:
  struct Frame {
    std::string_view control;  // empty in a still picture
    std::vector<PngChunk> data = {};
  };

  /// libdeflate is faster than libpng's zlib, but serves only rows that need no unpacking. libpng takes the
  /// others, and any that are damaged, since it can name the cause.
  void read_frame(void* pixels) {
    const std::string_view header = chunks_[0].body();
    const bool is_plain =
        header[8] >= 8 && header[12] == PNG_INTERLACE_NONE && format_.channels == channels_stored(header[9]);
    if (is_plain && read_plain_rows(frames_[frame_].data, format_, pixels)) return;
    decoder_->read(format_.size.height, pixels);
  }

  /// libpng gets the texts that follow the pixels before them, and a frame as if it were a file.
  void open(const Frame& frame) {
    made_.clear();
    std::deque<std::string_view> pieces{file_.held().substr(0, 8)};
    const auto add_made = [&](const std::string& name, std::string_view body) {
      const std::string& start = made_.emplace_back(big_endian_bytes(body.size(), 4) + name);
      pieces.insert(pieces.end(),
                    {start, body, made_.emplace_back(big_endian_bytes(crc32_of(body, crc32_of(name)), 4))});
    };
    plays_
        ? add_made("IHDR", made_.emplace_back(
                               std::string(frame.control.substr(4, 8)).append(chunks_[0].body().substr(8))))
        : pieces.push_back(chunks_[0].whole);
    if (frame_ == 0)
      std::ranges::copy_if(chunks_, std::back_inserter(shared_), [](const PngChunk& chunk) {
        return chunk.name() == "PLTE" || chunk.name() == "tRNS";
      });
    for (const PngChunk& chunk : frame_ == 0 ? std::span(chunks_) : std::span<PngChunk>()) {
      if (chunk.name() == "iCCP" || chunk.name().ends_with("Xt")) pieces.push_back(chunk.whole);
    }
    for (const PngChunk& chunk : shared_) pieces.push_back(chunk.whole);
    for (const PngChunk& chunk : frame.data)
      chunk.name() == "IDAT" ? pieces.push_back(chunk.whole) : add_made("IDAT", chunk.body().substr(4));
    // Without it, libpng would blame the end for a cut.
    if (chunks_.back().name() == "IEND" && file_.is_held_whole()) add_made("IEND", "");
    decoder_.emplace(std::move(pieces), file_);
  }

  void describe() {
    const auto side = [&](std::size_t at) {
      return static_cast<int>(big_endian(chunks_[0].body().substr(at, 4)) & INT32_MAX);
    };
    page_ = {.format = format_, .file_format = format_named("png")};
    page_.format.size = {side(0), side(4)};
    read_png_texts(*decoder_, page_);
    for (const PngChunk& chunk : chunks_) read_png_chunk(chunk, page_);
    png_charp name = nullptr;
    png_bytep profile = nullptr;
    png_uint_32 length = 0;
    if (png_get_iCCP(decoder_->png, decoder_->info, &name, nullptr, &profile, &length) != 0)
      page_.metadata.colour.profile = as_bytes(profile, length);
    if (length == 0 && std::ranges::count(chunks_, "iCCP", &PngChunk::name) != 0)
      page_.losses.emplace_back("libpng refuses its colour profile; it is dropped");
    if (!keeps_indices_) return;
    page_.model = ColourModel::indexed;
    for (const PngChunk& chunk : shared_) {
      const auto part = [&](std::size_t at) { return widened(byte_at(chunk.body(), at)); };
      for (std::size_t at = 0; chunk.name() == "PLTE" && at + 2 < chunk.body().size(); at += 3)
        page_.palette.push_back({part(at), part(at + 1), part(at + 2), UINT16_MAX});
      for (std::size_t at = 0;
           chunk.name() == "tRNS" && at < std::min(chunk.body().size(), page_.palette.size()); ++at)
        page_.palette[at][3] = part(at);
    }
  }

  PngFile file_;
  std::vector<PngChunk> chunks_;
  std::vector<PngChunk> shared_;  // by all frames
  std::vector<Frame> frames_;
  std::optional<int> plays_;  // of an animation
  bool keeps_indices_ = false;
  Page page_;
  int frame_ = -1;
  PixelFormat format_;  // of that frame
  std::deque<std::string> made_;
  std::optional<PngDecoder> decoder_;
  std::optional<Canvas> canvas_;
};

}  // namespace

std::unique_ptr<ImageReader> open_png(File file, bool keeps_indices) {
  return std::make_unique<PngReader>(std::move(file), keeps_indices);
}

}  // namespace gridkiln
