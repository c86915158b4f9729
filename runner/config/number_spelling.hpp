#pragma once

// How people write numbers outside job files, so that a message can say what to change.
#include <optional>
#include <string>
#include <string_view>

#include "runner/config/node.hpp"

namespace gridkiln::config {

constexpr const char* kHasDecimalComma = " has a decimal comma; write a point, and no thousands separator";

bool is_digits(std::string_view text);
bool has_decimal_comma(std::string text);

/// For text that is no number: `; ` and why not, or else nothing.
std::string number_hint(std::string_view text);

/// As in 2.000, which is two.
bool has_thousands_point(std::string_view text);

/// Whether two scalars stand as in 1,5: one number to its writer, and two values inside YAML's brackets.
bool are_split_number(const Node& before, const Node& after);

/// The item where a list seems to split a number: [0,5, 1,5] and [1,000] do, but [1,2,3] does not.
std::optional<std::size_t> find_split_number(const std::vector<NodePtr>& items);

}  // namespace gridkiln::config
