#pragma once

#include "runner/job/planned_job.hpp"
#include "runner/jobs/image/settings.hpp"

namespace gridkiln {

/// The saves of a chain, in order.
std::vector<Save> saves_of(const ImageSettings& settings);

/// Relative to the output folder.
std::string output_name(const Save& save, const std::string& item);

/// Finds the inputs, and checks that no two share an output and that no stranger's file stands in the way.
/// `planned.view` must be set.
void check_image_job(PlannedJob& planned, CheckCache& cache, Diagnostics& diagnostics);

Survey survey_image_job(const PlannedJob& planned, const PlanOptions& options);

/// A generous guess at the memory that filtering one page takes.
std::uint64_t working_bytes(const PixelFormat& format);

}  // namespace gridkiln
