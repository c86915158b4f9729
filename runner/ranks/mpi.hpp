#pragma once

// The little that is needed of MPI. The library is loaded on demand, so no build needs its headers, and one
// program serves both ABIs: that of Open MPI, and that of MPICH and its relatives.
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

#include "runner/ranks/launcher.hpp"

namespace gridkiln::ranks {

/// MPI cannot be loaded, or does not join the launcher's tasks.
struct MpiUnusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Seat {
  int rank = 0;
  int ranks = 1;
  int on_node = 0;       // its number among the ranks of its node
  int sharing_cpus = 1;  // the ranks that are bound to the same CPUs, with itself
};

/// Any thread may call it, but only one at a time. A fault in the library ends every rank.
class Mpi {
 public:
  using Request = std::intptr_t;

  /// The one that GRIDKILN_MPI_LIBRARY names, or else the first that suits the launcher. Throws MpiUnusable.
  static std::unique_ptr<Mpi> load(const Launcher& launcher);
  virtual ~Mpi() = default;

  [[nodiscard]] virtual const std::string& file() const = 0;
  [[nodiscard]] virtual bool is_open_mpi() const = 0;

  /// Throws MpiUnusable.
  virtual Seat init() = 0;
  virtual void finalize() = 0;
  virtual void abort(int code) = 0;

  /// Whether messages may lie in a GPU's memory.
  [[nodiscard]] virtual bool is_gpu_aware() const = 0;

  virtual Request send(const void* data, int bytes, int rank, int tag) = 0;
  virtual Request receive(void* data, int bytes, int rank, int tag) = 0;
  /// After it has said so once, the request is gone.
  virtual bool is_complete(Request request) = 0;
};

}  // namespace gridkiln::ranks
