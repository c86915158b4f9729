#pragma once

#include "kernels/filters/combine.hpp"
#include "runner/base/files/files.hpp"

namespace gridkiln {

/// Images that wait in a temporary file, so that their number is not bound by the memory.
class ImageSpool {
 public:
  struct Ticket {
    filters::Image shell;  // its planes are empty
    ImageSize size;
    std::uint64_t offset;
  };

  ImageSpool(filters::Workspace& workspace, std::string folder)
      : workspace_(workspace), folder_(std::move(folder)) {}

  [[nodiscard]] filters::Workspace& workspace() const { return workspace_; }
  Ticket put(filters::Image image);
  [[nodiscard]] filters::Image get(const Ticket& ticket) const;
  [[nodiscard]] filters::Plane get_rows(const Ticket& ticket, int channel, int top, int height) const;

 private:
  filters::Workspace& workspace_;
  std::string folder_;
  std::optional<PendingFile> file_;
  std::uint64_t end_ = 0;
};

/// A statistic of each sample, over images that come one at a time. Only a median needs them again, from the
/// spool.
class Projection {
 public:
  /// A median holds about `most_bytes` at once.
  Projection(ImageSpool& spool, filters::Statistic statistic, std::size_t most_bytes = 0)
      : spool_(spool), statistic_(statistic), most_bytes_(most_bytes) {}

  /// Throws FilterError unless it has the shape of the first.
  void add(filters::Image image, filters::Hole hole, float weight = 1);
  /// See PlaneFold.
  [[nodiscard]] filters::Image result(filters::Hole hole, double zeros = 0,
                                      const filters::Image* centre = nullptr) const;

 private:
  ImageSpool& spool_;
  filters::Statistic statistic_;
  std::size_t most_bytes_;
  std::optional<filters::ImageShape> shape_;
  filters::Image shell_;
  std::vector<filters::PlaneFold> folds_;  // by channel
  std::vector<std::pair<ImageSpool::Ticket, filters::Hole>> spooled_;
};

/// "64 by 48 with 3 channels".
std::string shape_text(const filters::ImageShape& shape);

}  // namespace gridkiln
