#pragma once

#include "runner/job/kind.hpp"

namespace gridkiln {

const JobKind& heat_kind();

}  // namespace gridkiln
