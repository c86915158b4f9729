#include "runner/jobs/simulation/model.hpp"

#include "runner/jobs/conduction/model.hpp"
#include "runner/jobs/heat/model.hpp"

namespace gridkiln {

std::unique_ptr<Model> make_model(const Job& job) {
  return job.kind == JobKind::heat ? make_heat_model(job) : make_conduction_model(job);
}

}  // namespace gridkiln
