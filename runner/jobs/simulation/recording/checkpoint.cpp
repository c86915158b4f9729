#include "runner/jobs/simulation/recording/checkpoint.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "kernels/device/parallel.hpp"
#include "runner/base/text/strings.hpp"

namespace gridkiln {
namespace {

constexpr std::string_view kPrefix = "checkpoint-";
constexpr std::size_t kBlockBytes = std::size_t{16} << 20U;
constexpr std::size_t kLongestHeader = 1 << 20;
constexpr std::size_t kDigestLength = 64;

/// Padded, so that names sort by state.
std::string path_for(const std::string& folder, std::int64_t state) {
  return fmt::format("{}/{}{:019}", folder, kPrefix, state);
}

/// The digest covers the header and the blocks' digests, so that threads share the hashing and it keeps up
/// with the disk.
std::string whole_digest(const std::string& header, const std::vector<std::string>& blocks) {
  return sha256(header + join(blocks, ""));
}

/// Returns the blocks' digests.
std::vector<std::string> write_cells(const File& file, std::uint64_t offset, const Field& cells) {
  if (cells.owners() != nullptr)
    return cells.owners()->store(cells, {file.path(), file.label(), offset, kBlockBytes}).digests;
  std::vector<std::string> digests(divide_up(cells.size(), kBlockBytes));
  cells.for_each_block(static_cast<std::int64_t>(kBlockBytes / cell_bytes(cells.precision())),
                       [&](std::int64_t number, std::string_view block) {
                         file.write_at(offset + number * kBlockBytes, block);
                         file.start_sync(offset + number * kBlockBytes, block.size());
                         digests[number] = sha256(block);
                       });
  return digests;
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
  if (!checkpoint.totals.whole.empty()) facts["tallies"] = checkpoint.totals.whole;
  if (!checkpoint.totals.by_surface.empty()) facts["by_surface"] = checkpoint.totals.by_surface;
  const std::string header = facts.dump() + "\n";
  const std::string path = path_for(folder, checkpoint.state);

  PendingFile pending(folder, path);
  const File& file = pending.file();
  file.write_at(0, header);
  std::vector<std::string> digests;
  std::uint64_t offset = header.size();
  const auto append = [&](const Field& cells) {
    std::ranges::move(write_cells(file, offset, cells), std::back_inserter(digests));
    offset += cells.size();
  };
  if (checkpoint.totals.peaks) append(*checkpoint.totals.peaks);
  append(field);
  file.write_at(offset, whole_digest(header, digests));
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

std::int64_t newest_checkpoint_state(const std::string& folder) {
  const std::vector<std::string> paths = list_checkpoints(folder);
  return paths.empty() ? 0 : parse_number<std::int64_t>(paths[0].substr(paths[0].rfind('-') + 1)).value_or(0);
}

std::optional<Checkpoint> load_checkpoint(const std::string& path, std::size_t field_bytes, bool has_peaks) {
  std::string header = read_file(path, kLongestHeader);
  header.resize(header.find('\n') + 1);
  const File file(path, File::Mode::read);
  const std::size_t fields = has_peaks ? 2 : 1;
  if (file.size() != header.size() + fields * field_bytes + kDigestLength) return std::nullopt;
  std::string stored(kDigestLength, '\0');
  file.read_at(file.size() - kDigestLength, stored.data(), stored.size());
  const std::size_t blocks = divide_up(field_bytes, kBlockBytes);
  std::vector<std::string> digests(fields * blocks);
  parallel_for(std::ssize(digests), [&](std::int64_t number) {
    const std::size_t within = number % blocks * kBlockBytes;
    std::string block(std::min(kBlockBytes, field_bytes - within), '\0');
    file.read_at(header.size() + number / blocks * field_bytes + within, block.data(), block.size());
    digests[number] = sha256(block);
  });
  if (whole_digest(header, digests) != stored) return std::nullopt;
  try {
    const auto facts = nlohmann::json::parse(header);
    if (facts.at("format") != kFormat) return std::nullopt;
    if (!facts.at("state").is_number_unsigned()) return std::nullopt;
    Checkpoint checkpoint{facts.at("identity"), facts.at("state"), facts.at("range").get<TemperatureRange>()};
    for (const auto& [name, mark] : facts.at("spools").items()) {
      if (!mark.at("size").is_number_unsigned()) return std::nullopt;
      checkpoint.spools[name] = {mark.at("size"), mark.at("sha256")};
    }
    checkpoint.totals = {facts.value("tallies", std::vector<double>{}),
                         facts.value("by_surface", std::vector<double>{})};
    return checkpoint;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

Field checkpoint_cells(const std::string& path, GridSize grid, Precision precision, bool wants_peaks) {
  return {grid, precision, [path, wants_peaks, whole = Box::of(grid)](const Slab& slab) {
            const File file(path, File::Mode::read);
            const std::size_t from_the_end =
                ((wants_peaks ? 2 : 1) * whole.cells() - whole.offset_of(slab.box.start_of_row(0))) *
                cell_bytes(slab.precision);
            file.read_at(file.size() - kDigestLength - from_the_end, slab.cells, slab.bytes().size());
          }};
}

}  // namespace gridkiln
