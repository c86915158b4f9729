#include "runner/formats/hdf5_writing.hpp"

#include "runner/base/mapped.hpp"

namespace gridkiln::hdf5 {
namespace {

Handle utf8_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, H5T_VARIABLE));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

}  // namespace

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

Handle dataset(hid_t parent, const std::string& name, hid_t type, const std::vector<hsize_t>& shape,
               hid_t properties) {
  return Handle(H5Dcreate2(parent, name.c_str(), type, space(shape), H5P_DEFAULT, properties, H5P_DEFAULT));
}

void set_attribute(hid_t object, const char* name, hid_t type, const std::vector<hsize_t>& shape,
                   const void* values) {
  check(
      H5Awrite(Handle(H5Acreate2(object, name, type, space(shape), H5P_DEFAULT, H5P_DEFAULT)), type, values));
}

void set_text(hid_t object, const char* name, const std::string& text) {
  const char* characters = text.c_str();
  set_attribute(object, name, utf8_type(), {}, static_cast<const void*>(&characters));
}

void set_texts(hid_t object, const char* name, const std::vector<std::string>& texts) {
  const std::vector<const char*> each = mapped(texts, [](const std::string& text) { return text.c_str(); });
  set_attribute(object, name, utf8_type(), {each.size()}, static_cast<const void*>(each.data()));
}

}  // namespace gridkiln::hdf5
