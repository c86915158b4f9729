#pragma once

#include "runner/jobs/simulation/model.hpp"

namespace gridkiln {

std::unique_ptr<Model> make_heat_model(const Job& job);

}  // namespace gridkiln
