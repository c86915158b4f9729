#include "runner/config/loader.hpp"

#include <algorithm>
#include <array>

#include "kernels/device/device.hpp"
#include "runner/config/generated_files.hpp"
#include "runner/config/schema.hpp"
#include "runner/config/section.hpp"
#include "runner/config/sweep.hpp"
#include "runner/config/yaml_reader.hpp"
#include "runner/config/yaml_mistakes.hpp"
#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"

namespace gridkiln {
namespace {

using spec::Node;
using spec::NodePtr;

spec::TypePtr make_job_type() {
  using namespace spec;
  const std::vector<Field> sections{
      optional("heat", heat_section(), "A simulation on a grid of cells, with a rate and a number of steps."),
      optional("conduction", conduction_section(), "A simulation of real materials, in SI units."),
      optional("image", image_section(), "A filter chain over many image files.")};
  std::vector<Field> fields{
      optional("version", number({1, 1, false, "the only job file format that this version reads"}),
               "The format of this file."),
      optional("name", plain_name(), "By default the stem of this file's name."),
      optional("output", folder_path(), "By default out/<name>, beside this file.")};
  fields.insert(fields.end(), sections.begin(), sections.end());
  fields.push_back(optional("sweep", sweep_type(sections),
                            "One job for each combination. A key is a path such as heat.k, with a list of "
                            "values or {from, to, step}."));
  return record(std::move(fields),
                {.alternatives = {"heat", "conduction", "image"}, .needs_alternative = true});
}

const spec::Type& job_type() {
  static const spec::TypePtr kType = make_job_type();
  return *kType;
}

constexpr std::array kKinds{JobKind::heat, JobKind::conduction, JobKind::image};

bool is_section(std::string_view key) { return std::ranges::count(kKinds, key, section_name) != 0; }

JobKind kind_of(const Node& job) {
  for (const JobKind kind : kKinds) {
    if (job.find(section_name(kind)) != nullptr) return kind;
  }
  return JobKind::heat;
}

class Loader {
 public:
  explicit Loader(const LoadRequest& request) : request_(request) {}

