#include "runner/base/system/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/mapped.hpp"

namespace gridkiln {

std::string output_of(const std::vector<std::string>& command) {
  std::vector<char*> arguments =
      mapped(command, [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  arguments.push_back(nullptr);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw FileError("run", command[0], errno);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string output;
  std::array<char, 4096> block{};
  for (ssize_t got = 0; (got = read(ends[0], block.data(), block.size())) > 0;)
    output.append(block.data(), got);
  close(ends[0]);
  if (error != 0) throw FileError("run", command[0], error);
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0)
    throw std::runtime_error(command[0] + " failed; its message is above");
  return output;
}

std::string own_program() { return real_path("/proc/self/exe"); }

}  // namespace gridkiln
