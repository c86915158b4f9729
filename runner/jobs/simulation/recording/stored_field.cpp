#include "runner/jobs/simulation/recording/stored_field.hpp"

#include <algorithm>
#include <climits>

#include "runner/base/files/files.hpp"
#include "runner/formats/hdf5_reading.hpp"
#include "runner/formats/hdf5_writing.hpp"

namespace gridkiln {
namespace {

template <class Read>
auto read_stored(const std::string& path, Read read) {
  try {
    const auto lock = hdf5::lock();
    return read(hdf5::Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, hdf5::file_access())));
  } catch (const hdf5::Error& error) {
    if (error.code != 0) throw FileError("read", path, error.code);
    throw;
  }
}

}  // namespace

StoredSeries describe_snapshots(const std::string& path) {
  return read_stored(path, [](hid_t file) {
    const std::vector<hsize_t> shape =
        hdf5::shape_of(hdf5::Handle(H5Dopen2(file, "temperature", H5P_DEFAULT)));
    if (shape.size() < 3 || shape.size() > 4 || std::ranges::count(shape, 0) != 0 ||
        *std::max_element(shape.begin() + 1, shape.end()) > INT_MAX)
      throw hdf5::Error("its /temperature is not a series of (time, y, x) or (time, z, y, x)");
    const auto side = [&](std::size_t axis) {
      return axis + 1 < shape.size() ? static_cast<int>(shape.rbegin()[static_cast<int>(axis)]) : 0;
    };
    StoredSeries series{{side(0), side(1), side(2)}, static_cast<std::int64_t>(shape[0])};
    for (const char* name :
         {"temperature", "heat_flux_x", "heat_flux_y", "heat_flux_z", "peak", "material"}) {
      if (hdf5::check(H5Lexists(file, name, H5P_DEFAULT)) > 0) series.datasets.emplace_back(name);
    }
    return series;
  });
}

Field stored_field(const std::string& path, GridSize grid, Precision precision, std::int64_t index,
                   const std::string& dataset) {
  const auto fill = [=](const Slab& slab) {
    read_stored(path, [&](hid_t file) {
      const hdf5::Handle stored(H5Dopen2(file, dataset.c_str(), H5P_DEFAULT));
      std::vector<hsize_t> start(hdf5::shape_of(stored).size(), index);
      std::vector<hsize_t> count(start.size(), 1);
      for (int axis = 0; axis < grid.dimensions(); ++axis) {
        start.at(start.size() - 1 - axis) = slab.box.begin(axis);
        count.at(start.size() - 1 - axis) = slab.box.end(axis) - slab.box.begin(axis);
      }
      hdf5::check(H5Dread(stored, precision == Precision::float32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE,
                          hdf5::space(count), hdf5::part(stored, start.data(), count.data()), H5P_DEFAULT,
                          slab.cells));
    });
  };
  return {grid, precision, fill};
}

}  // namespace gridkiln
