#include "runner/store/manifest.hpp"

#include <fmt/chrono.h>
#include <unistd.h>
#include <map>
#include <span>

#include <algorithm>
#include <array>
#include <ctime>
#include <limits>
#include <unordered_map>

#include "runner/base/files/paths.hpp"
#include "runner/base/text/json.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/version.hpp"

namespace gridkiln {
namespace {

using EntryTaker = std::function<void(const char* list, const Json& entry)>;

/// Gives `take` the records' entries for the lists. Returns their stamps, in the same order.
Json list_entries(std::span<const Record> records, const EntryTaker& take) {
  Json stamps{{"inputs", Json::array()}, {"outputs", Json::array()}};
  for (const Record& record : records) {
    const auto add = [&](const char* list, const std::string& path, const char* key,
                         const std::string& value) {
      Json entry;
      entry["path"] = with_stand_ins(path);
      entry[key] = with_stand_ins(value);
      if (!record.item.empty()) entry["item"] = with_stand_ins(record.item);
      if (list == std::string_view("outputs") && !record.codec.empty())
        entry["codec"] = with_stand_ins(record.codec);
      take(list, entry);
    };
    const auto add_file = [&](const char* list, const FileDigest& file) {
      add(list, file.path, "sha256", file.sha256);
      stamps[list].push_back(file.stamp);
    };
    if (!record.input.sha256.empty()) add_file("inputs", record.input);
    for (const FileDigest& partner : record.partners) add_file("partners", partner);
    for (const FileDigest& output : record.outputs) add_file("outputs", output);
    if (!record.error.empty()) add("failures", record.input.path, "error", record.error);
    for (const std::string& warning : record.warnings) add("warnings", record.input.path, "warning", warning);
  }
  return stamps;
}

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
  if (file.contains("partners")) {
    for (const Json& entry : entries("partners"))
      record_for(entry).partners.push_back(file_in("partners", entry));
  }
  if (!file.contains("warnings")) return records;  // as in version 0.1.0, and in most lines of a journal
  for (const Json& entry : entries("warnings")) {
    Record& record = record_for(entry);
    record.input.path = text_of(entry, "path");
    record.warnings.push_back(text_of(entry, "warning"));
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
      for (const auto& [name, numbers] : value.items()) {
        if (!numbers.is_object()) continue;
        results.push_back({.key = restore_bytes(key), .entry = restore_bytes(name)});
        for (const auto& [inner, number] : numbers.items()) add_result(results.back(), inner, number);
      }
    } else {
      if (results.empty() || !results.back().key.empty()) results.emplace_back();
      add_result(results.back(), key, value);
    }
  }
  return results;
}

Json results_json(const Results& results) {
  Json::object_t members;
  for (const ResultGroup& group : results) {
    Json::object_t values;
    // By way of text, in which a whole number has no fraction.
    for (const Result& result : group.values)
      (group.key.empty() ? members : values)
          .emplace_back(with_stand_ins(result.name), Json::parse(result.text()));
    if (group.key.empty()) continue;
    const std::string key = with_stand_ins(group.key);
    if (!group.entry || members.empty() || members.back().first != key)
      members.emplace_back(key, Json::object());
    Json& own = members.back().second;
    if (group.entry)
      own.get_ref<Json::object_t&>().emplace_back(with_stand_ins(*group.entry), std::move(values));
    else
      own = std::move(values);
  }
  return members;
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

/// A plain conversion would also take 1e99, or wrap 2^32 + 1 round to 1.
int count_of(const Json& file, const char* key) {
  const Json& value = file.at(key);
  if (!value.is_number_unsigned()) throw std::invalid_argument("a count that is no whole number");
  return static_cast<int>(
      std::min<std::uint64_t>(value.get<std::uint64_t>(), std::numeric_limits<int>::max()));
}

}  // namespace

std::string manifest_json(const Json& job, const std::vector<Record>& records, const Results& results,
                          const RunFacts& run) {
  // The long lists go in afterwards, an entry a line: as a tree they would take far more memory.
  std::map<std::string, std::string> lists;
  const Json stamps = list_entries(records, [&](const char* list, const Json& entry) {
    lists[list] += "\n    " + on_one_line(entry) + ",";
  });
  const Json none = Json::array();
  Json file{{"format", kFormat},       {"status", lists.contains("failures") ? "failed" : "done"},
            {"numerics", kNumerics},   {"job", job},
            {"inputs", none},          {"partners", none},
            {"outputs", none},         {"failures", none},
            {"warnings", none},        {"results", results_json(results)},
            {"run", describe_run(run)}};
  if (!lists.contains("partners")) file.erase("partners");
  std::string text = file.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
  text.insert(text.rfind("\n  }"), ",\n    \"stamps\": " + on_one_line(stamps));
  for (auto& [name, entries] : lists) {
    entries.back() = '\n';
    text.insert(text.find(']', text.find("\n  \"" + name + '"')), entries + "  ");
  }
  return text;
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
    manifest.job = file.at("job");
    const Json& run = file.at("run");
    manifest.records = read_lists(file, run);
    manifest.has_stamps = run.contains("stamps");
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

std::string journal_line(const Record& record) {
  Json line{{"inputs", Json::array()},
            {"outputs", Json::array()},
            {"failures", Json::array()},
            {"stamps", nullptr}};
  line["stamps"] =
      list_entries({&record, 1}, [&](const char* list, const Json& entry) { line[list].push_back(entry); });
  return on_one_line(line) + "\n";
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

bool journal_has_stamps(std::string_view text) {
  return text.find(R"(, "stamps": {)") != std::string_view::npos;  // within a name, the quotes are escaped
}

std::string utc_now() { return fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))); }

}  // namespace gridkiln
