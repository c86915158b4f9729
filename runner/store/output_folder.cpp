#include "runner/store/output_folder.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "runner/base/files/file_stamp.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"

namespace gridkiln {
namespace {

constexpr const char* kJournalPrefix = "journal-";
constexpr const char* kCheckedMark = "checked";
constexpr const char* kWithdrawnPrefix = "withdrawn-";

std::string manifest_stamp(const std::string& folder) { return stamp_of(folder + "/" + kManifestFile).text; }

bool has_item_outputs(const std::vector<Record>& records) {
  return std::ranges::any_of(
      records, [](const Record& record) { return !record.item.empty() && !record.outputs.empty(); });
}

bool has_first_release_items(const Manifest& manifest) {
  return !manifest.has_stamps && has_item_outputs(manifest.records);
}

void read_work_records(const std::string& work, FolderView& view) {
  for (const FolderEntry& entry : list_folder(work)) {
    const auto text = [&] { return read_if_there(work + "/" + entry.name).value_or(""); };
    view.is_marked_checked |= entry.name == kCheckedMark;
    if (entry.name.starts_with(kJournalPrefix)) {
      const std::string lines = text();
      std::vector<Record>& journal = view.journals[entry.name.substr(std::strlen(kJournalPrefix))];
      journal = parse_journal(lines);
      view.has_first_release_items |= !journal_has_stamps(lines) && has_item_outputs(journal);
    } else if (entry.name.starts_with(kWithdrawnPrefix)) {
      Manifest manifest = parse_manifest(text()).value_or(Manifest{});
      view.has_first_release_items |= has_first_release_items(manifest);
      std::ranges::move(manifest.records, std::back_inserter(view.withdrawn));
    }
  }
}

}  // namespace

FolderView inspect_folder(const std::string& path) {
  FolderView view;
  view.exists = exists(path);
  if (!view.exists) return view;
  // The manifest comes first: if a shard withdraws it now, it is found in the work folder.
  view.stamp = manifest_stamp(path);
  if (const std::optional<std::string> text = read_if_there(path + "/" + kManifestFile)) {
    view.has_manifest_file = true;
    view.manifest = parse_manifest(*text);
    view.has_first_release_items = view.manifest && has_first_release_items(*view.manifest);
  }
  const std::string work = path + "/" + kWorkFolder;
  view.has_work = exists(work);
  if (view.has_work) read_work_records(work, view);
  view.identity = read_if_there(path + "/" + kIdentityFile);
  return view;
}

bool is_unchanged(const std::string& path, const FolderView& view) {
  return view.manifest && !view.has_work && view.stamp == manifest_stamp(path) &&
         !exists(path + "/" + kWorkFolder);
}

bool is_in_use(const std::string& path) {
  return exists(path + "/" + kWorkFolder) || FolderLock::has_file(path);
}

bool is_output_folder(const std::string& path) {
  constexpr std::string_view kStart = R"({"gridkiln":)";
  return first_bytes(path + "/" + kIdentityFile, kStart.size()) == kStart;
}

OutputFolder::OutputFolder(std::string path, std::string command)
    : path_(std::move(path)), command_(std::move(command)), lock_(path_) {
  make_folders(path_);
}

void OutputFolder::begin(const std::string& identity, const FolderView& view) {
  make_folders(work_path());
  if (view.identity != identity) {
    PendingFile pending = create(kIdentityFile);
    pending.file().write_at(0, identity);
    if (view.identity) {
      pending.commit();  // damaged, but vouched for by the manifest
    } else if (!pending.commit_if_absent() && read_file(path(kIdentityFile)) != identity) {
      throw std::runtime_error("another job has just taken the folder " + display_path(path_));
    }
    sync_folder(path_);
  }
  withdraw_manifest();
}

void OutputFolder::withdraw_manifest() const {
  const std::string manifest = path(kManifestFile);
  if (rename(manifest.c_str(), (work_path() + "/" + kWithdrawnPrefix + unique_token()).c_str()) == 0) {
    sync_folder(path_);
  } else if (const FileError error("withdraw", manifest, errno); !error.is_missing()) {
    throw FileError(error);
  }
}

PendingFile OutputFolder::create(const std::string& relative) const { return {work_path(), path(relative)}; }

void OutputFolder::note(const Record& record) {
  const std::string line = journal_line(record);
  const std::scoped_lock lock(journal_mutex_);
  // Each run has a journal of its own, because appends from two machines can overwrite each other.
  if (!journal_) {
    make_folders(work_path());
    journal_.emplace(fmt::format("{}/{}{}-{}", work_path(), kJournalPrefix, command_, unique_token()),
                     File::Mode::create);
  }
  journal_->write_at(journal_size_, line);
  journal_size_ += line.size();
}

void OutputFolder::mark_checked() const {
  make_folders(work_path());
  File(work_path() + "/" + kCheckedMark, File::Mode::update_or_create).close();
}

void OutputFolder::sync_journal() {
  const std::scoped_lock lock(journal_mutex_);
  if (journal_) journal_->sync();
}

void OutputFolder::publish(const Record& record, std::span<PendingFile> files) {
  note(record);
  for (PendingFile& file : files) {
    make_folders(parent_of(file.file().label()));
    file.commit();
  }
}

void OutputFolder::remove(const std::string& relative) const {
  remove_file(path(relative));
  for (std::string folder = parent_of(relative); folder != "." && rmdir(path(folder).c_str()) == 0;)
    folder = parent_of(folder);
}

PendingFile OutputFolder::prepare_manifest(const std::string& text,
                                           const std::vector<Record>& records) const {
  std::set<std::string> folders;
  for (const Record& record : records) {
    for (const FileDigest& output : record.outputs) {
      for (std::string folder = parent_of(output.path); folder != "." && folders.insert(folder).second;)
        folder = parent_of(folder);
    }
  }
  for (const std::string& folder : folders) {
    if (exists(path(folder))) sync_folder(path(folder));
  }
  PendingFile manifest = create(kManifestFile);
  manifest.file().write_at(0, text);
  manifest.file().sync();
  return manifest;
}

void OutputFolder::finish(PendingFile manifest, bool keep_work) {
  manifest.commit_synced();
  sync_folder(path_);
  journal_.reset();  // NFS cannot remove a folder that holds an open file
  journal_size_ = 0;
  if (!keep_work) remove_work();
}

void OutputFolder::remove_work() const {
  try {
    remove_temporaries(work_path());
    remove_emptied_folder(work_path());
  } catch (const FileError& error) {
    log::warn("{}; no result depends on it, and a later run tidies it", error.what());
  }
}

void OutputFolder::clear(const FolderView& view, const std::vector<std::string>& more) const {
  make_folders(work_path());
  if (!view.identity && view.manifest) {
    // Something must mark the folder as stale while the manifest is away.
    write_atomically(path(kIdentityFile), R"({"gridkiln":1,"numerics":0,"job":{}})", work_path());
  }
  withdraw_manifest();
  view.for_each_record([&](const Record& record) {
    for (const FileDigest& output : record.outputs) {
      if (output.path != kIdentityFile) remove(output.path);
    }
  });
  for (const std::string& relative : more) remove(relative);
  remove_temporaries(work_path());  // the next job would take this one's journals for its own
  remove_work();
  remove_file(path(kIdentityFile));
}

}  // namespace gridkiln
