#pragma once

// The files that `combine` finds by each input's name.
#include "runner/formats/image/watched_file.hpp"
#include "runner/jobs/image/settings.hpp"
#include "runner/jobs/image/streaming/lazy_still.hpp"

namespace gridkiln {

bool has_placeholder(const std::string& path);

/// In the order of the chain.
std::vector<std::string> partners_of(const ImageSettings& settings, const std::string& item);

/// The folders that they lie in or below.
std::vector<std::string> partner_folders(const ImageSettings& settings);

/// Gives a page for each of a stack's: its only one each time, or its own in turn. Its errors name it.
class PartnerReader {
 public:
  PartnerReader(const WatchedFile& file, int pages);
  /// Each is for the stack's page of that number. They come in order.
  const Raster& whole(int number);
  [[nodiscard]] LazyKept by_parts(Streamer& streamer, int number) const;
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  const WatchedFile* file_;
  std::string name_;
  std::unique_ptr<ImageReader> reader_;
  std::optional<Raster> page_;
  int next_ = 0;  // of the reader
};

}  // namespace gridkiln
