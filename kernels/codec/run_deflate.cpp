#include "kernels/codec/run_deflate.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

#include "kernels/math/bits.hpp"

namespace gridkiln::deflate {
namespace {

using Byte = std::uint8_t;
static_assert(std::endian::native == std::endian::little);

constexpr int kEndOfBlock = 256;
constexpr int kSymbols = 286;
constexpr int kLongestMatch = 258;
constexpr int kShortestRun = 4;
constexpr int kLongestCode = 14;  // so that four go into a word

struct Code {
  std::uint32_t bits = 0;  // the first in the lowest place
  std::uint32_t length = 0;
};

/// A symbol, and the bits that follow its code.
struct Token {
  int symbol = 0;
  Code extra = {};
};

/// The output must have 8 spare bytes.
class BitWriter {
 public:
  explicit BitWriter(char* out) : out_(out) {}

  /// Up to 56 bits between flushes.
  void add(Code code) {
    bits_ |= std::uint64_t{code.bits} << count_;
    count_ += code.length;
  }
  void flush() {
    std::memcpy(out_, &bits_, sizeof bits_);
    out_ += count_ / 8;
    bits_ >>= count_ / 8 * 8;
    count_ %= 8;
  }
  void put(Code code) {
    add(code);
    flush();
  }
  char* end_on_a_byte() {
    put({0, -count_ % 8});
    return out_;
  }

