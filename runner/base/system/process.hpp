#pragma once

#include <string>
#include <vector>

namespace gridkiln {

/// Runs a program from the PATH, without a shell, and returns its standard output. Throws unless it succeeds.
std::string output_of(const std::vector<std::string>& command);

/// The command that starts this program again.
std::string own_program();

}  // namespace gridkiln
