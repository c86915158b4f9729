#include "kernels/conduction/inspection.hpp"

#include <set>
#include <tuple>

namespace gridkiln::conduction {

Inspection::Inspection(const Body& body, const Problem& problem)
    : body_(body),
      problem_(problem),
      remains_(problem.regions.size()),
      is_touched_(body.surfaces().size()),
      losses_(problem.heaters.size()) {
  for (std::size_t number = 0; number < remains_.size(); ++number)
    remains_[number].is_listed = std::vector<std::atomic<bool>>(problem.regions[number].fillings.size() + 1);
}

void Inspection::add_labels(const Box& slab, const Area& area, Remains& remains) const {
  for_each_row(slab, [&, labels = area.labels(slab)](Cell first) {
    for (const std::uint16_t label : std::span(labels(first), slab.width)) {
      if (!remains.is_listed[label]) remains.is_listed[label] = true;
    }
  });
}

/// Flat faces do not count, since one cell between them is enough.
void Inspection::add_curved_faces(const CellMap& map, const Area& area, Cell cell, Remains& remains) const {
  const int sides = body_.layout().sides();
  ++remains.sampled_cells;
  for (int side = 0; side < sides; ++side) {
    const Touch touch = map.touch(body_.layout().index(cell), side);
    const double share = touch.other != touch.own && touch.other >= sides ? area.share(cell, side) : 1;
    remains.curved_faces += share < 1 ? share : 0;
  }
}

void Inspection::add_region(const CellMap& map, std::size_t number, std::span<const Code> codes) {
  constexpr std::int64_t kAmpleRows = 500;
  const Area& area = problem_.regions[number].place;
  Remains& remains = remains_[number];
  if (area.labels) return add_labels(map.box(), area, remains);
  if (remains.has_cells && !area.share) return;
  const std::optional<Region> region = area.cells.within(map.box());
  if (!region) return;
  const RegionView cells = region->view();
  const Box& whole = area.cells.box();
  const Box part = overlap(whole, map.box()).value();
  const std::int64_t rows_before = whole.offset_of(part.start_of_row(0)) / whole.width;
  for (std::int64_t row = 0; row < part.rows(); ++row) {
    const bool is_sampled = area.share && (rows_before + row) % (whole.rows() / kAmpleRows | 1) == 0;
    for (Cell cell = part.start_of_row(row); cell.x < part.end(0) && (is_sampled || !remains.has_cells);
         ++cell.x) {
      if (map[body_.layout().index(cell)] != codes[0] || !cells.has(cell)) continue;
      remains.has_cells = true;
      if (is_sampled) add_curved_faces(map, area, cell, remains);
    }
  }
}

/// A held temperature is that of the cells' centres, so the heat first crosses half a cell of their material.
void Inspection::add_contact(const Touch& contact) {
  const Kind& own = body_.kind_by(contact.own);
  const Kind& other = body_.kind_by(contact.other);
  if (!other.is_solid()) {
    is_touched_[other.surface] = true;
    return;
  }
  const double inside = body_.face(contact).resistance;
  const double held = body_
                          .face({contact.cell + body_.layout().offset(contact.side), contact.side ^ 1,
                                 contact.other, contact.own})
                          .resistance;
  const int axis = contact.side / 2;
  const double if_alike = held * other.conductivity[axis] / own.conductivity[axis];
  losses_[body_.sources()[other.source].heater] += 0.5 / (inside + if_alike) - 1 / (inside + held);
}

/// A condition is often given to more sides than need it, so one face with it is enough.
std::vector<int> Inspection::idle_surfaces() const {
  const std::vector<Condition>& surfaces = body_.surfaces();
  const auto condition = [&](int number) {
    const Condition& own = surfaces[number];
    const Curve& radiant = own.surroundings ? own.surroundings->radiant_ambient : own.value;
    return std::tie(own.kind, own.h, own.value.points(), radiant.points());
  };
  std::set<decltype(condition(0))> seen;
  std::vector<int> idle;
  for (const bool touched : {true, false}) {
    for (int number = 0; number < std::ssize(surfaces); ++number) {
      if (is_touched_[number] != touched || surfaces[number].kind == ConditionKind::insulated) continue;
      if (seen.insert(condition(number)).second && !touched) idle.push_back(number);
    }
  }
  return idle;
}

void Inspection::conclude(Diagnostics& found) const {
  // In cells, by volume over curved area. A slanting layer any thinner has gaps, or cells that touch only at
  // their corners.
  constexpr double kLeastThickness = 1.5;
  for (std::size_t number = 0; number < remains_.size(); ++number) {
    const Remains& remains = remains_[number];
    const auto& [area, fillings] = problem_.regions[number];
    for (std::size_t filling = 0; area.labels && filling < fillings.size(); ++filling) {
      if (!remains.is_listed[filling + 1]) found.unused_labels.emplace_back(number, filling);
    }
    if (!area.labels && !remains.has_cells) found.hidden_regions.push_back(number);
    if (2 * remains.sampled_cells < kLeastThickness * remains.curved_faces)
      found.thin_regions.push_back(number);
  }
  found.idle_surfaces = idle_surfaces();
  for (std::size_t number = 0; number < losses_.size(); ++number) {
    if (losses_[number] > 0) found.insulating_heaters.push_back(number);
  }
}

}  // namespace gridkiln::conduction
