#pragma once

#include "runner/cli/commands.hpp"

namespace gridkiln {

/// Parses, runs the command, and reports whatever goes wrong.
ExitCode run_command_line(int argc, char** argv);

}  // namespace gridkiln
