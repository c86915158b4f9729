#pragma once

// The immutable, located tree that job files are read into. Beyond a kind's keys, code sees typed settings.
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runner/config/diagnostics.hpp"
#include "runner/config/job.hpp"

namespace gridkiln::config {

struct Node;
using NodePtr = std::shared_ptr<const Node>;

struct Entry {
  std::string key;
  Location where;
  NodePtr value;
};

struct Node {
  /// A file has only `text` scalars. Resolving against a type turns them into the kinds after it.
  enum class Kind : std::uint8_t { empty, list, map, text, number, file };

  Kind kind = Kind::empty;
  Location where;
  std::string text = {};
  std::vector<NodePtr> items = {};
  std::vector<Entry> entries = {};
  bool is_broken = false;   // it, or something in it, has been reported as wrong
  bool has_files = false;   // it is a file, or holds one
  bool is_rebuilt = false;  // made for one override, so not worth remembering
  bool is_implied = false;  // not written for its key, but filled in from a default or a short form
  bool is_place = false;    // it says where inputs lie, which is no part of the identity

  [[nodiscard]] bool is_scalar() const { return kind >= Kind::text; }
  [[nodiscard]] const Entry* entry(std::string_view key) const;
  [[nodiscard]] const Node* find(std::string_view key) const;

  /// The value of a key that is there, unless resolving failed for it.
  [[nodiscard]] const Node* valid(std::string_view key) const;

  // For resolved nodes, whose keys and types are known.
  const Node& operator[](std::string_view key) const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::int64_t whole() const;
  [[nodiscard]] int small_whole() const { return static_cast<int>(whole()); }
};

NodePtr share(Node node);
NodePtr make_text(const Location& where, std::string text);
NodePtr make_map(const Location& where, std::vector<Entry> entries);

/// The one spelling that identities are hashed in, which no JSON library has: compact, with numbers as
/// Decimal writes them and control characters as \u00XX. Files keep their paths without a `name_file`.
std::string to_json(const Node& node, const FileNamer& name_file = nullptr);

}  // namespace gridkiln::config
