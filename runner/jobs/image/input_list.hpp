#pragma once

// A batch's inputs, as a text file or a spreadsheet's table lists them.
#include <optional>

#include "runner/config/job.hpp"
#include "runner/config/types.hpp"

namespace gridkiln {

struct InputList {
  LocatedPath file;
  std::string column;  // empty for a path a line, with no header
  LocatedPath root;
};

/// The paths as they are written, each with its line. Reports what is wrong with the list itself.
std::vector<LocatedPath> read_input_list(const InputList& list, Diagnostics& diagnostics);

/// Whether the batch takes a file that a list names at that place.
using ListedFilter = std::function<bool(const std::string& path, const Location& where)>;

/// The files, in the list's order. Reports those that are missing, or do not lie below the root.
std::vector<InputFile> listed_inputs(const InputList& list, const ListedFilter& takes,
                                     Diagnostics& diagnostics);

namespace config {

TypePtr inputs_type();

/// Nothing for patterns.
std::optional<InputList> input_list_of(const Node& inputs);

}  // namespace config
}  // namespace gridkiln
