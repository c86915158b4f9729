#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace gridkiln {

class File;

/// Digests are lower-case hexadecimal, as sha256sum prints them.
class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);

  /// Adds up to `size` bytes from the start of `file`, and returns how many there were.
  std::uint64_t add(const File& file, std::uint64_t size);

  /// Adds a long range that the file has. A second thread reads ahead.
  void add(const File& file, std::uint64_t begin, std::uint64_t end);

  /// Of all that was added so far; more may follow.
  [[nodiscard]] std::string digest() const;

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256(std::string_view bytes);

/// The rest of a file is hashed in spite of a stop if it is no longer than this.
constexpr std::uint64_t kSoonHashed = 64 << 20;
/// Is called between the blocks before that rest, and may throw.
using StopCheck = std::function<void()>;

std::string sha256(const File& file, const StopCheck& check_stop = nullptr);
std::string sha256_of_file(const std::string& path, const StopCheck& check_stop = nullptr);

/// False too if the file cannot be read.
bool has_digest(const std::string& path, const std::string& digest, const StopCheck& check_stop = nullptr);

}  // namespace gridkiln
