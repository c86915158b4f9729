// The descriptors of maps.
#include <algorithm>
#include <utility>

#include "runner/base/text/characters.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/config/schema.hpp"
#include "runner/config/yaml_reader.hpp"

namespace gridkiln::config {

namespace {

void add_resolved(Node& map, const std::string& key, const Location& where, NodePtr value) {
  map.is_broken |= value->is_broken;
  map.entries.push_back({key, where, std::move(value)});
}

class Dictionary final : public Type {
 public:
  explicit Dictionary(TypePtr value) : value_(std::move(value)) {}

  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    if (node->kind != Node::Kind::map && node->kind != Node::Kind::empty) return refuse(*node, key, resolver);
    Node map{.kind = Node::Kind::map, .where = node->where};
    for (const Entry& entry : node->entries) {
      resolver.warn_if_odd(entry.where, entry.key);
      add_resolved(map, entry.key, entry.where, resolver.resolve(*value_, entry.value, entry.key));
    }
    return share(std::move(map));
  }
  [[nodiscard]] std::string describe() const override {
    return "a map of names, each to " + value_->describe();
  }
  [[nodiscard]] Schema schema(SchemaPart part) const override {
    Schema map = type_or_empty("object");
    map["additionalProperties"] = value_->schema(part);
    return map;
  }
  [[nodiscard]] bool takes_scalars() const override { return false; }
  [[nodiscard]] const Type* child(std::string_view /*key*/) const override { return value_.get(); }

 private:
  TypePtr value_;
};

NodePtr written_default(const Key& field, Diagnostics& diagnostics) {
  static const auto kSource = std::make_shared<const Origin>(Origin{"a default", "/"});
  const std::vector<NodePtr> values = read_yaml(field.fallback, kSource, diagnostics, false);
  return values.empty() ? nullptr : values[0];
}

Schema key_schema(const Key& field, SchemaPart part) {
  const Schema value = field.type->schema(part);
  const bool is_scalar = scalar_forms(value) == value;
  if (part == SchemaPart::needs) return is_scalar ? Schema(true) : value;
  // Editors show the description, and not the bounds.
  Schema described{
      {"description", field.help + (is_scalar ? "\n\nTakes " + field.type->describe() + "." : "")}};
  Diagnostics none;
  if (const NodePtr fallback = written_default(field, none)) described["default"] = plain_value(*fallback);
  described.update(value);
  return described;
}

class FixedMap final : public Type {
 public:
  FixedMap(std::vector<Key> fields, MapRules rules) : fields_(std::move(fields)), rules_(std::move(rules)) {
    Diagnostics diagnostics;
    Resolver resolver(diagnostics);
    for (const Key& field : fields_) {
      keys_.push_back(field.key);
      const NodePtr fallback = written_default(field, diagnostics);
      defaults_.push_back(fallback ? resolver.resolve(*field.type, fallback, field.key) : nullptr);
    }
    diagnostics.throw_if_any();
  }

  NodePtr resolve(const NodePtr& written, std::string_view key, Resolver& resolver) const override {
    const NodePtr node = longhand(written, "");
    if (node->kind != Node::Kind::map && node->kind != Node::Kind::empty) return refuse(*node, key, resolver);
    Node map{.kind = Node::Kind::map, .where = node->where};
    map.entries.reserve(fields_.size());
    const auto fail = [&](const Location& where, const std::string& message) {
      map.is_broken = resolver.fail(where, message)->is_broken;
    };

    std::string hints;  // a key that was misspelt is not reported as missing too
    bool has_odd_key = false;
    const Entry* alternative = nullptr;
    for (const Entry& entry : node->entries) {
      if (child(entry.key) == nullptr) {
        const std::string hint = hint_for(entry.key);
        fail(entry.where, "unknown key " + quote(entry.key) + hint);
        hints += hint;
        has_odd_key |= !odd_character_hint(entry.key).empty();
      } else if (is_alternative(entry.key) && std::exchange(alternative, &entry) != nullptr) {
        fail(entry.where, std::string(key) + " takes only one of " + join(rules_.alternatives, ", "));
      }
    }
    if (rules_.needs_alternative && alternative == nullptr && hints.empty()) {
      fail(node->where, std::string(key) + " needs one of " + join(rules_.alternatives, ", "));
    }

    for (std::size_t index = 0; index < fields_.size(); ++index) {
      const Key& field = fields_[index];
      if (const Entry* entry = node->entry(field.key)) {
        const std::string_view as_written =
            written->is_scalar() ? key : field.key;  // a short form has no key of its own
        add_resolved(map, field.key, entry->where, resolver.resolve(*field.type, entry->value, as_written));
      } else if (defaults_[index] && (alternative == nullptr || !is_alternative(field.key))) {
        add_resolved(map, field.key, node->where, defaults_[index]);
      } else if (field.is_required && !has_odd_key && hints.find(quote(field.key)) == std::string::npos) {
        fail(node->where, fmt::format("{} needs {}, {}", key, quote(field.key), field.type->describe()));
      }
    }
    if (rules_.adjust) rules_.adjust(map);
    if (!map.is_broken && rules_.check) {
      if (const std::string mistake = rules_.check(map); !mistake.empty()) fail(node->where, mistake);
    }
    return share(std::move(map));
  }

