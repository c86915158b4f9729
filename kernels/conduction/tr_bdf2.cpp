#include "kernels/conduction/tr_bdf2.hpp"

namespace gridkiln::conduction {

StageValues stage_values(const Body& body, const Step& step) {
  const std::array times{step.from, step.from + kMiddle * step.length, step.to};
  std::array stages{body.values_at(times[0]), body.values_at(times[1]), body.values_at(times[2])};
  const std::vector<double> means = body.mean_values(step.from, step.to);
  for (std::size_t source = 0; source < means.size(); ++source) {
    const bool is_temperature = body.sources()[source].is_temperature;
    const Curve& flux = body.sources()[source].from_flux;
    if (body.sources()[source].is_coefficient || (is_temperature && flux.points().size() == 1)) continue;
    const auto short_of = [&](int stage) {
      return is_temperature ? flux.mean(step.from, step.to) - flux.at(times[stage])
                            : means[source] - stages[stage][source];
    };
    const double missing = kEarly * (short_of(0) + short_of(1)) + kLate * short_of(2);
    for (std::vector<double>& stage : stages) stage[source] += missing;
  }
  return stages;
}

std::vector<double> mean_over_stages(const StageValues& stages) {
  const auto& [first, middle, last] = stages;
  std::vector<double> means = first;
  for (std::size_t source = 0; source < means.size(); ++source)
    means[source] += kEarly * (middle[source] - first[source]) + kLate * (last[source] - first[source]);
  return means;
}

std::vector<Step> parts_of(const Step& step) {
  if (step.from > 0) return {step};
  std::vector<Step> parts;
  double reached = 0;
  for (const double share : {0.125, 0.25, 0.5, 1.0}) {
    parts.push_back({reached * step.to, share * step.to, (share - reached) * step.length});
    reached = share;
  }
  return parts;
}

}  // namespace gridkiln::conduction
