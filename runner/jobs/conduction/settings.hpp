#pragma once

#include "runner/jobs/conduction/tables.hpp"
#include "runner/jobs/conduction/timeline.hpp"
#include "runner/jobs/simulation/drawing.hpp"

namespace gridkiln {

struct PlacedShape {
  Shape shape;
  Location where;
};

/// What is known of a conduction::Condition beside its physics.
struct SurfaceName {
  std::string name = {};                    // the user's, if any
  std::optional<Side> side = std::nullopt;  // of an edge or a part
  int entry = 0;                            // in the legend
};

/// In the job's one list of heaters.
struct HeaterPlace {
  std::size_t number = 0;
  Location where;
};

struct ConductionSettings : SimulationSettings {
  /// Its times count from the start. A job's own has no tables, or a sweep would hold them for each point.
  conduction::BasicProblem<PlacedShape> problem;
  std::vector<HeaterPlace> heaters;  // as in the problem
  std::vector<HeaterPlace> beams;
  std::vector<SurfaceName> surfaces;  // as in the problem
  std::vector<std::string> groups;    // the names of solid regions and heaters
  std::vector<Location> probe_places;
  Location where;
  Drawing drawing;  // without `at`; a Material's number is its entry
  conduction::Method method = conduction::Method::steady;
  conduction::SolverLimits solver;
  Timeline timeline;                  // unless steady
  double time_step = 0;               // s; the longest
  std::optional<double> stable_step;  // s; for explicit steps, if their tables could be read

  /// Whether flows and energies are for a metre of depth.
  [[nodiscard]] bool is_section() const { return !grid.is_volume() && !problem.spacing.inner_radius; }
};

namespace config {

constexpr const char* kVoid = "void";

TypePtr conduction_section();

/// See Section::read.
std::shared_ptr<const ConductionSettings> check_and_read_conduction(const Node& section,
                                                                    Diagnostics& diagnostics);

// The steps of that. These take a resolved section that may be partly broken.

bool is_axisymmetric(const Node& section);
double origin_of(const Node& section, int axis);
double start_time_of(const Node& section);
double kelvins_at_zero(std::string_view temperature_unit);
int tick_exponent_for(double duration);
inline bool has_edge_on_axis(const Node& section) {
  return is_axisymmetric(section) && origin_of(section, 0) == 0;
}

/// Of an edge: from the last one without a shape, which takes the whole edge.
std::span<const NodePtr> parts_in_force(const Node& edge);

/// Checks the size, the cells and whatever has a place among them. Nothing after a mistake.
std::optional<Mesh> check_and_read_mesh(const Node& section, Diagnostics& diagnostics);

// These take one that has passed the checks, and throw BadTable.

void read_problem(const Node& section, const Mesh& mesh, const Tables& tables, ConductionSettings& settings);
conduction::BasicProblem<PlacedShape> problem_with(const Node& section, const Mesh& mesh,
                                                   const Tables& tables);
ConductionSettings read_conduction(const Node& section, const Mesh& mesh);

}  // namespace config
}  // namespace gridkiln
