// What one rank in the middle of a divided `heat` job spends on a pass, and on its two halos. MPI is left
// out.
//   halo_costs cpu|gpu WIDTH HEIGHT DEPTH      of the rank's part; a DEPTH of 0 is a plane
// Prints JSON, in seconds a pass.
#include <chrono>
#include <cstdio>
#include <string>

#include "kernels/heat/simulation.hpp"

namespace {

using namespace gridkiln;

template <class Work>
double seconds_for(Work work) {
  constexpr int kTimes = 20;
  work();
  const auto start = std::chrono::steady_clock::now();
  for (int time = 0; time < kTimes; ++time) work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / kTimes;
}

void measure(Device device, GridSize grid) {
  const int halo = heat::steps_a_pass(device, grid);
  const GridSize thin =
      grid.is_volume() ? GridSize{grid.width, grid.height, 3 * halo} : GridSize{grid.width, 3 * halo};
  const std::vector<heat::Problem> problems{{0.15, {}, {}, {}}};
  heat::Simulation<float> core(device, grid, problems);
  heat::Simulation<float> rim(device, thin, problems);
  core.start(0);
  rim.start(0);
  const double core_pass = seconds_for([&] { core.advance(core.state() + halo); });
  const double rim_pass = seconds_for([&] { rim.advance(rim.state() + halo); });

  const PaddedCells<float> cells = core.cells(0);
  const Stream& stream = cells.stream;
  float* const in_rim = rim.cells(0).origin;
  const std::size_t bytes = halo * (grid.is_volume() ? cells.layer : cells.pitch) * sizeof(float);
  const double packing = seconds_for([&] {
    stream.copy(in_rim, cells.origin, 2 * bytes);
    stream.copy(cells.origin, in_rim, bytes);
    stream.wait();
  });
  const Memory pinned(Place::pinned, bytes);
  const double staging = seconds_for([&] {
    stream.copy(pinned.data(), in_rim, bytes);
    stream.copy(in_rim, pinned.data(), bytes);
    stream.wait();
  });
  std::printf(R"({"halo_bytes": %zu, "core": %g, "rims": %g, "packing": %g, "staging": %g})"
              "\n",
              bytes, core_pass, 2 * rim_pass, 2 * packing, 2 * staging);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::runtime_error("usage: halo_costs cpu|gpu WIDTH HEIGHT DEPTH");
  const Device device{std::string(argv[1]) == "gpu" ? 0 : -1};
  if (device.is_gpu()) open_gpu(device);
  measure(device, {std::stoi(argv[2]), std::stoi(argv[3]), std::stoi(argv[4])});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
