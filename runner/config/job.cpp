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

config::Node without_places(config::Node node) {
  const auto strip = [](config::NodePtr& child) {
    if (!child->is_scalar()) child = config::share(without_places(*child));
  };
  std::erase_if(node.entries, [](const config::Entry& entry) { return entry.value->is_place; });
  for (config::NodePtr& item : node.items) strip(item);
  for (config::Entry& entry : node.entries) strip(entry.value);
  return node;
}

bool has_places(const config::Node& node) {
  return node.is_place ||
         std::ranges::any_of(node.items, [](const config::NodePtr& item) { return has_places(*item); }) ||
         std::ranges::any_of(node.entries,
                             [](const config::Entry& entry) { return has_places(*entry.value); });
}

}  // namespace

std::vector<LocatedPath> named_files(const Job& job) {
  std::vector<LocatedPath> files;
  collect_files(*job.resolved, files);
  return files;
}

std::string defining_json(const Job& job, const FileNamer& name_file) {
  config::Node settings = has_places(*job.resolved) ? without_places(*job.resolved) : *job.resolved;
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
