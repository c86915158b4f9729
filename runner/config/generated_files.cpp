#include "runner/config/generated_files.hpp"

#include <unordered_map>

#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/text/json.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/version.hpp"

namespace gridkiln::config {
namespace {

std::string text_of(const Json& value) { return restore_bytes(value.get<std::string>()); }

/// Makes equal values one node, or the points of a frozen sweep would each hold a whole tree.
class NodeMaker {
 public:
  explicit NodeMaker(Location where) : where_(std::move(where)) {}

  NodePtr make(const Json& value) {
    Node node{.where = where_};
    std::string signature;
    const auto child = [&](const Json& part) {
      NodePtr made = make(part);
      signature += std::to_string(reinterpret_cast<std::uintptr_t>(made.get())) + ",";
      return made;
    };
    if (value.is_object()) {
      node.kind = Node::Kind::map;
      for (const auto& [key, part] : value.items()) {
        signature += Json(key).dump();
        node.entries.push_back({restore_bytes(key), where_, child(part)});
      }
    } else if (value.is_array()) {
      node.kind = Node::Kind::list;
      for (const Json& part : value) node.items.push_back(child(part));
    } else if (!value.is_null()) {
      node.kind = Node::Kind::text;
      signature = node.text = value.is_string() ? text_of(value) : value.dump();
    }
    NodePtr& known = known_[static_cast<char>(node.kind) + signature];
    if (!known) known = share(std::move(node));
    return known;
  }

 private:
  Location where_;
  std::unordered_map<std::string, NodePtr> known_;
};

Document thaw(const Json& entry, NodeMaker& maker, const Document* before) {
  Document document{maker.make(entry.at("job"))};
  if (entry.contains("sweep")) {
    const Json& sweep = entry["sweep"];
    const Sweep own{text_of(sweep.at("output")), mapped(sweep.at("keys"), text_of)};
    const bool continues = before != nullptr && before->sweep && before->sweep->output == own.output &&
                           before->sweep->keys == own.keys;
    document.sweep = continues ? before->sweep : std::make_shared<const Sweep>(own);
    document.sweep_values = mapped(sweep.at("values"), text_of);
  }
  if (entry.contains("warnings")) document.warnings = mapped(entry["warnings"], text_of);
  if (entry.contains("files")) {
    std::vector<InputFile> inputs;
    for (const Json& file : entry["files"]) {
      inputs.push_back({text_of(file.at(0)), text_of(file.at(1))});
      if (!stays_inside(inputs.back().item)) throw std::invalid_argument("an item leads out of its folder");
    }
    document.inputs = std::make_shared<const std::vector<InputFile>>(std::move(inputs));
  }
  return document;
}

}  // namespace

std::vector<Document> read_generated(const std::string& path, Origin source, Diagnostics& diagnostics) {
  source.is_generated = true;
  const Location where{std::make_shared<const Origin>(std::move(source))};
  NodeMaker maker(where);
  std::vector<Document> documents;
  // Only the jobs are kept, one at a time: the lists of a manifest can be very large.
  const auto take = [&](const std::string& list, const Json& item) {
    if (list == "frozen_jobs")
      documents.push_back(thaw(item, maker, documents.empty() ? nullptr : &documents.back()));
    return true;
  };
  const std::string bytes = read_file(path);
  if (bytes.find("\"format\"") == std::string::npos) return {};
  try {
    // Where it is no JSON, the YAML reader says why.
    const Json file = parse_json(bytes, take).value_or(Json());
    if (!file.contains("format") || (documents.empty() && !file.contains("job"))) return {};
    if (file["format"] < 1 || file["format"] > kFormat)
      throw std::invalid_argument(
          fmt::format("it has format {}, and this version reads up to {}", file["format"].dump(), kFormat));
    if (documents.empty()) documents.push_back({maker.make(file["job"])});
  } catch (const std::exception& error) {
    diagnostics.add(where, std::string("cannot take this file as a job: ") + error.what());
    diagnostics.throw_if_any();
  }
  return documents;
}

std::string frozen_list_json(const std::vector<Job>& jobs) {
  const auto texts = [](const std::vector<std::string>& all) {
    return json_text(mapped(all, with_stand_ins));
  };
  const auto line = [&](const InputFile& input) { return "\n" + texts({input.path, input.item}); };
  const auto freeze = [&](const Job& job) {
    std::string entry = R"({"job":)" + job_file_text(job, job.output, nullptr);
    if (job.sweep)
      entry += fmt::format(R"(,"sweep":{{"output":{},"keys":{},"values":{}}})",
                           json_text(with_stand_ins(job.sweep->output)), texts(job.sweep->keys),
                           texts(job.sweep_values));
    if (!job.warnings.empty()) entry += R"(,"warnings":)" + texts(job.warnings);
    if (job.frozen_inputs) entry += R"(,"files":[)" + join(mapped(*job.frozen_inputs, line), ",") + "]";
    return "\n" + entry + "}";
  };
  return fmt::format("{{\"format\":{},\"frozen_jobs\":[{}\n]}}\n", kFormat, join(mapped(jobs, freeze), ","));
}

}  // namespace gridkiln::config
