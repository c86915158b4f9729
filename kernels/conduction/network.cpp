#include "kernels/conduction/network.hpp"

#include "kernels/device/prefix_sum.hpp"

namespace gridkiln::conduction {
namespace {

/// A level's view of the finer one.
template <class Finer>
struct Family {
  Finer finer;
  const int* parents;
  const int* first_child;
  const int* children;
  int nodes;
};

/// Beyond kRemembered neighbours it may count one twice, and FillLinks pads the list.
template <class Finer>
struct CountLinks {
  static constexpr int kRemembered = 40;
  Family<Finer> family;
  int* counts;

  GK_PORTABLE void operator()(int node) const {
    int seen[kRemembered];
    int count = 0;
    for (int child = family.first_child[node]; child < family.first_child[node + 1]; ++child) {
      family.finer.for_each_link(family.children[child], [&](int other, double /*link*/) {
        const int neighbour = family.parents[other];
        if (neighbour == node || neighbour == family.nodes) return;
        for (int at = 0; at < smaller(count, int{kRemembered}); ++at) {
          if (seen[at] == neighbour) return;
        }
        if (count < kRemembered) seen[count] = neighbour;
        ++count;
      });
    }
    counts[node] = count;
  }
};

template <class Finer>
struct FillLinks {
  Family<Finer> family;
  double softening;
  const int* first_link;
  int* neighbours;
  double* links;
  double* leaks;
  double* capacities;

  GK_PORTABLE void operator()(int node) const {
    const int first = first_link[node];
    int end = first;
    double leak = 0;
    double capacity = 0;
    for (int child = family.first_child[node]; child < family.first_child[node + 1]; ++child) {
      const double own_leak = family.finer.for_each_link(family.children[child], [&](int other, double link) {
        const int neighbour = family.parents[other];
        if (neighbour == family.nodes) leak += link;
        if (neighbour == node || neighbour == family.nodes) return;
        int at = first;
        while (at < end && neighbours[at] != neighbour) ++at;
        links[at] = at < end ? links[at] + link : link;
        if (at == end) neighbours[end++] = neighbour;
      });
      leak += own_leak;
      capacity += family.finer.capacity(family.children[child]);
    }
    for (int at = first; at < first_link[node + 1]; ++at) {
      links[at] = at < end ? links[at] / softening : 0;
      if (at >= end) neighbours[at] = node;
    }
    leaks[node] = leak / softening;
    capacities[node] = capacity;
  }
};

template <class Finer>
void link_above(const Stream& stream, const Finer& finer, Network& coarse, double softening) {
  const Family<Finer> family{finer, coarse.parents.data(), coarse.first_child.data(), coarse.children.data(),
                             coarse.nodes};
  coarse.first_link.reserve(stream, coarse.nodes + 1);
  for_each_branchy(stream, coarse.nodes, CountLinks<Finer>{family, coarse.first_link.data()});
  const int count = lengths_to_starts(stream, coarse.first_link.data(), coarse.nodes);
  coarse.neighbours.reserve(stream, count);
  coarse.links.reserve(stream, count);
  coarse.leaks.reserve(stream, coarse.nodes);
  coarse.capacities.reserve(stream, coarse.nodes);
  for_each_branchy(stream, coarse.nodes,
                   FillLinks<Finer>{family, softening, coarse.first_link.data(), coarse.neighbours.data(),
                                    coarse.links.data(), coarse.leaks.data(), coarse.capacities.data()});
}

}  // namespace

void link_nodes(const Stream& stream, const AnyStencil& cells, Network& coarse, double softening) {
  std::visit(
      [&]<class Operator>(const Operator& stencil) {
        link_above(stream, CellGraph<Operator>{stencil}, coarse, softening);
      },
      cells);
}

void link_nodes(const Stream& stream, const Network& finer, Network& coarse, double softening) {
  link_above(stream, NodeGraph(finer), coarse, softening);
}

}  // namespace gridkiln::conduction
