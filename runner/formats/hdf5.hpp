#pragma once

// The little of HDF5's C interface that needs wrapping: ownership, errors and its lock.
#include <hdf5.h>

#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

namespace gridkiln::hdf5 {

/// Held around every use: the library is not thread-safe in most builds.
std::unique_lock<std::mutex> lock();

struct Error : std::runtime_error {
  explicit Error(const std::string& cause, int error_number = 0) : runtime_error(cause), code(error_number) {}
  int code;  // the errno, if a system call failed
};

/// Throws Error with the innermost cause on the library's stack.
[[noreturn]] void fail();

template <class Result>
Result check(Result result) {
  if (result < 0) fail();
  return result;
}

class Handle {
 public:
  explicit Handle(hid_t id) : id_(check(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&&) = delete;
  ~Handle() {
    if (id_ != H5I_INVALID_HID) H5Idec_ref(id_);
  }
  operator hid_t() const { return id_; }

  /// For a file being written, where closing can fail.
  void close() { check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

 private:
  hid_t id_;
};

/// File access without locks, which fail on cluster storage, in the format of HDF5 1.8. Only a virtual
/// dataset gets that of 1.10.
Handle file_access();

}  // namespace gridkiln::hdf5
