#pragma once

// Sums with the same bits on every device. Terms are taken in chunks. In a chunk, lane j adds the terms
// j, j + 256, ... in order; the lanes are then folded in halves; and the chunks are added in order.
#include <algorithm>
#include <array>
#include <bit>

#include "kernels/device/buffer.hpp"
#include "kernels/device/for_each.hpp"

namespace gridkiln {

constexpr int kChunkTerms = 8 * kBlockThreads;

/// The terms of one chunk.
struct Segment {
  int begin;
  int end;
};

/// A sum's terms, cut into chunks from the first on.
struct EvenChunks {
  int count;
  GK_PORTABLE Segment operator[](int chunk) const {
    return {chunk * kChunkTerms, smaller(count, (chunk + 1) * kChunkTerms)};
  }
};

/// Several sums that are taken together.
template <int Count>
struct Sums {
  double values[Count];

  GK_PORTABLE void operator+=(const Sums& other) {
    for (int at = 0; at < Count; ++at) values[at] += other.values[at];
  }
};

#ifdef __CUDACC__
/// By a whole block, which has `Teams` threads for each lane. The result is thread 0's.
template <int Teams = 1, class Term>
__device__ __forceinline__ auto sum_chunk_in_block(Segment chunk, const Term& term) {
  using Sum = decltype(term(0));
  constexpr int kEach = kChunkTerms / kBlockThreads / Teams;
  __shared__ Sum lanes[kBlockThreads];
  const int lane = threadIdx.x % kBlockThreads;
  const int team = Teams > 1 ? threadIdx.x / kBlockThreads : 0;
  const int first = chunk.begin + team * kEach * kBlockThreads + lane;
  Sum sum{};
  Sum terms[kEach];
#pragma unroll
  for (int at = 0; at < kEach; ++at) {
    if (first + at * kBlockThreads >= chunk.end) continue;
    terms[at] = term(first + at * kBlockThreads);
    if (Teams == 1) sum += terms[at];
  }
  for (int turn = 0; Teams > 1 && turn < Teams; ++turn) {
    if (turn == team) {
      if (turn > 0) sum = lanes[lane];
#pragma unroll
      for (int at = 0; at < kEach; ++at) {
        if (first + at * kBlockThreads < chunk.end) sum += terms[at];
      }
      lanes[lane] = sum;
    }
    __syncthreads();
  }
  if constexpr (Teams == 1) {
    lanes[lane] = sum;
  } else if (team == 0) {
    sum = lanes[lane];
  }
  for (int half = kBlockThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (static_cast<int>(threadIdx.x) >= half) continue;
    sum += lanes[lane + half];
    lanes[lane] = sum;
  }
  return sum;
}

/// By a whole block, of what other blocks wrote. The result is thread 0's.
template <class Sum>
__device__ Sum add_chunks_in_block(const volatile Sum* chunks, int count) {
  __shared__ Sum staged[kChunkTerms];
  Sum total{};
  for (int first = 0; first < count; first += kChunkTerms) {
    const int taken = smaller(count - first, int{kChunkTerms});
    __syncthreads();
    for (int at = threadIdx.x; at < taken; at += blockDim.x) staged[at] = chunks[first + at];
    __syncthreads();
    if (threadIdx.x != 0) continue;
#pragma unroll 8
    for (int at = 0; at < taken; ++at) total += staged[at];
  }
  return total;
}

template <class Finish>
__global__ void finish_sum_kernel(const double* chunks, int count, Finish finish) {
  const double total = add_chunks_in_block(chunks, count);
  if (threadIdx.x == 0) finish(total);
}

template <int Teams, class Segments, class Term, class Sum>
__global__ void __launch_bounds__(Teams* kBlockThreads)
    sum_chunks_kernel(Segments segments, Term term, Sum* chunks) {
  const Sum sum = sum_chunk_in_block<Teams>(segments[blockIdx.x], term);
  if (threadIdx.x == 0) chunks[blockIdx.x] = sum;
}

/// So few leave most of a GPU idle, and take as long as a thread takes for its terms.
constexpr int kFewChunks = 128;
constexpr int kTeamsForFew = 4;

/// The block that ends last adds up the chunks, which saves a launch.
template <class Term, class Finish>
__global__ void __launch_bounds__(kTeamsForFew* kBlockThreads)
    short_sum_kernel(EvenChunks segments, Term term, double* chunks, unsigned* ended, Finish finish) {
  const double sum = sum_chunk_in_block<kTeamsForFew>(segments[blockIdx.x], term);
  bool is_last = false;
  if (threadIdx.x == 0) {
    chunks[blockIdx.x] = sum;
    __threadfence();
    is_last = atomicInc(ended, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  if (__syncthreads_or(is_last) == 0) return;
  const double total = add_chunks_in_block(chunks, gridDim.x);
  if (threadIdx.x == 0) finish(total);
}
#endif

template <class Term, class Sum>
GK_VECTORISED void sum_chunk_on_host(Segment chunk, const Term term, Sum* result) {
  // Lanes without a term would add nothing.
  const auto count =
      static_cast<int>(std::bit_ceil<unsigned>(smaller(kBlockThreads, chunk.end - chunk.begin)));
  std::array<Sum, kBlockThreads> lanes;
  std::fill_n(lanes.begin(), count, Sum{});
  for (int first = chunk.begin; first < chunk.end; first += kBlockThreads) {
    visit_runs(term, first, smaller(first + kBlockThreads, chunk.end),
               [&](const auto own, int begin, int end) {
                 GK_INDEPENDENT_ITERATIONS
                 for (int index = begin; index < end; ++index) lanes[index - first] += own(index);
               });
  }
  for (int half = count / 2; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane) lanes[lane] += lanes[lane + half];
  }
  *result = lanes[0];
}

template <class Segments, class Term, class Sum>
void sum_chunks_on_host(Segments segments, int chunk_count, const Term& term, Sum* chunks) {
  parallel_ranges(chunk_count, 4, [&](std::int64_t begin, std::int64_t end) {
    for (auto chunk = static_cast<int>(begin); chunk < end; ++chunk)
      sum_chunk_on_host(segments[chunk], term, chunks + chunk);
  });
}

/// Leaves the sum of each chunk in `chunks`, on the stream's device. `term(index)` may also write.
template <class Segments, class Term, class Sum>
void sum_chunks([[maybe_unused]] const Stream& stream, Segments segments, int chunk_count, const Term& term,
                Sum* chunks) {
  if (chunk_count == 0) return;
#ifdef __CUDACC__
  if (stream.is_gpu()) {
    if (chunk_count <= kFewChunks) {
      sum_chunks_kernel<kTeamsForFew>
          <<<chunk_count, kTeamsForFew * kBlockThreads, 0, stream>>>(segments, term, chunks);
    } else {
      sum_chunks_kernel<1><<<chunk_count, kBlockThreads, 0, stream>>>(segments, term, chunks);
    }
    return check_launch("launching a sum");
  }
#endif
  sum_chunks_on_host(segments, chunk_count, term, chunks);
}

template <class Sum>
Sum add_in_order(std::span<const Sum> chunks) {
  Sum total{};
  for (const Sum& chunk : chunks) total += chunk;
  return total;
}

/// Takes whole sums, and waits for each.
template <class Sum>
class Summer {
 public:
  template <class Term>
  Sum operator()(const Stream& stream, int count, const Term& term) {
    const int chunk_count = divide_up(count, kChunkTerms);
    chunks_.reserve(stream, chunk_count);
    sum_chunks(stream, EvenChunks{count}, chunk_count, term, chunks_.data());
    return add_in_order<Sum>(chunks_.read(chunk_count));
  }

 private:
  Buffer<Sum> chunks_;
};

/// Takes sums of one length without waiting: each goes to a function on the device. Fit for a Replay.
class QueuedSummer {
 public:
  QueuedSummer(const Stream& stream, int count)
      : stream_(stream),
        segments_{count},
        chunks_(stream, divide_up(count, kChunkTerms)),
        ended_(stream, 1) {}

  /// `finish(sum)` runs once, after every term.
  template <class Term, class Finish>
  void operator()(const Term& term, const Finish& finish) const {
    const auto count = static_cast<int>(chunks_.size());
#ifdef __CUDACC__
    if (stream_.is_gpu()) {
      if (count <= kFewChunks) {
        short_sum_kernel<<<count, kTeamsForFew * kBlockThreads, 0, stream_>>>(segments_, term, chunks_.data(),
                                                                              ended_.data(), finish);
      } else {
        sum_chunks_kernel<1><<<count, kBlockThreads, 0, stream_>>>(segments_, term, chunks_.data());
        finish_sum_kernel<<<1, kBlockThreads, 0, stream_>>>(chunks_.data(), count, finish);
      }
      return check_launch("launching a sum");
    }
#endif
    sum_chunks_on_host(segments_, count, term, chunks_.data());
    finish(add_in_order<double>({chunks_.data(), chunks_.size()}));
  }

 private:
  const Stream& stream_;
  EvenChunks segments_;
  Buffer<double> chunks_;
  Buffer<unsigned> ended_;
};

}  // namespace gridkiln
