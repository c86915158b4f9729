#include "kernels/filters/geometry.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/map_pixels.hpp"
#include "kernels/filters/placement.hpp"
#include "kernels/filters/resampler.hpp"
#include "kernels/math/exact.hpp"

namespace gridkiln::filters {

/// The inputs of one output along an axis, and where their weights start.
struct Taps {
  int first;
  int count;
  std::int64_t weights;
};

/// The first output begins at `start`, and each covers `scale` inputs.
struct Sampling {
  int from;
  int to;
  double start;
  double scale;
  Resampling resampling;
  bool operator==(const Sampling&) const = default;
};

struct AxisWeights {
  Sampling sampling;
  std::vector<Taps> spans;
  std::vector<float> values;
  int longest = 0;
};

namespace {

double support(Resampling resampling) {
  constexpr std::array kSupports{0.5, 0.5, 1.0, 2.0, 3.0};
  return kSupports[static_cast<std::size_t>(resampling)];
}

double sinc(double x) { return x == 0 ? 1 : exact::sin_pi(x) / (exact::kPi * x); }

double weight_at(double x, Resampling resampling) {
  if (resampling == Resampling::box) return x > -0.5 && x <= 0.5 ? 1 : 0;
  x = std::fabs(x);
  if (x >= support(resampling)) return 0;
  if (resampling == Resampling::linear) return 1 - x;
  if (resampling == Resampling::lanczos) return sinc(x) * sinc(x / 3);
  return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : -0.5 * (((x - 5) * x + 8) * x - 4);  // Catmull-Rom
}

struct Weights {
  Buffer<Taps> spans;
  Buffer<float> values;
  int longest = 0;
};

AxisWeights weights_of(const Sampling& sampling) {
  const auto [from, to, start, scale, resampling] = sampling;
  const double widening = larger(scale, 1.0);
  const double reach = support(resampling) * widening;
  std::vector<Taps> spans;
  std::vector<float> values;
  std::vector<double> raw;
  int longest = 0;
  for (int output = 0; output < to; ++output) {
    const double centre = start + (output + 0.5) * scale;
    int first = static_cast<int>(larger(std::floor(centre - reach + 0.5), 0.0));
    const int end = static_cast<int>(smaller(std::floor(centre + reach + 0.5), 1.0 * from));
    raw.clear();
    for (int at = first; at < end; ++at)
      raw.push_back(weight_at((at - centre + 0.5) * (1 / widening), resampling));
    // A weight of 0 at either end would only carry a NaN further.
    while (!raw.empty() && raw.back() == 0) raw.pop_back();
    for (; !raw.empty() && raw.front() == 0; ++first) raw.erase(raw.begin());
    if (raw.empty()) {  // rounding has put a box between two pixels
      first = smaller(static_cast<int>(centre), from - 1);
      raw.push_back(1);
    }
    const double total = std::accumulate(raw.begin(), raw.end(), 0.0);
    spans.push_back({first, static_cast<int>(raw.size()), std::ssize(values)});
    longest = larger(longest, spans.back().count);
    for (const double weight : raw) values.push_back(static_cast<float>(weight / total));
  }
  return {sampling, std::move(spans), std::move(values), longest};
}

/// A batch's pictures come in few sizes, and a small one's weights take longer than its resampling.
Weights weights_along(Workspace& workspace, const Sampling& sampling) {
  constexpr std::size_t kRemembered = 8;
  thread_local std::deque<AxisWeights> recent;
  auto found = std::ranges::find(recent, sampling, &AxisWeights::sampling);
  if (found == recent.end()) {
    if (recent.size() == kRemembered) recent.pop_back();
    recent.push_front(weights_of(sampling));
    found = recent.begin();
  }
  return {workspace.table(found->spans), workspace.table(found->values), found->longest};
}

template <class Real>
struct ResampleAcross {
  PlaneView plane;
  const Taps* spans;
  const float* weights;
  GK_PORTABLE float operator()(int x, int y) const {
    const Taps span = spans[x];
    Real sum = 0;
    for (int tap = 0; tap < span.count; ++tap) {
      sum = std::fma(Real{weights[span.weights + tap]}, Real{plane(span.first + tap, y)}, sum);
    }
    return static_cast<float>(sum);
  }
};

template <class Real>
struct ResampleDown {
  PlaneView plane;
  const Taps* spans;
  const float* weights;

