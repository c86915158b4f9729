#include "runner/cli/commands.hpp"

namespace gridkiln {

ExitCode schema_command() {
  print(job_file_schema());
  return ExitCode::done;
}

}  // namespace gridkiln
