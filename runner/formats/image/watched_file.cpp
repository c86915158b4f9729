#include "runner/formats/image/watched_file.hpp"

#include <OpenImageIO/hash.h>

#include "runner/base/files/digest.hpp"

namespace gridkiln {
namespace {

std::uint64_t quick_hash(std::string_view block) {
  return OIIO::xxhash::XXH64(block.data(), block.size(), 0);
}

}  // namespace

WatchedFile::WatchedFile(std::string path, std::uint64_t most_held)
    : path_(std::move(path)), stamp_(stamp_of(path_)) {
  require_ordinary_file(path_);
  const File file(path_, File::Mode::read);
  if (file.size() <= most_held) {
    sha256_ = gridkiln::sha256(contents_.emplace(file.read_all()));
    return;
  }
  Sha256 hash;
  file.for_each_block([&](std::uint64_t /*offset*/, std::string_view got) {
    hash.add(got);
    for (std::size_t at = 0; at < got.size(); at += kBytes)
      block_hashes_.push_back(quick_hash(got.substr(at, kBytes)));
  });
  sha256_ = hash.digest();
}

File WatchedFile::open() const {
  if (contents_) return {path_, *contents_};
  File file(path_, File::Mode::read);
  file.check_reads(*this);
  return file;
}

void WatchedFile::require(std::uint64_t index, std::string_view block) const {
  if (index < block_hashes_.size() ? quick_hash(block) != block_hashes_[index] : !block.empty())
    throw FileChanged();
}

void WatchedFile::require_unchanged() const {
  if (stamp_of(path_).text != stamp_.text || (!stamp_.is_settled && !has_digest(path_, sha256_)))
    throw FileChanged();
}

}  // namespace gridkiln
