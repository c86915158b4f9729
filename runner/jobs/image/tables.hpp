#pragma once

// The tables of `measure`. Each input has a table of its own among its outputs, and the job's is made of
// those.
#include "runner/base/files/files.hpp"
#include "runner/jobs/image/page/object_sections.hpp"
#include "runner/jobs/image/page_work.hpp"
#include "runner/jobs/image/steps.hpp"

namespace gridkiln {

/// Writes one input's rows, a page at a time.
class RowWriter {
 public:
  /// `calibration` is that of the file's own pixels. `file` must outlive it.
  RowWriter(const File& file, const std::string& item, std::optional<PixelArea> calibration);

  /// Throws FilterError if the page cannot be measured so.
  void add_page(const Measure& measure, int number, PageWork& page);

 private:
  const File& file_;
  std::string name_;
  std::optional<PixelArea> calibration_;
  int channels_ = 0;
  std::uint64_t size_ = 0;
};

struct RowFile {
  std::string item;
  std::string path;
};

/// Writes the rows of `parts`, in their order and with the columns that any of them has, holding a block at a
/// time.
report::TableSummary merge_tables(std::span<const RowFile> parts, const File& table);

}  // namespace gridkiln
