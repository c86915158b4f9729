#include "kernels/codec/png_rows.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace gridkiln::png_rows {
namespace {

using Byte = std::uint8_t;

enum Filter : Byte { none, sub, up, average, paeth };

template <Filter Kind, class Value>
Value predict(Value left, Value above, Value corner) {
  if constexpr (Kind == paeth) {
    const auto magnitude = [](Value value) { return value < 0 ? static_cast<Value>(-value) : value; };
    const Value from_left = magnitude(above - corner);
    const Value from_above = magnitude(left - corner);
    const Value from_corner = magnitude(left + above - corner - corner);
    const Value other = from_above <= from_corner ? above : corner;
    return from_left <= (from_above < from_corner ? from_above : from_corner) ? left : other;
  }
  return Kind == sub ? left : Kind == up ? above : Kind == average ? (left + above) >> 1 : Value{};
}

template <class Visit>
void with_filter(int kind, Visit visit) {
  if (kind == none) visit.template operator()<none>();
  if (kind == sub) visit.template operator()<sub>();
  if (kind == up) visit.template operator()<up>();
  if (kind == average) visit.template operator()<average>();
  if (kind == paeth) visit.template operator()<paeth>();
}

void copy_swapped(Byte* __restrict to, const Byte* from, std::size_t count, SampleType type) {
  if (type == SampleType::uint8) return void(std::copy_n(from, count, to));
  for (std::size_t at = 0; at < count; at += 2) {
    to[at] = from[at + 1];
    to[at + 1] = from[at];
  }
}

/// A row and the one above it, as the file has them, with zeros to the left and room to the right.
class RowPair {
 public:
  explicit RowPair(std::size_t bytes) : row_(bytes + 2 * kMargin), above_(row_) {}
  Byte* row() { return &row_[kMargin]; }
  Byte* above() { return &above_[kMargin]; }
  void step_down() { row_.swap(above_); }

 private:
  static constexpr std::size_t kMargin = 8;  // the widest pixel
  std::vector<Byte> row_;
  std::vector<Byte> above_;
};

template <Filter Kind>
Byte residual(const Byte* byte, const Byte* above, std::ptrdiff_t step) {
  return *byte - predict<Kind, std::int16_t>(byte[-step], *above, above[-step]);
}

GK_VECTORISED void filter_rows(const PixelFormat format, const Byte* pixels, bool predicts, Byte* rows,
                               int begin, int end) {
  const std::size_t count = format.row_bytes();
  const int step = format.channels * sample_bytes(format.type);
  RowPair pair(count);
  if (begin > 0) copy_swapped(pair.above(), pixels + (begin - 1) * count, count, format.type);
  for (int y = begin; y < end; ++y, pair.step_down()) {
    copy_swapped(pair.row(), pixels + y * count, count, format.type);
    const Byte* const row = pair.row();
    const Byte* const above = pair.above();
    std::array<std::uint32_t, paeth + 1> costs{};
    for (int kind = none; predicts && kind <= paeth; ++kind) {
      with_filter(kind, [&]<Filter Kind>() {
        // Of a long row, a quarter tells as well as the whole.
        const std::size_t run = count < 2048 ? count : 128;
        for (std::size_t first = 0; first + run <= count; first += 4 * run) {
          std::uint32_t cost = 0;
          for (std::size_t at = first; at < first + run; ++at)
            cost += std::abs((residual<Kind>(row + at, above + at, step) ^ 0x80) - 0x80);
          costs[Kind] += cost;
        }
      });
    }
    Byte* __restrict const out = rows + (y - begin) * (count + 1) + 1;
    out[-1] = std::ranges::min_element(costs) - costs.begin();
    with_filter(out[-1], [&]<Filter Kind>() {
      GK_INDEPENDENT_ITERATIONS
      for (std::size_t at = 0; at < count; ++at) out[at] = residual<Kind>(row + at, above + at, step);
    });
  }
}

/// A pixel waits for the one before it, so its bytes go together, in a vector that may reach into the next.
template <Filter Kind>
void unfilter_row(Byte* row, const Byte* above, const Byte* stored, std::size_t count, int step) {
  using Bytes = Byte __attribute__((vector_size(8)));
  using Words = std::int16_t __attribute__((vector_size(16)));
  const auto load = [](const Byte* from, std::size_t size) {
    Bytes bytes{};
    std::memcpy(&bytes, from, size);
    return __builtin_convertvector(bytes, Words);
  };
  Words left{};
  Words corner{};
  for (std::size_t at = 0; at < count; at += step) {
    const Words given =
        at + sizeof(Bytes) <= count ? load(stored + at, sizeof(Bytes)) : load(stored + at, step);
    const Words upper = load(above + at, sizeof(Bytes));
    left = (given + predict<Kind>(left, upper, corner)) & 0xff;
    corner = upper;
    const auto bytes = __builtin_convertvector(left, Bytes);
    std::memcpy(row + at, &bytes, sizeof bytes);
  }
}

GK_VECTORISED bool unfilter_rows(const PixelFormat format, const Byte* rows, Byte* pixels) {
  const std::size_t count = format.row_bytes();
  RowPair pair(count);
  for (int y = 0; y < format.size.height; ++y, pair.step_down(), rows += count + 1) {
    if (rows[0] > paeth) return false;
    with_filter(rows[0], [&]<Filter Kind>() {
      Byte* __restrict const row = pair.row();
      const Byte* const above = pair.above();
      if constexpr (Kind == none || Kind == up) {
        for (std::size_t at = 0; at < count; ++at) row[at] = rows[1 + at] + (Kind == up ? above[at] : 0);
      } else {
        unfilter_row<Kind>(row, above, rows + 1, count, format.channels * sample_bytes(format.type));
      }
    });
    copy_swapped(pixels + y * count, pair.row(), count, format.type);
  }
  return true;
}

}  // namespace

void filter(const PixelFormat& format, const void* pixels, bool predicts, int begin, int end, void* rows) {
  filter_rows(format, static_cast<const Byte*>(pixels), predicts, static_cast<Byte*>(rows), begin, end);
}

bool unfilter(const PixelFormat& format, const void* rows, void* pixels) {
  return unfilter_rows(format, static_cast<const Byte*>(rows), static_cast<Byte*>(pixels));
}

}  // namespace gridkiln::png_rows
