#include "runner/config/frozen_list.hpp"

#include "runner/base/text/json.hpp"
#include "runner/base/version.hpp"

namespace gridkiln {

namespace {

std::string json_strings(const std::vector<std::string>& texts) {
  std::string out;
  for (const std::string& text : texts) out += (out.empty() ? "" : ",") + json_string(text);
  return "[" + out + "]";
}

}  // namespace

std::string frozen_list_json(const std::vector<Job>& jobs) {
  std::string out = R"({"format":)" + std::to_string(kFormat) + R"(,"frozen_jobs":[)";
  for (const Job& job : jobs) {
    out += (&job == jobs.data() ? "\n" : ",\n") + (R"({"job":)" + job_file_json(job, job.output, nullptr));
    if (job.sweep) {
      out += R"(,"sweep":{"output":)" + json_string(job.sweep->output) + R"(,"keys":)" +
             json_strings(job.sweep->keys) + R"(,"values":)" + json_strings(job.sweep_values) + "}";
    }
    if (job.frozen_inputs) {
      out += R"(,"files":[)";
      for (const InputFile& input : *job.frozen_inputs) {
        out += (&input == job.frozen_inputs->data() ? "\n" : ",\n") + json_strings({input.path, input.item});
      }
      out += "]";
    }
    out += "}";
  }
  return out + "\n]}\n";
}

}  // namespace gridkiln
