#pragma once

#include "runner/config/node.hpp"

namespace gridkiln::config {

/// Reads every document that is not empty, with aliases shared and `<<` merged. Gives none after a syntax
/// error or a broken limit. With `with_lines` false, locations name the source alone.
std::vector<NodePtr> read_yaml(std::string_view bytes, const std::shared_ptr<const Origin>& source,
                               Diagnostics& diagnostics, bool with_lines = true);

}  // namespace gridkiln::config
