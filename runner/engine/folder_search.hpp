#pragma once

#include <string>
#include <vector>

namespace gridkiln {

/// The folders of jobs and sweeps in and below `top`, sorted. Follows symbolic links, and takes each folder
/// once.
std::vector<std::string> find_result_folders(const std::string& top);

}  // namespace gridkiln
