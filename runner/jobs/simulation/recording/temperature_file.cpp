#include "runner/jobs/simulation/recording/temperature_file.hpp"

#include <hdf5_hl.h>
#include <zlib.h>

#include <array>

#include "runner/base/files/files.hpp"
#include "runner/base/version.hpp"
#include "runner/formats/hdf5.hpp"

namespace gridkiln {
namespace {

using hdf5::check;
using hdf5::Handle;

constexpr int kDeflateLevel = 4;

hid_t cell_type(Precision precision) {
  return precision == Precision::float32 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE;
}

/// Times in the objects would make two runs' files differ.
Handle timeless(hid_t property_class) {
  Handle properties(H5Pcreate(property_class));
  check(H5Pset_obj_track_times(properties, false));
  return properties;
}

Handle space(const std::vector<hsize_t>& shape) {
  return Handle(shape.empty() ? H5Screate(H5S_SCALAR)
                              : H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
}

Handle part(hid_t dataset, const hsize_t* start, const hsize_t* count) {
  Handle selection(H5Dget_space(dataset));
  check(H5Sselect_hyperslab(selection, H5S_SELECT_SET, start, nullptr, count, nullptr));
  return selection;
}

Handle group(hid_t parent, const char* name) {
  return Handle(H5Gcreate2(parent, name, H5P_DEFAULT, timeless(H5P_GROUP_CREATE), H5P_DEFAULT));
}

void set_attribute(hid_t object, const char* name, hid_t type, const std::vector<hsize_t>& shape,
                   const void* values) {
  check(
      H5Awrite(Handle(H5Acreate2(object, name, type, space(shape), H5P_DEFAULT, H5P_DEFAULT)), type, values));
}

template <class Number>
hid_t number_type() {
  return std::is_integral_v<Number> ? H5T_STD_I64LE : H5T_IEEE_F64LE;
}

template <class Number>
void set_numbers(hid_t object, const char* name, const std::vector<Number>& values) {
  set_attribute(object, name, number_type<Number>(),
                values.size() == 1 ? std::vector<hsize_t>{} : std::vector<hsize_t>{values.size()},
                values.data());
}

void set_text(hid_t object, const char* name, const std::string& text) {
  const Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, H5T_VARIABLE));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  const char* characters = text.c_str();
  set_attribute(object, name, type, {}, static_cast<const void*>(&characters));
}

/// Written in blocks, so that memory does not grow with the number of snapshots.
template <class ValueAt>
void add_scale(hid_t file, hid_t temperature, unsigned dimension, const char* unit, hsize_t size,
               ValueAt value_at) {
  using Number = decltype(value_at(0));
  const char* name = std::array{"time", "y", "x"}[dimension];
  const Handle scale(H5Dcreate2(file, name, number_type<Number>(), space({size}), H5P_DEFAULT,
                                timeless(H5P_DATASET_CREATE), H5P_DEFAULT));
  std::vector<Number> block;
  for (hsize_t start = 0; start < size; start += block.size()) {
    const hsize_t count = std::min<hsize_t>(size - start, 1 << 16);
    block.resize(count);
    for (hsize_t at = 0; at < count; ++at) block[at] = value_at(static_cast<std::int64_t>(start + at));
    check(H5Dwrite(scale, number_type<Number>(), space({count}), part(scale, &start, &count), H5P_DEFAULT,
                   block.data()));
  }
  set_text(scale, "units", unit);
  check(H5DSset_scale(scale, name));
  check(H5DSattach_scale(temperature, scale, dimension));
}

void add_scales(hid_t file, hid_t temperature, const SnapshotSeries& series,
                const std::vector<hsize_t>& shape) {
  const Axes& axes = series.axes;
  if (!axes.is_physical()) {
    add_scale(file, temperature, 0, "step", shape[0],
              [&](std::int64_t index) { return series.states[index]; });
    for (const unsigned dimension : {1U, 2U})
      add_scale(file, temperature, dimension, "cell", shape[dimension],
                [](std::int64_t index) { return index; });
    return;
  }
  add_scale(file, temperature, 0, "s", shape[0],
            [&](std::int64_t index) { return axes.time(series.states[index]); });
  for (const unsigned dimension : {1U, 2U})
    add_scale(file, temperature, dimension, "m", shape[dimension],
              [&](std::int64_t index) { return axes.position(index); });
  set_text(temperature, "units", axes.temperature_unit);
}

/// VTK's reader wants no time axis for one snapshot, and no y axis for one row.
void add_vtk_points(hid_t file, hid_t points, Precision precision, const std::vector<hsize_t>& shape) {
  std::vector<hsize_t> wanted = shape;
  if (shape[1] == 1) wanted.erase(wanted.begin() + 1);
  if (shape[0] == 1) wanted.erase(wanted.begin());
  if (wanted == shape) {
    check(H5Lcreate_hard(file, "temperature", points, "temperature", H5P_DEFAULT, H5P_DEFAULT));
    return;
  }
  const Handle properties = timeless(H5P_DATASET_CREATE);
  // "." is this file, under whatever name.
  check(H5Pset_virtual(properties, space(wanted), ".", "/temperature", space(shape)));
  const Handle dataset(H5Dcreate2(points, "temperature", cell_type(precision), space(wanted), H5P_DEFAULT,
                                  properties, H5P_DEFAULT));
}

/// The same data again, without a copy, as ParaView and VTK expect it.
void add_vtk_view(hid_t file, const SnapshotSeries& series, const std::vector<hsize_t>& shape) {
  const Handle view = group(file, "VTKHDF");
  set_numbers<std::int64_t>(view, "Version", {2, 0});
  constexpr std::string_view kType = "ImageData";
  const Handle fixed_text(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(fixed_text, kType.size()));
  check(H5Tset_strpad(fixed_text, H5T_STR_NULLPAD));
  set_attribute(view, "Type", fixed_text, {}, kType.begin());
  set_numbers<std::int64_t>(view, "WholeExtent", {0, series.grid.width - 1, 0, series.grid.height - 1, 0, 0});
  const double spacing = series.axes.is_physical() ? series.axes.cell : 1;
  set_numbers<double>(view, "Origin", {series.axes.position(0), series.axes.position(0), 0});
  set_numbers<double>(view, "Spacing", {spacing, spacing, spacing});
  set_numbers<double>(view, "Direction", {1, 0, 0, 0, 1, 0, 0, 0, 1});
  const Handle steps = group(view, "Steps");
  set_numbers<std::int64_t>(steps, "NSteps", {series.states.count()});
  check(H5Lcreate_hard(file, "time", steps, "Values", H5P_DEFAULT, H5P_DEFAULT));
  add_vtk_points(file, group(view, "PointData"), series.precision, shape);
}

/// Creates everything but the snapshots, and calls `fill` with /temperature.
void write_file(const std::string& path, const SnapshotSeries& series, bool compressed,
                const std::function<void(hid_t)>& fill) {
  const auto lock = hdf5::lock();
  Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, timeless(H5P_FILE_CREATE), hdf5::file_access()));
  {
    set_numbers<std::int64_t>(file, "format", {kFormat});
    set_numbers<std::int64_t>(file, "numerics", {kNumerics});
    set_text(file, "job", series.job);
    const Handle properties = timeless(H5P_DATASET_CREATE);
    check(H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER));
    if (compressed) {
      const GridSize chunk = chunk_size(series.grid);
      const std::array<hsize_t, 3> shape{1, static_cast<hsize_t>(chunk.height),
                                         static_cast<hsize_t>(chunk.width)};
      check(H5Pset_chunk(properties, 3, shape.data()));
      check(H5Pset_shuffle(properties));
      check(H5Pset_deflate(properties, kDeflateLevel));
    }
    const std::vector<hsize_t> shape{static_cast<hsize_t>(series.states.count()),
                                     static_cast<hsize_t>(series.grid.height),
                                     static_cast<hsize_t>(series.grid.width)};
    const Handle temperature(H5Dcreate2(file, "temperature", cell_type(series.precision), space(shape),
                                        H5P_DEFAULT, properties, H5P_DEFAULT));
    add_scales(file, temperature, series, shape);
    add_vtk_view(file, series, shape);
    check(H5Fflush(file, H5F_SCOPE_LOCAL));
    fill(temperature);
  }
  file.close();
}

