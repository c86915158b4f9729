#pragma once

// The parts that SVG figures share. Lengths are in CSS pixels.
#include <span>

#include "kernels/filters/size.hpp"
#include "runner/report/html.hpp"
#include "runner/report/scale.hpp"

namespace gridkiln::report {

/// Below a plot, for the ticks and title of its horizontal axis.
constexpr int kBottomMargin = 44;
constexpr int kTopMargin = 14;

constexpr int kDigitWidth = 8;
constexpr int kLineHeight = 16;

/// The room that a vertical axis takes beside its plot.
int vertical_axis_width(std::span<const Tick> ticks);

/// As many ticks as can be labelled along `length`.
std::vector<Tick> horizontal_ticks(const Scale& scale, int length);
std::vector<Tick> vertical_ticks(const Scale& scale, int length);

/// Below `plot`.
Html horizontal_axis(Rect plot, std::span<const Tick> ticks, const std::string& title);

enum class Side : std::uint8_t { left, right };
enum class Direction : std::uint8_t { up, down };

Html vertical_axis(Rect plot, std::span<const Tick> ticks, const std::string& title, Side side,
                   Direction direction);

Html outline(Rect plot);
Html svg_element(ImageSize size, const std::string& description, const Html& content);

}  // namespace gridkiln::report
