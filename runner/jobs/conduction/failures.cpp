#include "runner/jobs/conduction/failures.hpp"

#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"

namespace gridkiln {
namespace {

std::string moment_text(const ConductionSettings& settings, double since_start) {
  const Axes& axes = settings.recording.axes;
  return axes.is_steady ? "" : fmt::format(" at {:.9g} s", axes.time(0) + since_start);
}

std::string coordinates_text(const Mesh& mesh, const std::function<double(int axis)>& along) {
  std::vector<std::string> parts(mesh.grid.dimensions());
  for (int axis = 0; axis < std::ssize(parts); ++axis)
    parts[axis] = fmt::format("{} {:.6g}", kAxisNames[axis], along(axis));
  return join(parts, ", ") + " m";
}

}  // namespace

std::string failure_text(const ConductionSettings& settings, const conduction::NotConverged& failure) {
  const Mesh& mesh = settings.mesh();
  return fmt::format(
      "the solver did not converge{}{}: {}; the heat balances worst at {}, where it reached {:.6g} {}",
      moment_text(settings, failure.time),
      failure.step > 0 ? ", even with the step cut to " + with_prefix(failure.step, "s") : "", failure.what(),
      coordinates_text(mesh, [&](int axis) { return mesh.centre(axis, failure.cell[axis]); }),
      failure.temperature, settings.recording.axes.temperature_unit);
}

std::string failure_text(const ConductionSettings& settings, const conduction::BeamAstray& failure) {
  const Mesh& mesh = settings.mesh();
  return fmt::format(
      "the gaussian of heaters.{} is at {}{}, and has no solid to warm within 6 sigma; move it, or make its "
      "power 0 there",
      settings.beams[failure.beam].number,
      coordinates_text(mesh, [&](int axis) { return mesh.face(axis, 0) + failure.place[axis]; }),
      moment_text(settings, failure.time));
}

std::string failure_text(const ConductionSettings& settings, const conduction::FlowsNotFinite& failure) {
  return fmt::format("{}{}: their sums overflow; check the job's units", failure.what(),
                     moment_text(settings, failure.time));
}

}  // namespace gridkiln
