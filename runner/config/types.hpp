#pragma once

// Descriptors of what a job file may say. One descriptor checks a value, fills in its defaults, and
// describes it for the reference and the schema, so that these cannot disagree.
#include <limits>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "runner/config/decimal.hpp"
#include "runner/config/node.hpp"

namespace gridkiln::config {

class Type;
using TypePtr = std::shared_ptr<const Type>;

using Schema = nlohmann::ordered_json;

/// A JSON Schema comes in two parts, because the second holds only for a job without a sweep.
enum class SchemaPart : std::uint8_t {
  values,  // what each key takes, with its help and default
  needs,   // which keys may not be left out
};

/// Turns nodes as they were written into resolved ones: one spelling, every default, absolute paths.
class Resolver {
 public:
  explicit Resolver(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  /// `key` names the value in messages. The points of a sweep share what they have in common.
  NodePtr resolve(const Type& type, const NodePtr& node, std::string_view key);

  /// Reports a mistake, and returns the broken node that stands for the value.
  NodePtr fail(const Location& where, const std::string& message);
  void warn(const Location& where, const std::string& message) { diagnostics_.warn(where, message); }

  /// Warns if a name or path of the user's choice holds an odd character.
  void warn_if_odd(const Location& where, std::string_view name);

 private:
  struct Resolved {
    NodePtr node;
    std::vector<Warning> warnings;  // for every job that shares the node
  };

  Diagnostics& diagnostics_;
  std::map<std::pair<const Type*, NodePtr>, Resolved> known_;
};

class Type {
 public:
  virtual ~Type() = default;
  virtual NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const = 0;

  /// Completes the sentence "it must be ...".
  [[nodiscard]] virtual std::string describe() const = 0;

  /// Takes all that `resolve` does, however a YAML reader types the scalars. See schema.hpp.
  [[nodiscard]] virtual Schema schema(SchemaPart part) const = 0;

  /// False if only a list or a map will do.
  [[nodiscard]] virtual bool takes_scalars() const { return true; }

  /// For overrides: the type under `key`, if there is one.
  [[nodiscard]] virtual const Type* child(std::string_view /*key*/) const { return nullptr; }

  /// For overrides: a short form written out, so that `key` can be set in it.
  [[nodiscard]] virtual NodePtr longhand(const NodePtr& node, std::string_view /*key*/) const { return node; }

 protected:
  NodePtr refuse(const Node& node, std::string_view key, Resolver& resolver) const;
  NodePtr refuse(const Node& node, std::string_view key, Resolver& resolver, const std::string& hint) const;
};

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

struct Bounds {
  double min = -kUnbounded;
  double max = kUnbounded;
  bool excludes_min = false;
  const char* reason = nullptr;  // why the bounds are what they are
};

TypePtr whole_number(Wide min, Wide max);
TypePtr number(Bounds bounds = {});
/// Resolved, its text is true or false.
TypePtr flag();
TypePtr one_of(std::vector<std::string> words);

/// One of `words`, or else a value of `other`.
TypePtr word_or(std::vector<std::string> words, TypePtr other);

/// Takes a value as the type for its form, of which each may be null. An empty value counts as a map.
struct Forms {
  TypePtr scalar = nullptr;
  TypePtr map = nullptr;
  TypePtr list = nullptr;
};
TypePtr by_form(Forms forms);

/// Any text of the user's choice.
TypePtr any_name();

/// Text that can name a file or folder, which is `what` in messages.
TypePtr plain_name(std::string what = "a folder");

/// A file whose contents are part of the job.
TypePtr input_file();

/// A file that only says where to find work, and whose contents are no part of the job.
TypePtr list_file();
TypePtr folder_path();

/// A file, folder or glob. Resolved, it is absolute, and a backslash marks what is meant literally.
TypePtr search_pattern();

struct ListShape {
  std::size_t min = 0;
  std::size_t max = std::numeric_limits<std::size_t>::max();
  bool takes_bare_item = false;
};

TypePtr list_of(TypePtr item, ListShape shape = {});

/// A map from names of the user's choice.
TypePtr dictionary_of(TypePtr value);

struct Key {
  std::string key;
  TypePtr type;
  std::string help;
  std::string fallback;  // YAML; empty for none
  bool is_required = false;
};

Key required(std::string key, TypePtr type, std::string help = "");
Key optional(std::string key, TypePtr type, std::string help = "");
Key defaulted(std::string key, TypePtr type, std::string fallback, std::string help = "");

/// Checks what no single field can. Returns the mistake, or an empty string. Sees only valid maps.
using MapCheck = std::function<std::string(const Node& resolved)>;

struct MapRules {
  /// At most one of these may be given. With none, the default of one applies.
  std::vector<std::string> alternatives = {};
  bool needs_alternative = false;
  std::string bare_key = {};  // a bare scalar is short for {bare_key: scalar}
  MapCheck check = nullptr;
  /// Changes what depends on several keys, in a map that may be partly broken.
  std::function<void(Node& resolved)> adjust = nullptr;
};

TypePtr map_with(std::vector<Key> fields, MapRules rules = {});

/// `[low, high]`, ascending.
TypePtr interval();

}  // namespace gridkiln::config
