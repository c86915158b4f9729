#include "runner/jobs/simulation/start_file/start_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/characters.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/formats/hdf5_reading.hpp"
#include "runner/jobs/simulation/grid_image.hpp"
#include "runner/jobs/simulation/start_file/missing_cells.hpp"
#include "runner/jobs/simulation/start_file/packing.hpp"
#include "runner/jobs/simulation/start_file/stored_grid.hpp"

namespace gridkiln {
namespace {

constexpr const char* kStartDataset = "temperature";

std::string datasets_text(hid_t file) {
  constexpr std::size_t kMost = 20;
  std::vector<std::string> paths = hdf5::dataset_paths(file);
  // MATLAB's own.
  std::erase_if(paths, [](const std::string& path) { return path.starts_with("/#"); });
  if (paths.empty()) return "it holds no dataset";
  const std::size_t count = paths.size();
  paths.resize(std::min(count, kMost));
  return "it holds " + visible(join(paths, ", ")) +
         (count > kMost ? fmt::format(" and {} more", count - kMost) : "");
}

/// MATLAB also stores text, objects and the size of an empty array as whole numbers.
void require_matlab_numbers(hid_t object) {
  const std::string kind = hdf5::text_of(object, "MATLAB_class");
  if (kind.empty()) return;
  if (hdf5::has_attribute(object, "MATLAB_empty")) throw std::runtime_error("its temperature is empty");
  if (hdf5::has_attribute(object, "MATLAB_sparse"))
    throw std::runtime_error("its temperature is a sparse matrix; save full(temperature)");
  const auto numeric = split("double single logical int8 int16 int32 int64 uint8 uint16 uint32 uint64", ' ');
  if (std::ranges::count(numeric, kind) == 0)
    throw std::runtime_error("its temperature is a MATLAB " + visible(kind) + ", not an array of numbers");
}

hdf5::Handle open_start_dataset(hid_t file) {
  if (hdf5::check(H5Lexists(file, kStartDataset, H5P_DEFAULT)) == 0)
    throw std::runtime_error("it has no dataset /temperature; " + datasets_text(file));
  // A job copies and hashes only the file that it names, and HDF5 reads an absent source as zeros.
  if (const std::string source = hdf5::outside_source(file, kStartDataset); !source.empty()) {
    throw std::runtime_error("its /temperature takes its values from another file, " + visible(source) +
                             "; save them in one file");
  }
  hdf5::Handle object(H5Oopen(file, kStartDataset, H5P_DEFAULT));
  require_matlab_numbers(object);
  if (H5Iget_type(object) != H5I_DATASET)
    throw std::runtime_error("its /temperature is a group, not a dataset; " + datasets_text(file));
  if (const std::string held = hdf5::other_than_numbers(hdf5::Handle(H5Dget_type(object))); !held.empty())
    throw std::runtime_error("its /temperature holds " + held + ", not real numbers");
  return object;
}

void require_size(const StoredGrid& stored, GridSize grid) {
  const auto has = [&](int side, int axis) { return std::cmp_equal(stored.sides[side].length, grid[axis]); };
  const int last = grid.dimensions() - 1;
  if (has(0, 0) && has(1, 1) && has(last, last)) return;
  const bool is_turned = has(0, last) && has(last, 0);
  throw std::runtime_error(fmt::format(
      "it is {}, and the grid is {}{}",
      join(mapped(stored.sides, [](const auto& side) { return std::to_string(side.length); }), " by "),
      size_text(grid), is_turned ? fmt::format("; its x and {} may be swapped", kAxisNames[last]) : ""));
}

/// How much of the slowest side to read at once: a few megabytes, in whole chunks so that each is decoded
/// once.
hsize_t band_thickness(hid_t dataset, const StoredGrid::Side& slow, hsize_t layer) {
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  const hdf5::Handle properties(H5Dget_create_plist(dataset));
  if (H5Pget_layout(properties) == H5D_CHUNKED)
    hdf5::check(H5Pget_chunk(properties, H5S_MAX_RANK, chunk.data()));
  const hsize_t unit = std::max<hsize_t>(chunk[slow.axis], 1);
  return std::max<hsize_t>((1U << 18U) / layer / unit, 1) * unit;
}

/// Calls `use` with each cell of a box and its stored number, in the file's order.
template <class Use>
void for_each_stored(hid_t dataset, const StoredGrid& stored, const Box& box, const Use& use) {
  const std::vector<StoredGrid::Side>& sides = stored.sides;
  std::vector<int> order(sides.size());  // from the fastest
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](int axis) { return sides[axis].axis; });
  const int slow = order.back();
  const hsize_t layer = box.cells() / (box.end(slow) - box.begin(slow));
  const auto thickness = static_cast<int>(
      std::min<hsize_t>(band_thickness(dataset, sides[slow], layer), box.end(slow) - box.begin(slow)));
  require_host_memory(thickness * layer * sizeof(double));
  std::vector<double> numbers;
  std::vector<hsize_t> start = stored.corner;
  std::vector<hsize_t> count(start.size(), 1);
  for (int begin = box.begin(slow); begin < box.end(slow); begin += thickness) {
    const Box band = box.with(slow, begin, std::min(box.end(slow), begin + thickness));
    Cell first;
    Cell step;
    for (const int axis : order) {
      const StoredGrid::Side& side = sides[axis];
      start[side.axis] = side.is_reversed ? side.length - band.end(axis) : band.begin(axis);
      count[side.axis] = band.end(axis) - band.begin(axis);
      first[axis] = side.is_reversed ? band.end(axis) - 1 : band.begin(axis);
      step[axis] = side.is_reversed ? -1 : 1;
    }
    numbers.resize(band.cells());
    hdf5::read_block(dataset, start, count, numbers.data());
    Cell cell = first;
    for (const double number : numbers) {
      use(cell, number);
      for (const int axis : order) {
        cell[axis] += step[axis];
        if (band.has(cell)) break;
        cell[axis] = first[axis];
      }
    }
  }
}

