#pragma once

#include "runner/job/kind.hpp"

namespace gridkiln {

const JobKind& conduction_kind();

}  // namespace gridkiln
