#include "runner/job/named_copies.hpp"

#include <array>
#include <mutex>

#include "runner/base/files/digest.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/recent_values.hpp"

namespace gridkiln {
namespace {

PendingFile plain_copy(const NamedFile& file, const OutputFolder& folder) {
  const File source(file.source.path, File::Mode::read);
  PendingFile copy = folder.create(file.copy());
  Sha256 hash;
  source.for_each_block([&](std::uint64_t offset, std::string_view block) {
    copy.file().write_at(offset, block);
    hash.add(block);
  });
  if (hash.digest() != file.sha256)
    throw std::runtime_error(display_path(file.source.path) + " has changed since the job was checked");
  return copy;
}

PendingFile shared_copy(const NamedFile& file, const Sweep& sweep, const OutputFolder& folder) {
  using Names = std::array<std::string, 2>;  // the temporary one, and the final one that follows it
  static RecentValues<std::string, Names> copies(256);
  static std::mutex mutex;  // or each thread would make a first copy
  const std::string key = sweep.output + "/" + file.copy();
  const auto make_copy = [&] {
    PendingFile copy = plain_copy(file, folder);
    copies.add(key, {copy.file().path(), copy.file().label()});
    return copy;
  };
  std::unique_lock lock(mutex);
  const std::optional<Names> known = copies.find(key);
  if (!known) return make_copy();
  lock.unlock();
  for (const std::string& name : *known) {
    std::optional<PendingFile> link =
        PendingFile::link_to(name, folder.work_path(), folder.path(file.copy()));
    if (link && sha256(link->file()) == file.sha256) return std::move(*link);
  }
  return make_copy();
}

}  // namespace

void copy_in(const NamedFile& file, const Job& job, OutputFolder& folder) {
  PendingFile copy = job.sweep ? shared_copy(file, *job.sweep, folder) : plain_copy(file, folder);
  folder.publish({.outputs = {{file.copy(), file.sha256}}}, {&copy, 1});
}

}  // namespace gridkiln
