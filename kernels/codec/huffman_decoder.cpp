// Huffman codes fall into step by themselves, so pieces of a scan can be decoded side by side (Weißenberger
// and Schmidt, "Accelerating JPEG Decompression on GPUs"):
//   1. Each piece guesses its entry, by decoding the piece before it from a cold start.
//   2. From there it decodes until it arrives at a later piece's guess. That makes a link.
//   3. The links from a restart on are the true path. No link passes over most pieces, so those lie on it.
//   4. The blocks along the path are counted, and each link is decoded again, into its place.
#include "kernels/codec/huffman_decoder.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>

#include "kernels/device/for_each.hpp"
#include "kernels/device/prefix_sum.hpp"

namespace gridkiln::jpeg {
namespace {

/// In pieces. An even stretch of a picture may never fall into step, and would take the square of its length.
constexpr int kLongestLink = 128;
constexpr int kNoLink = -1;

constexpr int kQuickBits = 10;

struct CodeBook {
  std::uint16_t quick[1 << kQuickBits];  // by the first bits: the length, and the symbol in the low byte
  std::uint16_t ends[kLongestCode + 1];  // by length: beyond the last code
  int offsets[kLongestCode + 1];         // from a code to its symbol's place
  std::uint8_t symbols[256];

  /// As in `quick`; 0 if no code starts `bits`.
  [[nodiscard]] GK_PORTABLE int find(std::uint32_t bits) const {
    int entry = quick[bits >> (32 - kQuickBits)];
    for (int length = kQuickBits + 1; entry == 0 && length <= kLongestCode; ++length) {
      const auto code = static_cast<int>(bits >> (32 - length));
      if (code < ends[length]) entry = length << 8 | symbols[code + offsets[length]];
    }
    return entry;
  }
};

bool fill_book(const HuffmanTable& table, int greatest_symbol, CodeBook& book) {
  book = {};
  int place = 0;
  bool is_usual = true;
  const bool is_valid = for_each_code(table, [&](std::uint8_t symbol, int code, int length) {
    is_usual &= symbol <= greatest_symbol;
    if (const int spare = kQuickBits - length; spare >= 0)
      std::fill_n(book.quick + (code << spare), 1 << spare, length << 8 | symbol);
    book.ends[length] = code + 1;
    book.offsets[length] = place - code;
    book.symbols[place++] = symbol;
  });
  return is_valid && is_usual;
}

/// From one restart to the next. It begins a piece.
struct Interval {
  int first_piece;
  int end_bit;
};

/// Before a code.
struct Cursor {
  int bit;
  std::int16_t slot;   // of the block in its MCU
  std::int16_t place;  // in the block
};

struct Link {
  int next;
  int blocks;  // that end on the way
};

/// What the kernels read: the scan without its stuffing and markers.
struct Scan {
  Mcus mcus;
  int piece_bits;
  int pieces;
  int interval_blocks;
  const CodeBook* books;  // DC and AC, for each component
  const Interval* intervals;
  const int* interval_of;  // by piece
  const std::uint32_t* words;

  [[nodiscard]] GK_PORTABLE int end_of(int piece) const {
    return smaller((piece + 1) * piece_bits, intervals[interval_of[piece]].end_bit);
  }
  [[nodiscard]] GK_PORTABLE bool begins_interval(int piece) const {
    return piece == pieces || intervals[interval_of[piece]].first_piece == piece;
  }

