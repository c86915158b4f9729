#include "runner/jobs/conduction/divided_body.hpp"

#include "runner/jobs/conduction/part.hpp"

namespace gridkiln {
namespace {

std::vector<int> cuts_of(const Division& division) {
  std::vector<int> cuts;
  for (int part = 0; part <= division.parts(); ++part) cuts.push_back(division.cut(part));
  return cuts;
}

}  // namespace

DividedBody::DividedBody(const conduction::Body& body, const std::vector<conduction::Probe>& probes,
                         const SimulationSettings& settings, const RunContext& context)
    : body_(body),
      beams_(body),
      division_(settings.grid, context.world->size(), 1, false),
      sums_(body, probes, cuts_of(division_)),
      parts_(context, "conduction", make_conduction_part(*context.world, context.device()), division_,
             settings, [&](int rank, ranks::Message& order) {
               const auto [begun, watched] = sums_.share(rank);
               order.put(settings.recording.has_peak, begun, watched);
               const auto cut_out = [&](const GridBlock& block) {
                 return body.cut_out(block.first, block.count);
               };
               for (const conduction::Cutout& cutout : division_.from_blocks(rank, cut_out))
                 put_cutout(order, cutout);
             }) {}

void DividedBody::hold(const std::vector<double>& values, const std::vector<double>& peaks) {
  parts_.ask(ConductionOrder::hold, values, peaks);
}

std::vector<double> DividedBody::advance(std::span<const conduction::Step> steps,
                                         conduction::Totals& totals) {
  std::vector<double> temperatures;
  while (!steps.empty()) {
    const conduction::Round round = conduction::next_round(body_, beams_, steps, sums_.numbers_a_step());
    std::vector<conduction::DividedSums::Taken> taken;
    for (ranks::Message& answer : parts_.ask(ConductionOrder::round, round.steps, round.values,
                                             round.heating.spots, round.heating.weights, round.first_spots)) {
      auto& [sums, samples] = taken.emplace_back();
      answer.take(sums, samples);
    }
    sums_.add(round, taken, totals, temperatures);
    steps = steps.subspan(round.steps.size());
  }
  return temperatures;
}

}  // namespace gridkiln
