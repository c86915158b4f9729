#include "runner/formats/image/proxies.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

namespace gridkiln {

std::size_t Proxy::read(void* data, std::size_t count) {
  count = pread(data, count, m_pos);
  m_pos += static_cast<std::int64_t>(count);
  return count;
}

std::size_t Proxy::write(const void* data, std::size_t count) {
  pwrite(data, count, m_pos);
  m_pos += static_cast<std::int64_t>(count);
  return count;
}

std::size_t Proxy::pread(void* data, std::size_t count, std::int64_t offset) {
  const auto start = static_cast<std::size_t>(offset);  // a damaged file may ask for a negative one
  if (failure_ || start >= size_) return 0;
  try {
    return load(start, static_cast<char*>(data), std::min(count, size_ - start));
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    return 0;
  }
}

std::size_t Proxy::pwrite(const void* data, std::size_t count, std::int64_t offset) {
  try {
    if (!failure_) store(offset, as_bytes(data, count));
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
  size_ = std::max(size_, offset + count);
  return count;
}

void Proxy::throw_any_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

std::size_t FileSource::load(std::size_t offset, char* data, std::size_t count) {
  // Decoders read a few bytes at a time.
  constexpr std::size_t kBlockBytes = 1 << 14;
  const std::size_t within = offset % kBlockBytes;
  if (file_.is_in_memory() || within + count > kBlockBytes) return file_.read_at(offset, data, count);
  if (block_.empty() || block_offset_ != offset - within) {
    block_offset_ = offset - within;
    block_.resize(kBlockBytes);
    block_.resize(file_.read_at(block_offset_, block_.data(), kBlockBytes));
  }
  return within < block_.size() ? block_.copy(data, count, within) : 0;
}

void FileSink::finish() {
  throw_any_failure();
  drain();
}

std::size_t FileSink::load(std::size_t offset, char* data, std::size_t count) {
  drain();
  return file_.read_at(offset, data, count);
}

void FileSink::store(std::size_t offset, std::string_view bytes) {
  // Encoders write a few bytes at a time.
  constexpr std::size_t kBufferBytes = 1 << 18;
  syncing_.reach(offset - std::min(offset, kBufferBytes));
  if (offset != buffer_offset_ + buffer_.size() || buffer_.size() + bytes.size() > kBufferBytes) drain();
  if (bytes.size() > kBufferBytes) return file_.write_at(offset, bytes);
  if (buffer_.empty()) buffer_offset_ = offset;
  buffer_.append(bytes);
}

void FileSink::drain() {
  file_.write_at(buffer_offset_, buffer_);
  buffer_.clear();
}

std::size_t MemorySink::load(std::size_t offset, char* data, std::size_t count) {
  return bytes_.copy(data, count, offset);
}

void MemorySink::store(std::size_t offset, std::string_view bytes) {
  if (offset > bytes_.size()) bytes_.resize(offset);
  bytes_.replace(offset, bytes.size(), bytes);
}

void throw_any_system_error(std::string_view doing, const std::string& path, bool has_failed) {
  const int code = errno;
  constexpr std::array kNeverHarmless{EIO,    ESTALE, ETIMEDOUT, ENOTCONN, EMFILE,
                                      ENFILE, ENOSPC, EDQUOT,    EFBIG,    EROFS};
  // Calls that succeed leave these behind too, as malloc does when it turns to mmap.
  constexpr std::array kOftenHarmless{ENOMEM, EACCES, EPERM};
  if (std::ranges::count(kNeverHarmless, code) != 0 ||
      (has_failed && std::ranges::count(kOftenHarmless, code) != 0)) {
    throw FileError(doing, path, code);
  }
}

}  // namespace gridkiln
