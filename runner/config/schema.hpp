#pragma once

// What the descriptors share in writing a JSON Schema, draft 7. A descriptor's schema is one form, or a
// flat `anyOf` of forms; the form of a map has `additionalProperties`, and that of a list `items`.
#include <nlohmann/json.hpp>

#include "runner/config/types.hpp"

namespace gridkiln::config {

/// Takes a value of any of the forms. A null among them is left out.
Schema any_of(const std::vector<Schema>& schemas);

/// Without the forms that are maps or lists; null if none is left.
Schema scalar_forms(const Schema& schema);

/// Any scalar, for names and paths: other readers take `no` for a truth value and `2030-01-31` for a date.
Schema any_scalar();

/// `type`, or also nothing at all, as after a key whose line ends at the colon.
Schema type_or_empty(const char* type, bool may_be_empty = true);

/// Whether a key may be given no value.
bool takes_empty(const Schema& schema);

/// A value as it was written, such as a default.
Schema plain_value(const Node& node);

/// A regular expression for the dotted paths into a value, from the empty one on.
std::string paths_pattern(const Schema& schema);

/// The whole schema of a job file, as text.
std::string schema_document(const Type& job);

}  // namespace gridkiln::config
