#include "runner/simulation/model.hpp"

#include "runner/simulation/heat_model.hpp"

namespace gridkiln {

std::unique_ptr<Model> make_model(const Job& job) { return make_heat_model(job); }

}  // namespace gridkiln
