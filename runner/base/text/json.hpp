#pragma once

// JSON as a tree whose keys keep their order.
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string_view>

namespace gridkiln {

using Json = nlohmann::ordered_json;

/// Is shown each item of the outermost object's lists, with the key. True leaves the item out of the tree.
using ItemTaker = std::function<bool(const std::string& key, const Json& item)>;

/// Nothing for text that is not JSON, or nests more than 64 deep: copying and printing a tree recurse.
/// Json::parse would take a time that grows with the square of an object's members.
std::optional<Json> parse_json(std::string_view text, const ItemTaker& takes = nullptr);

/// Compact, or with `indent` as in Json::dump. Stand-ins and control characters are spelt \uXXXX, as in
/// format 1.
std::string json_text(const Json& value, int indent = -1);
/// The same without line breaks, but with a space after each comma and colon.
std::string on_one_line(const Json& value);

/// JSON holds only UTF-8, and file names need not be. So each other byte goes in as U+EF00 plus its value.
std::string with_stand_ins(std::string_view bytes);
std::string restore_bytes(std::string text);

}  // namespace gridkiln
