// A checkpoint is read or passed over. Chance never finds a digest, so the bytes are also tried as the first
// line of a file that is otherwise valid.
#include "runner/base/files/paths.hpp"
#include "runner/jobs/simulation/recording/checkpoint.hpp"
#include "tests/fuzz/targets.hpp"

namespace gridkiln::testing {
namespace {

constexpr std::string_view kCells = "0123456789abcdefghijklmn";

constexpr GridSize kGrid{3, 2};

std::optional<Checkpoint> load(std::string_view bytes) {
  const std::string path = scratch_file("saved", bytes);
  std::optional<Checkpoint> checkpoint = load_checkpoint(path, kCells.size());
  insist(!checkpoint || checkpoint_cells(path, kGrid, Precision::float32).whole().bytes() == kCells,
         "the cells are those that were saved");
  return checkpoint;
}

bool read(std::string_view bytes) {
  const std::string header = std::string(bytes.substr(0, bytes.find('\n'))) + "\n";
  const bool is_whole = load(bytes).has_value();
  const bool has_valid_header =
      load(header + std::string(kCells) + sha256(header + sha256(kCells))).has_value();
  insist(has_valid_header || !is_whole, "a checkpoint is a line, the cells and their digest");
  return has_valid_header;
}

}  // namespace

FuzzTarget checkpoint_target() {
  const std::string folder = parent_of(scratch_file("saved", ""));
  const Field field(kGrid, Precision::float32);
  kCells.copy(static_cast<char*>(field.whole().cells), field.size());
  save_checkpoint(folder,
                  {"ab12", 37, {-1.5, 1e30}, {{"probes.csv", {120, "cd34"}}, {"temperature.h5", {1, "ef"}}}},
                  field);
  return {"checkpoint", {read_file(list_checkpoints(folder)[0])}, read};
}

}  // namespace gridkiln::testing
