#include "runner/store/manifest.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <limits>
#include <unordered_map>

#include "runner/base/files/paths.hpp"
#include "runner/base/text/json.hpp"
#include "runner/base/text/json_tree.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/version.hpp"

namespace gridkiln {
namespace {

/// The three lists, written as text: a tree of 100,000 entries would cost more than the rerun that it serves.
struct Lists {
  std::string inputs;
  std::string outputs;
  std::string failures;
  std::string input_stamps;  // in the order of the lists
  std::string output_stamps;

  [[nodiscard]] std::string stamps() const {
    return R"("stamps": {"inputs": [)" + input_stamps + R"(], "outputs": [)" + output_stamps + "]}";
  }

  void add(const Record& record, const char* separator) {
    const std::string item = record.item.empty() ? "" : R"(, "item": )" + json_string(record.item);
    const auto append = [&](std::string& list, const std::string& path, const char* key,
                            const std::string& value, const std::string& more) {
      list += list.empty() ? "" : ",";
      list += separator + (R"({"path": )" + json_string(path)) + ", \"" + key + "\": " + json_string(value) +
              item + more + "}";
    };
    const auto append_file = [&](std::string& list, std::string& stamp_list, const FileDigest& file,
                                 const std::string& more) {
      append(list, file.path, "sha256", file.sha256, more);
      stamp_list += (stamp_list.empty() ? "" : ",") + json_string(file.stamp);
    };
    if (!record.input.sha256.empty()) append_file(inputs, input_stamps, record.input, "");
    const std::string codec = record.codec.empty() ? "" : R"(, "codec": )" + json_string(record.codec);
    for (const FileDigest& output : record.outputs) append_file(outputs, output_stamps, output, codec);
    if (!record.error.empty()) append(failures, record.input.path, "error", record.error, "");
  }
};

std::string text_of(const Json& entry, const char* key) {
  return restore_bytes(entry.at(key).get<std::string>());
}

/// The stamps are in `notes`, if they are anywhere.
std::vector<Record> read_lists(const Json& file, const Json& notes) {
  const auto file_in = [&](const char* list, const Json& entry) {
    FileDigest found{text_of(entry, "path"), text_of(entry, "sha256")};
    if (!notes.contains("stamps")) return found;
    const Json& stamps = notes.at("stamps").at(list);
    if (const std::size_t index = &entry - &file.at(list).front(); index < stamps.size())
      found.stamp = stamps.at(index).get<std::string>();
    return found;
  };
  std::vector<Record> records;
  std::unordered_map<std::string, std::size_t> by_item;
  const auto record_for = [&](const Json& entry) -> Record& {
    if (!entry.contains("item")) return records.emplace_back();
    const auto [found, is_new] = by_item.emplace(text_of(entry, "item"), records.size());
    return is_new ? records.emplace_back(Record{found->first}) : records[found->second];
  };
  const auto entries = [&](const char* list) -> const auto& {
    return file.at(list).get_ref<const Json::array_t&>();
  };
  for (const Json& entry : entries("inputs")) record_for(entry).input = file_in("inputs", entry);
  for (const Json& entry : entries("outputs")) {
    Record& record = record_for(entry);
    record.outputs.push_back(file_in("outputs", entry));
    // These are the files that --force deletes.
    if (!stays_inside(record.outputs.back().path))
      throw std::invalid_argument("an output outside its folder");
    if (entry.contains("codec")) record.codec = text_of(entry, "codec");
  }
  for (const Json& entry : entries("failures")) {
    Record& record = record_for(entry);
    record.input.path = text_of(entry, "path");
    record.error = text_of(entry, "error");
  }
  return records;
}

/// Passes over what is no number, such as a note that a user has added.
void add_result(ResultGroup& group, const std::string& key, const Json& value) {
  if (!value.is_number()) return;
  Result& result = group.values.emplace_back(Result{restore_bytes(key), value.get<double>()});
  if (value.is_number_integer() && value.get<double>() < 0x1p63) result.value = value.get<std::int64_t>();
}

Results read_results(const Json& stored) {
  Results results;
  for (const auto& [key, value] : stored.items()) {
    if (value.is_object()) {
      results.push_back({restore_bytes(key)});
      for (const auto& [name, number] : value.items()) add_result(results.back(), name, number);
    } else {
      if (results.empty() || !results.back().key.empty()) results.emplace_back();
      add_result(results.back(), key, value);
    }
  }
  return results;
}

/// By way of text, in which a whole number has no fraction and a name may hold any bytes.
Json results_json(const Results& results) {
  std::vector<std::string> members;
  for (const ResultGroup& group : results) {
    std::vector<std::string> values;
    std::vector<std::string>& into = group.key.empty() ? members : values;
    for (const Result& result : group.values) into.push_back(json_string(result.name) + ":" + result.text());
    if (!group.key.empty()) members.push_back(json_string(group.key) + ":{" + join(values, ",") + "}");
  }
  return parse_json("{" + join(members, ",") + "}").value();
}

Json describe_run(const RunFacts& run) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  Json slurm = Json::object();
  for (const char* name : {"JOB_ID", "ARRAY_JOB_ID", "ARRAY_TASK_ID", "RESTART_COUNT"}) {
    if (const char* value = std::getenv(("SLURM_" + std::string(name)).c_str()))
      slurm[lower_case(name)] = value;
  }
  return {{"version", kVersion},
          {"device", run.device},
          {"gpu", run.gpu_name.empty() ? Json() : Json(run.gpu_name)},
          {"host", host.data()},
          {"slurm", slurm},
          {"started", run.started},
          {"finished", utc_now()},
          {"compute_seconds", run.compute_seconds},
          {"sweep_points", run.sweep_points}};
}

std::string indented(const Json& value) {
  std::string text;
  for (const char c : value.dump(2, ' ', false, Json::error_handler_t::replace))
    text += c == '\n' ? "\n  " : std::string(1, c);
  return text;
}

/// A plain conversion would also take 1e99, or wrap 2^32 + 1 round to 1.
int count_of(const Json& file, const char* key) {
  const Json& value = file.at(key);
  if (!value.is_number_unsigned()) throw std::invalid_argument("a count that is no whole number");
  return static_cast<int>(
      std::min<std::uint64_t>(value.get<std::uint64_t>(), std::numeric_limits<int>::max()));
}

}  // namespace

