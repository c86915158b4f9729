#pragma once

// Which files a batch takes.
#include "runner/jobs/image/settings.hpp"

namespace gridkiln {

/// Sorted by item. `owned` are the files of the job's own folder that it may replace.
std::vector<InputFile> find_inputs(const Job& job, const ImageSettings& settings,
                                   const std::set<std::string>& owned, Diagnostics& diagnostics);

/// The files and folders that an earlier job may have yet to write for it.
std::vector<LocatedPath> places_of_inputs(const ImageSettings& settings);

}  // namespace gridkiln
