#pragma once

#include "runner/image/ledger.hpp"
#include "runner/plan/claim.hpp"

namespace gridkiln {

/// The inputs that a folder's records know, by how likely they are to need work. A run under a time limit
/// takes the lists in this order.
///
/// Checking an archive can take many such runs. Each notes what it has checked in its journal, and the batch
/// finishes once every file has been read since it was last finished, and has kept its stamp since.
struct Agenda {
  std::vector<std::size_t> touched;    // their stamps differ, or are not known
  std::vector<std::size_t> failed;     // to try again
  std::vector<std::size_t> unchecked;  // their stamps are the same

  // These have their records, and are read again only as time allows.
  std::vector<std::size_t> checked;
  std::vector<std::size_t> tried;
};

/// Reads no file. Fills in the `records` that need no more work: all those of unchanged files under
/// --trust-times, and the failures of this command.
Agenda make_agenda(const PlannedJob& planned, std::span<const std::size_t> inputs, const Ledger& ledger,
                   const RunContext& context, std::span<Record> records);

}  // namespace gridkiln
