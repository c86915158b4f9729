// Each block is transformed and measured by itself. A prefix sum then gives it its place in the scan.
#include <atomic>
#include <bit>
#include <cstdlib>

#include "kernels/codec/blocks.hpp"
#include "kernels/codec/dct.hpp"
#include "kernels/device/for_each.hpp"
#include "kernels/device/prefix_sum.hpp"

namespace gridkiln::jpeg {
namespace {

constexpr int kMostBitsInBlock = kBlockValues * (kLongestCode + 11);

struct ComponentTables {
  float reciprocals[kBlockValues];  // of the divisors
  std::uint16_t divisors[kBlockValues];
  std::uint32_t codes[2][256];  // DC and AC, by symbol: the code, and its length in the low byte
};

struct ForwardTransform {
  Mcus mcus;
  ImageSize size;
  const std::uint8_t* pixels;
  const ComponentTables* tables;
  Block* blocks;

  /// The last row and column repeat.
  [[nodiscard]] GK_PORTABLE int sample(int component, int x, int y) const {
    const std::int64_t at =
        std::int64_t{smaller(y, size.height - 1)} * size.width + smaller(x, size.width - 1);
    if (mcus.each == mcus.luma) return pixels[at];
    const int red = pixels[3 * at];
    const int green = pixels[3 * at + 1];
    const int blue = pixels[3 * at + 2];
    if (component == 0) return descale(19595 * red + 38470 * green + 7471 * blue, 16);
    const int difference = component == 1 ? 32768 * blue - 11059 * red - 21709 * green
                                          : 32768 * red - 27439 * green - 5329 * blue;
    return descale(difference - 1, 16) + 128;
  }

  /// Of two or four samples, the rounding alternates.
  [[nodiscard]] GK_PORTABLE int chroma(int component, int x, int y) const {
    y = smaller(y, (size.height - 1) >> mcus.down / 2);
    int sum = mcus.across == 2 ? mcus.down - 1 + x % 2 : mcus.luma / 2;
    for (int down = 0; down < mcus.down; ++down) {
      for (int across = 0; across < mcus.across; ++across)
        sum += sample(component, x * mcus.across + across, y * mcus.down + down);
    }
    return sum >> (mcus.across / 2 + mcus.down / 2);
  }

  /// Slot by slot, so that neighbours do the same work.
  GK_PORTABLE void operator()(int number) const {
    const int mcu = number % mcus.count;
    const int slot = number / mcus.count;
    const int component = mcus.component_of(slot);
    int left = mcu % mcus.columns * kBlockSide;
    int top = mcu / mcus.columns * kBlockSide;
    bool is_filler = false;  // lies beyond the picture, and repeats the DC value of the block before it
    if (component == 0) {
      const int last = (left + kBlockSide) * mcus.across - kBlockSide;
      left = left * mcus.across + slot % mcus.across * kBlockSide;
      top = top * mcus.down + slot / mcus.across * kBlockSide;
      is_filler = left >= size.width || top >= size.height;
      left = smaller(top >= size.height ? last : left, (size.width - 1) / kBlockSide * kBlockSide);
      top -= top >= size.height ? kBlockSide : 0;
    }
    int columns[kBlockSide][kBlockSide];
    GK_UNROLL
    for (int y = 0; y < kBlockSide; ++y) {
      int in[kBlockSide];
      int out[kBlockSide];
      read_row(component, left, top + y, in);
      forward_dct(in, out);
      GK_UNROLL
      for (int x = 0; x < kBlockSide; ++x) columns[x][y] = descale(out[x], kFactorBits - kSpareBits);
    }
    Block block;
    GK_UNROLL
    for (int x = 0; x < kBlockSide; ++x) {
      int out[kBlockSide];
      forward_dct(columns[x], out);
      GK_UNROLL
      for (int y = 0; y < kBlockSide; ++y) {
        const int value =
            quantise(descale(out[y], kFactorBits + kSpareBits), tables[component], y * kBlockSide + x);
        block.values[zigzag_place(y, x)] = static_cast<std::int16_t>(is_filler && x + y > 0 ? 0 : value);
      }
    }
    blocks[mcu * mcus.each + slot] = block;
  }

  GK_PORTABLE void read_row(int component, int left, int y, int (&row)[kBlockSide]) const {
    std::uint64_t bytes = 0;  // so that the loop need not be unrolled to keep them in registers
    GK_KEEP_LOOP
    for (int x = 0; x < kBlockSide; ++x)
      bytes |=
          static_cast<std::uint64_t>(component == 0 ? sample(0, left + x, y) : chroma(component, left + x, y))
          << 8 * x;
    GK_UNROLL
    for (int x = 0; x < kBlockSide; ++x) row[x] = static_cast<int>(bytes >> 8 * x & 255U) - 128;
  }

  /// To the nearest, and halves away from zero. The added half keeps the quotient clear of whole numbers.
  static GK_PORTABLE int quantise(int value, const ComponentTables& own, int at) {
    const int dividend = (value < 0 ? -value : value) + own.divisors[at] / 2;
    const auto quotient = static_cast<int>((static_cast<float>(dividend) + 0.5F) * own.reciprocals[at]);
    return value < 0 ? -quotient : quotient;
  }
};

GK_PORTABLE int bits_in(int value) {
#ifdef __CUDA_ARCH__
  return 32 - __clz(abs(value));
#else
  return std::bit_width(static_cast<unsigned>(std::abs(value)));
#endif
}

struct BlockCoder {
  Mcus mcus;
  const ComponentTables* tables;
  const Block* blocks;

