#include "runner/jobs/simulation/start_file/stored_grid.hpp"

#include <fmt/format.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "runner/base/mapped.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/characters.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/formats/hdf5_reading.hpp"
#include "runner/jobs/simulation/mesh.hpp"
#include "runner/jobs/simulation/start_file/packing.hpp"

namespace gridkiln {
namespace {

enum class AxisRole : std::uint8_t { unknown, x, y, z, time };

struct StoredAxis {
  hsize_t length = 0;
  std::string name;
  AxisRole role = AxisRole::unknown;
  std::optional<hdf5::Handle> coordinates;
};

AxisRole role_of_name(const std::string& name) {
  constexpr std::array<std::pair<AxisRole, std::string_view>, 4> kNames{{
      {AxisRole::x,
       "x nx xc lon longitude rlon grid_longitude projection_x_coordinate easting west_east col cols column "
       "columns"},
      {AxisRole::y,
       "y ny yc lat latitude rlat grid_latitude projection_y_coordinate northing south_north row rows"},
      {AxisRole::z, "z nz zc depth altitude lev level layer bottom_top"},
      {AxisRole::time, "t nt time times valid_time step steps frame snapshot"},
  }};
  // A unit may follow, as in "x (m)".
  const std::string word = lower_case(name.substr(0, name.find_first_of(" ([/")));
  for (const auto& [role, names] : kNames) {
    if (std::ranges::count(split(names, ' '), word) != 0) return role;
  }
  return AxisRole::unknown;
}

AxisRole role_of_units(const std::string& units) {
  if (units.starts_with("degree") && (units.ends_with("east") || units.ends_with('E'))) return AxisRole::x;
  if (units.starts_with("degree") && (units.ends_with("north") || units.ends_with('N'))) return AxisRole::y;
  return units.find(" since ") == std::string::npos ? AxisRole::unknown : AxisRole::time;
}

/// A dataset that was copied without its scales refers to ones that are not there, which is no fault.
std::optional<hdf5::Handle> first_scale(hid_t dataset, unsigned axis) {
  hid_t scale = H5I_INVALID_HID;
  const auto keep = [](hid_t /*dataset*/, unsigned /*axis*/, hid_t visited, void* kept) -> herr_t {
    if (H5DSis_scale(visited) <= 0 || H5Iinc_ref(visited) < 0) return 0;
    *static_cast<hid_t*>(kept) = visited;
    return 1;
  };
  if (H5DSget_num_scales(dataset, axis) > 0) H5DSiterate_scales(dataset, axis, nullptr, keep, &scale);
  return scale == H5I_INVALID_HID ? std::nullopt : std::optional(hdf5::Handle(scale));
}

std::string last_name_of(hid_t object) {
  std::array<char, 1024> path{};
  hdf5::check(H5Iget_name(object, path.data(), path.size()));
  return split(path.data(), '/').back();
}

AxisRole role_of_coordinates(hid_t scale, const std::string& name) {
  for (const AxisRole role :
       {role_of_name(hdf5::text_of(scale, "axis")), role_of_name(hdf5::text_of(scale, "standard_name")),
        role_of_name(name), role_of_name(last_name_of(scale)),
        role_of_units(hdf5::text_of(scale, "units"))}) {
    if (role != AxisRole::unknown) return role;
  }
  return AxisRole::unknown;
}

/// CF's auxiliary coordinates: a variable such as y(j), which the dataset's attribute names.
void take_auxiliary(hid_t dataset, const std::string& dimension, StoredAxis& axis) {
  const hdf5::Handle file(H5Iget_file_id(dataset));
  for (const std::string& name : split(hdf5::text_of(dataset, "coordinates"), ' ')) {
    if (name.empty() || H5Lexists(file, name.c_str(), H5P_DEFAULT) <= 0 ||
        !hdf5::outside_source(file, name.c_str()).empty())
      continue;
    hdf5::Handle variable(H5Oopen(file, name.c_str(), H5P_DEFAULT));
    if (H5Iget_type(variable) != H5I_DATASET || hdf5::shape_of(variable).size() != 1) continue;
    const std::optional<hdf5::Handle> along = first_scale(variable, 0);
    const AxisRole role = role_of_coordinates(variable, name);
    if (!along || last_name_of(*along) != dimension || role == AxisRole::unknown ||
        (axis.role != AxisRole::unknown && axis.role != role))
      continue;
    axis.role = role;
    axis.coordinates.emplace(std::move(variable));
    return;
  }
}

StoredAxis describe_axis(hid_t dataset, unsigned index, hsize_t length, const std::string& label) {
  StoredAxis axis{length, label, role_of_name(label), first_scale(dataset, index)};
  if (!axis.coordinates) return axis;
  const hid_t scale = *axis.coordinates;
  const std::string dimension = last_name_of(scale);
  const std::string given = hdf5::text_of(scale, "NAME");
  const bool is_bare = given.starts_with("This is a netCDF dimension but not a netCDF variable");
  const std::string name = is_bare || given.empty() ? dimension : given;
  if (axis.name.empty()) axis.name = name;
  if (axis.role == AxisRole::unknown) axis.role = role_of_coordinates(scale, name);
  // netCDF extends a variable only as far as it was written, and shows the rest as missing.
  const std::vector<hsize_t> shape = hdf5::shape_of(scale);
  if (hdf5::has_attribute(scale, "_Netcdf4Dimid") && shape.size() == 1 && shape[0] > length) {
    throw std::runtime_error(
        fmt::format("its /temperature was written for only {} of the {} values of {}; give every cell one",
                    length, shape[0], visible(name)));
  }
  if (is_bare) axis.coordinates.reset();
  if (is_bare || axis.role == AxisRole::unknown) take_auxiliary(dataset, dimension, axis);
  return axis;
}

enum class AxisOrder : std::uint8_t { rising, falling, mixed };

/// Rising if there are no coordinates to go by.
AxisOrder order_of(const StoredAxis& axis) {
  if (!axis.coordinates || axis.length < 2) return AxisOrder::rising;
  const hid_t scale = *axis.coordinates;
  const std::vector<hsize_t> shape = hdf5::shape_of(scale);
  if (shape.size() != 1 || shape[0] < axis.length ||
      !hdf5::other_than_numbers(hdf5::Handle(H5Dget_type(scale))).empty()) {
    return AxisOrder::rising;
  }
  require_host_memory(std::min<hsize_t>(axis.length, hsize_t{1} << 56U) * sizeof(double));
  std::vector<double> values(axis.length);
  hdf5::read_block(scale, {0}, {axis.length}, values.data());
  const Packing packing(scale);
  std::erase_if(values, [&](double value) { return packing.why_missing(value) != nullptr; });
  for (double& value : values) value = packing.unpack(value);
  if (std::ranges::is_sorted(values)) return AxisOrder::rising;
  return std::ranges::is_sorted(values, std::greater()) ? AxisOrder::falling : AxisOrder::mixed;
}

[[noreturn]] void refuse_axes(const std::vector<StoredAxis>& axes, const std::string& fault) {
  const auto describe = [](const StoredAxis& axis) {
    return (axis.name.empty() ? "" : visible(axis.name) + ": ") + std::to_string(axis.length);
  };
  throw std::runtime_error(
      fmt::format("its /temperature has the shape ({}), {}", join(mapped(axes, describe), ", "), fault));
}

/// The axis with that role, or else the last one that is free to take it. In a vertical section that is z.
StoredGrid::Side take_side(std::vector<StoredAxis>& axes, int side, int dimensions) {
  const AxisRole role = std::array{AxisRole::x, AxisRole::y, AxisRole::z}[side];
  const char* name = kAxisNames[side];
  if (std::ranges::count(axes, role, &StoredAxis::role) > 1)
    refuse_axes(axes, fmt::format("with more than one {} axis", name));
  for (const AxisRole wanted : {role, AxisRole::unknown, dimensions == 2 ? AxisRole::z : role}) {
    for (std::size_t index = axes.size(); index-- > 0;) {
      StoredAxis& axis = axes[index];
      if (axis.role != wanted) continue;
      axis.role = role;
      const AxisOrder order = order_of(axis);
      if (order == AxisOrder::mixed)
        refuse_axes(axes,
                    "and the coordinates of " + visible(axis.name) + " are out of order; sort it by them");
      return {index, axis.length, order == AxisOrder::falling};
    }
  }
  refuse_axes(axes, dimensions == 2 ? "and both a y and an x axis are needed"
                                    : "and a z, a y and an x axis are needed");
}

}  // namespace

StoredGrid find_grid(hid_t dataset, int dimensions, bool is_column_major) {
  const std::vector<hsize_t> shape = hdf5::shape_of(dataset);
  std::vector<std::string> labels = hdf5::texts_of(dataset, "DIMENSION_LABELS");
  labels.resize(shape.size());
  std::vector<StoredAxis> axes;
  axes.reserve(shape.size());
  for (unsigned index = 0; index < shape.size(); ++index)
    axes.push_back(describe_axis(dataset, index, shape[index], labels[index]));
  if (std::ranges::count(shape, 0) != 0) refuse_axes(axes, "which holds no values");

  StoredGrid grid{std::vector<StoredGrid::Side>(dimensions), std::vector<hsize_t>(axes.size())};
  for (int turn = 0; turn < dimensions; ++turn) {
    const int side = is_column_major && turn < 2 ? 1 - turn : turn;
    grid.sides[side] = take_side(axes, side, dimensions);
  }

  const bool names_time = std::ranges::count(axes, AxisRole::time, &StoredAxis::role) != 0;
  bool has_series = false;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const StoredAxis& axis = axes[index];
    if (std::ranges::count(grid.sides, index, &StoredGrid::Side::axis) != 0 || axis.length == 1) continue;
    if (has_series || axis.role != (names_time ? AxisRole::time : AxisRole::unknown))
      refuse_axes(axes, dimensions == 2 ? "and only time, y and x may be longer than 1; select one plane"
                                        : "and only time, z, y and x may be longer than 1");
    has_series = true;
    // Times that start again are those of runs that were joined, whose end is still the last.
    grid.corner[index] = order_of(axis) == AxisOrder::falling ? 0 : axis.length - 1;
  }
  return grid;
}

}  // namespace gridkiln
