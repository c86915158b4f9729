// From a scan's coefficients to pixels.
#include <tuple>

#include "kernels/codec/dct.hpp"
#include "kernels/codec/huffman_decoder.hpp"
#include "kernels/device/for_each.hpp"

namespace gridkiln::jpeg {
namespace {

// No picture comes near these. Beyond them, libjpeg-turbo's results depend on the processor.
constexpr int kGreatestCoefficient = 4095;
constexpr int kGreatestBetweenPasses = 8191;
constexpr int kGreatestSample = 511;  // from the middle

GK_PORTABLE int size_of(int value) { return value < 0 ? -value : value; }
GK_PORTABLE std::uint8_t to_byte(int value) {
  return static_cast<std::uint8_t>(smaller(larger(value, 0), 255));
}

/// A component's samples, in whole blocks.
struct Samples {
  std::uint8_t* bytes = nullptr;
  int pitch = 0;
  ImageSize size;  // without the padding

  /// The row may lie beyond the edges, as may the column.
  GK_PORTABLE int operator()(int x, int y) const {
    return bytes[std::int64_t{smaller(larger(y, 0), size.height - 1)} * pitch +
                 smaller(larger(x, 0), size.width - 1)];
  }
};

/// For the blocks of luma, or those of both chromas, row by row.
template <int Side>
struct InverseTransform {
  struct alignas(Side) Row {
    std::uint8_t bytes[Side];
  };

  Mcus mcus;
  int restart;
  bool is_chroma;
  const Block* blocks;
  const std::uint32_t* dc_sums;
  int* has_failed;
  Samples samples;  // the second chroma follows the first
  const std::uint16_t* steps;

  GK_PORTABLE void operator()(int number) const {
    const int columns = is_chroma ? mcus.columns : mcus.columns * mcus.across;
    const int x = number % columns;
    const int y = number / columns;
    const int mcu = is_chroma ? number % mcus.count : y / mcus.down * mcus.columns + x / mcus.across;
    const int slot =
        is_chroma ? mcus.luma + number / mcus.count : y % mcus.down * mcus.across + x % mcus.across;
    const auto dc = static_cast<int>(dc_sums[mcus.dc_place(mcu, slot) + 1] -
                                     dc_sums[mcus.dc_place(mcu - mcu % restart, is_chroma ? slot : 0)]);
    Block block = blocks[mcu * mcus.each + slot];
    block.values[0] = static_cast<std::int16_t>(smaller(larger(dc, INT16_MIN), INT16_MAX));
    std::uint8_t* const corner = samples.bytes + (std::int64_t{y} * samples.pitch + x) * Side;
    if (!transform(block, steps + mcus.component_of(slot) * kBlockValues, corner)) *has_failed = 1;
  }

  GK_PORTABLE bool transform(const Block& block, const std::uint16_t* own_steps, std::uint8_t* corner) const {
    constexpr int kSummedBits = Side == 8 ? 0 : Side == 4 ? 1 : Side == 2 ? 2 : 3;
    int rows[Side][kBlockSide];
    int sizes = 0;  // or-ed
    GK_UNROLL
    for (int x = 0; x < kBlockSide; ++x) {
      int in[kBlockSide];
      int out[Side];
      int greatest = 0;
      GK_UNROLL
      for (int y = 0; y < kBlockSide; ++y) {
        in[y] = block.values[zigzag_place(y, x)] * own_steps[y * kBlockSide + x];
        greatest |= size_of(in[y]);
      }
      if (greatest > kGreatestCoefficient) return false;
      inverse_dct(in, out);
      GK_UNROLL
      for (int y = 0; y < Side; ++y) {
        rows[y][x] = descale(out[y], kFactorBits - kSpareBits + kSummedBits);
        sizes |= size_of(rows[y][x]);
      }
    }
    if (sizes > kGreatestBetweenPasses) return false;
    sizes = 0;
    GK_UNROLL
    for (int y = 0; y < Side; ++y) {
      int out[Side];
      inverse_dct(rows[y], out);
      Row row;
      GK_UNROLL
      for (int x = 0; x < Side; ++x) {
        const int sample = descale(out[x], kFactorBits + kSpareBits + 3 + kSummedBits);
        sizes |= size_of(sample);
        row.bytes[x] = to_byte(sample + 128);
      }
      *reinterpret_cast<Row*>(corner + std::int64_t{y} * samples.pitch) = row;
    }
    return sizes <= kGreatestSample;
  }
};

struct ToPixels {
  Samples luma;
  Samples blue;  // none for gray
  Samples red;
  ImageSize stretch;  // of the chromas
  bool interpolates;
  std::uint8_t* pixels;

  /// A doubled sample is three parts the nearest and one the next. The roundings alternate, against drift.
  [[nodiscard]] GK_PORTABLE int chroma(const Samples& from, int x, int y) const {
    const int column = x >> stretch.width / 2;
    const int row = y >> stretch.height / 2;
    if (!interpolates) return from(column, row);
    const auto between_rows = [&](int at) { return 3 * from(at, row) + from(at, row + y % 2 * 2 - 1); };
    const int beside = column + x % 2 * 2 - 1;
    if (stretch.width == 1) return (between_rows(column) + 1 + y % 2) >> 2;
    if (stretch.height == 1) return (3 * from(column, row) + from(beside, row) + 1 + x % 2) >> 2;
    return (3 * between_rows(column) + between_rows(beside) + 8 - x % 2) >> 4;
  }

