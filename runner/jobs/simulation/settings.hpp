#pragma once

// What `heat` and `conduction` jobs have in common.
#include <array>

#include "kernels/filters/colormap.hpp"
#include "runner/jobs/simulation/axes.hpp"
#include "runner/jobs/simulation/schedule.hpp"
#include "runner/jobs/simulation/shapes.hpp"

namespace gridkiln {

constexpr const char* kTemperatureFile = "temperature.h5";
constexpr const char* kProbesFile = "probes.csv";
constexpr const char* kFinalImage = "final.png";
constexpr const char* kFramesFolder = "frames";

enum class Precision : std::uint8_t { float32, float64 };

inline std::size_t cell_bytes(Precision precision) { return precision == Precision::float32 ? 4 : 8; }

struct Noise {
  double min = 0;
  double max = 0;
  std::uint64_t seed = 0;
};

/// A shape at a temperature.
struct Patch {
  Shape shape;
  double temperature = 0;
};

using TemperatureRange = std::array<double, 2>;

struct Recording {
  Axes axes;
  Schedule snapshots;
  bool compresses = false;
  bool has_heat_flux = false;
  bool has_material = false;
  bool has_peak = false;
  std::optional<Schedule> frames;
  int frame_decimals = 0;                                // the places that the frames' times need
  std::optional<Colormap> colormap = Colormap::inferno;  // without one, frames are float TIFFs
  std::optional<TemperatureRange> range;
  bool final_spans_itself = false;  // final.png has a range of its own
  int max_size = 0;
  Slice slice;  // of the frames and final.png
  Schedule probes;
  std::vector<std::string> probe_names;
  std::vector<Point> probe_places;  // as they were written
};

struct SimulationSettings : Settings {
  GridSize grid;
  Location grid_place;     // of the key that decides how many cells there are
  bool has_holes = false;  // whose cells are NaN
  Precision precision = Precision::float32;
  std::int64_t steps = 0;
  std::variant<double, Noise, LocatedPath> initial;
  std::vector<Patch> initial_regions;
  Recording recording;

  [[nodiscard]] const Mesh& mesh() const { return recording.axes.mesh; }
  [[nodiscard]] std::int64_t last_state() const { return recording.snapshots.last; }
  [[nodiscard]] std::uint64_t field_bytes() const { return grid.cells() * cell_bytes(precision); }
};

}  // namespace gridkiln
