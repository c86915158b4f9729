#include <algorithm>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <span>

#include "kernels/codec/gpu_jpeg.hpp"
#include "kernels/codec/nvjpeg_library.cuh"

namespace gridkiln {
namespace {

nvjpegImage_t image_at(const void* pixels, const PixelFormat& format) {
  return {{static_cast<unsigned char*>(const_cast<void*>(pixels))}, {format.row_bytes()}};
}

struct Request {
  std::string_view file;
  nvjpegOutputFormat_t layout;
  nvjpegImage_t image;
  std::optional<bool> succeeded = std::nullopt;
};

class BatchDecoder {
 public:
  BatchDecoder(Device device, nvjpegHandle_t library)
      : library_(library), stream_(device), state_(make_owned(NVJPEG(JpegStateDestroy), [&](auto* state) {
          return NVJPEG(JpegStateCreate)(library, state);
        })) {}

  bool decode(std::span<Request* const> batch) noexcept {
    std::vector<const unsigned char*> files;
    std::vector<std::size_t> sizes;
    std::vector<nvjpegImage_t> images;
    for (const Request* request : batch) {
      files.push_back(reinterpret_cast<const unsigned char*>(request->file.data()));
      sizes.push_back(request->file.size());
      images.push_back(request->image);
    }
    const bool started = succeeded(NVJPEG(DecodeBatchedInitialize)(
                             library_, state_.get(), static_cast<int>(batch.size()), 1, batch[0]->layout)) &&
                         succeeded(NVJPEG(DecodeBatched)(library_, state_.get(), files.data(), sizes.data(),
                                                         images.data(), stream_));
    // A fault of the GPU itself shows again at the caller's next step.
    return cudaStreamSynchronize(stream_) == cudaSuccess && started;
  }

 private:
  nvjpegHandle_t library_;
  Stream stream_;
  NvjpegOwner<nvjpegJpegState_t> state_;
};

class Encoder {
 public:
  Encoder(nvjpegHandle_t library, cudaStream_t stream)
      : library_(library),
        state_(make_owned(NVJPEG(EncoderStateDestroy),
                          [&](auto* state) { return NVJPEG(EncoderStateCreate)(library, state, stream); })),
        settings_(make_owned(NVJPEG(EncoderParamsDestroy), [&](auto* made) {
          return NVJPEG(EncoderParamsCreate)(library, made, stream);
        })) {}

  std::optional<std::string> encode(const PixelFormat& format, const void* pixels,
                                    const GpuJpeg::Encoding& encoding, cudaStream_t stream) {
    static const std::map<std::string, nvjpegChromaSubsampling_t> kSubsamplings{
        {"4:4:4", NVJPEG_CSS_444}, {"4:2:2", NVJPEG_CSS_422}, {"4:1:1", NVJPEG_CSS_411}};
    const auto known = kSubsamplings.find(encoding.subsampling);
    const auto colour = known != kSubsamplings.end() ? known->second : NVJPEG_CSS_420;
    check(NVJPEG(EncoderParamsSetQuality)(settings_.get(), encoding.quality, stream), "setting the quality");
    check(NVJPEG(EncoderParamsSetSamplingFactors)(settings_.get(),
                                                  format.channels == 1 ? NVJPEG_CSS_GRAY : colour, stream),
          "setting the subsampling");
    const nvjpegImage_t image = image_at(pixels, format);
    const auto [width, height] = format.size;
    const nvjpegStatus_t status = format.channels == 1
                                      ? NVJPEG(EncodeYUV)(library_, state_.get(), settings_.get(), &image,
                                                          NVJPEG_CSS_GRAY, width, height, stream)
                                      : NVJPEG(EncodeImage)(library_, state_.get(), settings_.get(), &image,
                                                            NVJPEG_INPUT_RGBI, width, height, stream);
    check(cudaStreamSynchronize(stream), "encoding a JPEG");
    std::size_t size = 0;
    if (!succeeded(status) ||
        !succeeded(NVJPEG(EncodeRetrieveBitstream)(library_, state_.get(), nullptr, &size, stream)))
      return std::nullopt;
    std::string bytes(size, '\0');
    check(NVJPEG(EncodeRetrieveBitstream)(library_, state_.get(),
                                          reinterpret_cast<unsigned char*>(bytes.data()), &size, stream),
          "fetching a JPEG");
    check(cudaStreamSynchronize(stream), "fetching a JPEG");
    bytes.resize(size);
    return bytes;
  }

