#pragma once

#include "runner/jobs/simulation/page/field_figure.hpp"

namespace gridkiln::report {

/// Lines at the inner `marks` of the figure's colour bar. Empty if the field is so rough that they would hide
/// it.
Html isotherms(const FieldFigure& figure, const SlicePlot& plot, std::span<const Tick> marks);

}  // namespace gridkiln::report
