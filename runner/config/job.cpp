#include "runner/config/job.hpp"

#include <algorithm>
#include <array>

#include "runner/config/node.hpp"
#include "runner/base/text/json.hpp"

namespace gridkiln {
namespace {

void collect_files(const spec::Node& node, std::vector<LocatedPath>& files) {
  if (node.kind == spec::Node::Kind::file && std::ranges::count(files, node.text, &LocatedPath::path) == 0) {
    files.push_back({node.text, node.where});
  }
  for (const spec::NodePtr& item : node.items) collect_files(*item, files);
  for (const spec::Entry& entry : node.entries) collect_files(*entry.value, files);
}

}  // namespace

const char* section_name(JobKind kind) {
  return std::array{"heat", "conduction", "image"}[static_cast<std::size_t>(kind)];
}

std::vector<LocatedPath> named_files(const Job& job) {
  std::vector<LocatedPath> files;
  collect_files(*job.settings, files);
  return files;
}

std::string defining_json(const Job& job, const FileNamer& name_file) {
  spec::Node settings = *job.settings;
  std::erase_if(settings.entries,
                [](const spec::Entry& entry) { return entry.key == "inputs" || entry.key == "exclude"; });
  return "{" + json_string(section_name(job.kind)) + ":" + spec::to_json(settings, name_file) + "}";
}

std::string job_file_json(const Job& job, const std::string& output, const FileNamer& name_file) {
  return R"({"version":1,"name":)" + json_string(job.name) + R"(,"output":)" + json_string(output) + "," +
         json_string(section_name(job.kind)) + ":" + spec::to_json(*job.settings, name_file) + "}";
}

}  // namespace gridkiln
