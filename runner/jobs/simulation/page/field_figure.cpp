#include "runner/jobs/simulation/page/field_figure.hpp"

#include <algorithm>
#include <cmath>

#include "runner/jobs/simulation/page/isotherms.hpp"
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

struct Marker {
  std::string name;
  double x = 0;  // in the figure
  double y = 0;
};

std::vector<Marker> markers_of(const Recording& recording, Slice slice, const SlicePlot& plot) {
  const Mesh& mesh = recording.axes.mesh;
  const double from = mesh.face(slice.axis, slice.index);
  const double to = mesh.face(slice.axis, slice.index + 1);
  std::vector<Marker> all;
  for (std::size_t number = 0; number < recording.probe_places.size(); ++number) {
    const Point& place = recording.probe_places[number];
    if (place[slice.axis] >= from && place[slice.axis] <= to)
      all.push_back(
          {recording.probe_names[number], plot.x(place[slice.across()]), plot.y(place[slice.down()])});
  }
  return all;
}

/// Whether another probe is so near that their names would be written over each other.
bool is_crowded(const Marker& probe, std::span<const Marker> probes) {
  return std::ranges::any_of(probes, [&](const Marker& other) {
    const int letters = static_cast<int>(std::min<std::size_t>(probe.name.size(), kLongestName)) + 2;
    return &other != &probe && std::abs(other.y - probe.y) < kLineHeight &&
           std::abs(other.x - probe.x) < letters * kDigitWidth;
  });
}

Html probe_marks(std::span<const Marker> probes, Rect plot) {
  constexpr int kOffset = 7;
  Html html;
  if (probes.size() > kMostMarkedProbes) return html;
  for (const Marker& probe : probes) {
    const double x = probe.x;
    const double y = probe.y;
    const double across = (x - plot.x) / plot.width;
    html.add(R"(<circle class="probe" cx="{}" cy="{}" r="2.5"><title>{}</title></circle>)", x, y, probe.name);
    const int room = (static_cast<int>(std::max(across, 1 - across) * plot.width) - kOffset) / kDigitWidth;
    if (probes.size() > kMostNamedProbes || room < 1 || is_crowded(probe, probes)) continue;
    // A name runs towards the middle, and stays off the axes.
    const double line = std::min(std::max(y + 4, plot.y + 13.0), plot.y + plot.height - 4.0);
    html.add(R"(<text class="probe" x="{}" y="{}" text-anchor="{}">{}</text>)",
             across > 0.5 ? x - kOffset : x + kOffset, line, across > 0.5 ? "end" : "start",
             clipped(probe.name, std::min(room, kLongestName)));
  }
  return html;
}

Scale length_scale(const Mesh& mesh, int axis) {
  return {mesh.face(axis, 0), mesh.face(axis, mesh.grid[axis]), !mesh.is_physical};
}

}  // namespace

std::string temperature_symbol(const Axes& axes) {
  return axes.temperature_unit == "degC" ? "°C" : axes.temperature_unit;
}

std::string temperature_title(const Axes& axes) {
  return axes.is_physical() ? "temperature (" + temperature_symbol(axes) + ")" : "temperature";
}

std::string range_text(TemperatureRange range, const Axes& axes) {
  const Scale scale{range[0], range[1]};
  return fmt::format("{} to {} {}", scale.label(range[0]), scale.label(range[1]), temperature_symbol(axes));
}

ImageSize shown_size(const Mesh& mesh, Slice slice, ImageSize box) {
  constexpr Length kLongest = 1 << 20;
  const Length across = mesh[slice.across()].extent();
  const Length down = mesh[slice.down()].extent();
  const Length unit = divide_up(std::max(across, down), kLongest);
  return fitted({static_cast<int>(divide_up(across, unit)), static_cast<int>(divide_up(down, unit))}, box);
}

Picture field_picture(const Field& plane, const Mesh& mesh, Slice slice, const Colouring& colouring,
                      ImageSize box) {
  const ImageSize shown = shown_size(mesh, slice, box);
  // A sweep has an icon for every point, however short.
  const PixelMap pixels = PixelMap::of(mesh, slice, shown, box == kIconBox ? 2 : 4);
  return embedded(colour_frame(plane, pixels, colouring.colormap, colouring.range), shown);
}

std::string slice_title(const Mesh& mesh, Slice slice) {
  const double centre = mesh.centre(slice.axis, slice.index);
  const bool is_zero = std::abs(centre) < 1e-9 * mesh.width(slice.axis, slice.index);  // but for rounding
  return fmt::format("At {} = {}{}", kAxisNames[slice.axis],
                     length_scale(mesh, slice.axis).label(is_zero ? 0 : centre),
                     mesh.is_physical ? " m" : "");
}

SlicePlot::SlicePlot(const Mesh& mesh, Slice slice, ImageSize shown, int least_height, int rim)
    : slice_(slice),
      unit_(mesh.is_physical ? " (m)" : " (cells)"),
      across_(length_scale(mesh, slice.across())),
      down_(length_scale(mesh, slice.down())),
      rows_(vertical_ticks(down_, shown.height)),
      plot_{vertical_axis_width(rows_), kTopMargin + std::max(0, least_height - shown.height) / 2,
            shown.width, shown.height},
      rim_(rim) {}

Html SlicePlot::html(const Picture& picture, bool has_square_pixels) const {
  Html svg;
  svg.add(R"(<image class="{}" x="{}" y="{}" width="{}" height="{}" preserveAspectRatio="none" href="{}"/>)",
          has_square_pixels ? "cells" : "smooth", plot_.x - rim_, plot_.y - rim_, plot_.width + 2 * rim_,
          plot_.height + 2 * rim_, picture.uri);
  return svg.add(
      "\n{}{}{}", outline(plot_),
      horizontal_axis(plot_, horizontal_ticks(across_, plot_.width), kAxisNames[slice_.across()] + unit_),
      vertical_axis(plot_, rows_, kAxisNames[slice_.down()] + unit_, Side::left, Direction::down));
}

Html field_figure(const FieldFigure& figure) {
  constexpr int kPlainlyEnlarged = 3;  // so much that smoothing would mislead
  const Axes& axes = figure.recording.axes;
  const ImageSize shown = figure.picture.shown;
  const GridSize cells = figure.plane.grid();
  const int height = std::max(shown.height, kShortestBar);
  const std::vector<Tick> levels = bar_ticks(figure.colouring, height);
  const SlicePlot frame(axes.mesh, figure.slice, shown, height);
  const Rect plot = frame.plot();
  const Rect bar{plot.x + plot.width + kBarGap, kTopMargin, kBarWidth, height};

  Html svg = frame.html(figure.picture, shown.width / kPlainlyEnlarged >= cells.width ||
                                            shown.height / kPlainlyEnlarged >= cells.height);
  if (axes.is_physical()) svg.add("{}", isotherms(figure, frame, levels));
  svg.add("{}{}{}", colour_bar(bar, figure.colouring),
          vertical_axis(bar, levels, temperature_title(axes), Side::right, Direction::up),
          probe_marks(markers_of(figure.recording, figure.slice, frame), plot));
  const ImageSize size{bar.x + bar.width + vertical_axis_width(levels) + 4,
                       std::max(plot.y + plot.height + kBottomMargin, bar.y + bar.height + kTopMargin)};
  return svg_element(size, "The temperatures of the last state", svg);
}

}  // namespace gridkiln::report
