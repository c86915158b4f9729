#pragma once

// Codecs read and write through these, which keep a failure to themselves until they are asked. Told of a
// full disk, some encoders report success and one exits the process; to decoders a failed read is damage.
#include <OpenImageIO/filesystem.h>

#include <exception>
#include <optional>
#include <string>

#include "runner/base/files/growing_file.hpp"

namespace gridkiln {

class Proxy : public OIIO::Filesystem::IOProxy {
 public:
  [[nodiscard]] const char* proxytype() const final { return "gridkiln"; }
  [[nodiscard]] std::size_t size() const final { return pretended_size_.value_or(size_); }
  std::size_t read(void* data, std::size_t count) final;
  std::size_t write(const void* data, std::size_t count) final;
  std::size_t pread(void* data, std::size_t count, std::int64_t offset) final;
  std::size_t pwrite(const void* data, std::size_t count, std::int64_t offset) final;

  /// Makes a codec that always goes on at the end fill a place that was kept free.
  void pretend_to_end_at(std::optional<std::size_t> offset) { pretended_size_ = offset; }

  /// Call it after the codec's successes too: it may have passed over what it could not read.
  void throw_any_failure() const;

 protected:
  Proxy(const std::string& label, Mode mode, std::size_t size = 0) : IOProxy(label, mode), size_(size) {}

  /// The range lies within the size. These may throw.
  virtual std::size_t load(std::size_t offset, char* data, std::size_t count) = 0;
  virtual void store(std::size_t /*offset*/, std::string_view /*bytes*/) {}

 private:
  std::size_t size_;
  std::optional<std::size_t> pretended_size_;
  std::exception_ptr failure_;
};

class FileSource : public Proxy {
 public:
  explicit FileSource(const File& file) : Proxy(file.label(), Read, file.size()), file_(file) {}

 protected:
  std::size_t load(std::size_t offset, char* data, std::size_t count) override;

 private:
  const File& file_;
  std::string block_;
  std::size_t block_offset_ = 0;
};

class FileSink final : public Proxy {
 public:
  explicit FileSink(const File& file) : Proxy(file.label(), Write), file_(file) {}

  /// Of a codec that goes on at the end: how many bytes have reached the file.
  [[nodiscard]] std::size_t drained() const { return buffer_.empty() ? size() : buffer_offset_; }

  /// Writes what is left, and throws any failure.
  void finish();

 private:
  std::size_t load(std::size_t offset, char* data, std::size_t count) override;
  void store(std::size_t offset, std::string_view bytes) override;
  void drain();

  const File& file_;
  std::string buffer_;
  std::size_t buffer_offset_ = 0;
  // Or the sync of a large file would start only when it is complete.
  Follower syncing_{[this](std::uint64_t begin, std::uint64_t end) { file_.start_sync(begin, end - begin); }};
};

class MemorySink final : public Proxy {
 public:
  /// Empties `bytes`. Using them again spares the page faults of fresh memory.
  explicit MemorySink(std::string& bytes) : Proxy("memory", Write), bytes_(bytes) { bytes.clear(); }

 private:
  std::size_t load(std::size_t offset, char* data, std::size_t count) override;
  void store(std::size_t offset, std::string_view bytes) override;

  std::string& bytes_;
};

/// For a codec that opens its file by name, or has failed: throws FileError if errno, which was cleared
/// before the call, blames the system.
void throw_any_system_error(std::string_view doing, const std::string& path, bool has_failed);

}  // namespace gridkiln
