#pragma once

#include <atomic>
#include <set>

#include "runner/jobs/image/output_page.hpp"

namespace gridkiln {

/// Rounds a page's result to its output's samples, whole or by parts from several threads, and counts what
/// that loses.
class Rounding {
 public:
  Rounding(const OutputPage& page, const ChainEffect& chain, const ImageFormat& file_format);

  /// With the output's channels and form of alpha.
  filters::Image conformed(filters::Workspace& workspace, filters::Image part);
  /// On the host.
  Buffer<std::byte> stored(filters::Workspace& workspace, filters::Image part);

  void report(std::set<std::string>& losses) const;

 private:
  const OutputPage& page_;
  bool is_summed_;
  bool may_clip_;
  bool looks_for_holes_;
  std::atomic<std::int64_t> clipped_ = 0;
  std::atomic<std::int64_t> false_holes_ = 0;
};

}  // namespace gridkiln
