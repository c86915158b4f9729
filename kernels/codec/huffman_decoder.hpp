#pragma once

#include "kernels/codec/blocks.hpp"

namespace gridkiln::jpeg {

/// A scan's coefficients on a device, once its stream gets that far.
struct Coefficients {
  Block* blocks = nullptr;           // without their DC values
  std::uint32_t* dc_sums = nullptr;  // by Mcus::dc_place, of the differences before; they wrap around
  int* has_failed = nullptr;         // if so, the others may hold anything
  std::vector<Buffer<std::byte>> memory = {};  // which must be kept until the stream has been waited for
};

/// Nothing if the tables or the markers are unusual.
std::optional<Coefficients> decode_huffman(filters::Workspace& workspace, const Frame& frame,
                                           std::string_view scan);

}  // namespace gridkiln::jpeg
