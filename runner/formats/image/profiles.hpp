#pragma once

// ICC profiles, through LittleCMS.
#include <lcms2.h>

#include "runner/formats/image/image_reader.hpp"

namespace gridkiln {

using Profile = std::unique_ptr<void, cmsBool (*)(cmsHPROFILE)>;
using Transform = std::unique_ptr<void, void (*)(cmsHTRANSFORM)>;

/// Throws ImageError.
Profile open_profile(const std::string& bytes);
/// One that says what the other tags do, with sRGB's for those left out. Empty if there can be none.
std::string profile_for(const ColourSpace& tags, int colours);

}  // namespace gridkiln
