#include "runner/report/axes.hpp"

#include <algorithm>

namespace gridkiln::report {
namespace {

constexpr int kMostTicks = 11;
constexpr int kTickLength = 5;
constexpr int kLabelGap = 8;
constexpr int kTitleWidth = 22;

int label_width(std::span<const Tick> ticks) {
  std::size_t longest = 0;
  for (const Tick& tick : ticks) longest = std::max(longest, tick.label.size());
  return static_cast<int>(longest) * kDigitWidth;
}

}  // namespace

int vertical_axis_width(std::span<const Tick> ticks) { return kLabelGap + label_width(ticks) + kTitleWidth; }

std::vector<Tick> horizontal_ticks(const Scale& scale, int length) {
  for (int most = kMostTicks;; --most) {
    std::vector<Tick> ticks = scale.ticks(most);
    if (ticks.size() == 1 ||
        (ticks[1].place - ticks[0].place) * length >= label_width(ticks) + 2 * kDigitWidth)
      return ticks;
  }
}

std::vector<Tick> vertical_ticks(const Scale& scale, int length) {
  return scale.ticks(
      std::min(kMostTicks, length / (length < 4 * kLineHeight ? kLineHeight : 2 * kLineHeight) + 1));
}

Html horizontal_axis(Rect plot, std::span<const Tick> ticks, const std::string& title) {
  const int bottom = plot.y + plot.height;
  Html html;
  html.add(R"(<g text-anchor="middle">)");
  for (const Tick& tick : ticks) {
    const double x = plot.x + tick.place * plot.width;
    html.add(R"(<path class="rule" d="M{} {}v{}"/><text x="{}" y="{}">{}</text>)", x, bottom, kTickLength, x,
             bottom + 19, tick.label);
  }
  return html.add("<text x=\"{}\" y=\"{}\">{}</text></g>\n", plot.x + plot.width / 2, bottom + 38, title);
}

Html vertical_axis(Rect plot, std::span<const Tick> ticks, const std::string& title, Side side,
                   Direction direction) {
  const int edge = side == Side::left ? plot.x : plot.x + plot.width;
  const int outward = side == Side::left ? -1 : 1;
  Html html;
  html.add(R"(<g dominant-baseline="central" text-anchor="{}">)", side == Side::left ? "end" : "start");
  for (const Tick& tick : ticks) {
    const double y = plot.y + (direction == Direction::down ? tick.place : 1 - tick.place) * plot.height;
    html.add(R"(<path class="rule" d="M{} {}h{}"/><text x="{}" y="{}">{}</text>)", edge, y,
             outward * kTickLength, edge + outward * kLabelGap, y, tick.label);
  }
  return html.add("<text text-anchor=\"middle\" transform=\"translate({} {})rotate(-90)\">{}</text></g>\n",
                  edge + outward * (vertical_axis_width(ticks) - kTitleWidth / 2 + 2),
                  plot.y + plot.height / 2, title);
}

Html outline(Rect plot) {
  return Html().add(R"(<rect class="rule" x="{}" y="{}" width="{}" height="{}"/>)", plot.x - 0.5,
                    plot.y - 0.5, plot.width + 1, plot.height + 1);
}

Html svg_element(ImageSize size, const std::string& description, const Html& content) {
  return Html().add(R"(<svg role="img" aria-label="{}" width="{}" height="{}" viewBox="0 0 {} {}">{}</svg>)",
                    description, size.width, size.height, size.width, size.height, content);
}

}  // namespace gridkiln::report
