#include "runner/formats/image/watched_file.hpp"

#include <OpenImageIO/hash.h>

#include "kernels/device/parallel.hpp"
#include "kernels/math/portable.hpp"
#include "runner/base/files/digest.hpp"
#include "runner/base/system/stop.hpp"

namespace gridkiln {
namespace {

std::uint64_t quick_hash(std::string_view block) {
  return OIIO::xxhash::XXH64(block.data(), block.size(), 0) | 1U;
}

}  // namespace

WatchedFile::WatchedFile(std::string path, std::uint64_t most_held)
    : path_(std::move(path)), stamp_(stamp_of(path_)) {
  require_ordinary_file(path_);
  File file(path_, File::Mode::read);
  size_ = file.size();
  if (size_ <= most_held) {
    std::promise<std::string> known;
    known.set_value(gridkiln::sha256(contents_.emplace(file.read_all())));
    sha256_ = known.get_future();
    return;
  }
  block_hashes_ = std::vector<std::atomic<std::uint64_t>>(divide_up<std::uint64_t>(size_, kBytes));
  // Not a thread of the pool, all of which may be waiting for such a one.
  sha256_ =
      std::async(thread_count() > 1 ? std::launch::async : std::launch::deferred,
                 [this, own = std::move(file)]() mutable { return hash_and_check(File(std::move(own))); });
}

std::string WatchedFile::hash_and_check(const File& file) const {
  Sha256 hash;
  std::vector<char> stretch(32 * kBytes);
  for (std::uint64_t done = 0; done <= size_; done += stretch.size()) {
    if (is_unwanted_ || (size_ - done > kSoonHashed && StopControl::is_signalled())) return "";
    const std::string_view got(stretch.data(), file.read_at(done, stretch.data(), stretch.size()));
    for (std::size_t at = 0; at < stretch.size() && at <= got.size(); at += kBytes)
      require((done + at) / kBytes, got.substr(at, kBytes));
    hash.add(got);
  }
  return hash.digest();
}

File WatchedFile::open() const {
  if (contents_) return {path_, *contents_};
  File file(path_, File::Mode::read);
  file.check_reads(*this);
  return file;
}

void WatchedFile::require(std::uint64_t index, std::string_view block) const {
  if (block.size() != std::min<std::uint64_t>(kBytes, size_ - std::min(size_, index * kBytes)))
    throw FileChanged();
  if (block.empty()) return;
  const std::uint64_t found = quick_hash(block);
  std::uint64_t first = 0;
  if (!block_hashes_[index].compare_exchange_strong(first, found) && first != found) throw FileChanged();
}

void WatchedFile::require_unchanged() const {
  const std::string& digest = sha256();
  if (stamp_of(path_).text != stamp_.text || (!stamp_.is_settled && !has_digest(path_, digest)))
    throw FileChanged();
}

}  // namespace gridkiln
