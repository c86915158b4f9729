#include "runner/cli/commands.hpp"

namespace gridkiln {

ExitCode schema_command() {
  print(job_format().schema());
  return ExitCode::done;
}

}  // namespace gridkiln
