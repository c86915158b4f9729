#include "runner/jobs/conduction/kind.hpp"

#include "runner/jobs/conduction/keys.hpp"
#include "runner/jobs/conduction/model.hpp"
#include "runner/jobs/conduction/results.hpp"
#include "runner/jobs/simulation/kind.hpp"

namespace gridkiln {
namespace {

class ConductionKind final : public SimulationKind {
 public:
  [[nodiscard]] const char* name() const override { return "conduction"; }
  [[nodiscard]] const char* help() const override { return "A simulation of real materials, in SI units."; }
  [[nodiscard]] config::TypePtr type() const override { return config::conduction_section(); }

  std::shared_ptr<const Settings> read(const config::Node& section, Diagnostics& diagnostics) const override {
    return config::check_and_read_conduction(section, diagnostics);
  }

  [[nodiscard]] std::unique_ptr<Model> make_model(const Job& job) const override {
    return make_conduction_model(job);
  }

  void describe(const Job& job, Results& results) const override {
    SimulationKind::describe(job, results);
    describe_conduction_results(settings_of<ConductionSettings>(job), results);
  }
};

}  // namespace

const JobKind& conduction_kind() {
  static const ConductionKind kKind;
  return kKind;
}

}  // namespace gridkiln