  /// Takes the codes that start before `end`, or `most` blocks, and returns how many blocks ended. Calls
  /// `put(block from 0, slot, place, value)`, with a place beyond the block for what makes no sense.
  template <class Put>
  GK_PORTABLE int run(Cursor& cursor, int end, int most, Put put) const {
    int bit = cursor.bit;
    int slot = cursor.slot;
    int place = cursor.place;
    int blocks = 0;
    int word = bit / 32;
    std::uint64_t window = std::uint64_t{swap_bytes(words[word])} << 32U | swap_bytes(words[word + 1]);
    while (bit < end && blocks < most) {
      if (bit >> 5 != word) window = window << 32U | swap_bytes(words[++word + 1]);
      const auto bits = static_cast<std::uint32_t>(window << (bit & 31) >> 32U);
      const int entry = books[2 * mcus.component_of(slot) + (place > 0 ? 1 : 0)].find(bits);
      if (entry == 0) put(blocks, slot, kBlockValues, 0);
      const int length = entry == 0 ? kLongestCode : entry >> 8;
      const int zeros = entry >> 4 & 15;
      const int size = entry & 15;
      if (size == 0 && place > 0) {
        place = zeros == 15 ? place + 16 : kBlockValues;
      } else {
        const auto value = static_cast<int>(bits << length >> 1U >> (31 - size));
        put(blocks, slot, place + zeros, 2 * value >> size != 0 ? value : value - (1 << size) + 1);
        place += zeros + 1;
      }
      bit += length + size;
      if (place < kBlockValues) continue;
      place = 0;
      slot = slot + 1 < mcus.each ? slot + 1 : 0;
      ++blocks;
    }
    cursor = {bit, static_cast<std::int16_t>(slot), static_cast<std::int16_t>(place)};
    return blocks;
  }

  GK_PORTABLE int skim(Cursor& cursor, int piece) const {
    return run(cursor, end_of(piece), INT_MAX, [](int, int, int, int) {});
  }
};

/// By piece. All start as 0.
struct Path {
  Cursor* entries;
  Link* links;
  int* is_passed_over;
  int* is_on_it;
  std::uint32_t* blocks_before;
  int* has_failed;
};

struct GuessEntry {
  Scan scan;
  Path path;
  GK_PORTABLE void operator()(int piece) const {
    const bool is_known = scan.begins_interval(piece);
    Cursor cursor{(is_known ? piece : piece - 1) * scan.piece_bits, 0, 0};
    if (!is_known) scan.skim(cursor, piece - 1);
    path.entries[piece] = cursor;
  }
};

struct MakeLink {
  Scan scan;
  Path path;
  GK_PORTABLE void operator()(int first) const {
    Cursor cursor = path.entries[first];
    Link link{kNoLink, 0};
    for (int piece = first + 1; link.next == kNoLink && piece <= first + kLongestLink; ++piece) {
      link.blocks += scan.skim(cursor, piece - 1);
      if (scan.begins_interval(piece) ||
          reinterpret_bits<std::uint64_t>(cursor) == reinterpret_bits<std::uint64_t>(path.entries[piece])) {
        link.next = piece;
      } else {
        path.is_passed_over[piece] = 1;
      }
    }
    path.links[first] = link;
  }
};

struct FollowLinks {
  Path path;
  GK_PORTABLE void operator()(int piece) const {
    if (path.is_passed_over[piece] != 0) return;
    do {
      const Link link = path.links[piece];
      if (link.next == kNoLink) {
        *path.has_failed = 1;
        return;
      }
      path.is_on_it[piece] = 1;
      path.blocks_before[piece] = link.blocks;
      piece = link.next;
    } while (path.is_passed_over[piece] != 0);
  }
};

struct StoreBlocks {
  Scan scan;
  Path path;
  Block* blocks;
  std::uint32_t* dc_differences;

