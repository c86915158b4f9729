#include "runner/jobs/simulation/recording/temperature_file.hpp"

#include <hdf5_hl.h>

#include <array>
#include <span>

#include "runner/base/files/files.hpp"
#include "runner/base/text/json.hpp"
#include "runner/base/version.hpp"
#include "runner/formats/hdf5_writing.hpp"
#include "runner/jobs/simulation/recording/chunks.hpp"
#include "runner/jobs/simulation/recording/vtk_view.hpp"

namespace gridkiln {
namespace {

using hdf5::check;
using hdf5::Handle;

/// In a dataset's order: time, if there is one, then z in a volume, y and x.
std::vector<hsize_t> indices(std::optional<hsize_t> time, Cell along, int dimensions) {
  std::vector<hsize_t> all;
  if (time) all.push_back(*time);
  for (int axis = dimensions - 1; axis >= 0; --axis) all.push_back(along[axis]);
  return all;
}

std::vector<hsize_t> shape_for(std::optional<hsize_t> times, GridSize grid) {
  return indices(times, {grid.width, grid.height, grid.depth}, grid.dimensions());
}

Handle make_dataset(hid_t file, const std::string& name, hid_t type, std::optional<hsize_t> times,
                    const SimulationSettings& settings) {
  const Handle properties = hdf5::timeless(H5P_DATASET_CREATE);
  check(H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER));
  if (is_chunked(settings.recording)) {
    const std::vector<hsize_t> chunk =
        shape_for(times ? std::optional<hsize_t>(1) : std::nullopt, chunk_size(settings.grid));
    check(H5Pset_chunk(properties, static_cast<int>(chunk.size()), chunk.data()));
  }
  if (settings.recording.compresses) {
    check(H5Pset_shuffle(properties));
    check(H5Pset_deflate(properties, kDeflateLevel));
  }
  return hdf5::dataset(file, name, type, shape_for(times, settings.grid), properties);
}

/// The first `timed` of the datasets have a time axis.
void add_scales(hid_t file, const std::vector<Handle>& datasets, std::size_t timed,
                const Recording& recording) {
  const Axes& axes = recording.axes;
  const Mesh& mesh = axes.mesh;
  const auto add = [&](const std::string& name, const char* unit, hsize_t size, std::optional<int> dimension,
                       auto value_at) {
    const Handle scale = hdf5::list(file, name, size, value_at);
    hdf5::set_text(scale, "units", unit);
    check(H5DSset_scale(scale, name.c_str()));
    for (std::size_t number = 0; dimension && number < datasets.size(); ++number) {
      if (const int own = *dimension - (number < timed ? 0 : 1); own >= 0)
        check(H5DSattach_scale(datasets[number], scale, own));
    }
  };
  const Schedule& states = recording.snapshots;
  if (axes.is_physical())
    add("time", "s", states.count(), 0, [&](std::int64_t index) { return axes.time(states[index]); });
  if (!axes.is_physical())
    add("time", "step", states.count(), 0, [&](std::int64_t index) { return states[index]; });
  for (int axis = mesh.grid.dimensions() - 1, dimension = 1; axis >= 0; --axis, ++dimension) {
    const std::string name = kAxisNames[axis];
    const int cells = mesh.grid[axis];
    if (axes.is_physical())
      add(name, "m", cells, dimension,
          [&](std::int64_t index) { return mesh.centre(axis, static_cast<int>(index)); });
    if (!axes.is_physical()) add(name, "cell", cells, dimension, [](std::int64_t index) { return index; });
    if (mesh.is_graded())
      add(name + "_faces", "m", cells + 1, std::nullopt,
          [&](std::int64_t index) { return mesh.face(axis, static_cast<int>(index)); });
  }
}

void write_materials(hid_t material, const Drawing& drawing, GridSize grid) {
  std::vector<std::string> names;
  names.reserve(drawing.fillings);
  for (std::size_t entry = 0; entry < drawing.fillings; ++entry)
    names.push_back(with_stand_ins(drawing.legend[entry].name));
  hdf5::set_texts(material, "names", names);
  std::vector<std::int32_t> numbers;
  for (const Box& part : chunks_in(Box::of(grid), chunk_size(grid))) {
    numbers.resize(part.cells());
    const Drawing::Marks mark_at = drawing.marks_in(part);
    for_each_row(part, [&](Cell cell) {
      for (; cell.x < part.end(0); ++cell.x) numbers[part.offset_of(cell)] = mark_at(cell).entry;
    });
    const std::vector<hsize_t> count = indices({}, {part.width, part.height, part.depth}, grid.dimensions());
    check(H5Dwrite(
        material, H5T_NATIVE_INT32, hdf5::space(count),
        hdf5::part(material, indices({}, part.start_of_row(0), grid.dimensions()).data(), count.data()),
        H5P_DEFAULT, numbers.data()));
  }
}

/// Creates everything but the snapshots, and calls `fill` with their datasets.
void write_file(const std::string& path, const SnapshotSeries& series,
                const std::function<void(std::span<const Handle>)>& fill) {
  const SimulationSettings& settings = series.settings;
  const Recording& recording = settings.recording;
  const auto lock = hdf5::lock();
  Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, hdf5::timeless(H5P_FILE_CREATE), hdf5::file_access()));
  {
    hdf5::set_numbers<std::int64_t>(file, "format", {kFormat});
    hdf5::set_numbers<std::int64_t>(file, "numerics", {kNumerics});
    hdf5::set_text(file, "job", series.job);
    std::vector<std::string> names = series_of(settings);
    const std::size_t timed = names.size();
    std::vector<Handle> datasets;
    datasets.reserve(timed + 1);
    for (const std::string& name : names)
      datasets.push_back(
          make_dataset(file, name, settings.precision == Precision::float32 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE,
                       recording.snapshots.count(), settings));
    if (recording.has_material) {
      datasets.push_back(
          make_dataset(file, names.emplace_back("material"), H5T_STD_I32LE, std::nullopt, settings));
      write_materials(datasets.back(), series.drawing(), settings.grid);
    }
    add_scales(file, datasets, timed, recording);
    for (std::size_t number = 0; recording.axes.is_physical() && number < timed; ++number)
      hdf5::set_text(datasets[number], "units",
                     names[number].starts_with("heat_flux") ? "W m-2" : recording.axes.temperature_unit);
    add_vtk_view(file, recording, names);
    check(H5Fflush(file, H5F_SCOPE_LOCAL));
    fill(std::span(datasets).first(timed));
  }
  file.close();
}

}  // namespace

