// A manifest or a journal is read or passed over, never names an output outside its folder, and what was
// read can be written again.
#include "runner/base/files/paths.hpp"
#include "runner/store/manifest.hpp"
#include "tests/fuzz/targets.hpp"

namespace gridkiln::testing {
namespace {

void check_records(const std::vector<Record>& records) {
  for (const Record& record : records) {
    std::vector<FileDigest> outputs;
    for (const Record& again : parse_journal(journal_line(record)))
      outputs.insert(outputs.end(), again.outputs.begin(), again.outputs.end());
    insist(outputs == record.outputs, "a journal keeps the outputs", journal_line(record));
    for (const FileDigest& output : outputs)
      insist(is_within(absolute_path(output.path, "/out"), "/out"), "an output is in its folder",
             output.path);
  }
}

bool read(std::string_view bytes) {
  const std::vector<Record> journal = parse_journal(std::string(bytes));
  check_records(journal);
  const std::optional<Manifest> manifest = parse_manifest(std::string(bytes));
  if (!manifest || manifest->format > kFormat) return !journal.empty();
  check_records(manifest->records);
  const std::optional<Manifest> again =
      parse_manifest(manifest_json(manifest->job, manifest->records, manifest->results, {}));
  insist(again && again->job == manifest->job, "a manifest keeps its job", manifest->job.dump());
  return true;
}

}  // namespace

FuzzTarget manifest_target() {
  const Record image{
      "a/b\xE9.png", {"/in/a/b\xE9.png", "01"}, {{"images/a/b.png", "23"}, {"blurred/a/b.png", "45"}}, "cpu"};
  const Record failure{.item = "c.jpg", .input = {"/in/c.jpg", "67"}, .error = "it is \"cut\"\nshort"};
  const Record own{.outputs = {{"identity.json", "89"}}};
  return {"manifest",
          {manifest_json(Json::parse(R"({"image":{"chain":[{"sobel":{}}]}})"), {image, failure, own}, {},
                         {"gpu", "H100", "", 1}),
           manifest_json(Json::parse(R"({"heat":{"k":0.25}})"), {own},
                         {{"", {{"min", -1e-30}, {"max", 2}}}, {"probes", {{"door", 0.5}}}}, {}),
           journal_line(image) + journal_line(failure) + journal_line(own)},
          read};
}

}  // namespace gridkiln::testing