  GK_PORTABLE void operator()(int piece) const {
    if (path.is_on_it[piece] == 0) return;
    const int number = scan.interval_of[piece];
    const Interval interval = scan.intervals[number];
    const int start = number * scan.interval_blocks;
    const int expected = smaller(scan.interval_blocks, scan.mcus.blocks() - start);
    const std::uint32_t before = path.blocks_before[piece] - path.blocks_before[interval.first_piece];
    Cursor cursor = path.entries[piece];
    bool is_wrong =
        before > static_cast<std::uint32_t>(expected) || before % scan.mcus.each != cursor.slot + 0U;
    if (!is_wrong) {
      const int first = start + static_cast<int>(before);
      const int left = expected - static_cast<int>(before);
      const int next = path.links[piece].next;
      const int ended =
          scan.run(cursor, scan.end_of(next - 1), left, [&](int block, int slot, int place, int value) {
            if (place >= kBlockValues) {
              is_wrong = true;
            } else if (place > 0) {
              blocks[first + block].values[place] = static_cast<std::int16_t>(value);
            } else {
              dc_differences[scan.mcus.dc_place((first + block) / scan.mcus.each, slot)] = value;
            }
          });
      const int padding = interval.end_bit - cursor.bit;
      if (scan.begins_interval(next))
        is_wrong |= ended != left || cursor.place != 0 || padding < 0 || padding >= 8;
    }
    if (is_wrong) *path.has_failed = 1;
  }
};

/// Cuts arrays from one allocation.
class Arena {
 public:
  template <class T>
  std::size_t add(std::size_t count) {
    const std::size_t offset = bytes_;
    ends_.push_back(bytes_ + count * sizeof(T));
    bytes_ = round_up(ends_.back() + kGap, alignof(Block));
    return offset;
  }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// After any call that fills it as a whole.
  void guard_gaps(const Buffer<std::byte>& memory) const {
    for (const std::size_t end : ends_) set_off_limits(memory.data() + end, kGap, true);
  }

