#include "runner/jobs/simulation/page/field_figure.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "runner/jobs/simulation/recording/frames.hpp"
#include "runner/report/axes.hpp"

namespace gridkiln::report {
namespace {

constexpr int kBarWidth = 16;
constexpr int kBarGap = 32;
constexpr int kShortestBar = 160;
constexpr std::size_t kMostNamedProbes = 12;
constexpr std::size_t kMostMarkedProbes = 200;
constexpr int kLongestName = 24;

Html colour_bar(Rect bar, const Colouring& colouring) {
  constexpr int kSteps = 32;
  const Palette palette{colouring.colormap, colormap_table(colouring.colormap).data()};
  const bool is_flat = colouring.range[0] >= colouring.range[1];
  Html html;
  html.add(R"(<linearGradient id="bar" x2="0" y1="1" y2="0">)");
  for (int step = 0; step <= (is_flat ? 0 : kSteps); ++step) {
    const Rgb colour = palette(static_cast<float>(step) / kSteps);
    html.add(R"svg(<stop offset="{}%" stop-color="rgb({},{},{})"/>)svg", 100.0 * step / kSteps,
             quantise(colour.red, 255), quantise(colour.green, 255), quantise(colour.blue, 255));
  }
  return html.add(R"svg(</linearGradient><rect x="{}" y="{}" width="{}" height="{}" fill="url(#bar)"/>{})svg",
                  bar.x, bar.y, bar.width, bar.height, outline(bar));
}

/// Both ends, and the round values that leave them room.
std::vector<Tick> bar_ticks(const Colouring& colouring, int length) {
  const Scale scale{colouring.range[0], colouring.range[1]};
  std::vector<Tick> ticks = vertical_ticks(scale, length);
  if (scale.low >= scale.high) return ticks;
  std::erase_if(
      ticks, [&](const Tick& tick) { return std::min(tick.place, 1 - tick.place) * length < kLineHeight; });
  ticks.insert(ticks.begin(), {0, scale.label(scale.low)});
  ticks.push_back({1, scale.label(scale.high)});
  return ticks;
}

/// Whether another probe is so near that their names would be written over each other.
bool is_crowded(const Marker& probe, const FieldFigure& figure, Rect plot) {
  return std::ranges::any_of(figure.probes, [&](const Marker& other) {
    const double across = std::abs(figure.x.place(other.x) - figure.x.place(probe.x)) * plot.width;
    const double down = std::abs(figure.y.place(other.y) - figure.y.place(probe.y)) * plot.height;
    const int letters = static_cast<int>(std::min<std::size_t>(probe.name.size(), kLongestName)) + 2;
    return &other != &probe && down < kLineHeight && across < letters * kDigitWidth;
  });
}

Html probe_marks(const FieldFigure& figure, Rect plot) {
  constexpr int kOffset = 7;
  Html html;
  if (figure.probes.size() > kMostMarkedProbes) return html;
  for (const Marker& probe : figure.probes) {
    const double across = figure.x.place(probe.x);
    const double x = plot.x + across * plot.width;
    const double y = plot.y + figure.y.place(probe.y) * plot.height;
    html.add(R"(<circle class="probe" cx="{}" cy="{}" r="2.5"><title>{}</title></circle>)", x, y, probe.name);
    const int room = (static_cast<int>(std::max(across, 1 - across) * plot.width) - kOffset) / kDigitWidth;
    if (figure.probes.size() > kMostNamedProbes || room < 1 || is_crowded(probe, figure, plot)) continue;
    // A name runs towards the middle, and stays off the axes.
    const double line = std::min(std::max(y + 4, plot.y + 13.0), plot.y + plot.height - 4.0);
    html.add(R"(<text class="probe" x="{}" y="{}" text-anchor="{}">{}</text>)",
             across > 0.5 ? x - kOffset : x + kOffset, line, across > 0.5 ? "end" : "start",
             clipped(probe.name, std::min(room, kLongestName)));
  }
  return html;
}

}  // namespace

std::string temperature_symbol(const Axes& axes) {
  return axes.temperature_unit == "degC" ? "°C" : axes.temperature_unit;
}

std::string range_text(TemperatureRange range, const Axes& axes) {
  const Scale scale{range[0], range[1]};
  return fmt::format("{} to {} {}", scale.label(range[0]), scale.label(range[1]), temperature_symbol(axes));
}

PixelView view_of(const Field& field) {
  const SampleType type = field.precision() == Precision::float32 ? SampleType::float32 : SampleType::float64;
  return {{.size = picture_size(field.grid()), .type = type}, field.data()};
}

Field reduced_field(const PixelView& field, ImageSize box) {
  const Raster means = reduced(field, box);
  Field small({means.format.size.width, means.format.size.height}, Precision::float64);
  std::memcpy(small.data(), means.bytes.data(), small.size());
  return small;
}

Raster coloured(const Field& small, const Colouring& colouring) {
  return colour_frame(small, colouring.colormap, colouring.range,
                      std::max(small.grid().width, small.grid().height));
}

Html field_figure(const FieldFigure& figure) {
  const ImageSize shown = figure.picture.shown;
  const int height = std::max(shown.height, kShortestBar);
  const std::vector<Tick> rows = vertical_ticks(figure.y, shown.height);
  const std::vector<Tick> levels = bar_ticks(figure.colouring, height);
  const Rect plot{vertical_axis_width(rows), kTopMargin + (height - shown.height) / 2, shown.width,
                  shown.height};
  const Rect bar{plot.x + plot.width + kBarGap, kTopMargin, kBarWidth, height};

  Html svg;
  svg.add(R"(<image class="{}" x="{}" y="{}" width="{}" height="{}" preserveAspectRatio="none" href="{}"/>)",
          figure.has_square_cells ? "cells" : "smooth", plot.x, plot.y, plot.width, plot.height,
          figure.picture.uri);
  svg.add("\n{}{}{}", outline(plot),
          horizontal_axis(plot, horizontal_ticks(figure.x, plot.width), "x (" + figure.length_unit + ")"),
          vertical_axis(plot, rows, "y (" + figure.length_unit + ")", Side::left, Direction::down));
  svg.add("{}{}{}", colour_bar(bar, figure.colouring),
          vertical_axis(bar, levels, figure.value_title, Side::right, Direction::up),
          probe_marks(figure, plot));
  const ImageSize size{bar.x + bar.width + vertical_axis_width(levels) + 4,
                       std::max(plot.y + plot.height + kBottomMargin, bar.y + bar.height + kTopMargin)};
  return svg_element(size, "The temperatures of the last state", svg);
}

}  // namespace gridkiln::report
