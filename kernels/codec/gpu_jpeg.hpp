#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernels/device/stream.hpp"
#include "kernels/filters/samples.hpp"

namespace gridkiln {

/// nvJPEG, loaded when it is first asked for. Thread-safe; each thread brings a stream of its own.
class GpuJpeg {
 public:
  /// Throws DeviceError, with the reason, where there is no nvJPEG.
  static std::unique_ptr<GpuJpeg> open(Device device);
  virtual ~GpuJpeg() = default;

  /// Decodes into `pixels`, which are on the GPU and laid out as `format`, 8-bit gray or RGB, says. The files
  /// that several threads bring meanwhile make one batch. Waits. False for a file that nvJPEG cannot take.
  virtual bool decode(std::string_view file, const PixelFormat& format, void* pixels) = 0;

  struct Encoding {
    int quality = 0;
    std::string subsampling;  // as in 4:2:0
  };

  /// `pixels` are on the GPU, and ready in the stream's order. Nothing if nvJPEG cannot take them.
  virtual std::optional<std::string> encode(const Stream& stream, const PixelFormat& format,
                                            const void* pixels, const Encoding& encoding) = 0;
};

}  // namespace gridkiln