  /// Calls `put(bits, count)` for each code, with the value that follows it.
  template <class Put>
  GK_PORTABLE void operator()(int number, Put put) const {
    const int slot = number % mcus.each;
    const auto& codes = tables[mcus.component_of(slot)].codes;
    const auto put_value = [&](const std::uint32_t* book, int zeros, int value) {
      const int size = bits_in(value);
      const std::uint32_t code = book[16 * zeros + size];
      put(code >> 8U << size | (static_cast<unsigned>(value < 0 ? value - 1 : value) & ((1U << size) - 1)),
          static_cast<int>(code & 255U) + size);
    };
    const int before = number - (slot >= mcus.luma ? mcus.each : slot > 0 ? 1 : mcus.each - mcus.luma + 1);
    const std::int16_t* values = blocks[number].values;
    put_value(codes[0], 0, values[0] - (before >= 0 ? blocks[before].values[0] : 0));
    int zeros = 0;
    for (int place = 1; place < kBlockValues; ++place) {
      if (values[place] == 0) {
        ++zeros;
        continue;
      }
      for (; zeros > 15; zeros -= 16) put_value(codes[1], 15, 0);
      put_value(codes[1], zeros, values[place]);
      zeros = 0;
    }
    if (zeros > 0) put_value(codes[1], 0, 0);
  }
};

struct MeasureBlock {
  BlockCoder code;
  std::uint32_t* lengths;
  GK_PORTABLE void operator()(int number) const {
    int length = 0;
    code(number, [&](std::uint32_t /*bits*/, int count) { length += count; });
    lengths[number] = length;
  }
};

struct WriteBlock {
  BlockCoder code;
  const std::uint32_t* starts;
  std::uint32_t* words;  // zeros

  /// Blocks share the words at their ends.
  static GK_PORTABLE void merge(std::uint32_t& word, std::uint64_t bits) {
#ifdef __CUDA_ARCH__
    atomicOr(&word, swap_bytes(static_cast<std::uint32_t>(bits)));
#else
    std::atomic_ref(word) |= swap_bytes(static_cast<std::uint32_t>(bits));
#endif
  }

  GK_PORTABLE void operator()(int number) const {
    std::uint32_t* word = words + starts[number] / 32;
    auto held = static_cast<int>(starts[number] % 32);
    std::uint64_t pending = 0;
    code(number, [&](std::uint32_t bits, int count) {
      pending = pending << count | bits;
      held += count;
      if (held < 32) return;
      held -= 32;
      merge(*word++, pending >> held);
    });
    if (held > 0) merge(*word, pending << (32 - held));
  }
};

std::vector<ComponentTables> tables_of(const Frame& frame) {
  std::vector<ComponentTables> all;
  for (const Component& component : frame.components) {
    ComponentTables& tables = all.emplace_back();
    for (int at = 0; at < kBlockValues; ++at) {
      tables.divisors[at] = kBlockSide * component.steps[at];  // the transform's own gain
      tables.reciprocals[at] = 1 / static_cast<float>(tables.divisors[at]);
    }
    for (const int book : {0, 1}) {
      for_each_code(book == 0 ? component.dc : component.ac, [&](int symbol, int code, int length) {
        tables.codes[book][symbol] = code << 8 | length;
      });
    }
  }
  return all;
}

std::string stuffed(std::string_view bytes) {
  std::string scan;
  scan.reserve(bytes.size() + bytes.size() / 64);
  for (std::size_t at = 0; (at = bytes.find('\xFF')) != std::string_view::npos; bytes.remove_prefix(at + 1))
    scan.append(bytes, 0, at + 1).push_back(0);
  scan.append(bytes);
  return scan;
}

}  // namespace

std::optional<std::string> encode(filters::Workspace& workspace, const Frame& frame,
                                  const std::uint8_t* pixels) {
  const Stream& stream = workspace.stream();
  const Mcus mcus(frame);
  const int count = mcus.blocks();
  if (std::int64_t{count} * kMostBitsInBlock > UINT32_MAX) return std::nullopt;
  const Buffer<ComponentTables> tables = workspace.table(tables_of(frame));
  const auto blocks = workspace.allocate<Block>(count);
  const auto starts = workspace.allocate<std::uint32_t>(count + 1);
  const BlockCoder coder{mcus, tables.data(), blocks.data()};
  for_each_branchy(stream, count, ForwardTransform{mcus, frame.size, pixels, tables.data(), blocks.data()});
  for_each_branchy(stream, count, MeasureBlock{coder, starts.data()});
  prefix_sum(stream, starts.data(), count + 1, workspace.allocate(prefix_sum_bytes(stream, count + 1)));
  std::uint32_t bits = 0;
  stream.read_back(&bits, starts.data() + count, sizeof bits);

  const std::size_t length = divide_up<std::size_t>(bits, 8);
  const std::size_t room = std::bit_ceil(length + sizeof(std::uint32_t));  // so that the pools can reuse it
  const auto words = workspace.allocate<std::uint32_t>(room / sizeof(std::uint32_t));
  const Buffer<std::byte> bytes = workspace.allocate_host(room);
  words.clear();
  for_each_branchy(stream, count, WriteBlock{coder, starts.data(), words.data()});
  stream.copy(bytes.data(), words.data(), length);
  stream.wait();
  bytes.data()[length - 1] |= static_cast<std::byte>((1U << (8 * length - bits)) - 1);
  return stuffed({reinterpret_cast<const char*>(bytes.data()), length});
}

}  // namespace gridkiln::jpeg
