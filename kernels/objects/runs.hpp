#pragma once

// An image of whole numbers as runs: the stretches of a row that have one value, numbered in the order of the
// rows. There are far fewer runs than pixels, so objects are joined and measured by their runs.
#include <climits>

#include "kernels/device/for_each.hpp"
#include "kernels/device/prefix_sum.hpp"
#include "kernels/filters/workspace.hpp"

namespace gridkiln::objects {

/// The pixels of a row that share a word of bits.
constexpr int kSpan = 32;

GK_PORTABLE int count_bits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  bits -= bits >> 1U & 0x55555555U;
  bits = (bits & 0x33333333U) + (bits >> 2U & 0x33333333U);
  return static_cast<int>(((bits + (bits >> 4U)) & 0x0f0f0f0fU) * 0x01010101U >> 24U);
#endif
}

struct Run {
  int y;
  int left;
  int right;  // beyond its last pixel
};

struct RunsView {
  ImageSize size;
  int spans_across = 0;
  std::uint32_t* start_bits = nullptr;  // by span: the pixels at which a run starts
  std::uint32_t* before = nullptr;      // by span: how many runs start before it
  int* starts = nullptr;                // by run: its first pixel; and after the last, the number of pixels
  int* values = nullptr;                // by run

  [[nodiscard]] GK_PORTABLE int run_at(int x, int y) const {
    const int span = y * spans_across + x / kSpan;
    return static_cast<int>(before[span]) + count_bits(start_bits[span] << (kSpan - 1 - x % kSpan)) - 1;
  }
  GK_PORTABLE Run operator[](int run) const {
    const int y = starts[run] / size.width;
    return {y, starts[run] - y * size.width, starts[run + 1] - y * size.width};
  }
};

struct Runs {
  RunsView view;
  int count = 0;
  Buffer<std::uint32_t> start_bits = {};
  Buffer<std::uint32_t> before = {};
  Buffer<int> starts = {};
  Buffer<int> values = {};
};

template <class Value>
struct MarkStarts {
  RunsView runs;
  Value value;
  GK_PORTABLE void operator()(int span) const {
    const int y = span / runs.spans_across;
    const int left = span % runs.spans_across * kSpan;
    const int length = smaller(kSpan, runs.size.width - left);
    std::uint32_t bits = left == 0 ? 1 : 0;
    int last = value(larger(left - 1, 0), y);
    for (int at = 0; at < length; ++at) {
      const int here = value(left + at, y);
      bits |= (here != last ? 1U : 0U) << at;
      last = here;
    }
    runs.start_bits[span] = bits;
    runs.before[span] = count_bits(bits);
  }
};

template <class Value>
struct ListRuns {
  RunsView runs;
  Value value;
  int count;
  GK_PORTABLE void operator()(int span) const {
    if (span == 0) runs.starts[count] = runs.size.width * runs.size.height;
    const int y = span / runs.spans_across;
    int x = span % runs.spans_across * kSpan;
    std::uint32_t run = runs.before[span];
    for (std::uint32_t bits = runs.start_bits[span]; bits != 0; bits >>= 1U, ++x) {
      if ((bits & 1U) == 0) continue;
      runs.starts[run] = y * runs.size.width + x;
      runs.values[run++] = value(x, y);
    }
  }
};

/// Replaces all but the last of `values` by the sum of those before it, and gives the sum of them all.
inline int number_off(filters::Workspace& workspace, const Buffer<std::uint32_t>& values) {
  const Stream& stream = workspace.stream();
  const int count = static_cast<int>(values.size());
  std::uint32_t* const last = values.data() + count - 1;
  stream.clear(last, sizeof *last);
  const Buffer<std::byte> scratch = workspace.allocate(prefix_sum_bytes(stream, count));
  prefix_sum(stream, values.data(), count, scratch);
  int total = 0;
  stream.read_back(&total, last, sizeof total);
  return total;
}

/// Of `value(x, y)`.
template <class Value>
Runs find_runs(filters::Workspace& workspace, ImageSize size, const Value& value) {
  constexpr std::int64_t kMostPixels = 2'000'000'000;  // they are counted in 32 bits
  if (size.pixels() > kMostPixels)
    throw filters::FilterError("it takes up to 2,000 million pixels, and the page is " + size_text(size));
  Runs runs{{size, divide_up(size.width, kSpan)}};
  const int spans = runs.view.spans_across * size.height;
  runs.start_bits = workspace.allocate<std::uint32_t>(spans);
  runs.before = workspace.allocate<std::uint32_t>(spans + 1);
  runs.view.start_bits = runs.start_bits.data();
  runs.view.before = runs.before.data();
  for_each_branchy(workspace.stream(), spans, MarkStarts<Value>{runs.view, value});
  runs.count = number_off(workspace, runs.before);
  runs.starts = workspace.allocate<int>(runs.count + 1);
  runs.values = workspace.allocate<int>(runs.count);
  runs.view.starts = runs.starts.data();
  runs.view.values = runs.values.data();
  for_each_branchy(workspace.stream(), spans, ListRuns<Value>{runs.view, value, runs.count});
  return runs;
}

}  // namespace gridkiln::objects
