#include "kernels/codec/gpu_jpeg.hpp"

namespace gridkiln {

std::unique_ptr<GpuJpeg> GpuJpeg::open(Device /*device*/) {
  throw DeviceError("this program was built without nvJPEG");
}

}  // namespace gridkiln
