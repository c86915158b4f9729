#include "runner/base/files/path_set.hpp"

#include <algorithm>
#include <map>

#include "runner/base/files/search.hpp"
#include "runner/base/text/strings.hpp"

namespace gridkiln {
namespace {

/// The runs of plain characters in a component. Sets in brackets have a grammar of their own, so nothing
/// between the first and the last bracket counts.
std::vector<std::string> plain_pieces(const std::string& component) {
  std::vector<std::string> pieces(1);
  for (std::size_t at = 0; at < component.size(); ++at) {
    const char c = component[at];
    if (c == '[' && component.rfind(']') != std::string::npos) at = std::max(at, component.rfind(']'));
    if (c == '*' || c == '?' || c == '[') {
      pieces.emplace_back();
    } else {
      pieces.back() += c == '\\' && at + 1 < component.size() ? component[++at] : c;
    }
  }
  for (std::string& piece : pieces) piece = lower_case(piece);
  return pieces;
}

}  // namespace

PathSet::PathSet(const std::vector<std::string>& patterns) {
  std::map<std::pair<std::size_t, std::string>, std::size_t> children;
  for (const std::string& pattern : patterns) {
    std::size_t node = 0;
    for (const std::string& component : split(pattern, '/')) {
      const auto [child, is_new] = children.emplace(std::pair{node, component}, nodes_.size());
      if (is_new) nodes_.push_back({component});
      node = child->second;
    }
    nodes_[node].ends_a_pattern = true;
  }
  // A child goes by the piece that the fewest others have: `.png` would not tell them apart.
  std::unordered_map<std::string, int> uses;
  for (const Node& node : nodes_) {
    for (const std::string& piece : plain_pieces(node.component)) ++uses[piece];
  }
  for (const auto& [place, child] : children) {
    Node& parent = nodes_[place.first];
    if (place.second == "**") {
      parent.any_depth = child;
      continue;
    }
    const std::string rarest =
        std::ranges::min(plain_pieces(place.second), {},
                         [&](const std::string& piece) { return std::pair{piece.empty(), uses[piece]}; });
    parent.by_text.emplace(rarest, child);
    parent.text_lengths.insert(rarest.size());
  }
}

void PathSet::reach(std::size_t node, std::set<std::size_t>& reached) const {
  if (reached.insert(node).second && nodes_[node].any_depth != 0) reach(nodes_[node].any_depth, reached);
}

bool PathSet::contains(const std::string& path) const {
  if (nodes_.size() == 1) return false;
  std::set<std::size_t> reached;
  reach(0, reached);
  for (const std::string& name : split(path, '/')) {
    const std::string lower = lower_case(name);
    std::set<std::size_t> next;
    for (const std::size_t index : reached) {
      const Node& node = nodes_[index];
      if (node.component == "**") reach(index, next);
      for (const std::size_t length : node.text_lengths) {
        for (std::size_t at = 0; at + length <= lower.size() && (at == 0 || length > 0); ++at) {
          const auto [first, last] = node.by_text.equal_range(lower.substr(at, length));
          for (auto child = first; child != last; ++child) {
            if (name_matches(nodes_[child->second].component, name)) reach(child->second, next);
          }
        }
      }
    }
    reached = std::move(next);
    if (std::ranges::any_of(reached, [&](std::size_t index) { return nodes_[index].ends_a_pattern; }))
      return true;
  }
  return false;
}

}  // namespace gridkiln