  GK_PORTABLE void operator()(int number) const {
    const int x = number % luma.size.width;
    const int y = number / luma.size.width;
    const int gray = luma(x, y);
    if (blue.bytes == nullptr) {
      pixels[number] = static_cast<std::uint8_t>(gray);
      return;
    }
    const int cb = chroma(blue, x, y) - 128;
    const int cr = chroma(red, x, y) - 128;
    std::uint8_t* const pixel = pixels + std::int64_t{3} * number;
    pixel[0] = to_byte(gray + descale(91881 * cr, 16));
    pixel[1] = to_byte(gray + descale(-22554 * cb - 46802 * cr, 16));
    pixel[2] = to_byte(gray + descale(116130 * cb, 16));
  }
};

/// The launches that turn the coefficients of some pictures into their pixels.
class Painter {
 public:
  explicit Painter(filters::Workspace& workspace) : workspace_(workspace) {}

  /// `steps` are its components', on the device.
  void add(const Picture& picture, const Coefficients& found, const std::uint16_t* steps) {
    const auto& [frame, scan, shrink, pixels] = picture;
    const Mcus mcus(frame);
    // In a shrunk picture, the chromas shrink less in place of being stretched.
    const int side = kBlockSide / shrink;
    const int gain = shrink > 1 && mcus.across > 1 && mcus.down > 1 ? 2 : 1;
    const ImageSize size = shrunk_size(frame.size, shrink);
    const std::size_t luma_bytes =
        round_up<std::size_t>(std::size_t{1} * mcus.count * mcus.luma * side * side, 8);
    const std::size_t chroma_bytes = std::size_t{1} * mcus.count * side * side * gain * gain;
    std::uint8_t* const memory = samples_
                                     .emplace_back(workspace_.allocate<std::uint8_t>(
                                         luma_bytes + (mcus.each - mcus.luma) * chroma_bytes))
                                     .data();
    const int restart = frame.restart_interval > 0 ? frame.restart_interval : mcus.count;
    const auto transform = [&](bool is_chroma, int block_side, const Samples& samples) {
      for_each_side(is_chroma, [&]<int Side>(Loops<InverseTransform<Side>>& loops) {
        if (Side == block_side)
          loops.add(
              mcus.count * (is_chroma ? 2 : mcus.luma),
              {mcus, restart, is_chroma, found.blocks, found.dc_sums, found.has_failed, samples, steps});
      });
    };
    ToPixels join{{memory, mcus.columns * mcus.across * side, size},
                  {},
                  {},
                  {mcus.across / gain, mcus.down / gain},
                  false,
                  pixels};
    transform(false, side, join.luma);
    if (mcus.each > mcus.luma) {
      join.blue = join.red = {
          memory + luma_bytes,
          mcus.columns * side * gain,
          {divide_up(size.width, join.stretch.width), divide_up(size.height, join.stretch.height)}};
      join.red.bytes += chroma_bytes;
      join.interpolates =
          side > 1 && (join.stretch.width == 2 ? join.blue.size.width > 2 : join.stretch == ImageSize{1, 2});
      transform(true, side * gain, join.blue);
    }
    joins_.add(static_cast<int>(size.pixels()), join);
  }

  void run() {
    for (const bool is_chroma : {false, true})
      for_each_side(is_chroma, [&](const auto& loops) { loops.run(workspace_.stream()); });
    joins_.run(workspace_.stream());
  }

 private:
  template <int... Sides>
  using BySide = std::tuple<Loops<InverseTransform<Sides>>...>;

  template <class Visit>
  void for_each_side(bool is_chroma, Visit visit) {
    std::apply([&](auto&... loops) { (visit(loops), ...); }, is_chroma ? chromas_ : lumas_);
  }

  filters::Workspace& workspace_;
  std::vector<Buffer<std::uint8_t>> samples_;
  BySide<8, 4, 2, 1> lumas_;
  BySide<8, 4, 2, 1> chromas_;
  Loops<ToPixels> joins_;
};

}  // namespace

std::vector<bool> decode(filters::Workspace& workspace, std::span<const Picture> pictures) {
  const DecodedScans decoded = decode_huffman(workspace, pictures);
  std::vector<std::uint16_t> steps;
  for (const Coefficients& found : decoded.scans) {
    for (const Component& component : pictures[found.picture].frame.components)
      steps.insert(steps.end(), component.steps.begin(), component.steps.end());
  }
  const Buffer<std::uint16_t> table = workspace.table(steps);
  Painter painter(workspace);
  for (const std::uint16_t* own = table.data(); const Coefficients& found : decoded.scans) {
    painter.add(pictures[found.picture], found, own);
    own += pictures[found.picture].frame.components.size() * kBlockValues;
  }
  painter.run();
  std::vector<int> failures(decoded.scans.size());
  workspace.stream().read_back(failures.data(), failures.empty() ? nullptr : decoded.scans[0].has_failed,
                               failures.size() * sizeof(int));
  std::vector<bool> taken(pictures.size());
  for (std::size_t at = 0; at < failures.size(); ++at) taken[decoded.scans[at].picture] = failures[at] == 0;
  return taken;
}

}  // namespace gridkiln::jpeg
