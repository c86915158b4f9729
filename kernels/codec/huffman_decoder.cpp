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

/// Where a picture's Scan lies among those that are uploaded together.
struct ScanPlan {
  static constexpr std::size_t kOverrun = 16;
  std::size_t picture;
  Mcus mcus;
  int restart;
  std::size_t piece;  // bytes
  std::size_t books;
  std::size_t intervals;
  std::size_t interval_of;
  std::size_t words;
  int pieces = 0;  // once it is filled

  [[nodiscard]] Scan in(const Buffer<std::byte>& memory) const {
    return {mcus,
            static_cast<int>(8 * piece),
            pieces,
            restart * mcus.each,
            at_offset<CodeBook>(memory, books),
            at_offset<Interval>(memory, intervals),
            at_offset<int>(memory, interval_of),
            at_offset<std::uint32_t>(memory, words)};
  }
};

/// Nothing for a scan that is too long, or too short for its blocks.
std::optional<ScanPlan> plan_scan(const Picture& picture, std::size_t number, Arena& arena) {
  const Frame& frame = picture.frame;
  if (frame.size.pixels() > INT_MAX / 2) return std::nullopt;
  const Mcus mcus(frame);
  const std::size_t bytes = picture.scan.size();
  const int restart = frame.restart_interval > 0 ? std::min(frame.restart_interval, mcus.count) : mcus.count;
  const int interval_count = divide_up(mcus.count, restart);
  // Falling into step takes a few MCUs.
  const std::size_t piece = std::clamp<std::size_t>(std::bit_ceil(2 * bytes / mcus.count), 64, 512);
  const std::size_t most_pieces = bytes / piece + interval_count;
  const std::size_t room = most_pieces * piece + ScanPlan::kOverrun;
  if (room > INT_MAX / 8 || 4 * bytes < static_cast<std::size_t>(mcus.blocks())) return std::nullopt;
  return ScanPlan{number,
                  mcus,
                  restart,
                  piece,
                  arena.add<CodeBook>(2 * frame.components.size()),
                  arena.add<Interval>(interval_count),
                  arena.add<int>(most_pieces),
                  arena.add<char>(room)};
}

/// False unless the tables are usual, and the markers are the expected restarts and then the picture's end.
bool fill_scan(ScanPlan& plan, const Picture& picture, const Buffer<std::byte>& host) {
  for (auto* book = at_offset<CodeBook>(host, plan.books);
       const Component& component : picture.frame.components) {
    if (!fill_book(component.dc, 15, book[0]) || !fill_book(component.ac, 255, book[1])) return false;
    book += 2;
  }
  std::string_view bytes = picture.scan;
  const int interval_count = divide_up(plan.mcus.count, plan.restart);
  for (int number = 0; number < interval_count; ++number) {
    const std::size_t before = plan.pieces * plan.piece;
    char* const start = at_offset<char>(host, plan.words) + before;
    const std::size_t length = copy_unstuffed(bytes, start);
    const int marker = number + 1 < interval_count ? 0xD0 + number % 8 : 0xD9;
    if (length == 0 || bytes.size() < 2 || static_cast<std::uint8_t>(bytes[1]) != marker) return false;
    bytes.remove_prefix(2);
    const auto count = static_cast<int>(divide_up(length, plan.piece));
    std::memset(start + length, 0, count * plan.piece - length + ScanPlan::kOverrun);
    at_offset<Interval>(host, plan.intervals)[number] = {plan.pieces,
                                                         static_cast<int>(8 * (before + length))};
    std::fill_n(at_offset<int>(host, plan.interval_of) + plan.pieces, count, number);
    plan.pieces += count;
  }
  return true;
}

