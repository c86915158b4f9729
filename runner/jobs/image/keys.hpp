#pragma once

#include "runner/config/types.hpp"
#include "runner/jobs/image/settings.hpp"

namespace gridkiln::config {

TypePtr image_section();

/// See Section::read.
std::shared_ptr<const ImageSettings> check_and_read_image(const Node& image, Diagnostics& diagnostics);

}  // namespace gridkiln::config
