#pragma once

// Ranks write their parts of a field into one file, side by side. Clients of a network file system that
// write to one page may undo each other's work, so each takes only whole pages, and rank 0 adds the rest.
#include "runner/jobs/simulation/field.hpp"
#include "runner/ranks/message.hpp"

namespace gridkiln {

/// Reads only `part` of the field. What it has written is on the disk.
void store_share(const Field& field, const Box& part, const FilePlace& place, bool has_holes,
                 ranks::Message& account);

/// Writes and digests what lies between the shares, whose accounts come in order.
StoredCells store_the_rest(const Field& field, const FilePlace& place, std::span<ranks::Message> accounts);

}  // namespace gridkiln
