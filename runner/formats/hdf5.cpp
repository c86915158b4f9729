#include "runner/formats/hdf5.hpp"

#include <charconv>

namespace gridkiln::hdf5 {

std::unique_lock<std::mutex> lock() {
  static std::mutex mutex;
  std::unique_lock held(mutex);
  // Its exit handler crashes on a file that could not be closed, as on a full disk.
  [[maybe_unused]] static const herr_t kNoCleanUp = H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return held;
}

void fail() {
  std::string cause;
  const auto innermost = [](unsigned number, const H5E_error2_t* error, void* text) -> herr_t {
    if (number == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, &cause);
  // A failed system call is described with the time, addresses and, near the end, its errno.
  constexpr std::string_view kMark = "errno = ";
  int code = 0;
  if (const std::size_t at = cause.rfind(kMark); at != std::string::npos)
    std::from_chars(cause.data() + at + kMark.size(), cause.data() + cause.size(), code);
  throw Error(cause.empty() ? "HDF5 gave no cause" : cause, code);
}

Handle file_access() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_file_locking(access, false, true));
  check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V110));
  // Without these reserves, everything goes to the end of the file in the order that it is made.
  check(H5Pset_meta_block_size(access, 0));
  check(H5Pset_small_data_block_size(access, 0));
  return access;
}

}  // namespace gridkiln::hdf5
