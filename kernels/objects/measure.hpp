#pragma once

#include <climits>

#include "kernels/filters/hole.hpp"
#include "kernels/filters/workspace.hpp"

namespace gridkiln::objects {

struct Shape {
  std::int64_t area = 0;  // 0 for a label that is not in the image
  std::int64_t sum_x = 0;
  std::int64_t sum_y = 0;
  int left = INT_MAX;
  int top = INT_MAX;
  int right = 0;  // beyond its last column
  int bottom = 0;
};

/// Of the samples of one channel that are no holes.
struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;   // of their distances from the mean
  int least = INT_MAX;  // as order_key gives them, before they are scaled
  int greatest = INT_MIN;
};

/// How samples are counted.
struct SampleScale {
  double white = 1;
  bool is_whole = false;  // they were whole numbers, and rounding gives those back

  GK_PORTABLE double operator()(float sample) const {
    return is_whole ? std::rint(sample * white) : sample * white;
  }
};

struct Measures {
  Measures(int count, int channels) : shapes(count), moments(channels, std::vector<Moments>(count)) {}
  std::vector<Shape> shapes;                  // by label, from 1
  std::vector<std::vector<Moments>> moments;  // by channel, and then likewise
};

/// Adds whole rows of a page, from `top` on; they must come in order. `labels` has the size of `of` and no
/// number that `found` lacks; without it, the page is object 1. Sums go along each run, and then over an
/// object's runs in the order of the rows.
void measure(filters::Workspace& workspace, const filters::Plane* labels, const filters::Image& of, int top,
             SampleScale scale, filters::Hole hole, Measures& found);

}  // namespace gridkiln::objects