 private:
  char* out_;
  std::uint64_t bits_ = 0;
  std::uint32_t count_ = 0;
};

/// Huffman's tree from two queues. Returns the depths of the leaves, whose weights must ascend.
std::vector<std::uint32_t> leaf_depths(std::vector<std::uint32_t> weights) {
  const std::size_t leaves = weights.size();
  std::vector<std::size_t> parents(2 * leaves - 1);
  for (std::size_t leaf = 0, inner = leaves; weights.size() < parents.size();) {
    std::uint32_t sum = 0;
    for (int child = 0; child < 2; ++child) {
      const bool takes_leaf = leaf < leaves && (inner == weights.size() || weights[leaf] <= weights[inner]);
      const std::size_t node = takes_leaf ? leaf++ : inner++;
      parents[node] = weights.size();
      sum += weights[node];
    }
    weights.push_back(sum);
  }
  std::vector<std::uint32_t> depths(parents.size());
  for (std::size_t node = depths.size() - 1; node-- > 0;) depths[node] = depths[parents[node]] + 1;
  depths.resize(leaves);
  return depths;
}

/// At least two symbols must occur.
std::vector<Code> huffman_codes(std::span<const std::uint32_t> counts, std::uint32_t longest) {
  std::vector<std::pair<std::uint32_t, std::size_t>> used;
  for (std::size_t symbol = 0; symbol < counts.size(); ++symbol) {
    if (counts[symbol] > 0) used.emplace_back(counts[symbol], symbol);
  }
  std::ranges::sort(used);
  std::vector<std::uint32_t> depths;
  // Taking the rarest for commoner makes the tree shallower.
  for (std::uint32_t least = 1; depths.empty() || std::ranges::max(depths) > longest; least *= 2) {
    std::vector<std::uint32_t> weights(used.size());
    std::ranges::transform(used, weights.begin(), [&](const auto& one) { return larger(one.first, least); });
    depths = leaf_depths(std::move(weights));
  }
  std::vector<Code> codes(counts.size());
  std::array<std::uint32_t, kLongestCode + 2> next{};
  for (std::size_t at = 0; at < used.size(); ++at) {
    codes[used[at].second].length = depths[at];
    ++next[depths[at] + 1];
  }
  for (std::size_t length = 1; length < next.size(); ++length)
    next[length] = 2 * (next[length - 1] + next[length]);
  for (Code& code : codes) {
    const std::uint32_t number = next[code.length]++;
    for (std::uint32_t bit = 0; bit < code.length; ++bit) code.bits = code.bits << 1U | (number >> bit & 1U);
  }
  return codes;
}

/// Of a dynamic block whose only distance is 1.
void write_header(BitWriter& out, std::span<const Code> codes) {
  constexpr std::array kOrder{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
  std::vector<Token> tokens;
  for (std::size_t at = 0; at < codes.size();) {
    std::uint32_t unused = 0;
    while (unused < 138 && at + unused < codes.size() && codes[at + unused].length == 0) ++unused;
    tokens.push_back(unused >= 11  ? Token{18, {unused - 11, 7}}
                     : unused >= 3 ? Token{17, {unused - 3, 3}}
                                   : Token{static_cast<int>(codes[at].length)});
    at += unused >= 3 ? unused : 1;
  }
  tokens.insert(tokens.end(), 2, Token{1});  // two distances, since some readers want a complete code
  std::array<std::uint32_t, kOrder.size()> counts{};
  for (const Token& token : tokens) ++counts[token.symbol];
  const std::vector<Code> of_lengths = huffman_codes(counts, 7);
  for (const Code field : {Code{0b100, 3}, {kSymbols - 257, 5}, {2 - 1, 5}, {kOrder.size() - 4, 4}})
    out.put(field);
  for (const int symbol : kOrder) out.put({of_lengths[symbol].length, 3});
  for (const Token& token : tokens) {
    out.add(of_lengths[token.symbol]);
    out.put(token.extra);
  }
}

Token match_token(std::uint32_t length) {
  if (length == kLongestMatch) return {kSymbols - 1};
  const std::uint32_t above = length - 3;
  const std::uint32_t extra = larger<std::uint32_t>(std::bit_width(above), 3) - 3;
  return {static_cast<int>(kEndOfBlock + 1 + 4 * extra + (above >> extra)),
          {above & ((1U << extra) - 1), extra}};
}

/// Bytes that repeat the one before them.
struct Run {
  std::uint32_t start;
  std::uint32_t length;
};

template <class Word>
Word changes_at(const Byte* bytes) {
  Word own = 0;
  Word before = 0;
  std::memcpy(&own, bytes, sizeof own);
  std::memcpy(&before, bytes - 1, sizeof before);
  return own ^ before;
}

std::vector<Run> find_runs(const Byte* bytes, std::uint32_t size) {
  std::vector<Run> runs;
  std::uint32_t free = 1;
  for (std::uint32_t at = free; at + kShortestRun <= size; at += kShortestRun) {
    if (changes_at<std::uint32_t>(bytes + at) != 0) continue;
    std::uint32_t start = at;
    while (start > free && bytes[start - 2] == bytes[at]) --start;
    const std::uint32_t limit = smaller(start + kLongestMatch, size);
    std::uint32_t end = at + kShortestRun;
    while (end + 8 <= limit && changes_at<std::uint64_t>(bytes + end) == 0) end += 8;
    while (end < limit && bytes[end] == bytes[at]) ++end;
    runs.push_back({start, end - start});
    free = end;
    at = end - kShortestRun;
  }
  return runs;
}

/// Calls `literals(begin, end)` and `match(token)` in turn.
void for_each_stretch(const Byte* bytes, std::uint32_t size, std::span<const Run> runs, auto literals,
                      auto match) {
  std::uint32_t at = 0;
  for (const Run run : runs) {
    literals(bytes + at, bytes + run.start);
    match(match_token(run.length));
    at = run.start + run.length;
  }
  literals(bytes + at, bytes + size);
}

GK_VECTORISED void write_run_block(const Byte* bytes, std::uint32_t size, std::string& blocks) {
  const std::vector<Run> runs = find_runs(bytes, size);
  std::array<std::array<std::uint32_t, kSymbols>, 4> tallies{};  // neighbours are often equal, and would wait
  std::array<std::uint32_t, kSymbols>& counts = tallies[0];
  const auto tally = [&](const Byte* at, const Byte* end) {
    for (; end - at >= 4; at += 4) {
      for (int turn = 0; turn < 4; ++turn) ++tallies[turn][at[turn]];
    }
    for (; at < end; ++at) ++counts[*at];
  };
  for_each_stretch(bytes, size, runs, tally, [&](Token token) { ++counts[token.symbol]; });
  for (int symbol = 0; symbol < kEndOfBlock; ++symbol)
    counts[symbol] += tallies[1][symbol] + tallies[2][symbol] + tallies[3][symbol];
  counts[kEndOfBlock] = 1;
  const std::vector<Code> table = huffman_codes(counts, kLongestCode);
  const Code* const codes = table.data();

  constexpr std::size_t kFraming = 600;  // more than a header, the end and the writer's spare bytes take
  std::size_t bits = 6 * runs.size();
  for (int symbol = 0; symbol < kSymbols; ++symbol)
    bits += std::size_t{counts[symbol]} * codes[symbol].length;
  blocks.resize(bits / 8 + kFraming);
  BitWriter out(blocks.data());
  write_header(out, table);
  const auto literals = [&](const Byte* at, const Byte* end) {
    for (; end - at >= 4; at += 4) {
      for (int turn = 0; turn < 4; ++turn) out.add(codes[at[turn]]);
      out.flush();
    }
    for (; at < end; ++at) out.add(codes[*at]);
    out.flush();
  };
  for_each_stretch(bytes, size, runs, literals, [&](Token token) {
    out.add(codes[token.symbol]);
    out.put({token.extra.bits, token.extra.length + 1});  // and the distance's code, a 0
  });
  out.put(codes[kEndOfBlock]);
  out.put({0, 3});  // an empty stored block
  blocks.resize(out.end_on_a_byte() - blocks.data());
  blocks.append("\x00\x00\xFF\xFF", 4);
}

}  // namespace

std::string run_blocks(std::string_view bytes) {
  std::string blocks;
  write_run_block(reinterpret_cast<const Byte*>(bytes.data()), bytes.size(), blocks);
  return blocks;
}

std::string stored_blocks(std::string_view bytes) {
  std::string blocks;
  for (std::size_t at = 0; at < bytes.size(); at += UINT16_MAX) {
    const std::string_view part = bytes.substr(at, UINT16_MAX);
    const std::uint32_t lengths = part.size() | ~part.size() << 16U;
    blocks.append(1, '\0').append(reinterpret_cast<const char*>(&lengths), sizeof lengths).append(part);
  }
  return blocks;
}

}  // namespace gridkiln::deflate
