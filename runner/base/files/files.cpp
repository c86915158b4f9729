#include "runner/base/files/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <filesystem>

#include <algorithm>
#include <atomic>
#include <random>
#include <system_error>
#include <utility>

#include "runner/base/files/paths.hpp"
#include "runner/base/files/shared_syncs.hpp"

namespace gridkiln {
namespace {

constexpr mode_t kFileMode = 0666;  // less the umask
constexpr mode_t kFolderMode = 0777;

int open_flags(File::Mode mode) {
  if (mode == File::Mode::read) return O_RDONLY;
  if (mode == File::Mode::update) return O_RDWR;
  return O_RDWR | O_CREAT | (mode == File::Mode::create ? O_EXCL : 0);
}

bool means_missing(int error) { return error == ENOENT || error == ESTALE; }

/// Repeats a system call that a signal interrupted.
template <class Call>
auto retrying(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

}  // namespace

FileError::FileError(std::string_view doing, const std::string& path, int error_number)
    : std::runtime_error(fmt::format("cannot {} {}: {}", doing, display_path(path),
                                     std::generic_category().message(error_number))),
      code(error_number) {}

bool FileError::is_missing() const { return means_missing(code); }
bool FileError::is_shortage() const { return code == EMFILE || code == ENFILE || code == ENOMEM; }
bool FileError::is_read_only() const { return code == EROFS || code == EACCES || code == EPERM; }

File::File(const std::string& path, Mode mode, const std::string& label)
    : path_(path),
      label_(label.empty() ? path : label),
      descriptor_(retrying([&] { return open(path.c_str(), open_flags(mode) | O_CLOEXEC, kFileMode); })) {
  if (descriptor_ < 0) throw FileError(mode == Mode::read ? "read" : "write", label_, errno);
}

File::File(const std::string& path, SharedBytes contents)
    : path_(path), label_(path), descriptor_(-1), contents_(std::move(contents)) {}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)),
      label_(std::move(other.label_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      check_(other.check_),
      contents_(std::move(other.contents_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(label_, other.label_);
  std::swap(descriptor_, other.descriptor_);
  std::swap(check_, other.check_);
  std::swap(contents_, other.contents_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::close() {
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR)
    throw FileError("write", label_, errno);
}

std::size_t File::read_at(std::uint64_t offset, void* data, std::size_t size) const {
  if (contents_) return contents_->copy(static_cast<char*>(data), size, std::min(offset, contents_->size()));
  if (check_ == nullptr) return read_unchecked(offset, data, size);
  constexpr std::size_t kBlock = BlockCheck::kBytes;
  thread_local std::vector<char> blocks(16 * kBlock);
  for (std::size_t done = 0; done < size;) {
    const std::size_t skipped = (offset + done) % kBlock;
    const std::uint64_t start = offset + done - skipped;
    const std::size_t wanted =
        std::min(blocks.size(), (skipped + size - done + kBlock - 1) / kBlock * kBlock);
    const std::string_view got(blocks.data(), read_unchecked(start, blocks.data(), wanted));
    for (std::size_t at = 0; at < wanted && at <= got.size(); at += kBlock)
      check_->require((start + at) / kBlock, got.substr(at, kBlock));
    done += got.copy(static_cast<char*>(data) + done, size - done, std::min(skipped, got.size()));
    if (got.size() < wanted) return done;
  }
  return size;
}

std::size_t File::read_unchecked(std::uint64_t offset, void* data, std::size_t size) const {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t got = retrying([&] {
      return pread(descriptor_, static_cast<char*>(data) + done, size - done,
                   static_cast<off_t>(offset + done));
    });
    if (got < 0) throw FileError("read", label_, errno);
    if (got == 0) break;
    done += got;
  }
  return done;
}

SharedBytes File::read_all() const {
  if (contents_) return *contents_;
  return {size(), [&](char* room, std::size_t count) { return read_at(0, room, count); }};
}

std::uint64_t File::for_each_block(const std::function<void(std::uint64_t, std::string_view)>& visit,
                                   std::uint64_t size) const {
  thread_local std::vector<char> block(32 * BlockCheck::kBytes);
  std::uint64_t done = 0;
  for (std::size_t got = block.size(); got == block.size(); done += got) {
    got = read_at(done, block.data(), std::min<std::uint64_t>(block.size(), size - done));
    if (got > 0) visit(done, {block.data(), got});
  }
  return done;
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t put =
        retrying([&] { return pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)); });
    if (put < 0) throw FileError("write", label_, errno);
    offset += put;
    bytes.remove_prefix(put);
  }
}

