#pragma once

#include "runner/store/identity.hpp"

namespace gridkiln {

/// Publishes the job's copy of a named file. The points of a sweep that one run begins share one by hard
/// links, where the file system allows. The user's own file is never linked, since it may be edited.
void copy_in(const NamedFile& file, const Job& job, OutputFolder& folder);

}  // namespace gridkiln
