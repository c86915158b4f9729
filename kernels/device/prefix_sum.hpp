#pragma once

#include "kernels/device/buffer.hpp"
#include "kernels/device/for_each.hpp"

namespace gridkiln {

constexpr int kScanRun = 16;

struct SumRuns {
  const int* values;
  int count;
  int* sums;
  GK_PORTABLE void operator()(int run) const {
    int sum = 0;
    for (int at = run * kScanRun; at < smaller(count, (run + 1) * kScanRun); ++at) sum += values[at];
    sums[run] = sum;
  }
};

struct ScanRuns {
  int* values;
  int count;
  const int* starts;  // none for a single run
  GK_PORTABLE void operator()(int run) const {
    int sum = starts != nullptr ? starts[run] : 0;
    for (int at = run * kScanRun; at < smaller(count, (run + 1) * kScanRun); ++at) {
      const int length = values[at];
      values[at] = sum;
      sum += length;
    }
    if (run == count / kScanRun) values[count] = sum;
  }
};

/// Turns `count` lengths into starts, and returns their sum, which it also puts after them. As for for_each,
/// with CUDA only nvcc may compile this.
inline int lengths_to_starts(const Stream& stream, int* lengths, int count) {
  Buffer<int> room;
  room.reserve(stream, count / (kScanRun - 1) + kScanRun * kScanRun);
  const auto scan = [&](const auto& self, int* values, int size, int* sums) -> void {
    const int runs = size / kScanRun + 1;
    if (runs > 1) {
      for_each(stream, runs, SumRuns{values, size, sums});
      self(self, sums, runs, sums + runs + 1);
    }
    for_each(stream, runs, ScanRuns{values, size, runs > 1 ? sums : nullptr});
  };
  scan(scan, lengths, count, room.data());
  int total = 0;
  stream.copy(&total, lengths + count, sizeof total);
  stream.wait();
  return total;
}

}  // namespace gridkiln
