#pragma once

// What the reader and the writer of PNG share.
#include <png.h>

#include "runner/formats/deflate.hpp"
#include "runner/formats/image/codecs.hpp"

namespace gridkiln {

constexpr const char* kPngXmpKeyword = "XML:com.adobe.xmp";
/// The keywords that mean the same as a tag of Exif.
constexpr std::array<std::pair<const char*, std::uint16_t>, 7> kPngExifTexts{{{"Title", 269},
                                                                              {"Description", 270},
                                                                              {"Make", 271},
                                                                              {"Model", 272},
                                                                              {"Software", 305},
                                                                              {"Author", 315},
                                                                              {"Copyright", 33432}}};

}  // namespace gridkiln
