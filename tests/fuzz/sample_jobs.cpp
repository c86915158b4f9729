#include "runner/jobs/image/filters/filter_table.hpp"
#include "tests/fuzz/targets.hpp"

namespace gridkiln::testing {

std::vector<std::string> sample_jobs() {
  std::vector<std::string> jobs{
      R"(version: 1
name: room
output: results/a b
heat:
  grid: {width: 64, height: 48}
  k: 0.25
  steps: 1000
  precision: float64
  initial:
    noise: {min: -1.5, max: 1, seed: 7}
    regions:
      - {rect: {x: 0, y: 8, width: 20, height: 22}, temperature: 1}
  boundary: {left: periodic, right: periodic, top: {temperature: 20}}
  heaters:
    - {point: {x: 10, y: 10}, temperature: 0.5}
    - {circle: {x: 7.5, y: 7, radius: 2}, temperature: 0, from: 100, until: 500}
    - {mask: pipes.png, temperature: -40}
  probes:
    door: {x: 10, y: 5}
  record:
    snapshots: {at: [0, 10, 100], compression: gzip}
    frames: {every: 90, colormap: viridis, range: [0, 1], max_size: 32}
    probes: {every: 10}
)",
      R"(x-spot: &spot {point: {x: 1, y: 2}, temperature: 3}
heat:
  grid: {width: 8, height: 6}
  steps: 0
  initial: {file: start.h5}
  boundary: periodic
  heaters: [*spot, {<<: *spot, temperature: 4}]
sweep:
  heat.k: [0.1, 0.2]
  heat.heaters.0.temperature: {from: 0.1, to: 0.3, step: 0.1}
---
name: second
heat: {grid: {width: 1, height: 1}, k: 0.1, steps: 1, initial: 20, boundary: {temperature: 0}}
)",
      R"(image:
  inputs: ["photos/**/*.jpg", 'scan [1].tif']
  exclude: photos/rejects
  chain:
    - grayscale
    - gaussian_blur: {sigma: 2}
    - save: {name: blurred, format: tiff, compression: zip}
    - threshold: {level: 0.5}
  save: {format: jpeg, depth: uint8, quality: 90}
  codec: gpu
sweep:
  together:
    - {image.chain.0: [sobel, {median: {radius: 1}}], image.codec: [gpu, cpu]}
)",
      R"(conduction:
  size: {width: 0.6, height: 1.0}
  cell: 0.05
  material: {conductivity: 52, density: 7850, heat_capacity: 460}
  regions:
    - rect: {x: 0.1, y: 0.1, width: 0.2, height: 0.05}
      material: {conductivity: 0.04, density: 30, heat_capacity: 1400}
  heaters:
    - {circle: {x: 0.3, y: 0.5, radius: 0.2}, temperature: 80}
    - {point: {x: 0.4, y: 0.8}, power_density: 1e6}
  boundary:
    top: {temperature: {table: [[0, 20], [60, 100]]}}
    right: {convection: {h: 750, ambient: 0}}
    bottom: {flux: 500}
  initial: {value: 20, regions: [{mask: warm.png, temperature: 30}]}
  duration: 600
  probes:
    E: {x: 0.6, y: 0.2}
  record:
    snapshots: {every: 60}
    frames: {at: [0.5, 70], range: [0, 100]}
    probes: {every: 0.7}
)",
      R"(conduction:
  size: {width: 0.1, height: 0.001}
  cell: 0.001
  material: {conductivity: 35, density: 7200, heat_capacity: 440.5}
  initial: 0
  duration: 32
  method: implicit
  time_step: 0.1
  solver: {tolerance: 1e-6, max_iterations: 50}
  start_time: 7.5
  boundary: {left: {flux: {table: {file: sun.csv, time: t, value: q, time_unit: min}}}}
---
name: wall
conduction:
  size: {width: 2, height: 1}
  cell: 0.5
  material: {conductivity: 1}
  boundary: {convection: {h: 9, ambient: 300}}
  steady: true
  temperature_unit: K
)"};
  for (const config::FilterRow& filter : config::filter_table())
    jobs.push_back("image:\n  inputs: in\n  chain:\n    - " + filter.example_step() + "\n");
  return jobs;
}

}  // namespace gridkiln::testing