 private:
  nvjpegHandle_t library_;
  NvjpegOwner<nvjpegEncoderState_t> state_;
  NvjpegOwner<nvjpegEncoderParams_t> settings_;
};

class NvJpeg final : public GpuJpeg {
 public:
  explicit NvJpeg(Device device)
      : library_(make_owned(NVJPEG(Destroy), create_library)), decoder_(device, library_.get()) {}

  bool decode(std::string_view file, const PixelFormat& format, void* pixels) override {
    if (!can_take(file, format)) return false;
    Request own{file, format.channels == 1 ? NVJPEG_OUTPUT_Y : NVJPEG_OUTPUT_RGBI, image_at(pixels, format)};
    std::unique_lock lock(mutex_);
    waiting_.push_back(&own);
    changed_.wait(lock, [&] { return own.succeeded || !is_decoding_; });
    if (own.succeeded) return *own.succeeded;

    // This thread found the decoder free, and so decodes for all who are waiting.
    is_decoding_ = true;
    const auto alike = std::ranges::partition(
        waiting_, [&](const Request* request) { return request->layout != own.layout; });
    const std::vector<Request*> batch(alike.begin(), alike.end());
    waiting_.erase(alike.begin(), alike.end());
    lock.unlock();
    std::vector<bool> results(batch.size(), decoder_.decode(batch));
    if (!results[0] && batch.size() > 1) {
      for (std::size_t index = 0; index < batch.size(); ++index)
        results[index] = decoder_.decode({&batch[index], 1});
    }
    lock.lock();
    for (std::size_t index = 0; index < batch.size(); ++index) batch[index]->succeeded = results[index];
    is_decoding_ = false;
    changed_.notify_all();
    return *own.succeeded;
  }

  std::optional<std::string> encode(const Stream& stream, const PixelFormat& format, const void* pixels,
                                    const Encoding& encoding) override {
    std::list<Encoder> encoder;
    if (const std::scoped_lock lock(mutex_); !idle_encoders_.empty())
      encoder.splice(encoder.end(), idle_encoders_, idle_encoders_.begin());
    if (encoder.empty()) encoder.emplace_back(library_.get(), stream);
    std::optional<std::string> bytes = encoder.front().encode(format, pixels, encoding, stream);
    const std::scoped_lock lock(mutex_);
    idle_encoders_.splice(idle_encoders_.end(), encoder);
    return bytes;
  }

 private:
  /// With the card's JPEG engines, if it has any.
  static nvjpegStatus_t create_library(nvjpegHandle_t* library) {
    constexpr unsigned kFlags = NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION;  // as the CPU codec does
    const nvjpegStatus_t status =
        NVJPEG(CreateEx)(NVJPEG_BACKEND_HARDWARE, nullptr, nullptr, kFlags, library);
    return succeeded(status) ? status
                             : NVJPEG(CreateEx)(NVJPEG_BACKEND_GPU_HYBRID, nullptr, nullptr, kFlags, library);
  }

  /// The size must be the one that the caller has made room for.
  bool can_take(std::string_view file, const PixelFormat& format) const {
    const auto header = make_owned(NVJPEG(JpegStreamDestroy), [&](auto* made) {
      return NVJPEG(JpegStreamCreate)(library_.get(), made);
    });
    unsigned width = 0;
    unsigned height = 0;
    int objection = 0;
    return succeeded(NVJPEG(JpegStreamParseHeader)(library_.get(),
                                                   reinterpret_cast<const unsigned char*>(file.data()),
                                                   file.size(), header.get())) &&
           succeeded(NVJPEG(JpegStreamGetFrameDimensions)(header.get(), &width, &height)) &&
           format.size == ImageSize{static_cast<int>(width), static_cast<int>(height)} &&
           succeeded(NVJPEG(DecodeBatchedSupported)(library_.get(), header.get(), &objection)) &&
           objection == 0;
  }

  NvjpegOwner<nvjpegHandle_t> library_;
  BatchDecoder decoder_;  // one keeps the card's engines busy, and each takes long to set up
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Request*> waiting_;
  bool is_decoding_ = false;
  std::list<Encoder> idle_encoders_;
};

}  // namespace

std::unique_ptr<GpuJpeg> GpuJpeg::open(Device device) {
  check(cudaSetDevice(device.gpu), "opening the GPU");
  return std::make_unique<NvJpeg>(device);
}

}  // namespace gridkiln
