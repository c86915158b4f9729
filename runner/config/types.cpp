#include "runner/config/types.hpp"

#include <algorithm>
#include <utility>

#include "runner/base/mapped.hpp"
#include "runner/base/text/characters.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/config/schema.hpp"

namespace gridkiln::config {
namespace {

std::string describe_value(const Node& node) {
  if (node.is_scalar()) return quote(node.text);
  if (node.kind == Node::Kind::list) return "a list of " + std::to_string(node.items.size());
  return node.kind == Node::Kind::map ? "a map" : "empty";
}

class ByForm final : public Type {
 public:
  explicit ByForm(Forms forms) : forms_(std::move(forms)) {
    for (const TypePtr& form : {forms_.scalar, forms_.map, forms_.list}) {
      if (form && std::ranges::count(all_, form) == 0) all_.push_back(form);
    }
  }

  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    const Type* form = form_of(*node);
    return form != nullptr ? resolver.resolve(*form, node, key) : refuse(*node, key, resolver);
  }
  [[nodiscard]] std::string describe() const override { return join(mapped(all_, &Type::describe), ", or "); }
  [[nodiscard]] Schema schema(SchemaPart part) const override {
    const auto schema_of = [&](const TypePtr& form) { return form ? form->schema(part) : Schema(); };
    return any_of({forms_.scalar == forms_.map ? Schema() : scalar_forms(schema_of(forms_.scalar)),
                   schema_of(forms_.map), schema_of(forms_.list)});
  }
  [[nodiscard]] bool takes_scalars() const override { return forms_.scalar != nullptr; }

  [[nodiscard]] const Type* child(std::string_view key) const override {
    const TypePtr& form = parse_number<std::size_t>(key) ? forms_.list : forms_.map;
    return form ? form->child(key) : nullptr;
  }
  [[nodiscard]] NodePtr longhand(const NodePtr& node, std::string_view key) const override {
    return node->is_scalar() && forms_.map && forms_.map->child(key) != nullptr ? make_map(node->where, {})
                                                                                : node;
  }

 private:
  [[nodiscard]] const Type* form_of(const Node& node) const {
    return (node.is_scalar()                ? forms_.scalar
            : node.kind == Node::Kind::list ? forms_.list
                                            : forms_.map)
        .get();
  }

  Forms forms_;
  std::vector<TypePtr> all_;
};

}  // namespace

TypePtr by_form(Forms forms) { return std::make_shared<ByForm>(std::move(forms)); }

NodePtr Resolver::resolve(const Type& type, const NodePtr& node, std::string_view key) {
  if (node->is_broken) return share({.where = node->where, .is_broken = true});  // the reader has said why
  if (node->is_rebuilt) return type.resolve(node, key, *this);
  const std::pair request{&type, node};
  if (const auto found = known_.find(request); found != known_.end()) {
    for (const Warning& warning : found->second.warnings) diagnostics_.warn_again(warning);
    return found->second.node;
  }
  const std::vector<Warning>& warnings = diagnostics_.waiting_warnings();
  const std::ptrdiff_t earlier = std::ssize(warnings);
  NodePtr resolved = type.resolve(node, key, *this);
  // An alias may be used many times over at each depth, and must not multiply its warnings.
  Resolved known{resolved, {warnings.begin() + earlier, warnings.end()}};
  std::ranges::sort(known.warnings);
  known.warnings.erase(std::ranges::unique(known.warnings).begin(), known.warnings.end());
  known_[request] = std::move(known);
  return resolved;
}

NodePtr Resolver::fail(const Location& where, const std::string& message) {
  diagnostics_.add(where, message);
  return share({.where = where, .is_broken = true});
}

void Resolver::warn_if_odd(const Location& where, std::string_view name) {
  if (where.source->is_generated) return;
  if (const std::optional<OddCharacter> odd = oddity_in_name(name))
    warn(where, quote(name) + " is taken as it stands, but holds " + odd->description);
}

NodePtr Type::refuse(const Node& node, std::string_view key, Resolver& resolver) const {
  return refuse(node, key, resolver, odd_character_hint(node.text));
}

NodePtr Type::refuse(const Node& node, std::string_view key, Resolver& resolver,
                     const std::string& hint) const {
  return resolver.fail(
      node.where, fmt::format("{} must be {}, but is {}{}", key, describe(), describe_value(node), hint));
}

}  // namespace gridkiln::config
