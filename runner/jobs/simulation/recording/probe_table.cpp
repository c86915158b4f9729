#include "runner/jobs/simulation/recording/probe_table.hpp"

#include <cmath>

#include "runner/base/text/json.hpp"
#include "runner/formats/csv.hpp"

namespace gridkiln {

std::string probe_header(const Recording& recording) {
  std::string header = "time";
  for (const std::string& name : recording.probe_names) header += "," + csv_field(name);
  return header + "\n";
}

void append_probe_row(std::string& rows, const Axes& axes, std::int64_t state, std::span<const double> values,
                      Precision precision) {
  rows += axes.time_text(state);
  for (const double value : values) {
    if (!std::isfinite(value)) throw NotFinite(axes, state);
    rows += ',';
    rows += precision == Precision::float32 ? number_text(static_cast<float>(value)) : number_text(value);
  }
  rows += '\n';
}

}  // namespace gridkiln
