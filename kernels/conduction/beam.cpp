#include "kernels/conduction/beam.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "kernels/math/exact.hpp"

namespace gridkiln::conduction {
namespace {

constexpr double kReachInSigmas = 6;  // leaves out 2 parts in 10⁹
constexpr double kMostSpotsOnALeg = 1e6;

/// A place this near to a face, in narrowest cells, is on it.
constexpr double kOnAFace = 1e-6;

double bell(double sigmas) { return exact::exp(-sigmas * sigmas / 2); }

/// From 0, by a series whose terms all have one sign.
double integral_of_bell(double sigmas) {
  double sum = sigmas;
  double term = sigmas;
  for (int odd = 3; std::abs(term) > 0x1p-54 * std::abs(sum); odd += 2) {
    term *= sigmas * sigmas / odd;
    sum += term;
  }
  return bell(sigmas) * sum;
}

std::array<double, 3> place_at(const Beam& beam, double time) {
  return {beam.path[0].at(time), beam.path[1].at(time), beam.path[2].at(time)};
}

}  // namespace

Beams::Beams(const Body& body) : body_(body), latest_(body.beams().size()) {
  const GridSize grid = body.layout().grid;
  for (int axis = 0; axis < grid.dimensions() && !latest_.empty(); ++axis) {
    const std::vector<double>& widths = body.spacing().widths[axis];
    narrowest_[axis] = std::ranges::min(widths);
    faces_[axis] = {0};
    for (int cell = 0; cell < grid[axis]; ++cell)
      faces_[axis].push_back(widths.size() == 1 ? (cell + 1) * widths[0]
                                                : faces_[axis].back() + widths[cell]);
  }
}

/// The range of cells. Without a distance, that is one of the two beside a face.
std::array<int, 2> Beams::reach(int axis, double centre, double distance, bool prefers_earlier) const {
  const std::vector<double>& faces = faces_[axis];
  if (distance == 0) centre += (prefers_earlier ? -kOnAFace : kOnAFace) * narrowest_[axis];
  const auto faces_up_to = [&](double place) {
    return static_cast<int>(std::ranges::upper_bound(faces, place) - faces.begin());
  };
  return {std::max(faces_up_to(centre - distance) - 1, 0),
          std::min(faces_up_to(centre + distance), body_.layout().grid[axis])};
}

void Beams::add_weights(int axis, const Box& box, double centre, double sigma,
                        std::vector<double>& weights) const {
  if (box.end(axis) - box.begin(axis) == 1) return weights.push_back(1);
  const std::optional<double> bore = axis == 0 ? body_.spacing().inner_radius : std::nullopt;
  const auto integral_to = [&](int face) {
    const double sigmas = std::clamp((faces_[axis][face] - centre) / sigma, -kReachInSigmas, kReachInSigmas);
    // A ring's volume grows with its radius.
    return bore ? (*bore + centre) * integral_of_bell(sigmas) - sigma * bell(sigmas)
                : integral_of_bell(sigmas);
  };
  double before = integral_to(box.begin(axis));
  for (int cell = box.begin(axis); cell < box.end(axis); ++cell) {
    const double after = integral_to(cell + 1);
    weights.push_back(std::max(after - before, 0.0));
    before = after;
  }
}

/// Those of the slab with that layer. They are kept, a bit a cell, since a body may have to paint them again.
const Region& Beams::free_cells(int layer) {
  constexpr std::size_t kAmpleSlabs = 16;
  const int first = layer / body_.slab_thickness() * body_.slab_thickness();
  if (const auto found = free_cells_.find(first); found != free_cells_.end()) return found->second;
  if (free_cells_.size() >= kAmpleSlabs) {
    std::erase_if(free_cells_, [&](const auto& kept) {
      return std::ranges::none_of(
          latest_, [&](const Footprint& one) { return overlap(one.spot.box, kept.second.box).has_value(); });
    });
  }
  const Box slab = body_.layout().slab(first, first + body_.slab_thickness());
  return free_cells_[first] = Region::drawn(slab, false, [&, map = body_.cells(slab)](Cell start, auto add) {
           for (int x = 0, index = body_.layout().index(start); x < slab.width; ++x, ++index) {
             if (map->kind(index).role == Role::free) add(x);
           }
         });
}

double Beams::weight_of_solid(const Footprint& footprint) {
  const Box& box = footprint.spot.box;
  const double* across = footprint.weights.data();
  const double* down = across + box.width;
  const double* back = down + box.height;
  if (body_.is_all_free()) {
    return std::accumulate(across, down, 0.0) * std::accumulate(down, back, 0.0) *
           std::accumulate(back, back + box.depth, 0.0);
  }
  double total = 0;
  RegionView free;
  for (std::int64_t row = 0; row < box.rows(); ++row) {
    Cell cell = box.start_of_row(row);
    if (!free.box.has(cell)) free = free_cells(cell[body_.layout().slab_axis()]).view();
    double sum = 0;
    for (int x = 0; x < box.width; ++x, ++cell.x) sum += free.has(cell) ? across[x] : 0;
    total += sum * down[row % box.height] * back[row / box.height];
  }
  return total;
}

const Beams::Footprint& Beams::footprint_at(std::size_t number, double time) {
  const Beam& beam = body_.beams()[number];
  const std::array<double, 3> place = place_at(beam, time);
  Footprint& footprint = latest_[number];
  if (footprint.place == place) return footprint;
  const int dimensions = body_.layout().grid.dimensions();
  for (unsigned earlier = 0; earlier < 1U << dimensions; ++earlier) {
    footprint = {};
    Box& box = footprint.spot.box;
    for (int axis = 0; axis < dimensions; ++axis) {
      const auto [begin, end] =
          reach(axis, place[axis], kReachInSigmas * beam.sigma[axis], (earlier >> axis & 1U) != 0);
      box = box.with(axis, begin, std::max(begin, end));
    }
    if (box.cells() == 0) continue;
    for (int axis = 0; axis < 3; ++axis)
      add_weights(axis, box, place[axis], beam.sigma[axis], footprint.weights);
    const double total = weight_of_solid(footprint);
    if (total == 0) continue;
    footprint.spot.watts = 1 / total;
    footprint.place = place;
    return footprint;
  }
  throw BeamAstray(number, time, place);
}

/// Within one straight leg.
int Beams::spots_along(const Beam& beam, double from, double to) const {
  double spots = 1;
  for (int axis = 0; axis < body_.layout().grid.dimensions(); ++axis) {
    const double way = std::abs(beam.path[axis].at(to) - beam.path[axis].at(from));
    spots = std::max(spots, std::ceil(2 * way / std::max(beam.sigma[axis], narrowest_[axis])));
  }
  return static_cast<int>(std::min(spots, kMostSpotsOnALeg));
}

Exchange Beams::add_spots(double from, double to, Spots& list) {
  Exchange total{};
  for (std::size_t number = 0; number < latest_.size(); ++number) {
    const Beam& beam = body_.beams()[number];
    const auto add = [&](double begin, double end) {
      const double watts = beam.power.mean(begin, end) * (to > from ? (end - begin) / (to - from) : 1);
      if (watts == 0) return;
      const Footprint& footprint = footprint_at(number, (begin + end) / 2);
      list.spots.push_back({footprint.spot.box, watts * footprint.spot.watts, list.weights.size()});
      list.weights.insert(list.weights.end(), footprint.weights.begin(), footprint.weights.end());
      total += {0, watts, std::abs(watts)};
    };
    if (to <= from) add(from, from);
    for (double begin = from; begin < to;) {
      const double end = std::min({to, beam.path[0].next_point(begin), beam.power.next_point(begin)});
      const int spots =
          beam.power.at(begin) == 0 && beam.power.at(end) == 0 ? 0 : spots_along(beam, begin, end);
      const auto time_of = [&](int spot) {
        return spot == spots ? end : begin + (end - begin) * spot / spots;
      };
      for (int spot = 0; spot < spots; ++spot) add(time_of(spot), time_of(spot + 1));
      begin = end;
    }
  }
  return total;
}

std::optional<Box> Beams::core(std::size_t number, double time) {
  const Beam& beam = body_.beams()[number];
  try {
    Box box = footprint_at(number, time).spot.box;
    for (int axis = 0; axis < body_.layout().grid.dimensions(); ++axis) {
      if (beam.sigma[axis] == 0) continue;
      const auto [begin, end] = reach(axis, beam.path[axis].at(time), 2 * beam.sigma[axis], false);
      box = box.with(axis, begin, end);
    }
    return overlap(box, Box::of(body_.layout().grid));
  } catch (const BeamAstray&) {
    return std::nullopt;
  }
}

void Beams::check_paths(double until) const {
  for (std::size_t number = 0; number < latest_.size(); ++number) {
    const Beam& beam = body_.beams()[number];
    for (double time = 0;; time = std::min(until, beam.path[0].next_point(time))) {
      const std::array<double, 3> place = place_at(beam, time);
      for (int axis = 0; axis < body_.layout().grid.dimensions() && beam.power.at(time) != 0; ++axis) {
        const double margin = kReachInSigmas * beam.sigma[axis] + kOnAFace * narrowest_[axis];
        if (place[axis] < -margin || place[axis] > faces_[axis].back() + margin)
          throw BeamAstray(number, time, place);
      }
      if (time == until) break;
    }
  }
}

}  // namespace gridkiln::conduction
