#pragma once

#include "runner/jobs/simulation/model.hpp"

namespace gridkiln {

std::unique_ptr<Model> make_conduction_model(const Job& job);

}  // namespace gridkiln
