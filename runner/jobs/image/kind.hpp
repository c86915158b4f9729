#pragma once

#include "runner/job/kind.hpp"

namespace gridkiln {

const JobKind& image_kind();

}  // namespace gridkiln
