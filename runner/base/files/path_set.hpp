#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace gridkiln {

/// The paths that any of some patterns name, and everything below them; see search.hpp for the patterns.
/// A test takes about as long for thousands of them as for one.
class PathSet {
 public:
  explicit PathSet(const std::vector<std::string>& patterns);
  [[nodiscard]] bool contains(const std::string& path) const;

 private:
  /// The patterns form a tree of components, in which they share their beginnings.
  struct Node {
    std::string component;
    bool ends_a_pattern = false;
    std::size_t any_depth = 0;  // the child for `**`; 0 for none

    /// The other children, by a piece of text that a name must hold to fit them, in lower case.
    std::unordered_multimap<std::string, std::size_t> by_text = {};
    std::set<std::size_t> text_lengths = {};
  };

  void reach(std::size_t node, std::set<std::size_t>& reached) const;

  std::vector<Node> nodes_{1};
};

}  // namespace gridkiln