/// Adds to `decoded` the pictures that it takes, and returns their scans.
std::vector<Scan> upload_scans(filters::Workspace& workspace, std::span<const Picture> pictures,
                               DecodedScans& decoded) {
  Arena arena;
  std::vector<ScanPlan> plans;
  for (std::size_t number = 0; number < pictures.size(); ++number) {
    if (const std::optional<ScanPlan> plan = plan_scan(pictures[number], number, arena))
      plans.push_back(*plan);
  }
  if (plans.empty()) return {};
  // Files differ in length, and the pools reuse only what fits well.
  const Buffer<std::byte> host =
      decoded.memory.emplace_back(workspace.allocate_host(std::bit_ceil(arena.bytes())));
  const Buffer<std::byte> device = decoded.memory.emplace_back(workspace.allocate(host.size()));
  std::vector<Scan> scans;
  for (ScanPlan& plan : plans) {
    if (!fill_scan(plan, pictures[plan.picture], host)) continue;
    scans.push_back(plan.in(device));
    decoded.scans.push_back({plan.picture});
  }
  workspace.stream().copy(device.data(), host.data(), arena.bytes());
  if (!workspace.stream().is_gpu()) arena.guard_gaps(device);
  return scans;
}

}  // namespace

DecodedScans decode_huffman(filters::Workspace& workspace, std::span<const Picture> pictures) {
  DecodedScans decoded;
  const std::vector<Scan> scans = upload_scans(workspace, pictures, decoded);
  if (scans.empty()) return decoded;
  // The scans' arrays lie end to end. Only differences of their prefix sums are used, so they share those
  // too.
  int pieces = 0;
  int blocks = 0;
  for (const Scan& scan : scans) {
    pieces += scan.pieces + 1;
    blocks += scan.mcus.blocks() + 1;
  }
  const std::size_t room = std::bit_ceil<unsigned>(pieces);
  Arena arena;
  arena.add<Block>(blocks);
  const std::array offsets{arena.add<std::uint32_t>(blocks),
                           arena.add<Cursor>(room),
                           arena.add<Link>(room),
                           arena.add<int>(room),
                           arena.add<int>(room),
                           arena.add<std::uint32_t>(room),
                           arena.add<int>(scans.size())};
  const Stream& stream = workspace.stream();
  const Buffer<std::byte> memory = decoded.memory.emplace_back(workspace.allocate(arena.bytes()));
  memory.clear();
  if (!stream.is_gpu()) arena.guard_gaps(memory);

  static_assert(kMostTogether <= Loops<GuessEntry>::kMost);
  Loops<GuessEntry> guess;
  Loops<MakeLink> link;
  Loops<FollowLinks> follow;
  Loops<StoreBlocks> store;
  for (int number = 0, piece = 0, block = 0; const Scan& scan : scans) {
    Coefficients& found = decoded.scans[number];
    found = {found.picture, at_offset<Block>(memory, 0) + block,
             at_offset<std::uint32_t>(memory, offsets[0]) + block,
             at_offset<int>(memory, offsets[6]) + number++};
    const Path path{
        at_offset<Cursor>(memory, offsets[1]) + piece,        at_offset<Link>(memory, offsets[2]) + piece,
        at_offset<int>(memory, offsets[3]) + piece,           at_offset<int>(memory, offsets[4]) + piece,
        at_offset<std::uint32_t>(memory, offsets[5]) + piece, found.has_failed};
    guess.add(scan.pieces, {scan, path});
    link.add(scan.pieces, {scan, path});
    follow.add(scan.pieces, {path});
    store.add(scan.pieces, {scan, path, found.blocks, found.dc_sums});
    piece += scan.pieces + 1;
    block += scan.mcus.blocks() + 1;
  }
  const Buffer<std::byte> scratch = workspace.allocate(prefix_sum_bytes(stream, std::max(pieces, blocks)));
  guess.run(stream);
  link.run(stream);
  follow.run(stream);
  prefix_sum(stream, at_offset<std::uint32_t>(memory, offsets[5]), pieces, scratch);
  store.run(stream);
  prefix_sum(stream, decoded.scans[0].dc_sums, blocks, scratch);
  return decoded;
}

}  // namespace gridkiln::jpeg
