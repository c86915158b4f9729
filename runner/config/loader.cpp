#include "runner/config/loader.hpp"

#include <algorithm>

#include "kernels/device/device.hpp"
#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/config/generated_files.hpp"
#include "runner/config/job_warnings.hpp"
#include "runner/config/schema.hpp"
#include "runner/config/sweep.hpp"
#include "runner/config/yaml_reader.hpp"

namespace gridkiln {
namespace {

using config::Node;
using config::NodePtr;

config::TypePtr make_job_type(const config::Sections& kinds) {
  using namespace config;
  std::vector<Key> sections;
  for (const Section* kind : kinds) sections.push_back(optional(kind->name, kind->type, kind->help));
  std::vector<Key> fields{
      optional("version", number({1, 1, false, "the only job file format that this version reads"}),
               "The format of this file."),
      optional("name", plain_name(), "By default the stem of this file's name."),
      optional("output", folder_path(), "By default out/<name>, beside this file.")};
  fields.insert(fields.end(), sections.begin(), sections.end());
  fields.push_back(optional("sweep", sweep_type(sections),
                            "One job for each combination. A key is a path such as heat.k, with a list of "
                            "values or {from, to, step}. The keys of each map under together move as one."));
  return map_with(std::move(fields),
                  {.alternatives = mapped(sections, &Key::key), .needs_alternative = true});
}

class Loader {
 public:
  Loader(const LoadRequest& request, const JobFormat& format) : request_(request), format_(format) {}

  std::vector<Job> run() {
    for (const std::string& assignment : request_.assignments) {
      std::optional<config::Override> change = config::parse_override(assignment, diagnostics_);
      std::vector<Warning> warnings = take_and_log_warnings();
      if (!change) continue;
      overrides_.push_back(std::move(*change));
      override_warnings_.push_back(std::move(warnings));
    }
    used_.resize(overrides_.size());
    for (const std::string& file : request_.files) load_file(file);
    diagnostics_.throw_if_any();
    for (std::size_t index = 0; index < overrides_.size(); ++index) {
      if (used_[index]) continue;
      diagnostics_.add(overrides_[index].where, "none of the jobs has the section that this path is in");
    }
    diagnostics_.throw_if_any();
    return std::move(jobs_);
  }

 private:
  std::vector<Warning> take_and_log_warnings() {
    for (const Warning& warning : diagnostics_.waiting_warnings()) diagnostics_.log_once(warning.text);
    return diagnostics_.take_warnings();
  }

  [[nodiscard]] bool is_section(std::string_view key) const {
    return std::ranges::count(format_.kinds, key, &config::Section::name) != 0;
  }

  /// The first kind stands in for a section that is missing.
  [[nodiscard]] const config::Section& kind_of(const Node& job) const {
    const auto found = std::ranges::find_if(
        format_.kinds, [&](const auto* kind) { return job.find(kind->name) != nullptr; });
    return found != format_.kinds.end() ? **found : *format_.kinds[0];
  }

  [[nodiscard]] std::string some_section() const {
    const std::vector<std::string> names = mapped(std::span(format_.kinds).first(format_.kinds.size() - 1),
                                                  [](const auto* kind) { return std::string(kind->name); });
    return fmt::format("a {} or {} section", join(names, ", "), format_.kinds.back()->name);
  }

  void load_file(const std::string& file) {
    const std::string path = absolute_path(file, working_directory());
    const auto source = std::make_shared<const Origin>(Origin{file, parent_of(path)});
    if (is_folder(path)) {
      return diagnostics_.add({source},
                              "this is a folder; name the job files in it, or the manifest.json of a result");
    }
    std::vector<config::Document> documents;
    try {
      // A manifest grows with its batch, so the size limit is not for it.
      if (path.ends_with(".json")) documents = config::read_generated(path, *source, diagnostics_);
      if (documents.empty()) documents = read_documents(read_file(path, config::kMaxFileBytes + 1), source);
    } catch (const FileError& error) {
      diagnostics_.add({source}, error.what());
    }
    const auto warnings = config::warnings_by_document(take_and_log_warnings(), documents);
    for (std::size_t index = 0; index < documents.size(); ++index)
      load_document(documents[index], warnings[index], stem_of(path));
  }

  std::vector<config::Document> read_documents(const std::string& bytes,
                                               const std::shared_ptr<const Origin>& source) {
    if (bytes.size() > config::kMaxFileBytes) {
      diagnostics_.add({source}, "a job file may not be larger than 16 MiB");
      return {};
    }
    const bool was_clean = diagnostics_.empty();
    std::vector<config::Document> documents;
    for (const NodePtr& root : config::read_yaml(bytes, source, diagnostics_)) {
      Node job = *root;
      std::erase_if(job.entries, [](const config::Entry& entry) { return entry.key.starts_with("x-"); });
      documents.push_back({config::share(std::move(job))});
    }
    if (documents.empty() && was_clean && diagnostics_.empty()) {
      diagnostics_.add({source}, "there is no job in this file; a job has " + some_section());
    }
    return documents;
  }

