// Coarsening by pairs: each node is joined with a strongly linked neighbour, three times over for one level.
// In one material that gives cubes of eight, and in flat cells or layered material it follows the strong
// direction.
#include "kernels/conduction/network.hpp"
#include "kernels/device/prefix_sum.hpp"
#include "kernels/math/bits.hpp"

namespace gridkiln::conduction {
namespace {

constexpr int kPasses = 3;

/// The least strength of a pair, by pass. The halves of a cube have 1/3, and those of eight nodes in a line
/// or a plane, which smoothing could not even out, 1/4.
constexpr std::array<double, kPasses> kLeastStrength{0.1, 0.15, 0.26};

/// A node that is left over joins a neighbour's group if that link is this share of all its own.
constexpr double kLeastShareToJoin = 0.4;

/// By then any finite links have paired some nodes.
constexpr double kHopelessLeniency = 100;

// What stands in place of a mate.
constexpr int kSingle = -1;
constexpr int kLeftOut = -2;

/// What the pairing knows of a node beside its links.
struct Traits {
  double* stiffness;    // the sum of the links of all that it stands for in the finer level
  std::uint32_t* keys;  // the bits of its first cell's coordinates, interleaved
};

struct TraitBuffers {
  TraitBuffers(const Stream& stream, int count) {
    stiffness.reserve(stream, count);
    keys.reserve(stream, count);
  }
  operator Traits() const { return {stiffness.data(), keys.data()}; }
  Buffer<double> stiffness;
  Buffer<std::uint32_t> keys;
};

struct KeyCells {
  int pitch;
  int layer;
  int first;  // of the grid, in the layout
  std::uint32_t* keys;

  static GK_PORTABLE std::uint32_t spread(std::uint32_t coordinate) {
    std::uint32_t bits = 0;
    for (int bit = 0; bit < 11; ++bit) bits |= (coordinate >> bit & 1U) << 3 * bit;
    return bits;
  }
  GK_PORTABLE void operator()(int cell) const {
    const int from = larger(cell - first, 0);
    keys[cell] = spread(from % pitch) | spread(from % layer / pitch) << 1U | spread(from / layer) << 2U;
  }
};

template <class Graph>
struct BeginLevel {
  Graph graph;
  double* stiffness;
  int* mates;
  GK_PORTABLE void operator()(int node) const {
    double links = 0;
    const double leak =
        graph.has(node) ? graph.for_each_link(node, [&](int /*other*/, double link) { links += link; }) : 0;
    stiffness[node] = links;
    mates[node] = is_pinned(leak, links) ? kLeftOut : kSingle;
  }
};

/// Both ends of a link rank it alike, so the best link of a neighbourhood is always chosen by both. Strengths
/// count only to a factor of 2, and then the keys decide, which keeps groups aligned with each other.
template <class Graph>
struct Propose {
  Graph graph;
  Traits traits;
  const int* mates;
  double least;
  int* choices;

  GK_PORTABLE void operator()(int node) const {
    constexpr double kOffTheUsualStrengths = 1.19;  // which are 1/3, 1/2 and 1
    std::uint64_t best = 0;
    int choice = kSingle;
    if (mates[node] == kSingle) {
      graph.for_each_link(node, [&](int other, double link) {
        if (mates[other] != kSingle) return;
        const double strength = link / traits.stiffness[node] + link / traits.stiffness[other];
        const std::uint64_t rank =
            reinterpret_bits<std::uint64_t>(kOffTheUsualStrengths * strength) >> 52U << 32U |
            std::uint32_t{~(traits.keys[node] ^ traits.keys[other])};
        if (!(strength >= least) || rank <= best) return;
        best = rank;
        choice = other;
      });
    }
    choices[node] = choice;
  }
};

struct Accept {
  const int* choices;
  int* mates;
  GK_PORTABLE void operator()(int node) const {
    if (choices[node] >= 0 && choices[choices[node]] == node) mates[node] = choices[node];
  }
};

/// A node's host is the paired neighbour that it joins, or kSingle. Each group has one leader, which
/// counts 1.
template <class Graph>
struct ChooseHosts {
  Graph graph;
  const double* stiffness;
  const int* mates;
  double share;
  int* hosts;
  int* counts;

