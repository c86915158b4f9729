#include "runner/jobs/image/ledger.hpp"

#include <algorithm>
#include <ranges>

#include "runner/base/files/paths.hpp"
#include "runner/jobs/image/gathering.hpp"
#include "runner/store/folder_state.hpp"

namespace gridkiln {

namespace {

/// A file that has gone into a reduction may have no output of its own.
bool is_success(const Record& record) { return is_gathered(record); }

/// With the stamps that they have now. Nothing if one cannot be read.
std::optional<std::vector<FileDigest>> read_partners(const InputFile& input, const StopCheck& check_stop) {
  std::vector<FileDigest> partners;
  try {
    for (const std::string& path : input.partners) {
      const std::string stamp = stamp_of(path).if_settled();
      partners.push_back({path, sha256_of_file(path, check_stop), stamp});
    }
  } catch (const FileError& error) {
    if (error.is_shortage()) throw;
    return std::nullopt;
  }
  return partners;
}

}  // namespace

Ledger::Ledger(std::string folder, const FolderView& view, const std::string& command)
    : folder_(std::move(folder)) {
  const auto add = [&](const std::vector<Record>& records, bool is_checked, bool is_own) {
    for (const Record& record : records) {
      if (!record.item.empty())
        by_item_.emplace_hint(has_part(record) ? by_item_.lower_bound(record.item) : by_item_.end(),
                              record.item, Entry{&record, is_checked, is_own});
    }
  };
  for (const auto& [name, journal] : view.journals) add(journal, true, name.starts_with(command + "-"));
  add(view.withdrawn, view.is_marked_checked, false);
  if (view.manifest) add(view.manifest->records, view.is_marked_checked, false);
}

auto Ledger::entries_of(const std::string& item) const {
  const auto [first, last] = by_item_.equal_range(item);
  return std::ranges::subrange(first, last);
}

const Ledger::Entry* Ledger::unchanged(const InputFile& input) const {
  const std::string stamp = stamp_of(input.path).text;
  const auto is_as_it_was = [&](const FileDigest& output) {
    return has_stamp(folder_ + "/" + output.path, output.stamp);
  };
  const Entry* failure = nullptr;
  for (const auto& [item, entry] : entries_of(input.item)) {
    const Record& record = *entry.record;
    if (stamp.empty() || record.input.stamp != stamp ||
        !std::ranges::equal(input.partners, record.partners, has_stamp, {}, &FileDigest::stamp))
      continue;
    if (is_success(record) && std::ranges::all_of(record.outputs, is_as_it_was)) return &entry;
    if (!record.error.empty() && failure == nullptr) failure = &entry;
  }
  return failure;
}

std::optional<Record> Ledger::finished(const InputFile& input, Trust trust,
                                       const StopCheck& check_stop) const {
  if (const Entry* entry = trust == Trust::times ? unchanged(input) : nullptr;
      entry != nullptr && is_success(*entry->record))
    return record_at(*entry->record, input);
  FileDigest now{input.path, ""};
  for (const auto& [item, entry] : entries_of(input.item)) {
    if (!is_success(*entry.record)) continue;
    Record record = *entry.record;
    try {
      // Stamps are taken before the reading, so that a change meanwhile shows later.
      if (now.sha256.empty()) {
        now.stamp = stamp_of(input.path).if_settled();
        now.sha256 = sha256_of_file(input.path, check_stop);
      }
    } catch (const FileError& error) {
      if (error.is_shortage()) throw;
      // Only a frozen list still names an input that has vanished.
      if (error.code == ENOENT && outputs_are_intact(folder_, record, trust, check_stop)) return record;
      continue;
    }
    if (record.input.sha256 != now.sha256) continue;
    const std::optional<std::vector<FileDigest>> partners = read_partners(input, check_stop);
    if (!partners || !have_same_contents(*partners, record.partners)) continue;
    record.input = now;
    record.partners = *partners;
    stamp_outputs(folder_, record);
    if (outputs_are_intact(folder_, *entry.record, trust, check_stop)) return record;
  }
  return std::nullopt;
}

const Record* Ledger::own(const std::string& item) const {
  const Record* found = nullptr;
  for (const auto& [key, entry] : entries_of(item)) {
    if (entry.is_own && (found == nullptr || !entry.record->error.empty())) found = entry.record;
  }
  return found;
}

std::vector<Record> Ledger::orphans(const std::vector<InputFile>& inputs,
                                    const std::set<std::string>& taken) const {
  std::vector<Record> kept;
  for (const auto& [item, entry] : by_item_) {
    if (std::ranges::binary_search(inputs, item, {}, &InputFile::item)) continue;
    Record orphan = *entry.record;
    orphan.error.clear();
    std::erase_if(orphan.outputs, [&](const FileDigest& output) {
      return taken.contains(output.path) || parent_of(output.path) == kWorkFolder ||
             !exists(folder_ + "/" + output.path);
    });
    if (orphan.outputs.empty()) continue;
    if (kept.empty() || kept.back().item != item) {
      kept.push_back(std::move(orphan));
    } else if (outputs_are_intact(folder_, orphan)) {
      kept.back() = std::move(orphan);
    }
  }
  // Inputs that vanished one after the other may have shared an output; it is the last one's.
  std::map<std::string, int> claims;
  for (const Record& record : kept) ++claims[record.outputs.back().path];
  std::erase_if(kept, [&](const Record& record) {
    return claims[record.outputs.back().path] > 1 && !outputs_are_intact(folder_, record);
  });
  return kept;
}

bool Ledger::has_outputs_of(const Record& sources) const {
  return std::ranges::any_of(entries_of(sources.item), [&](const auto& entry) {
    const Record& record = *entry.second.record;
    return record.input.sha256 == sources.input.sha256 &&
           (sources.partners.empty() || have_same_contents(record.partners, sources.partners)) &&
           !record.outputs.empty();
  });
}

bool Ledger::has_failed(const std::string& item) const {
  return std::ranges::any_of(entries_of(item),
                             [](const auto& entry) { return !entry.second.record->error.empty(); });
}

bool Ledger::has_succeeded(const std::string& item) const {
  return std::ranges::any_of(entries_of(item),
                             [](const auto& entry) { return is_success(*entry.second.record); });
}

bool have_same_contents(std::span<const FileDigest> first, std::span<const FileDigest> second) {
  return std::ranges::equal(first, second, {}, &FileDigest::sha256, &FileDigest::sha256);
}

Record record_at(Record record, const InputFile& input) {
  record.input.path = input.path;
  for (std::size_t at = 0; at < std::min(record.partners.size(), input.partners.size()); ++at)
    record.partners[at].path = input.partners[at];
  return record;
}

}  // namespace gridkiln
