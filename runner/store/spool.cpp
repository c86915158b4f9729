#include "runner/store/spool.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/file_stamp.hpp"

namespace gridkiln {

Spool::Spool(OutputFolder& folder, std::string output_name)
    : folder_(folder), output_name_(std::move(output_name)), path_(unused_path()) {}

std::string Spool::unused_path() const {
  return fmt::format("{}/{}-{}", folder_.work_path(), output_name_, unique_token());
}

std::vector<std::string> Spool::earlier_files() const {
  std::vector<std::string> paths;
  for (const FolderEntry& entry : list_folder(folder_.work_path())) {
    if (entry.name.starts_with(output_name_ + "-")) paths.push_back(folder_.work_path() + "/" + entry.name);
  }
  return paths;
}

bool Spool::resume(const SpoolMark& mark) {
  for (const std::string& path : earlier_files()) {
    File file(path, File::Mode::update, folder_.path(output_name_));
    Sha256 hash;
    if (hash.add(file, mark.size) != mark.size || hash.digest() != mark.sha256) continue;
    rename_file(path, path_);
    file_ = std::move(file);
    hash_ = std::move(hash);
    size_ = hashed_ = mark.size;
    return true;
  }
  return false;
}

void Spool::discard_earlier() {
  close();
  for (const std::string& path : keeps_earlier_ ? std::vector<std::string>() : earlier_files())
    try_to_remove(path);
  path_ = unused_path();
}

void Spool::start() {
  discard_earlier();
  file_.emplace(path_, File::Mode::create, folder_.path(output_name_));
  hash_ = {};
  size_ = hashed_ = 0;
}

void Spool::close() {
  is_closing_ = true;
  hashing_ = {};  // waits
  is_closing_ = false;
  file_.reset();
}

void Spool::hash_what_is_written() {
  constexpr std::uint64_t kStretch = 64 << 20;
  while (hashed_ < size_ && !is_closing_) {
    const std::uint64_t end = std::min<std::uint64_t>(size_, hashed_ + kStretch);
    hash_.add(file(), hashed_, end);
    hashed_ = end;
  }
}

void Spool::catch_up() {
  if (hashing_.valid()) hashing_.get();
  hash_what_is_written();
}

void Spool::keep_up() {
  constexpr std::uint64_t kLongestLead = 1 << 30;  // which a stop signal has to wait for
  if (size_ - hashed_ > kLongestLead) catch_up();
  if (hashing_.valid() && hashing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    hashing_.get();
}

void Spool::grow(std::uint64_t bytes) {
  keep_up();
  // Reading ahead may have cached these pages before another host wrote them, and NFS keeps them while the
  // file is open. Only clean pages can be dropped.
  file().sync();
  posix_fadvise(file().descriptor(), static_cast<off_t>(size_.load()), 0, POSIX_FADV_DONTNEED);
  size_ += bytes;
  if (!hashing_.valid()) hashing_ = std::async(std::launch::async, &Spool::hash_what_is_written, this);
}

void Spool::append(std::string_view bytes) {
  constexpr std::size_t kLarge = 1 << 20;
  constexpr std::size_t kPiece = 16 << 20;
  keep_up();
  const bool is_followed =
      hashing_.valid() || hashed_ < size_ || (thread_count() > 1 && size_ + bytes.size() > 8 * kLarge);
  for (std::size_t done = 0; done < bytes.size(); done += kPiece) {
    const std::string_view piece = bytes.substr(done, kPiece);
    file().write_at(size_, piece);
    // Keeps the sync at a stop signal short.
    if (bytes.size() >= kLarge) file().start_sync(size_, kPiece);
    size_ += piece.size();
    if (!is_followed) {
      hash_.add(piece);
      hashed_ += piece.size();
    } else if (!hashing_.valid() && size_ - hashed_ >= kLarge) {
      hashing_ = std::async(std::launch::async, &Spool::hash_what_is_written, this);
    }
  }
}

SpoolMark Spool::mark() {
  file().sync();
  catch_up();
  return {size_, hash_.digest()};
}

FileDigest Spool::publish() {
  file().resize(size_);
  FileDigest output{output_name_, mark().sha256};
  folder_.note({.outputs = {output}});
  close();
  const std::string second_name = folder_.work_path() + "/.pending-" + unique_token();
  const bool linked = link(path_.c_str(), second_name.c_str()) == 0;
  rename_file(linked ? second_name : path_, folder_.path(output_name_));
  output.stamp = without_change_time(stamp_of(folder_.path(output_name_)).text);
  return output;
}

}  // namespace gridkiln
