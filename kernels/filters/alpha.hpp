#pragma once

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

/// Each does nothing to an image that has that form already, or no alpha.
Image premultiplied(Workspace& workspace, Image image);
Image straight(Workspace& workspace, Image image);

/// For filters that mix pixels: every channel goes through `filter`, and colour is weighed by alpha.
template <class Filter>
Image filter_weighed(Workspace& workspace, Image image, Filter filter) {
  image = premultiplied(workspace, std::move(image));
  for (Plane& plane : image.planes) plane = filter(plane);
  return image;
}

/// For the rest: straight colour goes through `filter`, and alpha and extra channels stay.
template <class Filter>
Image filter_colours(Workspace& workspace, Image image, Filter filter) {
  image = straight(workspace, std::move(image));
  for (int colour = 0; colour < image.colours; ++colour) image.planes[colour] = filter(image.planes[colour]);
  return image;
}

}  // namespace gridkiln::filters
