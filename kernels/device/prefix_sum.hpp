#pragma once

#include "kernels/device/buffer.hpp"

namespace gridkiln {

/// The scratch that up to `count` values need.
std::size_t prefix_sum_bytes(const Stream& stream, int count);

/// Replaces each value by the sum of those before it, modulo 2^32.
void prefix_sum(const Stream& stream, std::uint32_t* values, int count, const Buffer<std::byte>& scratch);

/// Turns `count` lengths into starts, and returns their sum, which it also puts after them.
int lengths_to_starts(const Stream& stream, int* lengths, int count);

}  // namespace gridkiln
