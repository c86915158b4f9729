// Finds what a body's cells make of its regions and surfaces that was probably not meant.
#include <atomic>
#include <set>
#include <tuple>

#include "kernels/conduction/body.hpp"

namespace gridkiln::conduction {
namespace {

/// In cells. A slanting layer any thinner has gaps, or cells that touch only at their corners.
constexpr double kLeastThickness = 1.5;

/// Calls `visit(cell, index)` for the region's cells that still have its code, in every `stride`th row, while
/// it returns true.
template <class Visit>
void for_each_left(const Body& body, const Region& region, Code code, std::int64_t stride, Visit visit) {
  const RegionView cells = region.view();
  const Box box = overlap(region.box, Box::of(body.layout().grid)).value_or(Box{});
  for (std::int64_t row = 0; row < box.rows(); row += stride) {
    for (Cell cell = box.start_of_row(row); cell.x < box.end(0); ++cell.x) {
      const int index = body.layout().index(cell);
      if (body.map()[index] == code && cells.has(cell) && !visit(cell, index)) return;
    }
  }
}

/// By its volume over its curved area. Flat faces do not count, since one cell between them is enough.
bool is_thin(const Body& body, const Area& area, Code code) {
  constexpr std::int64_t kAmpleRows = 500;
  const Layout& layout = body.layout();
  double cells = 0;
  double faces = 0;
  for_each_left(body, area.cells, code, area.cells.box.rows() / kAmpleRows | 1, [&](Cell cell, int index) {
    ++cells;
    for (int side = 0; side < layout.sides(); ++side) {
      const Code other = body.map()[index + layout.offset(side)];
      const double share = other != code && other >= layout.sides() ? area.share(cell, side) : 1;
      faces += share < 1 ? share : 0;
    }
    return true;
  });
  return 2 * cells < kLeastThickness * faces;
}

}  // namespace

void Body::inspect_regions(const Problem& problem) {
  for (std::size_t number = 0; number < problem.regions.size(); ++number) {
    const auto& [area, fillings] = problem.regions[number];
    if (const auto& labels = area.labels) {
      std::vector<std::atomic<bool>> is_used(fillings.size() + 1);
      const Box whole = Box::of(layout_.grid);
      for_each_row(whole, [&](Cell first) {
        std::vector<std::uint16_t> room;
        for (const std::uint16_t label :
             std::span(labels->read(whole.offset_of(first), whole.width, room), whole.width)) {
          if (!is_used[label]) is_used[label] = true;
        }
      });
      for (std::size_t filling = 0; filling < fillings.size(); ++filling) {
        if (!is_used[filling + 1]) diagnostics_.unused_labels.emplace_back(number, filling);
      }
      continue;
    }
    const Code code = code_of(fillings[0]);
    bool is_hidden = true;
    for_each_left(*this, area.cells, code, 1,
                  [&](Cell /*cell*/, int /*index*/) { return is_hidden = false; });
    if (is_hidden) diagnostics_.hidden_regions.push_back(number);
    if (area.share && is_thin(*this, area, code)) diagnostics_.thin_regions.push_back(number);
  }
}

/// A condition is often given to more sides than need it, so one face with it is enough.
void Body::inspect_surfaces() {
  std::vector<bool> is_touched(surfaces_.size());
  for (const Contact contact : contacts_) {
    const Kind& outside = kind(contact.cell + layout_.offset(contact.side));
    if (!outside.is_solid()) is_touched[outside.surface] = true;
  }
  const auto condition = [&](int number) {
    const Condition& own = surfaces_[number];
    const Curve& radiant = own.surroundings ? own.surroundings->radiant_ambient : own.value;
    return std::tie(own.kind, own.h, own.value.points(), radiant.points());
  };
  std::set<decltype(condition(0))> seen;
  for (const bool touched : {true, false}) {
    for (int number = 0; number < std::ssize(surfaces_); ++number) {
      if (is_touched[number] != touched || surfaces_[number].kind == ConditionKind::insulated) continue;
      if (seen.insert(condition(number)).second && !touched) diagnostics_.idle_surfaces.push_back(number);
    }
  }
}

/// A held temperature is that of the cells' centres, so the heat first crosses half a cell of their material.
void Body::inspect_held_heaters(const Problem& problem) {
  std::vector<double> losses(problem.heaters.size());  // of conductance, beyond half
  for (const Contact contact : contacts_) {
    const Kind& own = kind(contact.cell);
    const Kind& held = kind(contact.cell + layout_.offset(contact.side));
    if (own.role != Role::free || !held.is_solid()) continue;
    const Face crossed = face(contact.cell, contact.side);
    const double resistance = face(contact.cell + layout_.offset(contact.side), contact.side ^ 1).resistance;
    const int axis = contact.side / 2;
    const double if_alike = resistance * held.conductivity[axis] / own.conductivity[axis];
    losses[sources_[held.source].heater] +=
        0.5 / (crossed.resistance + if_alike) - 1 / (crossed.resistance + resistance);
  }
  for (std::size_t number = 0; number < losses.size(); ++number) {
    if (losses[number] > 0) diagnostics_.insulating_heaters.push_back(number);
  }
}

}  // namespace gridkiln::conduction
