#include "kernels/conduction/coarsening.hpp"

#include <algorithm>
#include <utility>

#include "kernels/conduction/grouping.hpp"
#include "kernels/device/parallel.hpp"

namespace gridkiln::conduction {
namespace {

/// See Grouping::form_groups. The links within a square of one material reach 1/3 at least.
constexpr double kThreshold = 0.2;

/// A group at one temperature is about twice as stiff as the cells that it stands for. Softening it by less
/// than 2 keeps the cycle positive definite, as long as each softened level is visited twice.
constexpr double kSoftening = 1.65;

/// Two visits are affordable for a level this much smaller than the last, and this many times over.
constexpr double kLeastShrinking = 1.7;
constexpr int kMostDoublings = 12;

/// A node whose leak is this many times its links gets no parent.
constexpr double kPinningLeak = 2;

constexpr std::int64_t kGrain = 2048;

/// The finest level, with a block for each cell.
class Cells {
 public:
  explicit Cells(const Body& body) : layout_(body.layout()), stencil_(body.stencil()) {}

  [[nodiscard]] std::int64_t size() const { return layout_.cells(); }
  [[nodiscard]] GridSize blocks() const { return layout_.grid; }
  [[nodiscard]] std::pair<int, int> block(int x, int y) const {
    const int cell = layout_.index(x, y);
    return {cell, cell + (stencil_.kind(cell).role == Role::free ? 1 : 0)};
  }
  [[nodiscard]] bool is_plain(int cell) const { return conduction::is_plain(stencil_.codes[cell]); }
  [[nodiscard]] double capacity(int cell) const { return stencil_.kind(cell).capacity; }

  /// Returns the leak.
  template <class Visit>
  double for_each_link(int cell, Visit visit) const {
    double leak = 0;
    for (const int other : {cell - stencil_.pitch, cell - 1, cell + 1, cell + stencil_.pitch}) {
      const double link = conductance(stencil_.kind(cell), stencil_.kind(other));
      if (stencil_.kind(other).role == Role::free) {
        visit(other, link);
      } else {
        leak += link;
      }
    }
    return leak;
  }

 private:
  Layout layout_;
  Stencil stencil_;
};

class Nodes {
 public:
  explicit Nodes(const Network& network) : network_(network) {}

  [[nodiscard]] std::int64_t size() const { return network_.nodes; }
  [[nodiscard]] GridSize blocks() const { return network_.blocks; }
  [[nodiscard]] std::pair<int, int> block(int x, int y) const {
    const int number = y * network_.blocks.width + x;
    return {network_.first_of_block[number], network_.first_of_block[number + 1]};
  }
  [[nodiscard]] static bool is_plain(int /*node*/) { return false; }
  [[nodiscard]] double capacity(int node) const { return network_.capacities[node]; }

  template <class Visit>
  double for_each_link(int node, Visit visit) const {
    for (int link = network_.first_link[node]; link < network_.first_link[node + 1]; ++link)
      visit(network_.neighbours[link], network_.links[link]);
    return network_.leaks[node];
  }

 private:
  const Network& network_;
};

/// Turns the first `count` lengths into starts, and returns their sum, which it puts after them.
int to_starts(HostArray<int>& lengths, std::int64_t count) {
  int sum = 0;
  for (std::int64_t index = 0; index < count; ++index) sum += std::exchange(lengths[index], sum);
  return lengths[count] = sum;
}

template <class Finer>
class Coarsener {
 public:
  explicit Coarsener(const Finer& finer) : finer_(finer) {}

  Network group(double threshold) {
    Network coarse;
    coarse.blocks = {divide_up(finer_.blocks().width, 2), divide_up(finer_.blocks().height, 2)};
    coarse.first_of_block = HostArray<int>(coarse.blocks.cells() + 1);
    coarse.parents = HostArray<int>(finer_.size());
    for_each_finer_node([&](std::int64_t node) { coarse.parents[node] = kNone; });
    for_each_block(coarse,
                   [&, grouping = Grouping()](std::int64_t block, const std::vector<int>& members) mutable {
                     coarse.first_of_block[block] = group_block(members, threshold, grouping, coarse.parents);
                   });
    coarse.nodes = to_starts(coarse.first_of_block, coarse.blocks.cells());
    list_children(coarse);
    for_each_finer_node([&](std::int64_t node) {
      if (coarse.parents[node] == kNone) coarse.parents[node] = coarse.nodes;
    });
    return coarse;
  }

  void link(Network& coarse, double softening) {
    coarse.first_link = HostArray<int>(coarse.nodes + 1);
    for_each_node(coarse, [&](int node, const Links& links, double /*leak*/) {
      coarse.first_link[node] = static_cast<int>(links.size());
    });
    const int count = to_starts(coarse.first_link, coarse.nodes);
    coarse.neighbours = HostArray<int>(count);
    coarse.links = HostArray<double>(count);
    coarse.leaks = HostArray<double>(coarse.nodes);
    coarse.capacities = HostArray<double>(coarse.nodes);
    for_each_node(coarse, [&](int node, const Links& links, double leak) {
      for (int at = coarse.first_link[node]; const auto& [neighbour, link] : links) {
        coarse.neighbours[at] = neighbour;
        coarse.links[at++] = link / softening;
      }
      coarse.leaks[node] = leak / softening;
      coarse.capacities[node] = 0;
      for (int child = coarse.first_child[node]; child < coarse.first_child[node + 1]; ++child)
        coarse.capacities[node] += finer_.capacity(coarse.children[child]);
    });
  }

 private:
  static constexpr int kNone = -1;
  using Links = std::vector<std::pair<int, double>>;

