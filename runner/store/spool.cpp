#include "runner/store/spool.hpp"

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
    size_ = mark.size;
    return true;
  }
  return false;
}

void Spool::discard_earlier() {
  close();
  for (const std::string& path : earlier_files()) try_to_remove(path);
  path_ = unused_path();
}

void Spool::start() {
  discard_earlier();
  file_.emplace(path_, File::Mode::create, folder_.path(output_name_));
  hash_ = {};
  size_ = 0;
}

void Spool::append(std::string_view bytes) {
  constexpr std::size_t kWorthTwoThreads = std::size_t{1} << 20U;
  constexpr std::size_t kPiece = std::size_t{16} << 20U;
  parallel_ranges(2, bytes.size() < kWorthTwoThreads ? 2 : 1, [&](std::int64_t begin, std::int64_t end) {
    if (end == 2) hash_.add(bytes);
    for (std::size_t done = 0; begin == 0 && done < bytes.size(); done += kPiece) {
      file().write_at(size_ + done, bytes.substr(done, kPiece));
      // Keeps the sync at a stop signal short.
      if (bytes.size() >= kWorthTwoThreads) file().start_sync(size_ + done, kPiece);
    }
  });
  size_ += bytes.size();
}

SpoolMark Spool::mark() const {
  file().sync();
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
