#pragma once

#include "runner/jobs/simulation/drawing.hpp"
#include "runner/jobs/simulation/page/frame_strip.hpp"
#include "runner/jobs/simulation/page/probe_curves.hpp"
#include "runner/store/manifest.hpp"

namespace gridkiln::report {

/// A final.png up to this size goes into the page as it is, which saves encoding it again.
constexpr std::uint64_t kLargestCopy = 400'000;

/// What a run gathers for the report on its way. Whatever it lacks is read from the folder.
struct Gathered {
  explicit Gathered(const SimulationSettings& settings) : strip(settings.recording, settings.precision) {}
  FrameStrip strip;
  std::optional<ProbeCurves> curves;  // only if they were there from the first row
  TemperatureRange frame_range = {};
  std::string final_image;  // the file's bytes
};

/// A simulation whose other outputs are all in `folder`.
struct FinishedSimulation {
  std::string name;
  std::string folder;
  Json job_json;
  const SimulationSettings& settings;
  const Field& last;
  FieldSummary summary;
  Results results;
  std::span<const Record> records;  // for their warnings
  std::function<Drawing()> drawing;
};

std::string simulation_page(const FinishedSimulation& simulation, Gathered& gathered);
std::string failure_page(const std::string& name, const Json& job_json, const std::string& error,
                         std::span<const Record> records);

}  // namespace gridkiln::report
