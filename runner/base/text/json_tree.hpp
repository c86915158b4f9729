#pragma once

// JSON as a tree whose keys keep their order.
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string_view>

namespace gridkiln {

using Json = nlohmann::ordered_json;

/// Is shown each item of a list in the outermost object, with the list's key. If it returns true, the item is
/// left out of the tree.
using ItemTaker = std::function<bool(const std::string& key, const Json& item)>;

/// Nothing for text that is not JSON, or nests more than 64 deep: copying and printing a tree recurse.
/// Json::parse would take a time that grows with the square of an object's members.
std::optional<Json> parse_json(std::string_view text, const ItemTaker& takes = nullptr);

}  // namespace gridkiln
