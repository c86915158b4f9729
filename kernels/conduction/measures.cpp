#include "kernels/conduction/measures.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/conduction/beam.hpp"
#include "kernels/conduction/probe.hpp"

namespace gridkiln::conduction {
namespace {

constexpr double kNoiseShare = 0x1p-44;  // of a temperature

/// What one row adds to some of a list's entries.
class RowShares {
 public:
  void add(int entry, const Statistics& more) {
    // Only the latest are looked at, or a row with many entries would take their square.
    const auto end = shares_.rbegin() + std::min<std::ptrdiff_t>(std::ssize(shares_), kMostSides);
    const auto found =
        std::find_if(shares_.rbegin(), end, [&](const auto& share) { return share.first == entry; });
    if (found != end) {
      found->second += more;
    } else {
      shares_.emplace_back(entry, more);
    }
  }
  void add_to(std::span<Statistics> list) const {
    for (const auto& [entry, share] : shares_) list[entry] += share;
  }

 private:
  std::vector<std::pair<int, Statistics>> shares_;
};

std::int64_t row_number(const Box& box, Cell cell) {
  return std::int64_t{cell.z - box.z} * box.height + (cell.y - box.y);
}

}  // namespace

void Statistics::operator+=(const Statistics& other) {
  *this = {std::min(min, other.min), std::max(max, other.max), sum + other.sum, weight + other.weight};
}

double Statistics::mean() const { return std::clamp(sum / weight, min, max); }

Measures::Measures(const Body& body, const Problem& problem, double time)
    : heat_flows(body.surfaces().size()),
      surfaces(body.surfaces().size()),
      body_(body),
      values_(body.values_at(time)) {
  const auto make_room = [&](int group) {
    heaters_.resize(std::max<std::size_t>(heaters_.size(), group + 1));
  };
  for (const Material& material : problem.materials()) make_room(material.group);
  const auto add_heater = [&](int group, const LazyRegion& cells) {
    if (group == kUnnamed) return;
    make_room(group);
    heaters_[group].push_back(cells);
    in_heaters_.emplace_back();
  };
  for (const Heater<Area>& heater : problem.heaters) add_heater(heater.group, heater.place.cells);
  Beams beams(body);
  for (std::size_t number = 0; number < problem.beams.size(); ++number)
    add_heater(problem.beams[number].group, LazyRegion({beams.core(number, time).value_or(Box{})}));
  in_regions_.resize(heaters_.size());
}

Statistics Measures::measure_face(const CellMap& map, Cell cell, int side,
                                  BoxView<const double> field) const {
  const int index = body_.layout().index(cell);
  const unsigned across = 1U << side / 2;
  const unsigned all = (1U << body_.layout().grid.dimensions()) - 1;
  const Kind& outside = map.kind(index + body_.layout().offset(side));
  const double area = body_.face(map.touch(index, side)).area * outside.share;
  if (outside.resistance == 0) return Statistics::of(values_[outside.source], area);
  Statistics face;
  for (unsigned upper = 0; upper <= all; ++upper) {
    if (((upper & across) != 0) != (side % 2 != 0)) continue;
    const Corner corner(body_, map, index, upper);
    const std::array<double, 8> near = corner.gather(cell, field);
    if ((upper & ~across) == 0)
      face += Statistics::of(corner.temperature(across, near.data(), values_.data()), area);
    face += Statistics::of(corner.temperature(all, near.data(), values_.data()), 0);
  }
  return face;
}

void Measures::add(const Box& slab, BoxView<const double> field) {
  const Layout& layout = body_.layout();
  const std::shared_ptr<const CellMap> cells = body_.cells(slab);
  const CellMap& map = *cells;
  map.for_each_contact(slab, [&](const Touch& contact) {
    const Kind& outside = body_.kind_by(contact.other);
    if (outside.is_solid()) return;
    const double own = field[layout.cell(contact.cell)];
    const Crossing crossing = body_.cross(contact, own, 0, values_.data());
    heat_flows[outside.surface] += crossing.flow;
    if (body_.is_nonlinear())
      flow_noise += kNoiseShare * crossing.own_slope * (std::abs(own) + body_.laws().kelvins_at_zero);
  });

  struct Row {
    RowShares surfaces;
    RowShares groups;
    Statistics whole;
  };
  std::vector<Row> rows(slab.rows());
  const bool is_graded = !body_.intervals().empty();
  const bool needs_cells = is_graded || !in_regions_.empty();
  for_each_row(slab, [&](Cell cell) {
    Row& row = rows[row_number(slab, cell)];
    for (int index = layout.index(cell); cell.x < slab.end(0); ++cell.x, ++index) {
      const bool is_inner = is_plain(map[index]);
      if ((is_inner && !needs_cells) || !map.kind(index).is_solid()) continue;
      if (is_graded) row.whole += Statistics::of(field[cell], body_.volume(index));
      if (const int group = body_.material_by(map[index]).group; group != kUnnamed)
        row.groups.add(group, Statistics::of(field[cell], body_.volume(index)));
      for (int side = 0; !is_inner && side < layout.sides(); ++side) {
        const Kind& outside = map.kind(index + layout.offset(side));
        if (!outside.is_solid() && body_.surfaces()[outside.surface].is_measured)
          row.surfaces.add(outside.surface, measure_face(map, cell, side, field));
      }
    }
  });
  for (const Row& row : rows) {
    row.surfaces.add_to(surfaces);
    row.groups.add_to(in_regions_);
    whole += row.whole;
  }
  add_heaters(map, slab, field);
}

/// A cell counts once in a group, however many of its regions and heaters cover it.
void Measures::add_heaters(const CellMap& map, const Box& slab, BoxView<const double> field) {
  std::vector<int> counted_in(in_heaters_.empty() ? 0 : slab.cells(), kUnnamed);
  groups = in_regions_;
  auto total = in_heaters_.begin();
  for (int group = 0; group < std::ssize(heaters_); ++group) {
    for (const LazyRegion& region : heaters_[group]) {
      const Box part = overlap(region.box(), slab).value_or(Box{});
      std::vector<Statistics> rows(part.rows());
      region.for_each_cell(slab, [&](Cell cell) {
        const int index = body_.layout().index(cell);
        if (std::exchange(counted_in[slab.offset_of(cell)], group) != group && map.kind(index).is_solid() &&
            body_.material_by(map[index]).group != group)
          rows[row_number(part, cell)] += Statistics::of(field[cell], body_.volume(index));
      });
      for (const Statistics& row : rows) *total += row;
      groups[group] += *total++;
    }
  }
}

void Measures::add_change(BoxView<const double> before, BoxView<const double> after) {
  const Box& slab = before.box;
  std::vector<std::array<double, 2>> rows(slab.rows());
  const bool is_graded = !body_.intervals().empty();
  const std::shared_ptr<const CellMap> map = body_.cells(slab);
  for_each_row(slab, [&](Cell first) {
    std::array<double, 2> row{};
    const double* old = &before[first];
    const double* now = &after[first];
    for (int x = 0, index = body_.layout().index(first); x < slab.width; ++x, ++index) {
      const Kind& kind = map->kind(index);
      const auto enthalpy = [&](double at) {
        return body_.is_nonlinear() ? body_.piece_by((*map)[index], at).enthalpy(at) : at;
      };
      const double gain = kind.role == Role::free ? kind.capacity * (is_graded ? body_.volume(index) : 1) *
                                                        (enthalpy(now[x]) - enthalpy(old[x]))
                                                  : 0;
      row = {row[0] + gain, row[1] + std::abs(gain)};
    }
    rows[row_number(slab, first)] = row;
  });
  for (const auto& [net, gross] : rows) {
    stored += net;
    stored_sizes += gross;
  }
}

void heat_flux(const Body& body, int axis, BoxView<const double> field, const double* values,
               BoxView<double> flux) {
  const Layout& layout = body.layout();
  const std::shared_ptr<const CellMap> map = body.cells(flux.box);
  for_each_row(flux.box, [&](Cell cell) {
    for (int index = layout.index(cell); cell.x < flux.box.end(0); ++cell.x, ++index) {
      const auto inward = [&](int side) {
        const Touch touch = map->touch(index, side);
        const double theirs = body.kind_by(touch.other).is_solid() ? field[beside(cell, side)] : 0;
        const double area = body.face(touch).area;
        return area > 0 ? body.cross(touch, field[cell], theirs, values).flow / area : 0;
      };
      flux[cell] = map->kind(index).is_solid() ? (inward(2 * axis) - inward(2 * axis + 1)) / 2
                                               : std::numeric_limits<double>::quiet_NaN();
    }
  });
}

}  // namespace gridkiln::conduction
