// Preloaded into the program by the tests, to make the PNG libraries misbehave on images of certain widths.
//   CODEC_BEFORE, CODEC_AFTER  shell commands to run before and after it reads a file, or libtiff a strip
//   CODEC_THREAD               if set, it starts a thread as it is loaded, and waits for it at exit
#include <atomic>
#include <csignal>
#include <cstdint>
#include <semaphore>
#include <thread>

#include "tests/support/preload.hpp"

namespace {

enum Width : std::uint8_t {
  kSegfaults = 1,
  kAborts,
  kExits,
  kVanishes,
  kThrows,
  kSpoilsTheNext,
  kHangs,
  kCannotBeWritten,
  kSpoilsOthers
};

std::atomic<bool> is_spoilt = false;
std::atomic<bool> spoils_others = false;
thread_local bool is_read = false;

struct IdleThread {
  IdleThread() {
    if (setting("CODEC_THREAD").empty()) return;
    std::thread([this] {
      ends.acquire();
      has_ended.release();
    }).detach();
  }
  ~IdleThread() {
    ends.release();
    if (!setting("CODEC_THREAD").empty()) has_ended.acquire();
  }

  std::binary_semaphore ends{0}, has_ended{0};
} idle_thread;

std::uint32_t width_of(const void* png, const void* info) {
  return real(width_of, "png_get_image_width")(png, info);
}

void run(const char* variable) {
  // NOLINTNEXTLINE(bugprone-command-processor)
  if (!setting(variable).empty() && std::system(setting(variable).c_str()) != 0) std::abort();
}

}  // namespace

extern "C" {

void png_read_info(void* png, void* info) {
  run("CODEC_BEFORE");
  real(png_read_info, "png_read_info")(png, info);
  if (is_spoilt) std::abort();
  const std::uint32_t width = width_of(png, info);
  if (width == kSegfaults) std::raise(SIGSEGV);
  if (width == kAborts) std::abort();
  if (width == kExits) std::exit(0);
  if (width == kVanishes) _exit(75);
  if (width == kThrows) throw width;
  if (width == kSpoilsTheNext) is_spoilt = true;
  if (width == kSpoilsOthers) {
    spoils_others = true;
    sleep(1);
    std::abort();
  }
  if (width == kHangs) std::raise(SIGSTOP);
}

void png_destroy_read_struct(void* png, void* info, void* end) {
  real(png_destroy_read_struct, "png_destroy_read_struct")(png, info, end);
  run("CODEC_AFTER");
}

// NOLINTNEXTLINE(readability-identifier-naming)
ssize_t TIFFReadEncodedStrip(void* tiff, std::uint32_t strip, void* bytes, ssize_t size) {
  run("CODEC_BEFORE");
  const ssize_t count = real(TIFFReadEncodedStrip, "TIFFReadEncodedStrip")(tiff, strip, bytes, size);
  run("CODEC_AFTER");
  return count;
}

int libdeflate_zlib_decompress(void* coder, const void* stream, std::size_t length, char* rows,
                               std::size_t size, std::size_t* used) {
  is_read = false;
  const int result =
      real(libdeflate_zlib_decompress, "libdeflate_zlib_decompress")(coder, stream, length, rows, size, used);
  is_read = true;
  if (spoils_others) rows[1] = static_cast<char>(~rows[1]);
  return result;
}

std::uint32_t libdeflate_adler32(std::uint32_t before, const void* rows, std::size_t size) {
  constexpr std::size_t kHeight = 33;  // of those images, which are gray
  if (size == kHeight * (1 + kCannotBeWritten) && is_read) std::exit(1);
  return real(libdeflate_adler32, "libdeflate_adler32")(before, rows, size);
}
}
