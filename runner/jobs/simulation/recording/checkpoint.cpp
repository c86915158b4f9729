#include "runner/jobs/simulation/recording/checkpoint.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "kernels/device/parallel.hpp"
#include "runner/base/text/strings.hpp"

namespace gridkiln {
namespace {

constexpr std::string_view kPrefix = "checkpoint-";
constexpr std::size_t kBlockBytes = std::size_t{16} << 20U;
constexpr std::size_t kLongestHeader = 4096;
constexpr std::size_t kDigestLength = 64;

/// Padded, so that names sort by state.
std::string path_for(const std::string& folder, std::int64_t state) {
  return fmt::format("{}/{}{:019}", folder, kPrefix, state);
}

/// Calls `transfer(offset, size)` on each block and hashes it. The digest covers the header and the
/// blocks' digests, so that threads share the hashing and it keeps up with the disk.
template <class Transfer>
std::string transfer_blocks(const std::string& header, const Field& field, Transfer transfer) {
  std::vector<std::string> digests(divide_up(field.size(), kBlockBytes));
  parallel_for(std::ssize(digests), [&](std::int64_t number) {
    const std::string_view block = field.bytes().substr(number * kBlockBytes, kBlockBytes);
    transfer(number * kBlockBytes, block.size());
    digests[number] = sha256(block);
  });
  return sha256(header + join(digests, ""));
}

}  // namespace

void save_checkpoint(const std::string& folder, const Checkpoint& checkpoint, const Field& field) {
  nlohmann::json facts{{"format", kFormat},
                       {"identity", checkpoint.identity},
                       {"state", checkpoint.state},
                       {"range", checkpoint.range},
                       {"spools", nlohmann::json::object()}};
  for (const auto& [name, mark] : checkpoint.spools)
    facts["spools"][name] = {{"size", mark.size}, {"sha256", mark.sha256}};
  if (!checkpoint.totals.empty()) facts["tallies"] = checkpoint.totals;
  const std::string header = facts.dump() + "\n";
  const std::string path = path_for(folder, checkpoint.state);

  PendingFile pending(folder, path);
  const File& file = pending.file();
  file.write_at(0, header);
  const std::string digest = transfer_blocks(header, field, [&](std::size_t offset, std::size_t size) {
    file.write_at(header.size() + offset, field.bytes().substr(offset, size));
    file.start_sync(header.size() + offset, size);
  });
  file.write_at(header.size() + field.size(), digest);
  pending.commit();
  sync_folder(folder);

  int earlier = 0;
  for (const std::string& other : list_checkpoints(folder)) {
    if (other > path || (other < path && ++earlier > 1)) try_to_remove(other);
  }
}

std::vector<std::string> list_checkpoints(const std::string& folder) {
  std::vector<std::string> paths;
  for (const FolderEntry& entry : list_folder(folder)) {
    if (entry.name.starts_with(kPrefix)) paths.push_back(folder + "/" + entry.name);
  }
  std::ranges::reverse(paths);
  return paths;
}

std::optional<Checkpoint> load_checkpoint(const std::string& path, Field& field) {
  std::string header = read_file(path, kLongestHeader);
  header.resize(header.find('\n') + 1);
  const File file(path, File::Mode::read);
  if (file.size() != header.size() + field.size() + kDigestLength) return std::nullopt;
  std::string stored(kDigestLength, '\0');
  file.read_at(header.size() + field.size(), stored.data(), stored.size());
  const std::string digest = transfer_blocks(header, field, [&](std::size_t offset, std::size_t size) {
    file.read_at(header.size() + offset, static_cast<char*>(field.data()) + offset, size);
  });
  if (digest != stored) return std::nullopt;
  try {
    const auto facts = nlohmann::json::parse(header);
    if (facts.at("format") != kFormat) return std::nullopt;
    if (!facts.at("state").is_number_unsigned()) return std::nullopt;
    Checkpoint checkpoint{facts.at("identity"), facts.at("state"), facts.at("range").get<TemperatureRange>()};
    for (const auto& [name, mark] : facts.at("spools").items()) {
      if (!mark.at("size").is_number_unsigned()) return std::nullopt;
      checkpoint.spools[name] = {mark.at("size"), mark.at("sha256")};
    }
    checkpoint.totals = facts.value("tallies", std::vector<double>{});
    return checkpoint;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace gridkiln
