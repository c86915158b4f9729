#pragma once

#include "kernels/codec/blocks.hpp"

namespace gridkiln::jpeg {

/// A scan's coefficients on a device, once its stream gets that far.
struct Coefficients {
  std::size_t picture = 0;  // its number
  Block* blocks = nullptr;  // without their DC values
  std::uint32_t* dc_sums =
      nullptr;  // by Mcus::dc_place, of the differences before, from any start; they wrap around
  int* has_failed = nullptr;  // if so, the others may hold anything
};

struct DecodedScans {
  /// Leaves out pictures whose tables or markers are unusual. Their `has_failed` lie in a row.
  std::vector<Coefficients> scans;
  std::vector<Buffer<std::byte>> memory;  // which must be kept until the stream has been waited for
};

DecodedScans decode_huffman(filters::Workspace& workspace, std::span<const Picture> pictures);

}  // namespace gridkiln::jpeg
