#pragma once

#include <span>

#include "runner/jobs/image/page/preview.hpp"
#include "runner/store/manifest.hpp"

namespace gridkiln::report {

struct BeforeAndAfter {
  std::string item;
  Preview before;
  Preview after;
};

/// `records` has one for each file of the batch.
std::string batch_page(const std::string& name, const std::string& job_json, std::span<const Record> records,
                       std::span<const BeforeAndAfter> samples);

}  // namespace gridkiln::report