  [[nodiscard]] std::string describe() const override { return "a map {" + join(keys_, ", ") + "}"; }

  [[nodiscard]] Schema schema(SchemaPart part) const override {
    const Schema rules = part == SchemaPart::needs ? needed_keys() : exclusive_keys();
    Schema map = type_or_empty("object", part == SchemaPart::values || rules.empty());
    map["properties"] = Schema::object();
    for (const Key& field : fields_) map["properties"][field.key] = key_schema(field, part);
    map["additionalProperties"] = false;
    map.update(rules);
    return rules_.bare_key.empty() ? map : any_of({map, scalar_forms(child(rules_.bare_key)->schema(part))});
  }

  [[nodiscard]] bool takes_scalars() const override { return !rules_.bare_key.empty(); }

  [[nodiscard]] const Type* child(std::string_view key) const override {
    const auto found = std::ranges::find(fields_, key, &Key::key);
    return found != fields_.end() ? found->type.get() : nullptr;
  }

  [[nodiscard]] NodePtr longhand(const NodePtr& node, std::string_view key) const override {
    if (!node->is_scalar() || rules_.bare_key.empty()) return node;
    if (is_alternative(key)) return make_map(node->where, {});
    return make_map(node->where, {{rules_.bare_key, node->where, node}});
  }

 private:
  [[nodiscard]] Schema needed_keys() const {
    Schema rules = Schema::object();
    for (const Key& field : fields_) {
      if (field.is_required) rules["required"].push_back(field.key);
    }
    if (!rules_.needs_alternative) return rules;
    for (const std::string& key : rules_.alternatives)
      rules["allOf"][0]["anyOf"].push_back({{"required", {key}}});
    return rules;
  }

  [[nodiscard]] Schema exclusive_keys() const {
    Schema rules = Schema::object();
    const std::vector<std::string>& keys = rules_.alternatives;
    for (auto key = keys.begin(); key != keys.end(); ++key) {
      for (auto later = key + 1; later != keys.end(); ++later)
        rules["dependencies"][*key]["properties"][*later] = false;
    }
    return rules;
  }

  [[nodiscard]] bool is_alternative(std::string_view key) const {
    return std::ranges::find(rules_.alternatives, key) != rules_.alternatives.end();
  }

  [[nodiscard]] std::string hint_for(const std::string& key) const {
    const std::size_t mark = key.find_first_of(":=");
    if (mark == std::string::npos || !odd_character_hint(key).empty())
      return suggest(key, keys_) + place_hint(key);
    if (key[mark] == '=') return std::string("; ") + kNoEqualsSign;
    return "; put a space after the colon of " + quote(key.substr(0, mark));
  }

  /// For a key that lacks its indentation, or the start of its path.
  [[nodiscard]] std::string place_hint(const std::string& key) const {
    std::vector<std::string> owners;
    for (const Key& field : fields_) {
      const bool takes_any_key = field.type->child("") != nullptr;
      if (!takes_any_key && field.type->child(key) != nullptr) owners.push_back(field.key);
    }
    return owners.empty() ? "" : " (it belongs under " + join(owners, " or ") + ")";
  }

  std::vector<Key> fields_;
  MapRules rules_;
  std::vector<std::string> keys_;
  std::vector<NodePtr> defaults_;
};

}  // namespace

TypePtr dictionary_of(TypePtr value) { return std::make_shared<Dictionary>(std::move(value)); }

TypePtr map_with(std::vector<Key> fields, MapRules rules) {
  return std::make_shared<FixedMap>(std::move(fields), std::move(rules));
}

Key required(std::string key, TypePtr type, std::string help) {
  return {std::move(key), std::move(type), std::move(help), "", true};
}

Key optional(std::string key, TypePtr type, std::string help) {
  return defaulted(std::move(key), std::move(type), "", std::move(help));
}

Key defaulted(std::string key, TypePtr type, std::string fallback, std::string help) {
  return {std::move(key), std::move(type), std::move(help), std::move(fallback), false};
}

}  // namespace gridkiln::config
