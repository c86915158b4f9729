#include "runner/jobs/simulation/kind.hpp"

#include <algorithm>

#include "runner/base/files/digest.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/formats/csv.hpp"
#include "runner/formats/image/image_formats.hpp"
#include "runner/formats/image/image_reader.hpp"
#include "runner/jobs/simulation/recording/stored_field.hpp"

namespace gridkiln {
namespace {

bool have_same_snapshots(const std::string& first, const std::string& second) {
  const StoredSeries series = describe_snapshots(first);
  if (series != describe_snapshots(second)) return false;
  for (const std::string& dataset : series.datasets) {
    for (std::int64_t index = 0; index < (dataset == "material" ? 1 : series.count); ++index) {
      const Field ours = stored_field(first, series.grid, Precision::float64, index, dataset);
      const Field theirs = stored_field(second, series.grid, Precision::float64, index, dataset);
      const auto differs = [&](const Box& slab) {
        return ours.read(slab).bytes() != theirs.read(slab).bytes();
      };
      if (std::ranges::any_of(ours.slabs(), differs)) return false;
    }
  }
  return true;
}

/// Apostrophes in the header are passed over: versions differ in the names that they guard from spreadsheets.
bool have_same_rows(const std::string& first, const std::string& second) {
  const auto digest_of = [](const std::string& path) {
    Sha256 hash;
    std::string header = for_each_csv_row(path, [&](std::string_view row) { hash.add(row); });
    std::erase(header, '\'');
    return header + hash.digest();
  };
  return digest_of(first) == digest_of(second);
}

}  // namespace

bool SimulationKind::have_same_values(const std::string& first, const std::string& second) const {
  if (extension_of(first) == ".h5") return have_same_snapshots(first, second);
  if (extension_of(first) == ".csv") return have_same_rows(first, second);
  return format_by_extension(first) != nullptr && have_same_pixels(first, second);
}

}  // namespace gridkiln