void File::resize(std::uint64_t size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) throw FileError("write", label_, errno);
}

void File::sync() const {
  if (retrying([&] { return sync_descriptor(descriptor_); }) == 0) return;
  const bool has_no_such_thing = errno == EINVAL || errno == ENOTSUP || errno == ENOSYS;
  if (!has_no_such_thing) throw FileError("write", label_, errno);
}

void File::start_sync(std::uint64_t offset, std::uint64_t size) const {
  // Only a hint: the sync reports any failure.
  sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size), SYNC_FILE_RANGE_WRITE);
}

std::uint64_t File::size() const {
  if (contents_) return contents_->size();
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw FileError("read", label_, errno);
  return status.st_size;
}

std::string unique_token() {
  static const std::string kProcess = [] {
    std::random_device device;
    return std::to_string(std::uint64_t{device()} << 32U | device());
  }();
  static std::atomic<std::uint64_t> count = 0;
  return fmt::format("{}-{}-{}", kProcess, getpid(), count++);
}

void require_ordinary_file(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode)) return;
  throw FileError("read the special file or folder", path, S_ISDIR(status.st_mode) ? EISDIR : ESPIPE);
}

std::string read_file(const std::string& path, std::size_t limit) {
  const File file(path, File::Mode::read);
  std::string bytes(std::min<std::size_t>(limit, file.size() + 1), '\0');
  std::size_t done = 0;
  while (done < limit) {
    if (done == bytes.size()) bytes.resize(std::min(limit, 2 * done + 4096));
    const ssize_t got = retrying([&] { return read(file.descriptor(), &bytes[done], bytes.size() - done); });
    if (got < 0) throw FileError("read", path, errno);
    if (got == 0) break;
    done += got;
  }
  bytes.resize(done);
  return bytes;
}

std::optional<std::string> read_if_there(const std::string& path) {
  // A file that another machine replaces turns stale in mid-read, and is there at the next try.
  for (int tries = 0; tries < 3 && exists(path); ++tries) {
    try {
      return read_file(path);
    } catch (const FileError& error) {
      if (!error.is_missing()) throw;
    }
  }
  return std::nullopt;
}

std::optional<std::string> first_bytes(const std::string& path, std::size_t count) {
  try {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    return read_file(path, count);
  } catch (const FileError& error) {
    if (error.is_shortage()) throw;
    return std::nullopt;
  }
}

void make_folders(const std::string& path) {
  if (is_folder(path)) return;
  make_folders(parent_of(path));
  if (mkdir(path.c_str(), kFolderMode) == 0) return;
  const int error = errno;
  // NFS may still remember a folder as missing that another machine has just made.
  struct stat status{};
  const bool is_unseen = error == EEXIST && lstat(path.c_str(), &status) != 0;
  if (!is_unseen && !is_folder(path)) throw FileError("create the folder", path, error);
}

void rename_file(const std::string& from, const std::string& to) {
  struct stat before{};
  struct stat after{};
  if (stat(from.c_str(), &before) != 0) throw FileError("write", to, errno);
  if (rename(from.c_str(), to.c_str()) == 0) return;
  // NFS repeats a request whose answer was lost, and the repeat finds its source gone.
  const int error = errno;
  const bool has_happened = error == ENOENT && stat(to.c_str(), &after) == 0 && after.st_ino == before.st_ino;
  if (!has_happened) throw FileError("write", to, error);
}

void sync_folder(const std::string& path) { File(path, File::Mode::read).sync(); }

void remove_file(const std::string& path) {
  if (unlink(path.c_str()) != 0 && !means_missing(errno)) throw FileError("remove", path, errno);
}

void try_to_remove(const std::string& path) { unlink(path.c_str()); }

std::vector<FolderEntry> list_folder(const std::string& path) {
  std::error_code error;
  std::vector<FolderEntry> entries;
  for (std::filesystem::directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
    std::error_code unreachable;
    const bool leads_to_folder = entry->is_directory(unreachable);
    entries.push_back({entry->path().filename(), leads_to_folder, static_cast<bool>(unreachable)});
  }
  // Or a listing that the server broke off would pass for a whole one.
  if (error && !means_missing(error.value()) && error.value() != ENOTDIR)
    throw FileError("list", path, error.value());
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::uint64_t free_disk_space(std::string path) {
  while (!exists(path) && path.size() > 1) path = parent_of(path);
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space(path, error);
  // Some network file systems report no size at all.
  if (error || space.capacity == 0) return std::numeric_limits<std::uint64_t>::max();
  return geteuid() == 0 ? space.free : space.available;
}

}  // namespace gridkiln