struct OpenSeries {
  explicit OpenSeries(const std::string& path)
      : file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, hdf5::file_access())),
        dataset(H5Dopen2(file, "temperature", H5P_DEFAULT)) {
    const Handle extent(H5Dget_space(dataset));
    if (check(H5Sget_simple_extent_ndims(extent)) == 3)
      check(H5Sget_simple_extent_dims(extent, shape.data(), nullptr));
    if (std::ranges::count(shape, 0) != 0 || std::max(shape[1], shape[2]) > INT_MAX) {
      throw hdf5::Error("its /temperature is not a series of (time, y, x)");
    }
  }

  std::unique_lock<std::mutex> lock = hdf5::lock();
  Handle file;
  Handle dataset;
  std::array<hsize_t, 3> shape{};
};

template <class Read>
auto read_series(const std::string& path, Read read) {
  try {
    return read(OpenSeries(path));
  } catch (const hdf5::Error& error) {
    if (error.code != 0) throw FileError("read", path, error.code);
    throw;
  }
}

}  // namespace

std::uint64_t write_plain_skeleton(const std::string& path, const SnapshotSeries& series) {
  haddr_t offset = 0;
  write_file(path, series, false, [&](hid_t temperature) {
    // The first write places the dataset, after everything else.
    const std::array<hsize_t, 3> origin{0, 0, 0};
    const std::array<hsize_t, 3> one{1, 1, 1};
    const double zero = 0;
    check(H5Dwrite(temperature, H5T_NATIVE_DOUBLE, space({}), part(temperature, origin.data(), one.data()),
                   H5P_DEFAULT, &zero));
    offset = H5Dget_offset(temperature);
  });
  return offset;
}

