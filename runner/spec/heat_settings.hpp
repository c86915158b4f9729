#pragma once

#include <array>

#include "kernels/filters/colormap.hpp"
#include "kernels/heat/problem.hpp"
#include "runner/spec/schedule.hpp"
#include "runner/spec/shapes.hpp"

namespace gridkiln {

enum class Precision : std::uint8_t { float32, float64 };

inline std::size_t cell_bytes(Precision precision) { return precision == Precision::float32 ? 4 : 8; }

struct Noise {
  double min = 0;
  double max = 0;
  std::uint64_t seed = 0;
};

/// A shape at a temperature: a heater, or a region of the start.
struct Patch {
  Shape shape;
  double temperature = 0;
  std::int64_t from = 0;
  std::int64_t until = heat::kForever;
};

using TemperatureRange = std::array<double, 2>;

struct Recording {
  Schedule snapshots;
  bool compresses = false;
  std::optional<Schedule> frames;
  std::optional<Colormap> colormap = Colormap::inferno;  // without one, frames are float TIFFs
  std::optional<TemperatureRange> range;
  int max_size = 0;
  Schedule probes;
  std::vector<std::string> probe_names;
};

struct HeatSettings {
  GridSize grid;
  double k = 0;
  std::int64_t steps = 0;
  Precision precision = Precision::float32;
  std::variant<double, Noise, LocatedPath> initial;
  std::vector<Patch> regions;
  heat::Edges edges;
  std::vector<Patch> heaters;
  std::vector<Cell> probes;
  Recording recording;
};

HeatSettings heat_settings(const Job& job);

}  // namespace gridkiln