  std::vector<Job> run() {
    for (const std::string& assignment : request_.assignments) {
      if (auto change = spec::parse_override(assignment, diagnostics_))
        overrides_.push_back(std::move(*change));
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
  void load_file(const std::string& file) {
    const std::string path = absolute_path(file, working_directory());
    const auto source = std::make_shared<const Source>(Source{file, parent_of(path)});
    if (is_folder(path)) {
      return diagnostics_.add({source},
                              "this is a folder; name the job files in it, or the manifest.json of a result");
    }
    std::vector<spec::Document> documents;
    try {
      // A manifest grows with its batch, so the size limit is not for it.
      if (path.ends_with(".json")) documents = spec::read_generated(path, *source, diagnostics_);
      if (documents.empty()) documents = read_documents(read_file(path, spec::kMaxFileBytes + 1), source);
    } catch (const FileError& error) {
      diagnostics_.add({source}, error.what());
    }
    for (const spec::Document& document : documents) load_document(document, stem_of(path));
  }

  std::vector<spec::Document> read_documents(const std::string& bytes,
                                             const std::shared_ptr<const Source>& source) {
    if (bytes.size() > spec::kMaxFileBytes) {
      diagnostics_.add({source}, "a job file may not be larger than 16 MiB");
      return {};
    }
    const bool was_clean = diagnostics_.empty();
    std::vector<spec::Document> documents;
    for (const NodePtr& root : spec::read_yaml(bytes, source, diagnostics_)) {
      Node job = *root;
      std::erase_if(job.entries, [](const spec::Entry& entry) { return entry.key.starts_with("x-"); });
      documents.push_back({spec::share(std::move(job))});
    }
    if (documents.empty() && was_clean && diagnostics_.empty()) {
      diagnostics_.add({source},
                       "there is no job in this file; a job has a heat, conduction or image section");
    }
    return documents;
  }

  NodePtr with_overrides(NodePtr root) {
    for (std::size_t index = 0; index < overrides_.size(); ++index) {
      const std::vector<std::string>& path = overrides_[index].path;
      const std::string section = path[0] == "sweep" && path.size() > 1 ? split(path[1], '.')[0] : path[0];
      if (is_section(section) && root->find(section) == nullptr) continue;
      used_[index] = true;
      root = spec::apply(overrides_[index], root, job_type(), diagnostics_);
    }
    return root;
  }

  void load_document(const spec::Document& document, const std::string& default_name) {
    if (document.root->kind != Node::Kind::map) {
      diagnostics_.add(document.root->where,
                       "a job is a map with a heat, conduction or image section, one `key: value` a line");
      return;
    }
    const NodePtr root = with_overrides(document.root);
    const std::size_t first = jobs_.size();
    const Node* sweep = root->find("sweep");
    const spec::SweepGrid grid(sweep != nullptr ? *sweep : Node{}, section_name(kind_of(*root)), overrides_,
                               diagnostics_);
    jobs_asked_for_ += grid.size();
    if (jobs_asked_for_ > spec::kMaxJobs) {
      diagnostics_.add(sweep != nullptr ? sweep->where : root->where,
                       "more than 100,000 jobs; split the work");
      diagnostics_.throw_if_any();
    }
    if (grid.keys().empty()) {
      add_job(root, default_name);
      if (jobs_.size() == first) return;
      jobs_.back().sweep = document.sweep;
      jobs_.back().sweep_values = document.sweep_values;
      jobs_.back().frozen_inputs = document.inputs;
      return;
    }
    std::shared_ptr<const Sweep> shared;
    for (std::size_t number = 0; number < grid.size(); ++number) {
      spec::SweepGrid::Point point = grid.point(number);
      NodePtr changed = root;
      for (const spec::Override& change : point.overrides)
        changed = spec::apply(change, changed, job_type(), diagnostics_);
      if (!add_job(changed, default_name)) continue;
      Job& job = jobs_.back();
      if (!shared) {
        shared = std::make_shared<const Sweep>(Sweep{job.output, grid.keys()});
        require_room_for(grid, *job.settings, sweep->where);
      }
      job.name += "/" + point.name;
      job.output += "/" + point.name;
      job.sweep = shared;
      job.sweep_values = std::move(point.values);
    }
  }

  /// The limit on nodes counts a swept job once. Mistakes come first, since they are the user's to mend.
  void require_room_for(const spec::SweepGrid& grid, const Node& settings, const Location& where) const {
    try {
      require_host_memory(grid.size() * grid.least_bytes_a_point(settings));
    } catch (const OutOfMemory& error) {
      diagnostics_.throw_if_any();
      throw std::runtime_error(where.to_string() + ": cannot hold this sweep's " +
                               counted(grid.size(), "point") + ": " + error.what());
    }
  }

  bool add_job(const NodePtr& root, const std::string& default_name) {
    const NodePtr resolved = resolver_.resolve(job_type(), root, "a job");
    if (const Node* heat = resolved->find("heat")) spec::check_heat(*heat, diagnostics_);
    if (const Node* plate = resolved->find("conduction")) spec::check_conduction(*plate, diagnostics_);
    if (const Node* image = resolved->find("image")) spec::check_image(*image, diagnostics_);
    if (resolved->is_broken) return false;

    const JobKind kind = kind_of(*resolved);
    const Node* name = resolved->find("name");
    const Node* output = resolved->find("output");
    Job job{.name = name != nullptr ? name->text : default_name,
            .output = {},
            .where = root->where,
            .kind = kind,
            .settings = resolved->entry(section_name(kind))->value};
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
  Diagnostics diagnostics_;
  spec::Resolver resolver_{diagnostics_};
  std::vector<spec::Override> overrides_;
  std::vector<bool> used_;
  std::vector<Job> jobs_;
  std::size_t jobs_asked_for_ = 0;
};

}  // namespace

std::vector<Job> load_jobs(const LoadRequest& request) { return Loader(request).run(); }

std::string job_file_schema() { return spec::schema_document(job_type()); }

}  // namespace gridkiln