/// Calls `use(dataset, stored)`.
template <class Use>
void with_start_dataset(const std::string& path, GridSize grid, Use use) {
  try {
    const auto lock = hdf5::lock();
    const hdf5::Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, hdf5::file_access()));
    const hdf5::Handle dataset = open_start_dataset(file);
    const StoredGrid stored =
        find_grid(dataset, grid.dimensions(), hdf5::has_attribute(dataset, "MATLAB_class"));
    require_size(stored, grid);
    use(dataset, stored);
  } catch (const hdf5::Error& error) {
    if (error.code != 0) throw FileError("read", path, error.code);
    throw std::runtime_error(std::string("HDF5 cannot read it: ") + error.what());
  }
}

/// Graded cells move with the shapes, and their number may stay the same.
void require_same_faces(hid_t dataset, const Mesh& mesh) {
  for (int axis = 0; axis < mesh.grid.dimensions(); ++axis) {
    const std::string name = fmt::format("/{}_faces", kAxisNames[axis]);
    if (hdf5::check(H5Lexists(dataset, name.c_str(), H5P_DEFAULT)) == 0) continue;
    const hdf5::Handle stored(H5Dopen2(dataset, name.c_str(), H5P_DEFAULT));
    std::vector<double> faces(mesh.grid[axis] + 1);
    if (hdf5::shape_of(stored) != std::vector<hsize_t>{faces.size()}) continue;
    hdf5::read_block(stored, {0}, {faces.size()}, faces.data());
    for (int cell = 0; cell < mesh.grid[axis]; ++cell) {
      if (std::abs((faces[cell + 1] - faces[cell]) / mesh.width(axis, cell) - 1) < 1e-3) continue;
      throw std::runtime_error("by its " + name +
                               ", its cells are not the job's; give both jobs the same cell and shapes");
    }
  }
}

void require_every_value(hid_t dataset, const StoredGrid& stored, GridSize grid) {
  const Packing packing(dataset);
  MissingCells missing(grid);
  for_each_stored(dataset, stored, Box::of(grid), [&](Cell cell, double number) {
    const char* cause = packing.why_missing(number);
    if (cause != nullptr || std::isinf(number)) missing.add(cell, cause != nullptr ? cause : "is infinite");
  });
  missing.require_none("its /temperature");
}

}  // namespace

bool is_hdf5_start(const std::string& path) {
  const std::string head = read_file(path, 16);
  if (head.starts_with("\x89HDF") || head.starts_with("MATLAB 7.3") || hdf5::has_signature(path)) return true;
  if (head.starts_with("CDF"))
    throw std::runtime_error(
        "it is a classic netCDF-3 file; save it as netCDF-4, or convert it with nccopy -k nc4");
  // Version 4 has no signature.
  if (head.starts_with("MATLAB") || lower_case(extension_of(path)) == ".mat")
    throw std::runtime_error(
        "it is not in MATLAB's format 7.3, the only one that is read; save it with -v7.3");
  if (head.starts_with("\x0e\x03\x13\x01"))
    throw std::runtime_error("it is an HDF4 file; convert it to HDF5");
  if (head.starts_with("\x93NUMPY"))
    throw std::runtime_error("it is a NumPy file; save the array with h5py, as /temperature");
  return false;
}

void check_hdf5_start(const std::string& path, const SimulationSettings& settings) {
  with_start_dataset(path, settings.grid, [&](hid_t dataset, const StoredGrid& stored) {
    if (settings.mesh().is_graded()) require_same_faces(dataset, settings.mesh());
    if (!settings.has_holes) return require_every_value(dataset, stored, settings.grid);
    // One cell shows whether its packing is understood and its compression known.
    for_each_stored(dataset, stored, {0, 0, 1, 1},
                    [packing = Packing(dataset)](Cell /*cell*/, double /*number*/) {});
  });
}

Field read_hdf5_start(const std::string& path, const SimulationSettings& settings, int parts) {
  const GridSize grid = settings.grid;
  check_hdf5_start(path, settings);
  hsize_t rows_together = 0;  // the fewest that are worth a read
  with_start_dataset(path, grid, [&](hid_t dataset, const StoredGrid& stored) {
    const bool is_by_columns = stored.sides[0].axis < stored.sides[1].axis;
    rows_together = is_by_columns ? grid.height : band_thickness(dataset, stored.sides[1], grid.width);
  });
  const auto fill = [path, grid](const Slab& slab) {
    with_start_dataset(path, grid, [&](hid_t dataset, const StoredGrid& stored) {
      const Packing packing(dataset);
      slab.visit([&]<class Real>(BoxView<Real> view) {
        for_each_stored(dataset, stored, slab.box, [&](Cell cell, double number) {
          view[cell] = static_cast<Real>(packing.why_missing(number) == nullptr ? packing.unpack(number)
                                                                                : std::nan(""));
        });
      });
    });
  };
  Field in_file(grid, settings.precision, fill);
  const int thickness = in_file.slab_thickness();
  if (grid.is_volume() || (grid.height > thickness && std::cmp_less_equal(rows_together, thickness)))
    return in_file;
  // It is small, or else each slab would read much of the file again.
  return in_file.buffered(passes_for(parts));
}

}  // namespace gridkiln
