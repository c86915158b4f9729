#pragma once

// The coarse levels of the multigrid preconditioner, made on the host so that every device gets the same.
//
// A level is a network of nodes and conductances. Its nodes lie in blocks, of twice the side at each level,
// and a node is a group of finer nodes of its block that conduct well to each other. In one material that
// is a square of four. Parts that an insulator divides stay apart, however thin it is, so contrast and
// geometry hardly slow the solver.
#include "kernels/conduction/body.hpp"
#include "kernels/device/memory.hpp"

namespace gridkiln::conduction {

/// Starts uninitialised, so that the threads that fill it are the first to touch its pages.
template <class T>
class HostArray : public std::span<T> {
 public:
  HostArray() = default;
  explicit HostArray(std::size_t count) : memory_(std::make_unique<Memory>(Place::host, count * sizeof(T))) {
    std::span<T>::operator=({static_cast<T*>(memory_->data()), count});
  }

 private:
  std::unique_ptr<Memory> memory_;
};

/// Each list, of links or children or a block's nodes, runs from its `first` to that of the next.
struct Network {
  int nodes = 0;
  HostArray<int> first_link;
  HostArray<int> neighbours;
  HostArray<double> links;
  HostArray<double> leaks;  // the conductance to given temperatures
  HostArray<double> capacities;

  HostArray<int> parents;  // by finer node; `nodes` for one that has none
  HostArray<int> first_child;
  HostArray<int> children;

  GridSize blocks;
  HostArray<int> first_of_block;

  /// Whether a cycle visits it twice from the finer level.
  bool is_visited_twice = false;
};

/// The last level is this small at most, and is solved outright: each further one would double the launches.
constexpr int kDirectNodes = 400;

/// From fine to coarse; at least one. The first one's finer nodes are the cells of the body's layout.
std::vector<Network> coarsen(const Body& body);

/// The inverse of a small network's matrix with `shift` times the capacities added. It is symmetric.
std::vector<double> dense_inverse(const Network& network, double shift);

}  // namespace gridkiln::conduction
