#include "runner/formats/image/libtiff.hpp"

#include <array>
#include <cstdio>
#include <new>
#include <utility>

namespace gridkiln {
namespace {

thread_local std::array<char, 256> first_tiff_error{};

void keep_tiff_error(const char* /*module*/, const char* format, va_list values) {
  if (first_tiff_error[0] == '\0')
    std::vsnprintf(first_tiff_error.data(), first_tiff_error.size(), format, values);
}

Proxy& proxy_of(thandle_t handle) { return *static_cast<Proxy*>(handle); }

}  // namespace

TiffHandle open_tiff(Proxy& proxy, const char* mode) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  const auto keep = [](TIFF*, void*, const char* module, const char* format, va_list values) {
    keep_tiff_error(module, format, values);
    return 1;
  };
  const auto ignore = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep, nullptr);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), ignore, nullptr);

  const auto read = [](thandle_t handle, void* data, tmsize_t count) {
    return static_cast<tmsize_t>(proxy_of(handle).read(data, count));
  };
  const auto write = [](thandle_t handle, void* data, tmsize_t count) {
    return static_cast<tmsize_t>(proxy_of(handle).write(data, count));
  };
  const auto seek = [](thandle_t handle, toff_t offset, int origin) {
    proxy_of(handle).seek(static_cast<std::int64_t>(offset), origin);
    return static_cast<toff_t>(proxy_of(handle).tell());
  };
  const auto close = [](thandle_t) { return 0; };
  const auto size = [](thandle_t handle) { return static_cast<toff_t>(proxy_of(handle).size()); };
  proxy.seek(0);
  return {TIFFClientOpenExt(proxy.filename().c_str(), mode, &proxy, read, write, seek, close, size, nullptr,
                            nullptr, options.get()),
          TIFFClose};
}

std::string take_tiff_error() { return std::exchange(first_tiff_error, {}).data(); }

}  // namespace gridkiln
