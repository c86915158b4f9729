#pragma once

#include <vector>

namespace gridkiln::conduction {

/// Divides the nodes of one block into groups whose temperatures move together. Reusable.
class Grouping {
 public:
  void clear();

  /// `stiffness` is the sum of all of its links, those that leave the block included.
  void add_node(double stiffness);

  /// Nodes are numbered as they are added.
  void add_link(int first, int second, double conductance);

  /// Joins two groups if the link between them is at least `threshold` times their stiffnesses in series:
  /// otherwise smoothing could not remove a difference between them. Returns the number of groups.
  int form_groups(double threshold);

  /// From 0, in the order of the groups' first nodes.
  [[nodiscard]] int group_of(int node) const { return nodes_[node].number; }

 private:
  struct Node {
    int leader;
    double stiffness;  // for a leader, of its group
    double stiffest;
    int number = 0;
  };
  struct Link {
    int first;
    int second;
    double conductance;
    double strength = 0;
  };

  [[nodiscard]] int leader_of(int node) const;
  [[nodiscard]] double strength(const Link& link) const;
  bool join_strongest_first(double threshold);
  void add_up_links();

  std::vector<Node> nodes_;
  std::vector<Link> links_;
};

}  // namespace gridkiln::conduction
