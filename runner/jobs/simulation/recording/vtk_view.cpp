#include "runner/jobs/simulation/recording/vtk_view.hpp"

#include "runner/formats/hdf5_reading.hpp"
#include "runner/formats/hdf5_writing.hpp"

namespace gridkiln {
namespace {

void add_link(hid_t file, const std::string& target, hid_t group, const std::string& name) {
  hdf5::check(H5Lcreate_hard(file, target.c_str(), group, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

/// h5netcdf names a dimension by the first hard link to its scale that HDF5 finds. In a group of more than
/// eight, that may be any.
void add_soft_link(const std::string& target, hid_t group, const char* name) {
  hdf5::check(H5Lcreate_soft(("/" + target).c_str(), group, name, H5P_DEFAULT, H5P_DEFAULT));
}

void add_points(hid_t file, const std::string& name, hid_t points, const std::vector<hsize_t>& wanted) {
  const hdf5::Handle source(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
  const std::vector<hsize_t> shape = hdf5::shape_of(source);
  if (wanted == shape) return add_link(file, name, points, name);
  const hdf5::Handle properties = hdf5::timeless(H5P_DATASET_CREATE);
  // "." is this file, under whatever name.
  hdf5::check(H5Pset_virtual(properties, hdf5::space(wanted), ".", ("/" + name).c_str(), hdf5::space(shape)));
  hdf5::dataset(points, name, hdf5::Handle(H5Dget_type(source)), wanted, properties);
}

void set_type(hid_t view, const std::vector<std::int64_t>& version, std::string_view type) {
  hdf5::set_numbers(view, "Version", version);
  const hdf5::Handle fixed_text(H5Tcopy(H5T_C_S1));
  hdf5::check(H5Tset_size(fixed_text, type.size()));
  hdf5::check(H5Tset_strpad(fixed_text, H5T_STR_NULLPAD));
  hdf5::set_attribute(view, "Type", fixed_text, {}, type.begin());
}

/// Returns the size as VTK sees it. Its reader fails on a height of 1 before a greater depth, so those two
/// are swapped.
GridSize describe_image(hid_t view, const Mesh& mesh) {
  const bool swaps = mesh.grid.height == 1 && mesh.grid.layers() > 1;
  const int second = swaps ? 2 : 1;
  const int third = 3 - second;
  const GridSize grid{mesh.grid.width, mesh.grid[second], mesh.grid[third]};
  set_type(view, {2, 0}, "ImageData");
  hdf5::set_numbers<std::int64_t>(view, "WholeExtent",
                                  {0, grid.width - 1, 0, grid.height - 1, 0, grid.depth - 1});
  hdf5::set_numbers<double>(view, "Origin", {mesh.centre(0, 0), mesh.centre(1, 0), mesh.centre(2, 0)});
  hdf5::set_numbers<double>(view, "Spacing", {mesh.width(0, 0), mesh.width(second, 0), mesh.width(third, 0)});
  hdf5::set_numbers(view, "Direction",
                    swaps ? std::vector<double>{1, 0, 0, 0, 0, 1, 0, 1, 0}
                          : std::vector<double>{1, 0, 0, 0, 1, 0, 0, 0, 1});
  return grid;
}

GridSize describe_rectilinear_grid(hid_t view, GridSize grid) {
  set_type(view, {2, 7}, "RectilinearGrid");
  hdf5::set_numbers<std::int64_t>(view, "Dimensions", {grid.width, grid.height, grid.layers()});
  add_soft_link("x", view, "XCoordinates");
  add_soft_link("y", view, "YCoordinates");
  if (grid.is_volume()) add_soft_link("z", view, "ZCoordinates");
  if (!grid.is_volume()) hdf5::list(view, "ZCoordinates", 1, [](std::int64_t /*index*/) { return 0.0; });
  return {grid.width, grid.height, grid.layers()};
}

}  // namespace

void add_vtk_view(hid_t file, const Recording& recording, const std::vector<std::string>& datasets) {
  const Mesh& mesh = recording.axes.mesh;
  const std::int64_t count = recording.snapshots.count();
  const hdf5::Handle view = hdf5::group(file, "VTKHDF");
  const GridSize grid =
      mesh.is_graded() ? describe_rectilinear_grid(view, mesh.grid) : describe_image(view, mesh);
  const hdf5::Handle steps = hdf5::group(view, "Steps");
  hdf5::set_numbers<std::int64_t>(steps, "NSteps", {count});
  // Plain files keep the bytes of version 0.1.0.
  mesh.is_graded() || datasets.size() > 1 ? add_soft_link("time", steps, "Values")
                                          : add_link(file, "time", steps, "Values");
  const auto add_zeros = [&](hid_t group, const std::string& name) {
    hdf5::list(group, name, count, [](std::int64_t /*index*/) { return std::int64_t{0}; });
  };
  for (const char* axis : {"X", "Y", "Z"}) {
    if (mesh.is_graded()) add_zeros(steps, std::string(axis) + "CoordinatesOffsets");
  }

  // VTK's reader wants no axis of length 1 but x.
  std::vector<hsize_t> shape;
  for (const std::int64_t length : {count, std::int64_t{grid.depth}, std::int64_t{grid.height}}) {
    if (length > 1) shape.push_back(length);
  }
  shape.push_back(grid.width);
  const hdf5::Handle points = hdf5::group(view, "PointData");
  for (const std::string& name : datasets) {
    std::vector<hsize_t> own = shape;
    if (name == "material" && count > 1) {
      own[0] = 1;
      add_zeros(hdf5::group(steps, "PointDataOffsets"), name);
    }
    add_points(file, name, points, own);
  }
}

}  // namespace gridkiln
