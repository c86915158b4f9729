#include "runner/base/files/digest.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <array>
#include <cerrno>
#include <future>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/files.hpp"

namespace gridkiln {
namespace {

void require(int result) {
  if (result != 1) throw std::runtime_error("OpenSSL cannot compute SHA-256");
}

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  // Fetching takes a lock and longer than hashing a small file.
  static const EVP_MD* const kAlgorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  require(EVP_DigestInit_ex(context_.get(), kAlgorithm, nullptr));
}

void Sha256::add(std::string_view bytes) {
  require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
}

std::uint64_t Sha256::add(const File& file, std::uint64_t size) {
  return file.for_each_block([this](std::uint64_t /*offset*/, std::string_view block) { add(block); }, size);
}

void Sha256::add(const File& file, std::uint64_t begin, std::uint64_t end) {
  constexpr std::uint64_t kBlock = 2 << 20;
  std::string ready;
  std::string next;
  for (; begin < end || !ready.empty(); begin += ready.size()) {
    next.resize(std::min(kBlock, end - begin));
    // Not a thread of the pool, all of which may be waiting for this one.
    std::future<std::size_t> reading =
        std::async(thread_count() > 1 ? std::launch::async : std::launch::deferred,
                   [&] { return file.read_at(begin, next.data(), next.size()); });
    add(ready);
    if (reading.get() != next.size()) throw FileError("read", file.label(), EIO);
    ready.swap(next);
  }
}

std::string Sha256::digest() const {
  const Sha256 copy;
  require(EVP_MD_CTX_copy_ex(copy.context_.get(), context_.get()));
  std::array<unsigned char, 32> bytes{};
  require(EVP_DigestFinal_ex(copy.context_.get(), bytes.data(), nullptr));
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string sha256(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.digest();
}

std::string sha256(const File& file, const StopCheck& check_stop) {
  Sha256 hash;
  const std::uint64_t size = check_stop ? file.size() : 0;
  file.for_each_block([&](std::uint64_t offset, std::string_view block) {
    if (offset + kSoonHashed < size) check_stop();
    hash.add(block);
  });
  return hash.digest();
}

std::string sha256_of_file(const std::string& path, const StopCheck& check_stop) {
  require_ordinary_file(path);
  return sha256(File(path, File::Mode::read), check_stop);
}

bool has_digest(const std::string& path, const std::string& digest, const StopCheck& check_stop) {
  try {
    return sha256_of_file(path, check_stop) == digest;
  } catch (const FileError& error) {
    if (error.is_shortage()) throw;
    return false;
  }
}

}  // namespace gridkiln
