#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gridkiln {

struct SlurmScript {
  std::string job_name;
  std::string folder;                // for the logs
  std::vector<std::string> command;  // a plain `gridkiln run`
  std::optional<int> shards;         // none for the final pass
  int ranks = 0;                     // unless 0, the command runs under srun
  bool has_gpu_a_rank = false;
  std::string gres;  // to ask for, if any
  int max_requeues = 0;
};

/// Whatever the names and words hold, they stay text.
std::string script_text(const SlurmScript& script);

std::string shell_word(const std::string& word);

}  // namespace gridkiln