  NodePtr with_overrides(NodePtr root) {
    for (std::size_t index = 0; index < overrides_.size(); ++index) {
      const std::vector<std::string>& path = overrides_[index].path;
      const std::string section = path[0] == "sweep" && path.size() > 1 ? split(path[1], '.')[0] : path[0];
      if (is_section(section) && root->find(section) == nullptr) continue;
      used_[index] = true;
      for (const Warning& warning : override_warnings_[index]) diagnostics_.warn_again(warning);
      root = config::apply(overrides_[index], root, *format_.type, diagnostics_);
    }
    return root;
  }

  void load_document(const config::Document& document, const std::vector<Warning>& from_reading,
                     const std::string& default_name) {
    if (document.root->kind != Node::Kind::map) {
      diagnostics_.add(document.root->where,
                       "a job is a map with " + some_section() + ", one `key: value` a line");
      return;
    }
    const NodePtr root = with_overrides(document.root);
    const std::size_t first = jobs_.size();
    const Node* sweep = root->find("sweep");
    const config::SweepGrid grid(sweep != nullptr ? *sweep : Node{}, kind_of(*root).name, overrides_,
                                 diagnostics_);
    for (const Warning& warning : from_reading) diagnostics_.warn_again(warning);
    config::JobWarnings warnings(diagnostics_.take_warnings(), diagnostics_);
    jobs_asked_for_ += grid.size();
    if (jobs_asked_for_ > config::kMaxJobs) {
      diagnostics_.add(sweep != nullptr ? sweep->where : root->where,
                       "more than 100,000 jobs; split the work");
      diagnostics_.throw_if_any();
    }
    if (grid.keys().empty()) {
      add_job(root, default_name);
      const bool is_point = document.sweep && jobs_.size() > first;
      std::vector<std::string> kept = warnings.take_for(is_point ? name_of(jobs_.back().output) : "");
      warnings.log_points();
      if (jobs_.size() == first) return;
      // A frozen job's warnings name the lines that its writer knows, and the spellings that are gone now.
      if (!document.warnings.empty()) kept = document.warnings;
      jobs_.back().warnings = std::move(kept);
      jobs_.back().sweep = document.sweep;
      jobs_.back().sweep_values = document.sweep_values;
      jobs_.back().frozen_inputs = document.inputs;
      return;
    }
    std::shared_ptr<const Sweep> shared;
    for (std::size_t number = 0; number < grid.size(); ++number) {
      config::SweepGrid::Point point = grid.point(number);
      NodePtr changed = root;
      for (const config::Override& change : point.overrides)
        changed = config::apply(change, changed, *format_.type, diagnostics_);
      const bool is_valid = add_job(changed, default_name);
      std::vector<std::string> kept = warnings.take_for(point.name);
      if (!is_valid) continue;
      Job& job = jobs_.back();
      job.warnings = std::move(kept);
      if (!shared) {
        shared = std::make_shared<const Sweep>(Sweep{job.output, grid.keys(), grid.leaders()});
        require_room_for(grid, *job.resolved, sweep->where);
      }
      job.name += "/" + point.name;
      job.output += "/" + point.name;
      job.sweep = shared;
      job.sweep_values = std::move(point.values);
    }
    warnings.log_points();
  }

  /// The limit on nodes counts a swept job once. Mistakes come first, since they are the user's to mend.
  void require_room_for(const config::SweepGrid& grid, const Node& settings, const Location& where) const {
    try {
      require_host_memory(grid.size() * grid.least_bytes_a_point(settings));
    } catch (const OutOfMemory& error) {
      diagnostics_.throw_if_any();
      throw std::runtime_error(fmt::format("{}: cannot hold this sweep's {}: {}", where.to_string(),
                                           counted(grid.size(), "point"), error.what()));
    }
  }

  bool add_job(const NodePtr& root, const std::string& default_name) {
    const NodePtr resolved = resolver_.resolve(*format_.type, root, "a job");
    std::shared_ptr<const Settings> settings;
    for (const config::Section* kind : format_.kinds) {
      if (const Node* section = resolved->find(kind->name)) settings = kind->read(*section, diagnostics_);
    }
    if (resolved->is_broken) return false;

    const config::Section& kind = kind_of(*resolved);
    const Node* name = resolved->find("name");
    const Node* output = resolved->find("output");
    Job job{.name = name != nullptr ? name->text : default_name,
            .output = {},
            .where = root->where,
            .kind = &kind,
            .resolved = resolved->entry(kind.name)->value,
            .settings = std::move(settings)};
    if (request_.out) {
      job.output = absolute_path(job.name, absolute_path(*request_.out, working_directory()));
    } else {
      job.output =
          output != nullptr ? output->text : absolute_path("out/" + job.name, root->where.source->directory);
    }
    jobs_.push_back(std::move(job));
    return true;
  }

  const LoadRequest& request_;
  const JobFormat& format_;
  Diagnostics diagnostics_;
  config::Resolver resolver_{diagnostics_};
  std::vector<config::Override> overrides_;
  std::vector<std::vector<Warning>> override_warnings_;
  std::vector<bool> used_;
  std::vector<Job> jobs_;
  std::size_t jobs_asked_for_ = 0;
};

}  // namespace

JobFormat::JobFormat(config::Sections of) : kinds(std::move(of)), type(make_job_type(kinds)) {}

std::vector<Job> JobFormat::load(const LoadRequest& request) const { return Loader(request, *this).run(); }

std::string JobFormat::schema() const { return config::schema_document(*type); }

}  // namespace gridkiln
