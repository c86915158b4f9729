#pragma once

// The chunks of a snapshot, as HDF5 stores them.
#include "runner/jobs/simulation/field.hpp"

namespace gridkiln {

constexpr int kDeflateLevel = 4;

/// A snapshot is cut into chunks of this size, from the first corner, padded with zeros.
GridSize chunk_size(GridSize grid);

/// Those that start in a slab, in the order of their cells, clipped to it.
std::vector<Box> chunks_in(const Box& slab, GridSize chunk);

/// Gives `take` the chunks of some layers in order, each after its length as a uint32: as they are, or
/// shuffled and deflated. The layers start and end where chunks do. Returns whether their cells are finite.
bool encode_chunks(const Field& field, const Box& layers, bool compresses, bool has_holes,
                   const ByteSink& take);

}  // namespace gridkiln
