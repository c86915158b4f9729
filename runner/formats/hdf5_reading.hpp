#pragma once

// Reading HDF5 files that other programs wrote. All but `has_signature` need the lock.
#include <vector>

#include "runner/formats/hdf5.hpp"

namespace gridkiln::hdf5 {

/// Also finds it after a user block, such as MATLAB's.
bool has_signature(const std::string& path);

/// The paths of all datasets, sorted.
std::vector<std::string> dataset_paths(hid_t file);

/// The other file that the object at `name` links to or takes its values from. Empty if there is none.
std::string outside_source(hid_t file, const char* name);

bool has_attribute(hid_t object, const char* name);

/// Empty unless the attribute is there and holds text.
std::vector<std::string> texts_of(hid_t object, const char* attribute);
std::string text_of(hid_t object, const char* attribute);

/// Empty if the attribute is absent. Throws std::runtime_error if it holds something else.
std::vector<double> numbers_of(hid_t object, const char* attribute);

/// What a type holds, as in "text". Empty for real numbers and for h5py's booleans.
std::string other_than_numbers(hid_t type);

std::vector<hsize_t> shape_of(hid_t dataset);

/// Throws std::runtime_error, with its name, for a compression that cannot be decoded.
void read_block(hid_t dataset, const std::vector<hsize_t>& start, const std::vector<hsize_t>& count,
                double* values);

}  // namespace gridkiln::hdf5
