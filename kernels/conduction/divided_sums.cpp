#include "kernels/conduction/divided_sums.hpp"

#include <algorithm>

namespace gridkiln::conduction {

DividedSums::DividedSums(const Body& body, const std::vector<Probe>& probes, std::span<const int> cuts)
    : body_(body), probes_(probes) {
  const int stride = body.layout().slab_stride();
  for (std::size_t part = 0; part + 1 < cuts.size(); ++part)
    extents_.push_back({cuts[part] * stride, (cuts[part] + 1) * stride, (cuts[part + 1] + 1) * stride});
  // A probe may name ghosts.
  extents_.front().begin = 0;
  extents_.back().end += stride;

  for (const Probe& probe : probes)
    watched_.insert(watched_.end(), probe.cells().begin(), probe.cells().end());
  find_segments(cuts);
  for (const CutSegment& cut : cut_segments_) {
    for (const Touch& contact : cut.contacts) watched_.push_back(contact.cell);
  }
  std::ranges::sort(watched_);
  watched_.erase(std::unique(watched_.begin(), watched_.end()), watched_.end());
  for (CutSegment& cut : cut_segments_) {
    for (const Touch& contact : cut.contacts) cut.places.push_back(place_of(contact.cell));
  }
}

/// Those of `list_contacts` for the whole body. A segment's contacts are kept only if a cut divides it.
void DividedSums::find_segments(std::span<const int> cuts) {
  struct Found {
    std::vector<int> parts;
    std::vector<Touch> contacts;
  };
  // The last of each list is not yet full.
  std::vector lists(1 + body_.surfaces().size(), std::vector<Found>(1));
  for (int part = 0; part < std::ssize(extents_); ++part) {
    for (const auto& list : lists)
      extents_[part].begun.push_back(static_cast<int>(list.back().contacts.size()));
    const auto add = [&](std::vector<Found>& list, const Touch& contact) {
      Found& open = list.back();
      if (open.parts.empty() || open.parts.back() != part) open.parts.push_back(part);
      open.contacts.push_back(contact);
      if (open.contacts.size() < kChunkTerms) return;
      if (open.parts.size() == 1) open.contacts = std::vector<Touch>();
      list.emplace_back();
    };
    body_.for_each_slab(cuts[part], cuts[part + 1], [&](const Box& slab, const CellMap& map) {
      map.for_each_contact(slab, [&](const Touch& contact) {
        add(lists[0], contact);
        if (const Kind& outside = body_.kind_by(contact.other); !outside.is_solid())
          add(lists[1 + outside.surface], contact);
      });
    });
  }
  for (int list = 0; list < std::ssize(lists); ++list) {
    for (Found& found : lists[list]) {
      if (found.parts.empty()) continue;
      const auto number = static_cast<int>(segment_surfaces_.size());
      segment_surfaces_.push_back(list - 1);
      for (const int part : found.parts) extents_[part].segments.push_back(number);
      if (found.parts.size() > 1) cut_segments_.push_back({number, std::move(found.contacts)});
    }
  }
}

int DividedSums::place_of(int cell) const {
  return static_cast<int>(std::ranges::lower_bound(watched_, cell) - watched_.begin());
}

/// A part also sums its end of a divided segment. That sum is of no use, but a CPU keeps its terms for the
/// second list.
DividedSums::Share DividedSums::share(int part) const {
  const Extent& extent = extents_[part];
  Share share{extent.begun, {}};
  for (int place = place_of(extent.begin), end = place_of(extent.end); place < end; ++place)
    share.watched.push_back(watched_[place] - extent.shift);
  return share;
}

/// Samples count for less than the rest, or many cuts would leave a round only a step or two.
std::size_t DividedSums::numbers_a_step() const { return segment_surfaces_.size() + watched_.size() / 4; }

Exchange DividedSums::sum_of(const CutSegment& cut, const double* samples, const double* values) const {
  Exchange sum{};
  const auto term = [&](int index) {
    return body_.exchange(cut.contacts[index], samples[cut.places[index]], values);
  };
  sum_chunk_on_host({0, static_cast<int>(cut.contacts.size())}, term, &sum);
  return sum;
}

void DividedSums::add(const Round& round, std::span<const Taken> taken, Totals& totals,
                      std::vector<double>& temperatures) const {
  const std::size_t steps = round.steps.size();
  const std::size_t segments = segment_surfaces_.size();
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
  add_round(body_, round, segment_surfaces_, sums, totals);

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
