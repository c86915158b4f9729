#include "kernels/conduction/grouping.hpp"

#include <algorithm>
#include <tuple>

namespace gridkiln::conduction {
namespace {

/// In units of its stiffest node, so that poor conductors join a good one freely.
constexpr double kLargestGroup = 4.5;

}  // namespace

void Grouping::clear() {
  nodes_.clear();
  links_.clear();
}

void Grouping::add_node(double stiffness) {
  nodes_.push_back({static_cast<int>(nodes_.size()), stiffness, stiffness});
}

void Grouping::add_link(int first, int second, double conductance) {
  links_.push_back({first, second, conductance});
}

int Grouping::form_groups(double threshold) {
  while (join_strongest_first(threshold)) add_up_links();
  int groups = 0;
  for (int node = 0; node < std::ssize(nodes_); ++node)
    nodes_[node].number = nodes_[node].leader == node ? groups++ : nodes_[leader_of(node)].number;
  return groups;
}

int Grouping::leader_of(int node) const {
  while (nodes_[node].leader != node) node = nodes_[node].leader;
  return node;
}

double Grouping::strength(const Link& link) const {
  return link.conductance / nodes_[leader_of(link.first)].stiffness +
         link.conductance / nodes_[leader_of(link.second)].stiffness;
}

// The orders here are total, so that no sorting algorithm's habits reach the results.
bool Grouping::join_strongest_first(double threshold) {
  for (Link& link : links_) link.strength = strength(link);
  std::erase_if(links_, [](const Link& link) { return !(link.strength > 0); });
  std::ranges::sort(links_, {},
                    [](const Link& link) { return std::tuple{-link.strength, link.first, link.second}; });
  bool has_joined = false;
  for (const Link& link : links_) {
    const int leader = std::min(leader_of(link.first), leader_of(link.second));
    Node& kept = nodes_[leader];
    Node& joined = nodes_[std::max(leader_of(link.first), leader_of(link.second))];
    const double stiffest = std::max(kept.stiffest, joined.stiffest);
    if (&kept == &joined || strength(link) < threshold ||
        kept.stiffness + joined.stiffness > kLargestGroup * stiffest)
      continue;
    kept = {leader, kept.stiffness + joined.stiffness, stiffest};
    joined.leader = leader;
    has_joined = true;
  }
  return has_joined;
}

void Grouping::add_up_links() {
  for (Link& link : links_) {
    const int first = leader_of(link.first);
    const int second = leader_of(link.second);
    link = {std::min(first, second), std::max(first, second), link.conductance};
  }
  std::erase_if(links_, [](const Link& link) { return link.first == link.second; });
  std::ranges::sort(links_, {},
                    [](const Link& link) { return std::tuple{link.first, link.second, link.conductance}; });
  std::size_t kept = 0;
  for (const Link link : links_) {
    if (kept > 0 && links_[kept - 1].first == link.first && links_[kept - 1].second == link.second) {
      links_[kept - 1].conductance += link.conductance;
    } else {
      links_[kept++] = link;
    }
  }
  links_.resize(kept);
}

}  // namespace gridkiln::conduction
