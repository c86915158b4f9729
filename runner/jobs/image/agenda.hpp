#pragma once

#include "runner/job/claim.hpp"
#include "runner/jobs/image/ledger.hpp"

namespace gridkiln {

/// The inputs that a folder's records know, by how likely they are to need work. A run under a time limit
/// takes the lists in this order.
///
/// Checking an archive can take many such runs. Each notes what it has checked in its journal, and the batch
/// finishes once every file has been read since the command last finished, and has kept its stamp since.
struct Agenda {
  std::vector<std::size_t> failed;     // to try again
  std::vector<std::size_t> touched;    // their stamps differ, or are not known
  std::vector<std::size_t> unchecked;  // their stamps are the same
  std::vector<std::size_t>
      tried;  // these have failed in an earlier such run, and are tried again as time allows
};

/// Reads no file. Fills in the `records` that need no more work, and those of `tried`.
Agenda make_agenda(const PlannedJob& planned, std::span<const std::size_t> inputs, const Ledger& ledger,
                   const RunContext& context, std::span<Record> records);

}  // namespace gridkiln
