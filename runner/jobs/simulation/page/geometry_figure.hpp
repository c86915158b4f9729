#pragma once

// Pictures of what the cells are, by which an engineer checks a model.
#include "runner/jobs/simulation/drawing.hpp"
#include "runner/jobs/simulation/page/field_figure.hpp"

namespace gridkiln::report {

/// The one of a plane; or that of the frames, and the middle across each other axis.
std::vector<Slice> shown_slices(const Recording& recording);

/// A figure for each slice, and a legend of what they show.
Html geometry_figures(const Drawing& drawing, const Recording& recording);

/// "64 × 48 cells of 0.01 m".
std::string cells_text(const Mesh& mesh);

/// The same, larger and with the cells' faces, as a page and as PNG files. Each has the ending of its name,
/// and its bytes.
std::vector<std::pair<std::string, std::string>> preview_files(const std::string& name,
                                                               const Drawing& drawing,
                                                               const Recording& recording);

}  // namespace gridkiln::report
