#include "runner/cli/commands.hpp"

int main(int argc, char** argv) { return static_cast<int>(gridkiln::run_command_line(argc, argv)); }
