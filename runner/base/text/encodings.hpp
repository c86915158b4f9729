#pragma once

#include <string>
#include <string_view>

namespace gridkiln {

/// UTF-8 with `\n` line ends and no byte order mark, from that or UTF-16 or UTF-32 with any line ends.
std::string clean_text(std::string_view bytes);

}  // namespace gridkiln
