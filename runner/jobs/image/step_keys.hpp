#pragma once

// The steps that reach beyond one page: to other images, the rest of a stack, or a table.
#include "runner/jobs/image/settings.hpp"

namespace gridkiln::config {

std::vector<Key> reaching_steps();
Key reduce_key();

/// Nothing for another step.
std::optional<ChainStep> read_reaching_step(const Entry& step);
Reduce read_reduce(const Node& reduce);

/// Reports the names that are kept twice, or used before they are kept.
void check_kept_names(const Node& chain, Diagnostics& diagnostics);

}  // namespace gridkiln::config
