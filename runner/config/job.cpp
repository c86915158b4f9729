#include "runner/config/job.hpp"

#include <algorithm>

#include "runner/config/section.hpp"

namespace gridkiln {
namespace {

void collect_files(const config::Node& node, std::vector<LocatedPath>& files) {
  if (!node.has_files) return;
  if (node.kind == config::Node::Kind::file &&
      std::ranges::count(files, node.text, &LocatedPath::path) == 0) {
    files.push_back({node.text, node.where});
  }
  for (const config::NodePtr& item : node.items) collect_files(*item, files);
  for (const config::Entry& entry : node.entries) collect_files(*entry.value, files);
}

}  // namespace

std::vector<LocatedPath> named_files(const Job& job) {
  std::vector<LocatedPath> files;
  collect_files(*job.resolved, files);
  return files;
}

std::string defining_json(const Job& job, const FileNamer& name_file) {
  config::Node settings = *job.resolved;
  std::erase_if(settings.entries, [&](const config::Entry& entry) {
    return std::ranges::count(job.kind->places, entry.key) != 0;
  });
  return fmt::format(R"({{"{}":{}}})", job.kind->name, config::to_json(settings, name_file));
}

std::string job_file_text(const Job& job, const std::string& output, const FileNamer& name_file) {
  return fmt::format(R"({{"version":1,"name":{},"output":{},"{}":{}}})", json_text(with_stand_ins(job.name)),
                     json_text(with_stand_ins(output)), job.kind->name,
                     config::to_json(*job.resolved, name_file));
}

}  // namespace gridkiln