 private:
#ifdef GK_CHECKS_ADDRESSES
  static constexpr std::size_t kGap = 256;
#else
  static constexpr std::size_t kGap = 0;
#endif
  std::size_t bytes_ = 0;
  std::vector<std::size_t> ends_;
};

template <class T>
T* at_offset(const Buffer<std::byte>& memory, std::size_t offset) {
  return reinterpret_cast<T*>(memory.data() + offset);
}

/// Copies up to the next marker, and returns the bytes written.
std::size_t copy_unstuffed(std::string_view& scan, char* to) {
  for (std::size_t count = 0;;) {
    const std::size_t run = std::min(scan.find('\xFF'), scan.size());
    const bool is_stuffed = run + 1 < scan.size() && scan[run + 1] == 0;
    count += scan.copy(to + count, run + (is_stuffed ? 1 : 0));
    scan.remove_prefix(run + (is_stuffed ? 2 : 0));
    if (!is_stuffed) return count;
  }
}

/// Nothing unless the markers are the expected restarts, and then one that ends the picture.
std::optional<Scan> upload_scan(filters::Workspace& workspace, const Frame& frame, std::string_view bytes,
                                std::vector<Buffer<std::byte>>& memory) {
  constexpr std::size_t kOverrun = 16;
  const Mcus mcus(frame);
  const int restart = frame.restart_interval > 0 ? std::min(frame.restart_interval, mcus.count) : mcus.count;
  const int interval_count = divide_up(mcus.count, restart);
  // Falling into step takes a few MCUs.
  const std::size_t piece = std::clamp<std::size_t>(std::bit_ceil(2 * bytes.size() / mcus.count), 64, 512);
  const std::size_t most_pieces = bytes.size() / piece + interval_count;
  if (most_pieces * piece + kOverrun > INT_MAX / 8 ||
      4 * bytes.size() < static_cast<std::size_t>(mcus.blocks()))
    return std::nullopt;

  Arena arena;
  arena.add<CodeBook>(2 * frame.components.size());
  const std::size_t intervals = arena.add<Interval>(interval_count);
  const std::size_t interval_of = arena.add<int>(most_pieces);
  const std::size_t words = arena.add<char>(most_pieces * piece + kOverrun);
  // Files differ in length, and the pools reuse only what fits well.
  const Buffer<std::byte> host = memory.emplace_back(workspace.allocate_host(std::bit_ceil(arena.bytes())));
  for (auto* book = at_offset<CodeBook>(host, 0); const Component& component : frame.components) {
    if (!fill_book(component.dc, 15, book[0]) || !fill_book(component.ac, 255, book[1])) return std::nullopt;
    book += 2;
  }
  int pieces = 0;
  for (int number = 0; number < interval_count; ++number) {
    char* const start = at_offset<char>(host, words) + pieces * piece;
    const std::size_t length = copy_unstuffed(bytes, start);
    const int marker = number + 1 < interval_count ? 0xD0 + number % 8 : 0xD9;
    if (length == 0 || bytes.size() < 2 || static_cast<std::uint8_t>(bytes[1]) != marker) return std::nullopt;
    bytes.remove_prefix(2);
    const auto count = static_cast<int>(divide_up(length, piece));
    std::memset(start + length, 0, count * piece - length + kOverrun);
    at_offset<Interval>(host, intervals)[number] = {pieces, static_cast<int>(8 * (pieces * piece + length))};
    std::fill_n(at_offset<int>(host, interval_of) + pieces, count, number);
    pieces += count;
  }
  const Buffer<std::byte> device = memory.emplace_back(workspace.allocate(host.size()));
  workspace.stream().copy(device.data(), host.data(), words + pieces * piece + kOverrun);
  if (!workspace.stream().is_gpu()) arena.guard_gaps(device);
  return Scan{mcus,
              static_cast<int>(8 * piece),
              pieces,
              restart * mcus.each,
              at_offset<CodeBook>(device, 0),
              at_offset<Interval>(device, intervals),
              at_offset<int>(device, interval_of),
              at_offset<std::uint32_t>(device, words)};
}

}  // namespace

std::optional<Coefficients> decode_huffman(filters::Workspace& workspace, const Frame& frame,
                                           std::string_view scan) {
  Coefficients found;
  const std::optional<Scan> coded = upload_scan(workspace, frame, scan, found.memory);
  if (!coded) return std::nullopt;
  const Stream& stream = workspace.stream();
  const int pieces = coded->pieces;
  const int count = coded->mcus.blocks();
  const std::size_t room = std::bit_ceil(pieces + 1U);
  Arena arena;
  arena.add<Block>(count);
  const std::array offsets{arena.add<std::uint32_t>(count + 1),
                           arena.add<Cursor>(room),
                           arena.add<Link>(room),
                           arena.add<int>(room),
                           arena.add<int>(room),
                           arena.add<std::uint32_t>(room),
                           arena.add<int>(1)};
  const Buffer<std::byte> memory = found.memory.emplace_back(workspace.allocate(arena.bytes()));
  memory.clear();
  if (!stream.is_gpu()) arena.guard_gaps(memory);
  found.blocks = at_offset<Block>(memory, 0);
  found.dc_sums = at_offset<std::uint32_t>(memory, offsets[0]);
  found.has_failed = at_offset<int>(memory, offsets[6]);
  const Path path{at_offset<Cursor>(memory, offsets[1]),        at_offset<Link>(memory, offsets[2]),
                  at_offset<int>(memory, offsets[3]),           at_offset<int>(memory, offsets[4]),
                  at_offset<std::uint32_t>(memory, offsets[5]), found.has_failed};
  const Buffer<std::byte> scratch = workspace.allocate(prefix_sum_bytes(stream, std::max(pieces, count) + 1));
  for_each_branchy(stream, pieces, GuessEntry{*coded, path});
  for_each_branchy(stream, pieces, MakeLink{*coded, path});
  for_each_branchy(stream, pieces, FollowLinks{path});
  prefix_sum(stream, path.blocks_before, pieces, scratch);
  for_each_branchy(stream, pieces, StoreBlocks{*coded, path, found.blocks, found.dc_sums});
  prefix_sum(stream, found.dc_sums, count + 1, scratch);
  return found;
}

}  // namespace gridkiln::jpeg
