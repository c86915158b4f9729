#pragma once

// nvJPEG is large and often absent, so the program looks for it only when a job asks.
#include <dlfcn.h>
#include <nvjpeg.h>

#include <memory>

#include "kernels/device/cuda_check.cuh"

namespace gridkiln {

inline void* nvjpeg_function(const char* name) {
  static void* const library = [] {
    const std::string file = "libnvjpeg.so." + std::to_string(NVJPEG_VER_MAJOR);
    void* const found = dlopen(file.c_str(), RTLD_NOW);
    return found != nullptr ? found : dlopen(("/usr/local/cuda/lib64/" + file).c_str(), RTLD_NOW);
  }();
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr)
    throw DeviceError("libnvjpeg.so." + std::to_string(NVJPEG_VER_MAJOR) + " is not on the library path");
  return function;
}

/// Calls as in NVJPEG(CreateSimple)(&handle).
#define NVJPEG(name) reinterpret_cast<decltype(&nvjpeg##name)>(gridkiln::nvjpeg_function("nvjpeg" #name))

inline bool succeeded(nvjpegStatus_t status) { return status == NVJPEG_STATUS_SUCCESS; }

inline void check(nvjpegStatus_t status, const char* doing) {
  if (!succeeded(status)) throw DeviceError("nvJPEG error " + std::to_string(status) + " while " + doing);
}

template <class Handle>
using NvjpegOwner = std::unique_ptr<std::remove_pointer_t<Handle>, nvjpegStatus_t (*)(Handle)>;

/// `create(&handle)` makes what `destroy` frees.
template <class Handle, class Create>
NvjpegOwner<Handle> make_owned(nvjpegStatus_t (*destroy)(Handle), Create create) {
  Handle handle = nullptr;
  check(create(&handle), "setting up");
  return {handle, destroy};
}

}  // namespace gridkiln