  template <int Count>
  GK_PORTABLE void add_taps(int x, int y, Several<Real, Count>& sums) const {
    const Taps span = spans[y];
    for (int tap = 0; tap < span.count; ++tap) {
      keep_loop_order();
      const Real weight = weights[span.weights + tap];
      for (int lane = 0; lane < Count; ++lane) {
        sums[lane] = std::fma(weight, Real{plane(x + lane, span.first + tap)}, sums[lane]);
      }
    }
  }

  template <int Count>
  [[nodiscard]] GK_PORTABLE Several<float, Count> run(int x, int y) const {
    Several<Real, Count> sums{};
    add_taps(x, y, sums);
    Several<float, Count> values;
    for (int lane = 0; lane < Count; ++lane) values[lane] = static_cast<float>(sums[lane]);
    return values;
  }

  GK_PORTABLE float operator()(int x, int y) const { return run<1>(x, y)[0]; }
};

/// A plane of sums that are not finished.
template <class Real>
struct OpenSums {
  Real* cells;
  std::int64_t width;
  GK_PORTABLE void operator()(int x, int y, Real sum) const { cells[y * width + x] = sum; }
  GK_PORTABLE float operator()(int x, int y) const { return static_cast<float>(cells[y * width + x]); }
};

template <class Real>
struct AddTaps {
  ResampleDown<Real> down;
  OpenSums<Real> before;

  template <int Count>
  [[nodiscard]] GK_PORTABLE Several<Real, Count> run(int x, int y) const {
    Several<Real, Count> sums;
    for (int lane = 0; lane < Count; ++lane) sums[lane] = before.cells[y * before.width + x + lane];
    down.add_taps(x, y, sums);
    return sums;
  }

