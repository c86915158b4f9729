#include "runner/simulation/model.hpp"

#include "runner/simulation/conduction_model.hpp"
#include "runner/simulation/heat_model.hpp"

namespace gridkiln {

std::unique_ptr<Model> make_model(const Job& job) {
  return job.kind == JobKind::heat ? make_heat_model(job) : make_conduction_model(job);
}

}  // namespace gridkiln
