#include "runner/formats/hdf5_lzf.hpp"

#include <algorithm>
#include <cstdint>
#include <span>

#include "runner/formats/hdf5.hpp"

namespace gridkiln::hdf5 {
namespace {

/// An LZF stream is a row of items. The top three bits of an item's first byte are 0 for a run of literal
/// bytes, and otherwise the length of a repeat of earlier output, which a second byte extends if they are 7.
/// Returns the decoded size, or 0 for a broken stream. Only measures if `output` is null.
std::size_t decode_lzf(std::span<const std::uint8_t> input, std::uint8_t* output) {
  std::size_t size = 0;
  for (std::size_t at = 0; at < input.size();) {
    const std::size_t low_bits = input[at] & 31U;
    std::size_t length = input[at++] >> 5U;
    const std::size_t left = input.size() - at;
    if (length == 0) {
      length = low_bits + 1;
      if (left < length) return 0;
      if (output != nullptr) std::copy_n(&input[at], length, output + size);
      at += length;
    } else {
      if (left < (length == 7 ? 2U : 1U)) return 0;
      if (length == 7) length += input[at++];
      length += 2;
      const std::size_t distance = (low_bits << 8U) + input[at++] + 1;
      if (distance > size) return 0;
      // Byte by byte, because a repeat may overlap itself.
      if (output != nullptr) {
        for (std::size_t to = size; to < size + length; ++to) output[to] = output[to - distance];
      }
    }
    size += length;
  }
  return size;
}

std::size_t lzf_filter(unsigned flags, std::size_t parameter_count, const unsigned* parameters,
                       std::size_t stored_size, std::size_t* capacity, void** buffer) {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  const std::span input(static_cast<const std::uint8_t*>(*buffer), stored_size);
  const std::size_t size = decode_lzf(input, nullptr);
  if (size == 0) return 0;
  // The third parameter is a chunk's size, which some versions of HDF5 read however little was decoded.
  const std::size_t room = std::max<std::size_t>(size, parameter_count > 2 ? parameters[2] : 0);
  void* output = H5allocate_memory(room, true);
  if (output == nullptr) return 0;
  decode_lzf(input, static_cast<std::uint8_t*>(output));
  H5free_memory(std::exchange(*buffer, output));
  *capacity = room;
  return size;
}

}  // namespace

void register_lzf() {
  static constexpr H5Z_class2_t kLzf{.version = H5Z_CLASS_T_VERS,
                                     .id = 32000,
                                     .encoder_present = 0,
                                     .decoder_present = 1,
                                     .name = "lzf",
                                     .can_apply = nullptr,
                                     .set_local = nullptr,
                                     .filter = lzf_filter};
  check(H5Zregister(&kLzf));
}

}  // namespace gridkiln::hdf5
