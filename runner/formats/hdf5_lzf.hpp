#pragma once

namespace gridkiln::hdf5 {

/// Lets the library read h5py's `lzf` compression. Call it with the lock held.
void register_lzf();

}  // namespace gridkiln::hdf5
