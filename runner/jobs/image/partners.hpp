#pragma once

// The files that `combine` finds by each input's name.
#include "runner/formats/image/watched_file.hpp"
#include "runner/jobs/image/settings.hpp"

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
  const Raster& next();
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
  std::unique_ptr<ImageReader> reader_;
  std::optional<Raster> page_;
};

}  // namespace gridkiln
