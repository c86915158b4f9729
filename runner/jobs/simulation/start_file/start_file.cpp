#include "runner/jobs/simulation/start_file/start_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/characters.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/formats/hdf5_reading.hpp"
#include "runner/jobs/simulation/start_file/packing.hpp"
#include "runner/jobs/simulation/start_file/stored_plane.hpp"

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

void require_plane_size(const StoredPlane& plane, GridSize grid) {
  if (std::cmp_equal(plane.x.length, grid.width) && std::cmp_equal(plane.y.length, grid.height)) return;
  const bool is_turned =
      std::cmp_equal(plane.x.length, grid.height) && std::cmp_equal(plane.y.length, grid.width);
  throw std::runtime_error(fmt::format("it is {} by {}, and the grid is {}{}", plane.x.length, plane.y.length,
                                       size_text(grid), is_turned ? "; its x and y may be swapped" : ""));
}

/// How many lines to read at once: a few megabytes, in whole chunks so that each is decoded once.
hsize_t band_lines(hid_t dataset, const StoredPlane::Side& slow, const StoredPlane::Side& fast) {
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  const hdf5::Handle properties(H5Dget_create_plist(dataset));
  if (H5Pget_layout(properties) == H5D_CHUNKED)
    hdf5::check(H5Pget_chunk(properties, H5S_MAX_RANK, chunk.data()));
  const hsize_t unit = std::max<hsize_t>(chunk[slow.axis], 1);
  return std::min(slow.length, std::max<hsize_t>((1U << 18U) / fast.length / unit, 1) * unit);
}

/// Calls `use` with each cell's index in the grid and its stored number, in the file's order.
template <class Use>
void for_each_stored(hid_t dataset, const StoredPlane& plane, Use use) {
  const bool is_by_rows = plane.y.axis < plane.x.axis;
  const StoredPlane::Side& slow = is_by_rows ? plane.y : plane.x;
  const StoredPlane::Side& fast = is_by_rows ? plane.x : plane.y;
  const auto place = [](const StoredPlane::Side& side, hsize_t at) {
    return side.is_reversed ? side.length - 1 - at : at;
  };
  const hsize_t lines = band_lines(dataset, slow, fast);
  require_host_memory(lines * fast.length * sizeof(double));
  std::vector<double> band(lines * fast.length);
  std::vector<hsize_t> start = plane.corner;
  std::vector<hsize_t> count(start.size(), 1);
  count[fast.axis] = fast.length;
  for (hsize_t first = 0; first < slow.length; first += lines) {
    start[slow.axis] = first;
    count[slow.axis] = std::min(lines, slow.length - first);
    hdf5::read_block(dataset, start, count, band.data());
    for (hsize_t line = 0; line < count[slow.axis]; ++line) {
      const hsize_t across = place(slow, first + line);
      for (hsize_t at = 0; at < fast.length; ++at) {
        const hsize_t along = place(fast, at);
        use(is_by_rows ? across * plane.x.length + along : along * plane.x.length + across,
            band[line * fast.length + at]);
      }
    }
  }
}

/// Calls `use` with each cell's index in the grid and its temperature.
template <class Use>
void for_each_temperature(hid_t dataset, GridSize grid, Use use) {
  const StoredPlane plane = find_plane(dataset, hdf5::has_attribute(dataset, "MATLAB_class"));
  require_plane_size(plane, grid);
  const Packing packing(dataset);
  std::size_t missing = 0;
  hsize_t first = 0;
  const char* first_cause = nullptr;
  for_each_stored(dataset, plane, [&](hsize_t index, double stored) {
    const char* cause = packing.why_missing(stored);
    if (cause == nullptr) {
      use(index, packing.unpack(stored));
    } else if (missing++ == 0 || index < first) {
      first = index;
      first_cause = cause;
    }
  });
  if (missing == 0) return;
  throw std::runtime_error(
      fmt::format("its /temperature has no value for {}: the first, at x {}, y {}, {}; give every cell one",
                  counted(missing, "cell"), first % plane.x.length, first / plane.x.length, first_cause));
}

template <class Use>
void read_start_values(const std::string& path, GridSize grid, Use use) {
  try {
    const auto lock = hdf5::lock();
    const hdf5::Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, hdf5::file_access()));
    for_each_temperature(open_start_dataset(file), grid, use);
  } catch (const hdf5::Error& error) {
    if (error.code != 0) throw FileError("read", path, error.code);
    throw std::runtime_error(std::string("HDF5 cannot read it: ") + error.what());
  }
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

void check_hdf5_start(const std::string& path, GridSize grid) {
  read_start_values(path, grid, [](hsize_t /*index*/, double /*value*/) {});
}

void read_hdf5_start(const std::string& path, Field& field) {
  field.visit([&]<class Real>(Real* cells) {
    read_start_values(path, field.grid(),
                      [&](hsize_t index, double value) { cells[index] = static_cast<Real>(value); });
  });
}

}  // namespace gridkiln
