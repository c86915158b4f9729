// The device functions of a build without CUDA.
#include "kernels/device/device.hpp"

namespace gridkiln {

GpuSurvey survey_gpus() { return {{}, "this program was built without CUDA"}; }

void open_gpu(Device /*device*/) { throw DeviceError(survey_gpus().why_none); }

std::size_t free_gpu_memory(Device /*device*/) { return 0; }

}  // namespace gridkiln
