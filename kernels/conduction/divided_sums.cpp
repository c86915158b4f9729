#include "kernels/conduction/divided_sums.hpp"

#include <algorithm>

namespace gridkiln::conduction {

DividedSums::DividedSums(const Body& body, const std::vector<Probe>& probes, std::span<const int> cuts)
    : body_(body), probes_(probes), lists_(list_contacts(body, Method::explicit_steps)) {
  const Layout& layout = body.layout();
  const int stride = layout.offset(layout.sides() - 1);
  for (std::size_t part = 0; part + 1 < cuts.size(); ++part)
    extents_.push_back({cuts[part] * stride, (cuts[part] + 1) * stride, (cuts[part + 1] + 1) * stride});
  // A probe may name ghosts.
  extents_.front().begin = 0;
  extents_.back().end += stride;

  for (const Probe& probe : probes)
    watched_.insert(watched_.end(), probe.cells().begin(), probe.cells().end());
  for (int number = 0; number < std::ssize(lists_.segments); ++number) {
    const Segment segment = lists_.segments[number];
    int parts = 0;
    for (Extent& extent : extents_) {
      if (const Segment own = clipped(segment, extent); own.begin == own.end) continue;
      extent.segments.push_back(number);
      ++parts;
    }
    if (parts == 1) continue;
    CutSegment& cut = cut_segments_.emplace_back(CutSegment{number});
    for (int at = segment.begin; at < segment.end; ++at) cut.places.push_back(lists_.all[at].cell);
    watched_.insert(watched_.end(), cut.places.begin(), cut.places.end());
  }
  std::ranges::sort(watched_);
  watched_.erase(std::unique(watched_.begin(), watched_.end()), watched_.end());
  for (CutSegment& cut : cut_segments_) {
    for (int& place : cut.places) place = place_of(place);
  }
}

Segment DividedSums::clipped(Segment segment, const Extent& extent) const {
  const auto first_from = [&](int cell) {
    const auto all = lists_.all.begin();
    return static_cast<int>(
        std::ranges::lower_bound(all + segment.begin, all + segment.end, cell, {}, &Contact::cell) - all);
  };
  return {first_from(extent.begin), first_from(extent.end)};
}

int DividedSums::place_of(int cell) const {
  return static_cast<int>(std::ranges::lower_bound(watched_, cell) - watched_.begin());
}

/// A part also sums its end of a divided segment. That sum is of no use, but a CPU keeps its terms for the
/// second list.
DividedSums::Share DividedSums::share(int part) const {
  const Extent& extent = extents_[part];
  Share share;
  ContactLists& own = share.contacts;
  const auto copy = [&](Segment range) {
    for (int at = range.begin; at < range.end; ++at)
      own.all.push_back({lists_.all[at].cell - extent.shift, lists_.all[at].side});
  };
  const auto listed = static_cast<int>(body_.contacts().size());
  const Segment first_list = clipped({0, listed}, extent);
  copy(first_list);
  for (const int number : extent.segments) {
    const Segment range = clipped(lists_.segments[number], extent);
    const bool is_repeated = range.begin >= listed;
    const int begin = is_repeated ? static_cast<int>(own.all.size()) : range.begin - first_list.begin;
    own.segments.push_back({begin, begin + range.end - range.begin});
    own.segment_surfaces.push_back(lists_.segment_surfaces[number]);
    if (!is_repeated) continue;
    copy(range);
    for (int at = range.begin; at < range.end; ++at)
      own.repeats.push_back(lists_.repeats[at - listed] - first_list.begin);
  }
  for (int place = place_of(extent.begin), end = place_of(extent.end); place < end; ++place)
    share.watched.push_back(watched_[place] - extent.shift);
  return share;
}

/// Samples count for less than the rest, or many cuts would leave a round only a step or two.
std::size_t DividedSums::numbers_a_step() const { return lists_.segments.size() + watched_.size() / 4; }

Exchange DividedSums::sum_of(const CutSegment& cut, const double* samples, const double* values) const {
  const Segment segment = lists_.segments[cut.number];
  Exchange sum{};
  const auto term = [&](int index) {
    return body_.exchange(lists_.all[index], samples[cut.places[index - segment.begin]], values);
  };
  sum_chunk_on_host(segment, term, &sum);
  return sum;
}

void DividedSums::add(const Round& round, std::span<const Taken> taken, Totals& totals,
                      std::vector<double>& temperatures) const {
  const std::size_t steps = round.steps.size();
  const std::size_t segments = lists_.segments.size();
  std::vector<Exchange> sums(steps * segments);
  std::vector<double> samples;
  samples.reserve(steps * watched_.size());
  for (std::size_t step = 0; step < steps; ++step) {
    for (std::size_t part = 0; part < taken.size(); ++part) {
      const std::vector<int>& numbers = extents_[part].segments;
      for (std::size_t at = 0; at < numbers.size(); ++at)
        sums[step * segments + numbers[at]] = taken[part].sums[step * numbers.size() + at];
      const std::size_t row = taken[part].samples.size() / steps;
      const std::span own = std::span(taken[part].samples).subspan(step * row, row);
      samples.insert(samples.end(), own.begin(), own.end());
    }
  }
  const auto samples_at = [&](std::size_t step) { return samples.data() + step * watched_.size(); };
  parallel_for(static_cast<std::int64_t>(steps * cut_segments_.size()), [&](std::size_t task) {
    const std::size_t step = task / cut_segments_.size();
    const CutSegment& cut = cut_segments_[task % cut_segments_.size()];
    sums[step * segments + cut.number] =
        sum_of(cut, samples_at(step), &round.values[round.first_value(step)]);
  });
  add_round(body_, round, lists_.segment_surfaces, sums, totals);

  for (std::size_t step = 0; step < steps; ++step) {
    if (!round.steps[step].is_sampled) continue;
    const std::vector<double> values = body_.values_at(round.steps[step].from);
    for (const Probe& probe : probes_) {
      std::array<double, 8> near{};
      std::ranges::transform(probe.cells(), near.begin(),
                             [&](int cell) { return samples_at(step)[place_of(cell)]; });
      temperatures.push_back(probe.temperature(near.data(), values.data()));
    }
  }
}

}  // namespace gridkiln::conduction
