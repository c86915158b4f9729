#pragma once

// Making HDF5 objects whose bytes are the same in every run. All need the lock.
#include <cstdint>
#include <type_traits>
#include <vector>

#include "runner/formats/hdf5.hpp"

namespace gridkiln::hdf5 {

/// Creation properties without the times, which would make two runs' files differ.
Handle timeless(hid_t property_class);

/// Scalar for an empty shape.
Handle space(const std::vector<hsize_t>& shape);
Handle part(hid_t dataset, const hsize_t* start, const hsize_t* count);

Handle group(hid_t parent, const char* name);
Handle dataset(hid_t parent, const std::string& name, hid_t type, const std::vector<hsize_t>& shape,
               hid_t properties = timeless(H5P_DATASET_CREATE));

void set_attribute(hid_t object, const char* name, hid_t type, const std::vector<hsize_t>& shape,
                   const void* values);
void set_text(hid_t object, const char* name, const std::string& text);
void set_texts(hid_t object, const char* name, const std::vector<std::string>& texts);

/// For doubles and 64-bit whole numbers.
template <class Number>
hid_t number_type() {
  return std::is_integral_v<Number> ? H5T_STD_I64LE : H5T_IEEE_F64LE;
}

/// One alone is a scalar.
template <class Number>
void set_numbers(hid_t object, const char* name, const std::vector<Number>& values) {
  set_attribute(object, name, number_type<Number>(),
                values.size() == 1 ? std::vector<hsize_t>{} : std::vector<hsize_t>{values.size()},
                values.data());
}

/// A dataset of `value_at(index)`. Written in blocks, so that memory does not grow with it.
template <class ValueAt>
Handle list(hid_t parent, const std::string& name, hsize_t size, ValueAt value_at) {
  using Number = decltype(value_at(0));
  Handle made = dataset(parent, name, number_type<Number>(), {size});
  std::vector<Number> block;
  for (hsize_t start = 0; start < size; start += block.size()) {
    const hsize_t count = std::min<hsize_t>(size - start, 1 << 16);
    block.resize(count);
    for (hsize_t at = 0; at < count; ++at) block[at] = value_at(static_cast<std::int64_t>(start + at));
    check(H5Dwrite(made, number_type<Number>(), space({count}), part(made, &start, &count), H5P_DEFAULT,
                   block.data()));
  }
  return made;
}

}  // namespace gridkiln::hdf5
