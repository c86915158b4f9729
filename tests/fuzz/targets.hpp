#pragma once

// What must hold of each reader for any bytes at all. libFuzzer and the seeded tests both try these.
#include <string>
#include <string_view>
#include <vector>

namespace gridkiln::testing {

struct FuzzTarget {
  std::string name;
  std::vector<std::string> seeds;  // valid inputs, to start from

  /// Returns whether the reader took the bytes. Any exception is a fault.
  bool (*read)(std::string_view bytes);
};

FuzzTarget job_file_target();
FuzzTarget manifest_target();
FuzzTarget checkpoint_target();
FuzzTarget jpeg_target();
FuzzTarget png_target();

/// Job files that load, and between them use every key and every filter.
std::vector<std::string> sample_jobs();

/// Throws std::logic_error unless `holds`.
void insist(bool holds, std::string_view claim, std::string_view detail = "");

/// Writes a file in a temporary folder that lasts as long as the process, and gives its path.
std::string scratch_file(const std::string& name, std::string_view bytes);

}  // namespace gridkiln::testing
