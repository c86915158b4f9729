#pragma once

#include "runner/base/text/json.hpp"
#include "runner/config/section.hpp"
#include "runner/job/run_context.hpp"
#include "runner/report/sweep_page.hpp"

namespace gridkiln {

/// What a kind of job must provide, beside its section of a job file. The engine knows nothing else of it.
class JobKind : public config::Section {
 public:
  explicit JobKind(Section section) : Section(std::move(section)) {}
  virtual ~JobKind() = default;

  // Planning, which writes nothing to the job's folder.

  /// Where it looks for inputs, beyond the files that its settings name.
  [[nodiscard]] virtual std::vector<LocatedPath> places_searched(const Job& /*job*/) const { return {}; }

  /// Whether it hands any of the user's files to a codec.
  [[nodiscard]] virtual bool decodes_files(const Job& job) const { return !named_files(job).empty(); }

  /// Checks the job against its files and folder, and fills in its inputs. Its identity and owner are known.
  virtual void prepare(PlannedJob& planned, const std::shared_ptr<const FolderView>& view, CheckCache& cache,
                       Diagnostics& diagnostics) const = 0;
  [[nodiscard]] virtual Survey survey(const PlannedJob& planned, const PlanOptions& options) const = 0;

  /// Its key for a number of steps, if a finished job can go on to a larger one.
  [[nodiscard]] virtual const char* extensible_key() const { return nullptr; }
  /// The step that an unfinished job of such a kind would go on from.
  [[nodiscard]] virtual std::int64_t steps_saved(const std::string& /*folder*/) const { return 0; }

  /// Draws the job's geometry into files whose paths start with `stem`, if it has one.
  virtual void preview(const Job& /*job*/, const std::string& /*stem*/) const {}

  // Running.

  /// One job, or points of one sweep. Reports each failure, and sets each outcome.
  virtual void run(std::vector<Task> tasks, const RunContext& context) const = 0;

  /// For jobs with items, under a time limit. The first does only the items that are new. The second is for a
  /// job that was found finished by a command that then stopped, and spares the next run that checking.
  virtual void run_new_items(const PlannedJob& /*planned*/, const RunContext& /*context*/) const {}
  virtual void remember_check(const PlannedJob& /*planned*/, const RunContext& /*context*/) const {}

  /// What it is about the job that several ranks cannot share, as a noun; empty if they can.
  [[nodiscard]] virtual std::string why_not_divisible(const Job& /*job*/) const {
    return std::string("a job of the kind ") + name;
  }
  /// What any rank but 0 does for a job that they can.
  [[nodiscard]] virtual std::unique_ptr<ranks::Worker> make_worker(ranks::World& world, Device device) const;

  // Outputs.

  /// The subfolders that it may fill.
  [[nodiscard]] virtual std::vector<std::string> output_folders() const = 0;

  /// The files that a job has written in any case, given its section of identity.json.
  [[nodiscard]] virtual std::vector<std::string> fixed_outputs(const Json& /*section*/) const { return {}; }

  /// Adds the titles, units and labels to names and values.
  virtual void describe(const Job& /*job*/, Results& /*results*/) const {}
  [[nodiscard]] virtual report::SweepPictures sweep_pictures() const { return {}; }

  /// Whether two outputs of one name hold the same values, bit for bit, although their bytes differ, as
  /// another build's libraries may well make them. Throws if one cannot be read.
  [[nodiscard]] virtual bool have_same_values(const std::string& first, const std::string& second) const = 0;

  /// Why a rerun cannot show whether an item's stored outputs are right; empty if it can.
  [[nodiscard]] virtual std::string why_not_comparable(const Record& /*stored*/, const Record& /*fresh*/,
                                                       bool /*is_same_gpu*/) const {
    return "";
  }
};

inline const JobKind& kind_of(const Job& job) { return static_cast<const JobKind&>(*job.kind); }

/// What --extend can make of a stale folder.
struct ExtensionChance {
  std::optional<std::int64_t> earlier_steps =
      std::nullopt;           // of the folder's job, if this one can go on from it
  std::string obstacle = {};  // otherwise
};

ExtensionChance chance_to_extend(const PlannedJob& planned, const FolderView& view);

/// What a finished folder's job, which may be of any kind, owns although its manifest is lost.
std::vector<std::string> outputs_of_lost_manifest(const PlannedJob& planned, const FolderView& view);

}  // namespace gridkiln
