#pragma once

#include <optional>

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

/// Throws FilterError unless the frame has the image's size, and its colours or one.
void require_frame(const ImageShape& image, const ImageShape& frame, const std::string& name);

/// The mean of the finite values of flat - dark, which are added colour by colour, each from the top.
class MeanResponse {
 public:
  /// All planes of a colour but the last must have a multiple of so many rows.
  static constexpr int kRows = 64;

  void add(Workspace& workspace, const Plane& flat, const Plane* dark = nullptr);
  /// Throws FilterError unless it is above 0.
  [[nodiscard]] float value() const;

 private:
  double sum_ = 0;
  double count_ = 0;
};

/// (v - dark) / (flat - dark) * mean(flat - dark), with one mean over all colours. Without `dark`, it is 0.
/// For a part of an image, `mean` is that of the whole frames.
Image flat_field(Workspace& workspace, Image image, Image flat, const std::optional<Image>& dark,
                 std::optional<float> mean = std::nullopt);

}  // namespace gridkiln::filters
