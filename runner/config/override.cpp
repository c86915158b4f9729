#include "runner/config/override.hpp"

#include <algorithm>

#include "runner/base/files/paths.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/config/yaml_reader.hpp"

namespace gridkiln::config {
namespace {

/// Null after reporting a path that leads nowhere. `type` is null below an unknown key; resolving reports it.
NodePtr set_below(const Override& change, std::size_t depth, NodePtr node, const Type* type,
                  Diagnostics& diagnostics) {
  if (depth == change.path.size()) return change.value;
  const std::string& key = change.path[depth];
  const NodePtr nothing = share({.where = change.where});
  if (!node) node = nothing;
  if (type != nullptr) node = type->longhand(node, key);
  const auto fail = [&](const std::string& cause) {
    diagnostics.add(change.where, fmt::format("cannot set {}: {}{}", join(change.path, "."),
                                              change.path[depth - 1], cause));
    return nullptr;
  };
  if (node->is_scalar()) return fail(" is a single value, with no " + quote(key) + " in it");

  Node copy = *node;
  copy.is_rebuilt = true;
  NodePtr* slot = nullptr;
  if (copy.kind == Node::Kind::list) {
    const std::size_t limit = copy.items.size() + (depth + 1 == change.path.size() ? 1 : 0);
    const std::size_t index = parse_number<std::size_t>(key).value_or(limit);
    if (index >= limit) {
      return fail(
          fmt::format(" is a list of {}, counted from 0, with no item {}", copy.items.size(), quote(key)));
    }
    copy.items.resize(std::max(copy.items.size(), index + 1));
    slot = &copy.items[index];
  } else {
    copy.kind = Node::Kind::map;
    const auto found = std::ranges::find(copy.entries, key, &Entry::key);
    slot = found != copy.entries.end() ? &found->value
                                       : &copy.entries.emplace_back(Entry{key, change.where, nullptr}).value;
  }
  *slot = set_below(change, depth + 1, *slot, type != nullptr ? type->child(key) : nullptr, diagnostics);
  return *slot ? share(std::move(copy)) : nullptr;
}

}  // namespace

std::optional<Override> parse_override(const std::string& assignment, Diagnostics& diagnostics) {
  const Location where{std::make_shared<const Origin>(Origin{"--set " + assignment, working_directory()})};
  const std::size_t equals = assignment.find('=');
  std::vector<std::string> path = split(std::string_view(assignment).substr(0, equals), '.');
  if (equals == std::string::npos || std::ranges::count(path, "") != 0 || path.size() > kMaxNesting) {
    diagnostics.add(where, "expected PATH=VALUE, as in heat.k=0.1");
    return std::nullopt;
  }
  const std::vector<NodePtr> values =
      read_yaml(assignment.substr(equals + 1), where.source, diagnostics, false);
  if (values.size() != 1) {
    diagnostics.add(where, "expected one YAML value after the =");
    return std::nullopt;
  }
  // The keys of a sweep have dots of their own.
  if (path.size() > 2 && path[0] == "sweep") path = {path[0], join({path.begin() + 1, path.end()}, ".")};
  return Override{std::move(path), where, values[0]};
}

NodePtr apply(const Override& change, const NodePtr& node, const Type& type, Diagnostics& diagnostics) {
  NodePtr changed = set_below(change, 0, node, &type, diagnostics);
  return changed ? changed : node;
}

}  // namespace gridkiln::config
