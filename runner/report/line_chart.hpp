#pragma once

#include <array>

#include "runner/report/axes.hpp"

namespace gridkiln::report {

/// More colours could not be told apart.
constexpr std::size_t kMostLines = 8;

struct Line {
  std::string name;                           // for the legend; there is none if it is empty
  std::vector<std::array<double, 2>> points;  // at least one
};

struct LineChart {
  std::string description;
  ImageSize plot;
  Scale across;
  std::vector<Tick> ticks;
  std::string across_title;
  std::string value_title;
};

/// From 1 to kMostLines lines, on a scale that holds their values.
Html line_chart(const LineChart& chart, std::span<const Line> lines);

}  // namespace gridkiln::report
