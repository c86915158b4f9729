#include "runner/formats/deflate.hpp"

#include <libdeflate.h>

#include "kernels/codec/run_deflate.hpp"
#include "runner/formats/image/tags.hpp"

namespace gridkiln {
namespace {

template <auto Compress>
SharedBytes compressed_by(std::string_view bytes, int level) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> coder(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!coder) throw std::bad_alloc();
  return {libdeflate_zlib_compress_bound(coder.get(), bytes.size()), [&](char* stream, std::size_t room) {
            return Compress(coder.get(), bytes.data(), bytes.size(), stream, room);
          }};
}

}  // namespace

SharedBytes deflated(std::string_view bytes, int level) {
  return compressed_by<libdeflate_zlib_compress>(bytes, level);
}

std::string deflated_after_noise(std::string_view bytes, std::size_t noise, int level) {
  std::string stream(deflate::kZlibHeader);
  if (noise > 0) stream += deflate::run_blocks(bytes.substr(0, noise));
  stream += compressed_by<libdeflate_deflate_compress>(bytes.substr(noise), level);
  stream += big_endian_bytes(adler32_of(bytes), 4);
  return stream;
}

SharedBytes inflated(std::string_view stream, std::size_t size) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> coder(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!coder) throw std::bad_alloc();
  return {size, [&](char* bytes, std::size_t room) {
            const libdeflate_result result =
                libdeflate_zlib_decompress(coder.get(), stream.data(), stream.size(), bytes, room, nullptr);
            return result == LIBDEFLATE_SUCCESS ? room : 0;
          }};
}

std::uint32_t crc32_of(std::string_view bytes, std::uint32_t before) {
  return bytes.empty() ? before : libdeflate_crc32(before, bytes.data(), bytes.size());
}

std::uint32_t adler32_of(std::string_view bytes, std::uint32_t before) {
  return bytes.empty() ? before : libdeflate_adler32(before, bytes.data(), bytes.size());
}

}  // namespace gridkiln