  /// Gives each member its group's number within the block, and returns how many groups there are.
  int group_block(const std::vector<int>& members, double threshold, Grouping& grouping,
                  HostArray<int>& parents) const {
    if (members.size() == 4 &&
        std::ranges::all_of(members, [&](int node) { return finer_.is_plain(node); })) {
      for (const int node : members) parents[node] = 0;
      return 1;
    }
    grouping.clear();
    for (int place = 0; place < std::ssize(members); ++place) {
      double stiffness = 0;
      finer_.for_each_link(members[place], [&](int other, double link) {
        stiffness += link;
        if (other < members[place]) return;
        const auto found = std::ranges::lower_bound(members, other);
        if (found != members.end() && *found == other)
          grouping.add_link(place, static_cast<int>(found - members.begin()), link);
      });
      grouping.add_node(stiffness);
    }
    const int groups = grouping.form_groups(threshold);
    for (int place = 0; place < std::ssize(members); ++place)
      parents[members[place]] = grouping.group_of(place);
    return groups;
  }

  /// Also numbers the parents across the blocks.
  void list_children(Network& coarse) const {
    coarse.first_child = HostArray<int>(coarse.nodes + 1);
    for_each_block(coarse, [&](std::int64_t block, const std::vector<int>& members) {
      for (int node = coarse.first_of_block[block]; node < coarse.first_of_block[block + 1]; ++node)
        coarse.first_child[node] = 0;
      for (const int member : members)
        ++coarse.first_child[coarse.parents[member] += coarse.first_of_block[block]];
    });
    coarse.children = HostArray<int>(to_starts(coarse.first_child, coarse.nodes));
    for_each_block(coarse, [&, listed = std::vector<int>()](std::int64_t block,
                                                            const std::vector<int>& members) mutable {
      const int first = coarse.first_of_block[block];
      listed.assign(coarse.first_of_block[block + 1] - first, 0);
      for (const int member : members) {
        const int parent = coarse.parents[member];
        coarse.children[coarse.first_child[parent] + listed[parent - first]++] = member;
      }
    });
  }

  template <class Visit>
  void for_each_finer_node(Visit visit) const {
    parallel_ranges(finer_.size(), 32 * kGrain, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t node = begin; node < end; ++node) visit(node);
    });
  }

  /// Gives each block's finer nodes, ascending, but for the pinned ones.
  /// Each range of blocks gets a copy of `visit`, so it may hold scratch space.
  template <class Visit>
  void for_each_block(const Network& coarse, const Visit& visit) const {
    parallel_ranges(coarse.blocks.cells(), kGrain, [&](std::int64_t begin, std::int64_t end) {
      Visit own = visit;
      std::vector<int> members;
      for (auto block = static_cast<int>(begin); block < end; ++block) {
        members.clear();
        const Cell corner{block % coarse.blocks.width * 2, block / coarse.blocks.width * 2};
        for (int y = corner.y; y < std::min(corner.y + 2, finer_.blocks().height); ++y) {
          for (int x = corner.x; x < std::min(corner.x + 2, finer_.blocks().width); ++x) {
            for (auto [node, last] = finer_.block(x, y); node < last; ++node) {
              if (!is_pinned(node)) members.push_back(node);
            }
          }
        }
        own(block, members);
      }
    });
  }

  /// Smoothing solves a node that is tied to given temperatures, and in a group it would pin the others too.
  [[nodiscard]] bool is_pinned(int node) const {
    if (finer_.is_plain(node)) return false;
    double stiffness = 0;
    const double leak = finer_.for_each_link(node, [&](int /*other*/, double link) { stiffness += link; });
    return leak >= kPinningLeak * stiffness;
  }

  /// Gives each coarse node's links and leak: the sums of its children's.
  template <class Visit>
  void for_each_node(const Network& coarse, Visit visit) const {
    parallel_ranges(coarse.nodes, kGrain, [&](std::int64_t begin, std::int64_t end) {
      Links links;
      for (auto node = static_cast<int>(begin); node < end; ++node) {
        links.clear();
        double leak = 0;
        for (int child = coarse.first_child[node]; child < coarse.first_child[node + 1]; ++child) {
          const double own_leak = finer_.for_each_link(coarse.children[child], [&](int other, double link) {
            const int neighbour = coarse.parents[other];
            if (neighbour == coarse.nodes) leak += link;
            if (neighbour == node || neighbour == coarse.nodes) return;
            const auto found = std::ranges::find(links, neighbour, &Links::value_type::first);
            (found != links.end() ? *found : links.emplace_back(neighbour, 0)).second += link;
          });
          leak += own_leak;
        }
        visit(node, links, leak);
      }
    });
  }

  const Finer& finer_;
};

}  // namespace

std::vector<Network> coarsen(const Body& body) {
  const Cells cells(body);
  std::vector<Network> levels;
  levels.push_back(Coarsener(cells).group(kThreshold));
  Coarsener(cells).link(levels[0], kSoftening);  // conjugate gradients stand in for its second visit
  double threshold = kThreshold;
  for (int doublings = 0; levels.back().nodes > kDirectNodes;) {
    const Nodes finer(levels.back());
    Network coarse = Coarsener(finer).group(threshold);
    const bool has_shrunk = coarse.nodes * kLeastShrinking <= static_cast<double>(finer.size());
    coarse.is_visited_twice = has_shrunk && doublings++ < kMostDoublings;
    // Once one block holds everything, only weaker links can shrink the levels further.
    if (!has_shrunk && coarse.blocks.cells() == 1) threshold /= 2;
    Coarsener(finer).link(coarse, coarse.is_visited_twice ? kSoftening : 1);
    levels.push_back(std::move(coarse));
  }
  return levels;
}

}  // namespace gridkiln::conduction