std::string manifest_json(const std::string& job, const std::vector<Record>& records, const Results& results,
                          const RunFacts& run) {
  Lists lists;
  for (const Record& record : records) lists.add(record, "\n    ");
  std::string text = "{\n  \"format\": " + std::to_string(kFormat);
  const auto add = [&](const char* key, const std::string& value) {
    text += std::string(",\n  \"") + key + "\": " + value;
  };
  const auto bracketed = [](const std::string& list) { return "[" + list + (list.empty() ? "]" : "\n  ]"); };
  add("status", json_string(lists.failures.empty() ? "done" : "failed"));
  add("numerics", std::to_string(kNumerics));
  add("job", indented(parse_json(job).value()));
  add("inputs", bracketed(lists.inputs));
  add("outputs", bracketed(lists.outputs));
  add("failures", bracketed(lists.failures));
  add("results", indented(results_json(results)));
  add("run", indented(describe_run(run)));
  text.insert(text.rfind('\n'), ",\n    " + lists.stamps());
  return text + "\n}\n";
}

const FileDigest* Manifest::output(const std::string& path) const {
  for (const Record& record : records) {
    if (record.item.empty() && !record.outputs.empty() && record.outputs[0].path == path)
      return record.outputs.data();
  }
  return nullptr;
}

std::optional<Manifest> parse_manifest(const std::string& text) {
  try {
    const Json file = parse_json(text).value_or(Json());
    Manifest manifest;
    manifest.format = count_of(file, "format");
    manifest.numerics = count_of(file, "numerics");
    if (manifest.format > kFormat) return manifest;
    manifest.is_done = file.at("status") == "done";
    manifest.job = file.at("job").dump();
    const Json& run = file.at("run");
    manifest.records = read_lists(file, run);
    if (const Json& gpu = run.at("gpu"); gpu.is_string()) manifest.gpu_name = gpu;
    if (run.contains("sweep_points")) manifest.sweep_points = count_of(run, "sweep_points");
    manifest.results = read_results(file.at("results"));
    return manifest;
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

std::string with_output_digest(const std::string& text, const FileDigest& output) {
  Json file = parse_json(text).value();
  for (Json& entry : file.at("outputs")) {
    if (entry.at("path") == output.path) entry["sha256"] = output.sha256;
  }
  return file.dump(2) + "\n";
}

std::string compact_json(const std::string& text) { return parse_json(text).value().dump(); }

std::string journal_line(const Record& record) {
  Lists lists;
  lists.add(record, "");
  return R"({"inputs": [)" + lists.inputs + R"(], "outputs": [)" + lists.outputs + R"(], "failures": [)" +
         lists.failures + "], " + lists.stamps() + "}\n";
}

std::vector<Record> parse_journal(const std::string& text) {
  std::vector<Record> records;
  for (const std::string& line : split(text, '\n')) {
    try {
      const Json lists = parse_json(line).value_or(Json());
      if (!lists.is_object()) continue;
      for (Record& record : read_lists(lists, lists)) records.push_back(std::move(record));
    } catch (const Json::exception&) {
      continue;
    } catch (const std::invalid_argument&) {
      continue;
    }
  }
  return records;
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts))};
}

}  // namespace gridkiln
