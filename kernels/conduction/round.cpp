#include "kernels/conduction/round.hpp"

namespace gridkiln::conduction {

Round Round::within(int axis, int first, int count) const {
  Round part{steps, values, {}, {0}, beamed};
  for (std::size_t step = 0; step < steps.size(); ++step) {
    for (const Spot& spot : spots(step)) {
      const std::optional<Box> box = overlap(spot.box, spot.box.with(axis, first, first + count));
      if (!box) continue;
      part.heating.spots.push_back({box->with(axis, box->begin(axis) - first, box->end(axis) - first),
                                    spot.watts, part.heating.weights.size()});
      const double* weights = &heating.weights[spot.first_weight];
      for (int along = 0; along < 3; ++along) {
        const int begin = spot.box.begin(along);
        part.heating.weights.insert(part.heating.weights.end(), weights + (box->begin(along) - begin),
                                    weights + (box->end(along) - begin));
        weights += spot.box.end(along) - begin;
      }
    }
    part.first_spots.push_back(part.heating.spots.size());
  }
  return part;
}

Round next_round(const Body& body, Beams& beams, std::span<const Step> steps, std::size_t results) {
  constexpr std::size_t kNumbersInARound = 1 << 18;
  Round round;
  for (const Step& step : steps) {
    const std::vector<double> means = body.mean_values(step.from, step.to);
    round.steps.push_back(step);
    round.values.insert(round.values.end(), means.begin(), means.end());
    round.beamed.push_back(beams.add_spots(step.from, step.to, round.heating));
    round.first_spots.push_back(round.heating.spots.size());
    if (round.values.size() + round.heating.weights.size() + round.steps.size() * results > kNumbersInARound)
      break;
  }
  return round;
}

void add_round(const Body& body, const Round& round, std::span<const int> segment_surfaces,
               std::span<const Exchange> sums, Totals& totals) {
  const std::size_t segments = segment_surfaces.size();
  for (std::size_t step = 0; step < round.steps.size(); ++step) {
    const double seconds = round.steps[step].length;
    add_heat(body, segment_surfaces, sums.subspan(step * segments, segments),
             &round.values[round.first_value(step)], seconds, totals);
    totals.heat += round.beamed[step].times(seconds);
  }
}

}  // namespace gridkiln::conduction
