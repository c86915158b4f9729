#pragma once

// The coarse levels of the multigrid preconditioner. A level is a network of nodes and conductances, and a
// node is a group of finer ones that conduct well to each other. Parts that an insulator divides stay apart,
// however thin it is, so contrast and geometry hardly slow the solver. Every device makes the same levels.
#include "kernels/conduction/resident_body.hpp"

namespace gridkiln::conduction {

/// Each list, of links or of children, runs from its `first` to that of the next node.
struct Network {
  int nodes = 0;
  Buffer<int> first_link;
  Buffer<int> neighbours;
  Buffer<double> links;
  Buffer<double> leaks;  // the conductance to given temperatures
  Buffer<double> capacities;

  Buffer<int> parents;  // by finer node; `nodes` for one that has none
  Buffer<int> first_child;
  Buffer<int> children;

  /// Whether a cycle visits it twice from the finer level.
  bool is_visited_twice = false;
};

/// The cells, seen as a network.
template <class Operator>
struct CellGraph {
  Operator stencil;

  [[nodiscard]] GK_PORTABLE bool has(int cell) const { return stencil.is_free(cell); }
  [[nodiscard]] GK_PORTABLE double capacity(int cell) const { return stencil.capacity(cell); }

  /// In the order of the neighbours' numbers. Returns the leak.
  template <class Visit>
  GK_PORTABLE double for_each_link(int cell, Visit visit) const {
    double leak = 0;
    const int skipped = stencil.geometry.is_volume() ? 0 : 1;
    for (int turn = skipped; turn < kMostSides - skipped; ++turn) {
      const int side = turn < 3 ? kFront - 2 * turn : 2 * turn - kBack;
      const int other = stencil.beside(cell, side);
      const double link = stencil.link(cell, side);
      if (has(other)) {
        visit(other, link);
      } else {
        leak += link;
      }
    }
    return leak;
  }
};

/// A Network as a kernel sees it.
struct NodeGraph {
  explicit NodeGraph(const Network& network)
      : first_link(network.first_link.data()),
        neighbours(network.neighbours.data()),
        links(network.links.data()),
        leaks(network.leaks.data()),
        capacities(network.capacities.data()) {}
  const int* first_link;
  const int* neighbours;
  const double* links;
  const double* leaks;
  const double* capacities;

  [[nodiscard]] static GK_PORTABLE bool has(int /*node*/) { return true; }
  [[nodiscard]] GK_PORTABLE double capacity(int node) const { return capacities[node]; }

  template <class Visit>
  GK_PORTABLE double for_each_link(int node, Visit visit) const {
    for (int link = first_link[node]; link < first_link[node + 1]; ++link)
      visit(neighbours[link], links[link]);
    return leaks[node];
  }
};

/// Smoothing solves a node that is tied to given temperatures, and in a group it would pin the others too. So
/// it gets no parent.
GK_PORTABLE bool is_pinned(double leak, double links) { return leak >= 2 * links; }

/// A group at one temperature is about twice as stiff as the cells that it stands for. Softening it by less
/// than 2 keeps the cycle positive definite, as long as each softened level is visited twice.
constexpr double kSoftening = 1.65;

/// Two visits are affordable for a level this much smaller than the last, and this many times over.
constexpr double kLeastShrinking = 1.7;
constexpr int kMostDoublings = 12;

/// The last level is this small at most, and is solved outright: each further one would double the launches.
constexpr int kDirectNodes = 400;

/// Gives the nodes of `coarse`, which know their children, the sums of those's capacities, and of their links
/// and leaks divided by `softening`.
void link_nodes(const Stream& stream, const AnyStencil& cells, Network& coarse, double softening);
void link_nodes(const Stream& stream, const Network& finer, Network& coarse, double softening);

/// The levels from fine to coarse, at least one, on the body's device. The first rule is for square cells.
/// The second also follows cells and materials that conduct better along one axis, and runs on the device.
std::vector<Network> coarsen_in_blocks(const ResidentBody& resident);
std::vector<Network> coarsen_in_pairs(const ResidentBody& resident);

/// The inverse of a small network's matrix with `shift` times the capacities added. It is symmetric.
std::vector<double> dense_inverse(const Network& network, double shift);

}  // namespace gridkiln::conduction
