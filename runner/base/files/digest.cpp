#include "runner/base/files/digest.hpp"

#include <openssl/evp.h>

#include <array>

#include "runner/base/files/files.hpp"
#include "runner/base/text/strings.hpp"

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
  thread_local std::vector<char> block(std::size_t{1} << 18U);
  std::uint64_t done = 0;
  while (done < size) {
    const std::size_t wanted = std::min<std::uint64_t>(block.size(), size - done);
    const std::size_t got = file.read_at(done, block.data(), wanted);
    add({block.data(), got});
    done += got;
    if (got < wanted) break;
  }
  return done;
}

std::string Sha256::digest() const {
  const Sha256 copy;
  require(EVP_MD_CTX_copy_ex(copy.context_.get(), context_.get()));
  std::array<unsigned char, 32> bytes{};
  require(EVP_DigestFinal_ex(copy.context_.get(), bytes.data(), nullptr));
  std::string text;
  text.reserve(2 * bytes.size());
  for (const unsigned char byte : bytes) append_hex(text, byte);
  return text;
}

std::string sha256(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.digest();
}

std::string sha256(const File& file) {
  Sha256 hash;
  hash.add(file, std::numeric_limits<std::uint64_t>::max());
  return hash.digest();
}

std::string sha256_of_file(const std::string& path) {
  require_ordinary_file(path);
  return sha256(File(path, File::Mode::read));
}

bool has_digest(const std::string& path, const std::string& digest) {
  try {
    return sha256_of_file(path) == digest;
  } catch (const FileError& error) {
    if (error.is_shortage()) throw;
    return false;
  }
}

}  // namespace gridkiln