GridSize chunk_size(GridSize grid) {
  constexpr int kCells = 1 << 18;
  // Even shares leave little padding.
  const int width = divide_up(grid.width, divide_up(grid.width, kCells));
  return {width, divide_up(grid.height, divide_up(grid.height, kCells / width))};
}

std::string compress_chunk(const Field& field, Cell corner) {
  const GridSize grid = field.grid();
  const GridSize chunk = chunk_size(grid);
  const std::size_t size = cell_bytes(field.precision());
  const int columns = std::min(chunk.width, grid.width - corner.x);
  std::vector<Bytef> shuffled(chunk.cells() * size);
  for (std::int64_t row = 0; row < std::min(chunk.height, grid.height - corner.y); ++row) {
    const char* from = &field.bytes()[((corner.y + row) * grid.width + corner.x) * size];
    for (std::size_t byte = 0; byte < size; ++byte) {
      Bytef* to = &shuffled[byte * chunk.cells() + row * chunk.width];
      for (int column = 0; column < columns; ++column) to[column] = from[column * size + byte];
    }
  }
  uLongf length = compressBound(shuffled.size());
  std::string deflated(length, '\0');
  if (compress2(reinterpret_cast<Bytef*>(deflated.data()), &length, shuffled.data(), shuffled.size(),
                kDeflateLevel) != Z_OK) {
    throw std::bad_alloc();
  }
  deflated.resize(length);
  return deflated;
}

void write_compressed(const std::string& path, const SnapshotSeries& series,
                      const std::function<std::string()>& next_chunk) {
  const GridSize chunk = chunk_size(series.grid);
  write_file(path, series, true, [&](hid_t temperature) {
    std::array<hsize_t, 3> corner{};
    auto& [time, y, x] = corner;
    for (time = 0; std::cmp_less(time, series.states.count()); ++time) {
      for (y = 0; std::cmp_less(y, series.grid.height); y += chunk.height) {
        for (x = 0; std::cmp_less(x, series.grid.width); x += chunk.width) {
          const std::string bytes = next_chunk();
          check(H5Dwrite_chunk(temperature, H5P_DEFAULT, 0, corner.data(), bytes.size(), bytes.data()));
        }
      }
    }
  });
}

StoredSeries describe_snapshots(const std::string& path) {
  return read_series(path, [](const OpenSeries& series) {
    return StoredSeries{{static_cast<int>(series.shape[2]), static_cast<int>(series.shape[1])},
                        static_cast<std::int64_t>(series.shape[0])};
  });
}

void read_snapshot(const std::string& path, std::int64_t index, Field& field) {
  const std::array<hsize_t, 3> start{static_cast<hsize_t>(index), 0, 0};
  const std::array<hsize_t, 3> count{1, static_cast<hsize_t>(field.grid().height),
                                     static_cast<hsize_t>(field.grid().width)};
  read_series(path, [&](const OpenSeries& series) {
    check(H5Dread(series.dataset, cell_type(field.precision()), space({count.begin(), count.end()}),
                  part(series.dataset, start.data(), count.data()), H5P_DEFAULT, field.data()));
  });
}

}  // namespace gridkiln
