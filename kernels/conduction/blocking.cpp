// Coarsening in blocks, on the host. Nodes lie in square blocks, of twice the side at each level, and a node
// is a group of finer nodes of its block. In one material that is a square of four.
#include <algorithm>
#include <future>
#include <utility>

#include "kernels/conduction/grouping.hpp"
#include "kernels/conduction/network.hpp"

namespace gridkiln::conduction {
namespace {

/// See Grouping::form_groups. The links within a square of one material reach 1/3 at least.
constexpr double kThreshold = 0.2;

constexpr std::int64_t kGrain = 2048;

/// A level, and which nodes each of its blocks has.
struct Blocked : Network {
  GridSize blocks;
  std::vector<int> first_of_block;
};

/// The finest level, with a block for each cell.
struct Cells : CellGraph<SquareStencil> {
  Layout layout;

  [[nodiscard]] std::int64_t size() const { return layout.cells(); }
  [[nodiscard]] GridSize blocks() const { return layout.grid; }
  [[nodiscard]] std::pair<int, int> block(int x, int y) const {
    const int cell = layout.index({x, y});
    return {cell, cell + (has(cell) ? 1 : 0)};
  }
  [[nodiscard]] bool is_plain(int cell) const { return conduction::is_plain(stencil.codes[cell]); }
};

struct Nodes : NodeGraph {
  const Blocked& level;

  [[nodiscard]] std::int64_t size() const { return level.nodes; }
  [[nodiscard]] GridSize blocks() const { return level.blocks; }
  [[nodiscard]] std::pair<int, int> block(int x, int y) const {
    const int number = y * level.blocks.width + x;
    return {level.first_of_block[number], level.first_of_block[number + 1]};
  }
  [[nodiscard]] static bool is_plain(int /*node*/) { return false; }
};

/// Turns the first `count` lengths into starts, and returns their sum, which it puts after them.
int to_starts(int* lengths, std::int64_t count) {
  int sum = 0;
  for (std::int64_t index = 0; index < count; ++index) sum += std::exchange(lengths[index], sum);
  return lengths[count] = sum;
}

template <class Finer>
class Coarsener {
 public:
  Coarsener(const Stream& host, const Finer& finer) : host_(host), finer_(finer) {}

  Blocked group(double threshold) {
    Blocked coarse;
    coarse.blocks = {divide_up(finer_.blocks().width, 2), divide_up(finer_.blocks().height, 2)};
    coarse.first_of_block.resize(coarse.blocks.cells() + 1);
    coarse.parents.reserve(host_, finer_.size());
    int* const parents = coarse.parents.data();
    for_each_finer_node([&](std::int64_t node) { parents[node] = kNone; });
    for_each_block(coarse,
                   [&, grouping = Grouping()](std::int64_t block, const std::vector<int>& members) mutable {
                     coarse.first_of_block[block] = group_block(members, threshold, grouping, parents);
                   });
    coarse.nodes = to_starts(coarse.first_of_block.data(), coarse.blocks.cells());
    list_children(coarse);
    for_each_finer_node([&](std::int64_t node) {
      if (parents[node] == kNone) parents[node] = coarse.nodes;
    });
    return coarse;
  }

 private:
  static constexpr int kNone = -1;