  GK_PORTABLE Real operator()(int x, int y) const { return run<1>(x, y)[0]; }
};

/// In place, so its runs may not overlap as those of `for_each_pixel` do.
template <class Real>
GK_VECTORISED void add_taps_on_cpu(const AddTaps<Real> op, ImageSize size) {
  for (int y = 0; y < size.height; ++y) {
    int x = op.down.spans[y].count == 0 ? size.width : 0;
    const auto take_runs = [&]<int Count>() {
      for (; x + Count <= size.width; x += Count) {
        const Several<Real, Count> sums = op.template run<Count>(x, y);
        for (int lane = 0; lane < Count; ++lane) op.before(x + lane, y, sums[lane]);
      }
    };
    take_runs.template operator()<64>();
    take_runs.template operator()<16>();
    take_runs.template operator()<1>();
  }
}

/// Each output of a row has other taps, so a CPU takes several rows at once, turned into columns.
template <class Real>
GK_VECTORISED void resample_rows(const ResampleAcross<Real>& op, const PlaneView& result, int begin,
                                 int end) {
  constexpr int kRows = 16;
  const int from = op.plane.size.width;
  const int to = result.size.width;
  std::vector<float> inputs(std::size_t{kRows} * from);
  std::vector<Several<float, kRows>> outputs(to);
  const ResampleDown<Real> down{
      {.size = {kRows, from}, .cells = inputs.data(), .pitch = kRows}, op.spans, op.weights};
  for (int top = begin; top < end; top += kRows) {
    Several<const float*, kRows> sources;
    Several<float*, kRows> targets;
    for (int row = 0; row < kRows; ++row) {
      sources[row] = op.plane.cells + smaller(top + row, end - 1) * op.plane.pitch;
      targets[row] = result.cells + smaller(top + row, end - 1) * result.pitch;
    }
    GK_INDEPENDENT_ITERATIONS
    for (std::int64_t x = 0; x < from; ++x) {
      for (int row = 0; row < kRows; ++row) inputs[x * kRows + row] = sources[row][x];
    }
    for (int x = 0; x < to; ++x) outputs[x] = down.template run<kRows>(0, x);
    GK_INDEPENDENT_ITERATIONS
    for (int x = 0; x < to; ++x) {
      for (int row = 0; row < kRows; ++row) targets[row][x] = outputs[x][row];
    }
  }
}

template <class Real>
Plane map_resampled(Workspace& workspace, ImageSize size, const ResampleDown<Real>& op) {
  return map_pixels(workspace, size, op);
}

template <class Real>
Plane map_resampled(Workspace& workspace, ImageSize size, const ResampleAcross<Real>& op) {
  if (workspace.stream().is_gpu()) return map_pixels(workspace, size, op);
  Plane result = workspace.new_plane(size);
  parallel_ranges(size.height, larger<std::int64_t>(32, row_grain(size.width)),
                  [&](int begin, int end) { resample_rows(op, result.view, begin, end); });
  return result;
}

template <template <class> class Op>
Plane resample(Workspace& workspace, const Plane& plane, ImageSize size, const Weights& weights) {
  if (weights.longest > kLongestFloatSum) {
    return map_resampled(workspace, size,
                         Op<double>{plane.view, weights.spans.data(), weights.values.data()});
  }
  return map_resampled(workspace, size, Op<float>{plane.view, weights.spans.data(), weights.values.data()});
}

/// Of the taps of those outputs, the ones within `inputs`, counted from the first of these.
Weights weights_within(Workspace& workspace, const AxisWeights& all, Interval outputs, Interval inputs) {
  std::vector<Taps> spans;
  std::vector<float> values;
  for (int output = outputs.first; output < outputs.first + outputs.count; ++output) {
    const Taps& span = all.spans[output];
    const int first = larger(span.first, inputs.first);
    const int count = larger(smaller(span.first + span.count, inputs.first + inputs.count) - first, 0);
    spans.push_back({first - inputs.first, count, std::ssize(values)});
    if (count == 0) continue;
    const auto own = all.values.begin() + span.weights + (first - span.first);
    values.insert(values.end(), own, own + count);
  }
  if (values.empty()) values.push_back(0);
  return {workspace.table(spans), workspace.table(values), all.longest};
}

template <class Real>
Image resample_in_turns(Workspace& workspace, const AxisWeights& all,
                        const std::function<Image(Interval)>& rows, int most_rows, Interval inputs,
                        Interval outputs) {
  Image image;
  ImageSize size;
  std::vector<Buffer<Real>> sums;
  const int step = divide_up(inputs.count, divide_up(inputs.count, most_rows));
  for (int done = 0; done < inputs.count; done += step) {
    const Interval turn{inputs.first + done, smaller(step, inputs.count - done)};
    image = {};  // its memory serves the next rows
    image = rows(turn);
    size = {image.size().width, outputs.count};
    const Weights weights = weights_within(workspace, all, outputs, turn);
    for (int channel = 0; channel < image.channels(); ++channel) {
      if (done == 0) sums.emplace_back(workspace.allocate<Real>(size.pixels())).clear();
      const AddTaps<Real> op{{image.planes[channel].view, weights.spans.data(), weights.values.data()},
                             {sums[channel].data(), size.width}};
      workspace.stream().is_gpu() ? for_each_pixel(workspace, size, op, op.before)
                                  : add_taps_on_cpu(op, size);
    }
  }
  for (int channel = 0; channel < image.channels(); ++channel)
    image.planes[channel] = map_pixels(workspace, size, OpenSums<Real>{sums[channel].data(), size.width});
  return image;
}

struct Nearest {
  PlaneView plane;
  const int* columns;
  const int* rows;
  GK_PORTABLE float operator()(int x, int y) const { return plane(columns[x], rows[y]); }
};

}  // namespace

Resampler::Resampler(int from, int to, double start, double length, Resampling resampling)
    : weights_(std::make_shared<AxisWeights>(weights_of({from, to, start, length / to, resampling}))) {}

Interval Resampler::inputs_of(Interval outputs) const {
  int first = weights_->sampling.from;
  int end = 0;
  for (int output = outputs.first; output < outputs.first + outputs.count; ++output) {
    const Taps& span = weights_->spans[output];
    first = smaller(first, span.first);
    end = larger(end, span.first + span.count);
  }
  return {first, end - first};
}

int Resampler::longest() const { return weights_->longest; }

Image Resampler::across(Workspace& workspace, Image columns, Interval outputs) const {
  const ImageSize size{outputs.count, columns.size().height};
  const Weights weights = weights_within(workspace, *weights_, outputs, inputs_of(outputs));
  for (Plane& plane : columns.planes) plane = resample<ResampleAcross>(workspace, plane, size, weights);
  return columns;
}

Image Resampler::down(Workspace& workspace, const std::function<Image(Interval)>& rows, int most_rows,
                      Interval outputs) const {
  const Interval inputs = inputs_of(outputs);
  if (inputs.count > most_rows && longest() > kLongestFloatSum)
    return resample_in_turns<double>(workspace, *weights_, rows, most_rows, inputs, outputs);
  if (inputs.count > most_rows)
    return resample_in_turns<float>(workspace, *weights_, rows, most_rows, inputs, outputs);
  Image image = rows(inputs);
  const ImageSize size{image.size().width, outputs.count};
  const Weights weights = weights_within(workspace, *weights_, outputs, inputs);
  for (Plane& plane : image.planes) plane = resample<ResampleDown>(workspace, plane, size, weights);
  return image;
}

Placement resized_placement(const Image& image, const Part& part, ImageSize to) {
  Placement placement = rescaled(image, to);
  placement.to_source =
      image.placement.to_source *
      Affine{.xx = part.width / to.width, .yy = part.height / to.height, .x = part.x, .y = part.y};
  return placement;
}

std::vector<int> nearest_inputs(int from, int to, Interval outputs) {
  std::vector<int> inputs(outputs.count);
  for (std::int64_t at = 0; at < outputs.count; ++at)
    inputs[at] = static_cast<int>((2 * (outputs.first + at) + 1) * from / (2 * std::int64_t{to}));
  return inputs;
}

Image pick(Workspace& workspace, Image image, const std::vector<int>& columns, const std::vector<int>& rows) {
  const ImageSize size{static_cast<int>(columns.size()), static_cast<int>(rows.size())};
  const Buffer<int> across = workspace.table(columns);
  const Buffer<int> down = workspace.table(rows);
  for (Plane& plane : image.planes)
    plane = map_pixels(workspace, size, Nearest{plane.view, across.data(), down.data()});
  return image;
}

ImageSize requested_size(ImageSize size, const SizeRequest& request) {
  const auto [width, height, scale, fit, may_enlarge] = request;
  const auto scaled = [&, may_grow = may_enlarge](double to, double from) {
    if (to > from && !may_grow) return size;
    const auto side = [&](int length) { return larger(std::floor(length * to / from + 0.5), 1.0); };
    return checked_size(side(size.width), side(size.height), size);
  };
  if (width && height) {
    if (fit == Fit::stretch && !may_enlarge)
      return {smaller(*width, size.width), smaller(*height, size.height)};
    if (fit == Fit::stretch) return checked_size(*width, *height, size);
    const bool width_scales_less = std::int64_t{*width} * size.height < std::int64_t{*height} * size.width;
    return width_scales_less == (fit == Fit::inside) ? scaled(*width, size.width)
                                                     : scaled(*height, size.height);
  }
  if (width) return scaled(*width, size.width);
  return height ? scaled(*height, size.height) : scaled(scale.value_or(1), 1);
}

Image resize(Workspace& workspace, Image image, const SizeRequest& request, Resampling resampling,
             bool picks_extras) {
  const ImageSize from = image.size();
  const ImageSize to = requested_size(from, request);
  if (to == from) return image;
  if (const auto extras = image.planes.begin() + image.colours + (image.has_alpha ? 1 : 0);
      picks_extras && extras != image.planes.end()) {
    const Image picked =
        resize(workspace, {.planes = {extras, image.planes.end()}}, request, Resampling::nearest);
    image.planes.erase(extras, image.planes.end());
    image = resize(workspace, std::move(image), request, resampling);
    image.planes.insert(image.planes.end(), picked.planes.begin(), picked.planes.end());
    return image;
  }
  if (resampling != Resampling::nearest)
    return resize_part(workspace, std::move(image), {0, 0, 1.0 * from.width, 1.0 * from.height}, to,
                       resampling);
  image.placement = rescaled(image, to);
  return pick(workspace, std::move(image), nearest_inputs(from.width, to.width, {0, to.width}),
              nearest_inputs(from.height, to.height, {0, to.height}));
}

Image resize_part(Workspace& workspace, Image image, const Part& part, ImageSize to, Resampling resampling) {
  const ImageSize from = image.size();
  image.placement = resized_placement(image, part, to);
  const Weights columns =
      weights_along(workspace, {from.width, to.width, part.x, part.width / to.width, resampling});
  const Weights rows =
      weights_along(workspace, {from.height, to.height, part.y, part.height / to.height, resampling});
  const auto across = [&](const Plane& plane) {
    if (to.width == from.width) return plane;
    return resample<ResampleAcross>(workspace, plane, {to.width, plane.view.size.height}, columns);
  };
  const auto down = [&](const Plane& plane) {
    if (to.height == from.height) return plane;
    return resample<ResampleDown>(workspace, plane, {plane.view.size.width, to.height}, rows);
  };
  return filter_weighed(workspace, std::move(image), [&](const Plane& plane) {
    return goes_down_first(from, to) ? across(down(plane)) : down(across(plane));
  });
}

}  // namespace gridkiln::filters
