#include "kernels/objects/measure.hpp"

#include "kernels/objects/runs.hpp"

namespace gridkiln::objects {
namespace {

struct LabelAt {
  filters::PlaneView labels;
  bool is_one_object;
  GK_PORTABLE int operator()(int x, int y) const {
    return is_one_object ? 1 : static_cast<int>(labels(x, y));
  }
};

struct MarkObjectRuns {
  const int* values;
  std::uint32_t* marks;
  GK_PORTABLE void operator()(int run) const { marks[run] = values[run] != 0 ? 1 : 0; }
};

struct MeasuredRun {
  int label;
  Run run;
  Moments moments;
};

struct MeasureRun {
  RunsView runs;
  const std::uint32_t* places;
  filters::PlaneView plane;
  SampleScale scale;
  filters::Hole hole;
  MeasuredRun* results;

  GK_PORTABLE void operator()(int run) const {
    if (runs.values[run] == 0) return;
    const Run own = runs[run];
    Moments found;
    for (int x = own.left; x < own.right; ++x) {
      const float sample = plane(x, own.y);
      if (hole.is(sample)) continue;
      found.count += 1;
      found.sum += scale(sample);
      found.least = smaller(found.least, order_key(sample));
      found.greatest = larger(found.greatest, order_key(sample));
    }
    const double mean = found.sum / larger(found.count, 1.0);
    for (int x = own.left; x < own.right; ++x) {
      const float sample = plane(x, own.y);
      const double distance = hole.is(sample) ? 0 : scale(sample) - mean;
      found.squares += distance * distance;
    }
    results[places[run]] = {runs.values[run], own, found};
  }
};

void add(Shape& shape, const Run& run) {
  const std::int64_t length = run.right - run.left;
  shape.area += length;
  shape.sum_x += length * (run.left + run.right - 1) / 2;
  shape.sum_y += length * run.y;
  shape.left = smaller(shape.left, run.left);
  shape.top = smaller(shape.top, run.y);
  shape.right = larger(shape.right, run.right);
  shape.bottom = run.y + 1;
}

/// By Chan's rule, in which nothing cancels.
void add(Moments& all, const Moments& more) {
  if (all.count > 0 && more.count > 0) {
    const double gap = more.sum / more.count - all.sum / all.count;
    all.squares += gap * gap * (all.count * more.count / (all.count + more.count));
  }
  all.count += more.count;
  all.sum += more.sum;
  all.squares += more.squares;
  all.least = smaller(all.least, more.least);
  all.greatest = larger(all.greatest, more.greatest);
}

}  // namespace

void measure(filters::Workspace& workspace, const filters::Plane* labels, const filters::Image& of, int top,
             SampleScale scale, filters::Hole hole, Measures& found) {
  const Stream& stream = workspace.stream();
  const Runs runs = find_runs(
      workspace, of.size(), LabelAt{labels != nullptr ? labels->view : of.planes[0].view, labels == nullptr});
  const Buffer<std::uint32_t> places = workspace.allocate<std::uint32_t>(runs.count + 1);
  for_each_branchy(stream, runs.count, MarkObjectRuns{runs.values.data(), places.data()});
  const int measured = number_off(workspace, places);
  if (measured == 0) return;
  const Buffer<MeasuredRun> results = workspace.allocate<MeasuredRun>(measured);
  for (int channel = 0; channel < of.channels(); ++channel) {
    for_each_branchy(
        stream, runs.count,
        MeasureRun{runs.view, places.data(), of.planes[channel].view, scale, hole, results.data()});
    for (const MeasuredRun& result : results.read(measured)) {
      if (channel == 0)
        add(found.shapes.at(result.label - 1), Run{top + result.run.y, result.run.left, result.run.right});
      add(found.moments[channel].at(result.label - 1), result.moments);
    }
  }
}

}  // namespace gridkiln::objects