std::vector<std::string> series_of(const SimulationSettings& settings) {
  std::vector<std::string> names{"temperature"};
  for (int axis = 0; settings.recording.has_heat_flux && axis < settings.grid.dimensions(); ++axis)
    names.push_back(std::string("heat_flux_") + kAxisNames[axis]);
  if (settings.recording.has_peak) names.emplace_back("peak");
  return names;
}

std::uint64_t write_plain_skeleton(const std::string& path, const SnapshotSeries& series) {
  haddr_t offset = 0;
  write_file(path, series, [&](std::span<const Handle> datasets) {
    // The first write places the dataset, after everything else.
    const std::array<hsize_t, 4> origin{};
    const std::array<hsize_t, 4> one{1, 1, 1, 1};
    const double zero = 0;
    check(H5Dwrite(datasets[0], H5T_NATIVE_DOUBLE, hdf5::space({}),
                   hdf5::part(datasets[0], origin.data(), one.data()), H5P_DEFAULT, &zero));
    offset = H5Dget_offset(datasets[0]);
  });
  return offset;
}

void write_chunked(const std::string& path, const SnapshotSeries& series,
                   const std::function<std::string()>& next_chunk) {
  const GridSize grid = series.settings.grid;
  const std::vector<Box> chunks = chunks_in(Box::of(grid), chunk_size(grid));
  write_file(path, series, [&](std::span<const Handle> datasets) {
    for (std::int64_t time = 0; time < series.settings.recording.snapshots.count(); ++time) {
      for (const Handle& dataset : datasets) {
        for (const Box& chunk : chunks) {
          const std::string bytes = next_chunk();
          check(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0,
                               indices(time, chunk.start_of_row(0), grid.dimensions()).data(), bytes.size(),
                               bytes.data()));
        }
      }
    }
  });
}

}  // namespace gridkiln