  /// Gives each member its group's number within the block, and returns how many groups there are.
  int group_block(const std::vector<int>& members, double threshold, Grouping& grouping, int* parents) const {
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
  void list_children(Blocked& coarse) const {
    coarse.first_child.reserve(host_, coarse.nodes + 1);
    int* const parents = coarse.parents.data();
    int* const first_child = coarse.first_child.data();
    for_each_block(coarse, [&](std::int64_t block, const std::vector<int>& members) {
      std::fill(first_child + coarse.first_of_block[block], first_child + coarse.first_of_block[block + 1],
                0);
      for (const int member : members) ++first_child[parents[member] += coarse.first_of_block[block]];
    });
    coarse.children.reserve(host_, to_starts(first_child, coarse.nodes));
    for_each_block(coarse, [&, children = coarse.children.data(), listed = std::vector<int>()](
                               std::int64_t block, const std::vector<int>& members) mutable {
      const int first = coarse.first_of_block[block];
      listed.assign(coarse.first_of_block[block + 1] - first, 0);
      for (const int member : members)
        children[first_child[parents[member]] + listed[parents[member] - first]++] = member;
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
  void for_each_block(const Blocked& coarse, const Visit& visit) const {
    parallel_ranges(coarse.blocks.cells(), kGrain, [&](std::int64_t begin, std::int64_t end) {
      Visit own = visit;
      std::vector<int> members;
      for (auto block = static_cast<int>(begin); block < end; ++block) {
        members.clear();
        const Cell corner{block % coarse.blocks.width * 2, block / coarse.blocks.width * 2};
        for (int y = corner.y; y < std::min(corner.y + 2, finer_.blocks().height); ++y) {
          for (int x = corner.x; x < std::min(corner.x + 2, finer_.blocks().width); ++x) {
            for (auto [node, last] = finer_.block(x, y); node < last; ++node) {
              if (!is_left_out(node)) members.push_back(node);
            }
          }
        }
        own(block, members);
      }
    });
  }

  [[nodiscard]] bool is_left_out(int node) const {
    if (finer_.is_plain(node)) return false;
    double stiffness = 0;
    const double leak = finer_.for_each_link(node, [&](int /*other*/, double link) { stiffness += link; });
    return is_pinned(leak, stiffness);
  }

  const Stream& host_;
  const Finer& finer_;
};

Network copied_to(const Stream& stream, Network level) {
  const auto copy = [&]<class T>(const Buffer<T>& buffer) {
    return Buffer<T>(stream, std::span<const T>(buffer.data(), buffer.size()));
  };
  if (!stream.is_gpu()) return level;
  return {level.nodes,          copy(level.first_link), copy(level.neighbours), copy(level.links),
          copy(level.leaks),    copy(level.capacities), copy(level.parents),    copy(level.first_child),
          copy(level.children), level.is_visited_twice};
}

}  // namespace

std::vector<Network> coarsen_in_blocks(const ResidentBody& resident) {
  static const Stream kHost{Device{}};
  const Body& body = resident.body;
  const Cells cells{{std::get<SquareStencil>(body.stencil())}, body.layout()};
  Blocked level = Coarsener(kHost, cells).group(kThreshold);
  link_nodes(kHost, body.stencil(), level, kSoftening);  // conjugate gradients stand in for its second visit
  double threshold = kThreshold;
  int doublings = 0;
  const auto coarsen = [&] {
    const Nodes finer{NodeGraph(level), level};
    Blocked coarse = Coarsener(kHost, finer).group(threshold);
    const bool has_shrunk = coarse.nodes * kLeastShrinking <= level.nodes;
    coarse.is_visited_twice = has_shrunk && doublings++ < kMostDoublings;
    // Once one block holds everything, only weaker links can shrink the levels further.
    if (!has_shrunk && coarse.blocks.cells() == 1) threshold /= 2;
    link_nodes(kHost, level, coarse, coarse.is_visited_twice ? kSoftening : 1);
    return coarse;
  };
  constexpr int kNodesWorthAThread = 1 << 18;
  std::vector<Network> levels;
  while (true) {
    // A large level travels to the GPU while the next is made.
    const bool overlaps = resident.stream.is_gpu() && thread_count() > 1 && level.nodes >= kNodesWorthAThread;
    std::future<Blocked> next = std::async(overlaps ? std::launch::async : std::launch::deferred, coarsen);
    levels.push_back(copied_to(resident.stream, level));
    if (level.nodes <= kDirectNodes) return levels;
    level = next.get();
  }
}

}  // namespace gridkiln::conduction
