#pragma once

// For each kind of job: its descriptor, and the checks that span several of its keys. A check is also
// given settings that are partly broken, so that all of a file's mistakes come out together.
#include "runner/config/types.hpp"

namespace gridkiln::spec {

TypePtr heat_section();
void check_heat(const Node& heat, Diagnostics& diagnostics);

TypePtr conduction_section();
void check_conduction(const Node& conduction, Diagnostics& diagnostics);

TypePtr image_section();
void check_image(const Node& image, Diagnostics& diagnostics);

}  // namespace gridkiln::spec
