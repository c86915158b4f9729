// Gives each cell of a Body its kind.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <set>

#include "kernels/conduction/body.hpp"

namespace gridkiln::conduction {
namespace {

/// Calls `change(cell, value)` for a region's cells within a box, with the value that lies `offset` from
/// each.
template <class T, class Change>
void repaint(CellMap<T>& map, const Layout& layout, const Region& region, const Box& within, int offset,
             const Change& change) {
  const std::optional<Box> part = overlap(region.box, within);
  if (!part) return;
  for_each_row(*part, [&, cells = region.view()](Cell cell) {
    map.edit(layout.index(cell) + offset, part->width, [&](T* value) {
      for (const int end = part->end(0); cell.x < end; ++cell.x, ++value) {
        if (cells.has(cell)) change(cell, *value);
      }
    });
  });
}

}  // namespace

void require_few_kinds(std::size_t count) {
  if (count <= kMostCellKinds) return;
  throw std::runtime_error(
      "there are more than 32,764 different materials, counting each again for every heater that lies on it; "
      "round their properties, or join heaters with a mask");
}

Code Body::surface_code(int surface, double share) {
  const auto [found, is_new] = surface_codes_.emplace(std::pair{surface, share}, kinds_.size());
  if (!is_new) return found->second;
  if (kinds_.size() == kMostKinds || surface >= kMostKinds)
    throw std::runtime_error(
        "there are too many different surfaces; give those with one condition the same name");
  const Condition& condition = surfaces_[surface];
  const bool is_exposed = is_nonlinear_ && condition.kind == ConditionKind::convection;
  kinds_.push_back({.resistance = is_exposed ? HUGE_VAL : condition.resistance(unit_area_ * share),
                    .source = surface_sources_[surface],
                    .role = condition.fixes_temperature() ? Role::fixed : Role::inflow,
                    .surface = static_cast<std::int16_t>(surface),
                    .share = share});
  materials_.emplace_back();
  return found->second;
}

Code Body::solid_code(const Material& material, int source) {
  const auto [found, is_new] = solid_codes_.emplace(std::pair{material, source}, kinds_.size());
  if (!is_new) return found->second;
  require_few_kinds(kinds_.size() + 1 - (kMostKinds - kMostCellKinds));
  const double depth = layout_.grid.is_volume() ? cell_ : 1;
  const double capacity = material.capacity * cell_ * cell_ * depth;
  const double conductance = material.conductivity[0] * depth;
  Kind& kind = kinds_.emplace_back(Kind{conductance, is_cubic_ ? 0.5 / conductance : 0, capacity,
                                        capacity > 0 ? 1 / capacity : 0, source,
                                        sources_[source].is_temperature ? Role::fixed : Role::free});
  for (int axis = 0; axis < 3; ++axis) {
    kind.conductivity[axis] = material.conductivity[axis];
    kind.half_resistivity[axis] = 0.5 / material.conductivity[axis];
  }
  materials_.push_back(material);
  return found->second;
}

Code Body::code_of(const Filling& filling) {
  const auto* material = std::get_if<Material>(&filling);
  return material != nullptr ? solid_code(*material, 0) : surface_code(std::get<int>(filling));
}

/// A side's kind has the side's number. The padding of a row counts as its right edge.
void Body::paint_edges() {
  const GridSize grid = layout_.grid;
  for (int side = 0; side < layout_.sides(); ++side) surface_code(side);
  const int beyond = grid.is_volume() ? 1 : 0;
  for_each_row({-1, -1, grid.width + 2, grid.height + 2, -beyond, grid.layers() + 2 * beyond},
               [&](Cell first) {
                 const Side side = first.z < 0                ? kFront
                                   : first.z == grid.layers() ? kBack
                                   : first.y < 0              ? kTop
                                   : first.y == grid.height   ? kBottom
                                                              : kRight;
                 codes_.edit(layout_.index(first), static_cast<int>(layout_.pitch), [&](Code* row) {
                   std::fill(row + (side == kRight ? grid.width + 1 : 0), row + layout_.pitch, side);
                   if (side == kRight) row[0] = kLeft;
                 });
               });
}

/// `owners`, unless null, gets for each cell the number from 1 of the last region that covers it.
void Body::paint_regions(const Problem& problem, CellMap<int>* owners) {
  const Box whole = Box::of(layout_.grid);
  const Code base = code_of(problem.filling);
  for_each_row(whole, [&](Cell first) {
    codes_.edit(layout_.index(first), whole.width, [&](Code* row) { std::fill_n(row, whole.width, base); });
    if (owners != nullptr)
      owners->edit(layout_.index(first), whole.width, [&](int* row) { std::fill_n(row, whole.width, 0); });
  });
  for (int number = 0; const auto& [area, fillings] : problem.regions) {
    std::vector<Code> codes;
    codes.reserve(fillings.size());
    for (const Filling& filling : fillings) codes.push_back(code_of(filling));
    const auto label_of = [&whole, labels = area.labels.get()](Cell cell) {
      return labels != nullptr ? (*labels)[whole.offset_of(cell)] : 1;
    };
    repaint(codes_, layout_, area.cells, whole, 0, [&](Cell cell, Code& code) {
      if (const int label = label_of(cell); label != 0) code = codes[label - 1];
    });
    ++number;
    if (owners == nullptr) continue;
    repaint(*owners, layout_, area.cells, whole, 0, [&](Cell cell, int& owner) {
      if (label_of(cell) != 0) owner = number;
    });
  }
}

void Body::paint_part(const EdgePart<Area>& part, std::size_t number) {
  const int axis = part.side / 2;
  const int at = part.side % 2 == 0 ? 0 : layout_.grid[axis] - 1;
  const Code code = surface_code(part.surface);
  std::atomic<bool> has_face = false;
  const Box edge = Box::of(layout_.grid).with(axis, at, at + 1);
  repaint(codes_, layout_, part.place.cells, edge, layout_.offset(part.side), [&](Cell cell, Code& ghost) {
    ghost = code;
    if (!has_face && kind(layout_.index(cell)).is_solid()) has_face = true;
  });
  if (!has_face)
    throw BadGeometry(BadGeometry::List::parts, number,
                      "this part covers no solid cell that lies on its edge");
}

void Body::paint_heater(const Heater<Area>& heater, std::size_t number) {
  const Region& region = heater.place.cells;
  const bool adds = heater.kind == HeaterKind::power;
  const bool is_held = heater.kind == HeaterKind::temperature;
  has_held_cells_ |= is_held;
  // Only the materials that lie under the heater get a kind with it.
  std::vector<std::atomic<bool>> is_heated(kinds_.size());
  std::vector<double> volumes(adds ? region.box.rows() : 0);
  region.for_each_cell(region.box, [&](Cell cell) {
    const int index = layout_.index(cell);
    if (adds ? kind(index).role != Role::free : !kind(index).is_solid()) return;
    if (!is_heated[codes_[index]]) is_heated[codes_[index]] = true;
    if (adds) volumes[region.box.offset_of(cell) / region.box.width] += volume(index);
  });
  if (std::ranges::none_of(is_heated, std::identity{})) {
    throw BadGeometry(
        BadGeometry::List::heaters, number,
        adds ? "this heater covers no solid cell that is free to warm" : "this heater covers no solid cell");
  }
  const double covered = std::accumulate(volumes.begin(), volumes.end(), 0.0);
  std::map<int, int> sources;  // by the one that it adds to
  std::vector<Code> heated(is_heated.size());
  std::set<int> replaced;
  for (std::size_t code = 0; code < heated.size(); ++code) {
    heated[code] = static_cast<Code>(code);
    if (!is_heated[code]) continue;
    replaced.insert(kinds_[code].source);
    const auto [found, is_new] = sources.emplace(adds ? kinds_[code].source : 0, sources_.size());
    if (is_new) {
      sources_.push_back({adds ? sources_[found->first].curve.plus(heater.value, 1 / covered) : heater.value,
                          is_held ? 1 : unit_volume_, is_held});
      sources_.back().heater = number;
    }
    heated[code] = solid_code(Material(materials_[code]), found->second);
  }
  // One of 0 cuts a hole into the others, and that is likely meant.
  const double peak = heater.kind == HeaterKind::power_density ? heater.value.peak() : 0;
  const auto is_stronger = [&](int source) {
    return !sources_[source].is_temperature && sources_[source].curve.peak() > peak;
  };
  if (peak > 0 && std::ranges::any_of(replaced, is_stronger))
    diagnostics_.weakening_heaters.push_back(number);
  repaint(codes_, layout_, region, region.box, 0, [&](Cell /*cell*/, Code& code) { code = heated[code]; });
}

/// A face belongs to the later of its two cells' regions, whose outline it is. The faces of one cell of air
/// take their mean share, which is rounded so that a surface needs few kinds.
void Body::share_curved_faces(const Problem& problem, const CellMap<int>& owners) {
  const auto steps = static_cast<double>(std::clamp<std::size_t>(kMostKinds / 2 / surfaces_.size(), 8, 512));
  const Box whole = Box::of(layout_.grid);
  const auto share_of = [&](Cell cell, int index) {
    double staircase = 0;
    double smooth = 0;
    for (int side = 0; side < layout_.sides(); ++side) {
      const int other = index + layout_.offset(side);
      if (!kind(other).is_solid()) continue;
      const auto& share = problem.regions[std::max(owners[index], owners[other]) - 1].place.share;
      const double area = face(other, side ^ 1).area;
      staircase += area;
      smooth += share ? area * share(cell, side) : area;
    }
    return staircase > 0 ? std::max(std::round(steps * smooth / staircase), 1.0) / steps : 1;
  };
  std::vector<std::vector<std::pair<int, double>>> rows(whole.rows());
  for_each_row(whole, [&](Cell cell) {
    for (auto& row = rows[whole.offset_of(cell) / whole.width]; cell.x < whole.width; ++cell.x) {
      const int index = layout_.index(cell);
      if (kind(index).is_solid() || kind(index).surface + 1 == std::ssize(surfaces_)) continue;
      if (const double share = share_of(cell, index); share < 1) row.emplace_back(index, share);
    }
  });
  for (const auto& row : rows) {
    if (row.empty()) continue;
    codes_.edit(row[0].first, row.back().first - row[0].first + 1, [&](Code* first) {
      for (const auto& [index, share] : row)
        first[index - row[0].first] = surface_code(kind(index).surface, share);
    });
  }
}

}  // namespace gridkiln::conduction
