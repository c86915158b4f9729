#pragma once

#include <cstdint>

namespace gridkiln::ranks {

/// What the environment says of the program that started this process. It is known before MPI is.
struct Launcher {
  /// How its tasks find each other: Open MPI speaks PMIx, and MPICH speaks PMI.
  enum class Protocol : std::uint8_t { unknown, pmix, pmi };
  Protocol protocol = Protocol::unknown;
  int tasks = 1;
  int task = 0;
  bool is_srun = false;
};

Launcher find_launcher();

/// For a fault that every task meets before they can talk. True in the one task that is to report it. The
/// others pause first, since a launcher kills all tasks when one has failed.
bool speaks_for_all_tasks();

}  // namespace gridkiln::ranks