  GK_PORTABLE void operator()(int node) const {
    int host = kSingle;
    if (mates[node] == kSingle) {
      double best = share * stiffness[node];
      graph.for_each_link(node, [&](int other, double link) {
        if (mates[other] < 0 || link <= best) return;
        best = link;
        host = other;
      });
    }
    hosts[node] = host;
    counts[node] = mates[node] > node || (mates[node] == kSingle && host == kSingle) ? 1 : 0;
  }
};

template <class Graph>
struct Groups {
  Graph graph;
  const int* mates;
  const int* hosts;
  const int* numbers;  // of the leaders' groups

  [[nodiscard]] GK_PORTABLE int leader_of(int node) const {
    const int paired = hosts[node] >= 0 ? hosts[node] : node;
    return mates[paired] >= 0 ? smaller(paired, mates[paired]) : paired;
  }
  [[nodiscard]] GK_PORTABLE bool leads(int node) const { return numbers[node + 1] != numbers[node]; }

  template <class Visit>
  GK_PORTABLE void for_each_member(int leader, Visit visit) const {
    visit(leader);
    for (int turn = 0; turn < 2 && mates[leader] >= 0; ++turn) {
      const int paired = turn == 0 ? leader : mates[leader];
      if (turn == 1) visit(paired);
      graph.for_each_link(paired, [&](int other, double /*link*/) {
        if (hosts[other] == paired) visit(other);
      });
    }
  }
};

template <class Graph>
struct CountMembers {
  Groups<Graph> groups;
  int none;
  int* parents;
  int* counts;
  GK_PORTABLE void operator()(int node) const {
    parents[node] = groups.mates[node] == kLeftOut ? none : groups.numbers[groups.leader_of(node)];
    if (!groups.leads(node)) return;
    int count = 0;
    groups.for_each_member(node, [&](int /*member*/) { ++count; });
    counts[groups.numbers[node]] = count;
  }
};

template <class Graph>
struct ListMembers {
  Groups<Graph> groups;
  Traits finer;
  const int* first_child;
  int* children;
  Traits coarse;
  GK_PORTABLE void operator()(int node) const {
    if (!groups.leads(node)) return;
    const int group = groups.numbers[node];
    int at = first_child[group];
    double stiffness = 0;
    groups.for_each_member(node, [&](int member) {
      children[at++] = member;
      stiffness += finer.stiffness[member];
    });
    coarse.stiffness[group] = stiffness;
    coarse.keys[group] = finer.keys[node];
  }
};

struct Paired {
  Network network;  // without links
  TraitBuffers traits;
};

/// The first pass of a level finds the stiffnesses, and leaves out the pinned nodes.
template <class Graph>
Paired pair_up(const Stream& stream, const Graph& graph, int count, const TraitBuffers& traits, int pass,
               double leniency) {
  constexpr int kRounds = 3;
  std::array<Buffer<int>, 3> scratch;
  for (Buffer<int>& buffer : scratch) buffer.reserve(stream, count + 1);
  int* const mates = scratch[0].data();
  int* const hosts = scratch[1].data();
  int* const numbers = scratch[2].data();
  pass == 0 ? for_each_branchy(stream, count, BeginLevel<Graph>{graph, traits.stiffness.data(), mates})
            : for_each(stream, count, Fill<int>{mates, kSingle});
  for (int round = 0; round < kRounds; ++round) {
    for_each_branchy(stream, count,
                     Propose<Graph>{graph, traits, mates, kLeastStrength[pass] / leniency, hosts});
    for_each(stream, count, Accept{hosts, mates});
  }
  for_each_branchy(stream, count,
                   ChooseHosts<Graph>{graph, traits.stiffness.data(), mates, kLeastShareToJoin / leniency,
                                      hosts, numbers});
  Network coarse;
  coarse.nodes = lengths_to_starts(stream, numbers, count);
  const Groups<Graph> groups{graph, mates, hosts, numbers};
  coarse.parents.reserve(stream, count);
  coarse.first_child.reserve(stream, coarse.nodes + 1);
  for_each_branchy(
      stream, count,
      CountMembers<Graph>{groups, coarse.nodes, coarse.parents.data(), coarse.first_child.data()});
  coarse.children.reserve(stream, lengths_to_starts(stream, coarse.first_child.data(), coarse.nodes));
  const TraitBuffers merged(stream, coarse.nodes);
  for_each_branchy(
      stream, count,
      ListMembers<Graph>{groups, traits, coarse.first_child.data(), coarse.children.data(), merged});
  stream.wait();  // for the scratch
  return {coarse, merged};
}

struct AdoptGrandchildren {
  int* parents;  // of the grandchildren
  int middle_nodes;
  const int* middle_parents;
  int nodes;
  GK_PORTABLE void operator()(int child) const {
    parents[child] = parents[child] == middle_nodes ? nodes : middle_parents[parents[child]];
  }
};

/// Without `listed` it counts them.
struct ListGrandchildren {
  const int* first_child;
  const int* children;
  const int* middle_first_child;
  const int* middle_children;
  int* first;
  int* listed;
  GK_PORTABLE void operator()(int node) const {
    int count = 0;
    for (int child = first_child[node]; child < first_child[node + 1]; ++child) {
      for (int at = middle_first_child[children[child]]; at < middle_first_child[children[child] + 1];
           ++at, ++count) {
        if (listed != nullptr) listed[first[node] + count] = middle_children[at];
      }
    }
    if (listed == nullptr) first[node] = count;
  }
};

/// Makes `coarse` the parent of the children of `middle`, which it uses up.
void skip_level(const Stream& stream, const Network& middle, Network& coarse) {
  Buffer<int> first;
  Buffer<int> listed;
  first.reserve(stream, coarse.nodes + 1);
  listed.reserve(stream, middle.children.size());
  ListGrandchildren list{coarse.first_child.data(), coarse.children.data(), middle.first_child.data(),
                         middle.children.data(),    first.data(),           nullptr};
  for_each_branchy(stream, coarse.nodes, list);
  lengths_to_starts(stream, first.data(), coarse.nodes);
  list.listed = listed.data();
  for_each_branchy(stream, coarse.nodes, list);
  for_each(stream, static_cast<int>(middle.parents.size()),
           AdoptGrandchildren{middle.parents.data(), middle.nodes, coarse.parents.data(), coarse.nodes});
  stream.wait();
  coarse.parents = middle.parents;
  coarse.first_child = first;
  coarse.children = listed;
}

/// Takes a level's first pairs, with their links, through the other passes. `softening` is given the final
/// count.
void finish_level(const Stream& stream, Paired& level, double leniency,
                  const std::function<double(int nodes)>& softening) {
  for (int pass = 1; pass < kPasses; ++pass) {
    Paired next =
        pair_up(stream, NodeGraph(level.network), level.network.nodes, level.traits, pass, leniency);
    link_nodes(stream, level.network, next.network, pass + 1 < kPasses ? 1 : softening(next.network.nodes));
    skip_level(stream, level.network, next.network);
    level = std::move(next);
  }
}

}  // namespace

std::vector<Network> coarsen_in_pairs(const ResidentBody& resident) {
  const Stream& stream = resident.stream;
  Paired level = resident.with_stencil([&]<class Operator>(const Operator& stencil) {
    const TraitBuffers traits(stream, resident.cells());
    for_each(stream, resident.cells(),
             KeyCells{stencil.pitch, stencil.layer, resident.body.layout().index({}), traits.keys.data()});
    return pair_up(stream, CellGraph<Operator>{stencil}, resident.cells(), traits, 0, 1);
  });
  link_nodes(stream, resident.stencil, level.network, 1);
  finish_level(stream, level, 1, [](int /*nodes*/) {
    return kSoftening;
  });  // conjugate gradients stand in for its second visit
  std::vector<Network> levels{level.network};
  double leniency = 1;
  for (int doublings = 0; levels.back().nodes > kDirectNodes;) {
    const Network& finer = levels.back();
    level = pair_up(stream, NodeGraph(finer), finer.nodes, level.traits, 0, leniency);
    link_nodes(stream, finer, level.network, 1);
    bool is_visited_twice = false;
    finish_level(stream, level, leniency, [&](int nodes) {
      is_visited_twice = nodes * kLeastShrinking <= finer.nodes && doublings++ < kMostDoublings;
      return is_visited_twice ? kSoftening : 1;
    });
    level.network.is_visited_twice = is_visited_twice;
    if (level.network.nodes == finer.nodes && leniency > kHopelessLeniency) throw FlowsNotFinite();
    // Only weaker links can shrink the levels further.
    if (level.network.nodes > finer.nodes / 3) leniency *= 1.5;
    levels.push_back(level.network);
  }
  return levels;
}

}  // namespace gridkiln::conduction
