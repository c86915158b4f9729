#include "runner/jobs/heat/kind.hpp"

#include "runner/jobs/heat/keys.hpp"
#include "runner/jobs/heat/model.hpp"
#include "runner/jobs/simulation/kind.hpp"

namespace gridkiln {
namespace {

class HeatKind final : public SimulationKind {
 public:
  [[nodiscard]] const char* name() const override { return "heat"; }
  [[nodiscard]] const char* help() const override {
    return "A simulation on a grid of cells, with a rate and a number of steps.";
  }
  [[nodiscard]] config::TypePtr type() const override { return config::heat_section(); }

  std::shared_ptr<const Settings> read(const config::Node& section, Diagnostics& diagnostics) const override {
    return config::check_and_read_heat(section, diagnostics);
  }

  [[nodiscard]] std::unique_ptr<Model> make_model(const Job& job) const override {
    return make_heat_model(job);
  }
};

}  // namespace

const JobKind& heat_kind() {
  static const HeatKind kKind;
  return kKind;
}

}  // namespace gridkiln
