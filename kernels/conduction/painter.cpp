#include "kernels/conduction/painter.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

namespace gridkiln::conduction {

void require_few_kinds(std::size_t count) {
  if (count <= kMostCellKinds) return;
  throw std::runtime_error(
      "there are more than 32,764 different materials, counting each again for every heater that lies on it; "
      "round their properties, or join heaters with a mask");
}

/// A side's kind has the side's number.
Body::Painter::Painter(Body& body, const Problem& problem)
    : body_(body),
      problem_(problem),
      layout_(body.layout_),
      part_has_face_(problem.parts.size()),
      heater_order_(problem.heaters.size()),
      heatings_(problem.heaters.size()) {
  for (int side = 0; side < layout_.sides(); ++side) surface_code(side);
  base_code_ = code_of(problem.filling);
  for (const FilledRegion<Area>& region : problem.regions) {
    std::vector<Code>& codes = region_codes_.emplace_back();
    for (const Filling& filling : region.fillings) codes.push_back(code_of(filling));
  }
  std::iota(heater_order_.begin(), heater_order_.end(), 0);
  std::ranges::stable_partition(
      heater_order_, [&](std::size_t number) { return problem.heaters[number].kind != HeaterKind::power; });
  body.source_order_.resize(body.sources_.size());
  std::iota(body.source_order_.begin(), body.source_order_.end(), 0);
}

Code Body::Painter::surface_code(int surface, double share) {
  const auto [found, is_new] = surface_codes_.emplace(std::pair{surface, share}, body_.kinds_.size());
  if (!is_new) return found->second;
  if (body_.kinds_.size() == kMostKinds || surface >= kMostKinds)
    throw std::runtime_error(
        "there are too many different surfaces; give those with one condition the same name");
  const Condition& condition = body_.surfaces_[surface];
  const bool is_exposed = body_.is_nonlinear_ && condition.kind == ConditionKind::convection;
  body_.kinds_.push_back(
      {.resistance = is_exposed ? HUGE_VAL : condition.resistance(body_.unit_area_ * share),
       .source = body_.surface_sources_[surface],
       .role = condition.fixes_temperature() ? Role::fixed : Role::inflow,
       .surface = static_cast<std::int16_t>(surface),
       .share = share});
  body_.materials_.emplace_back();
  return found->second;
}

Code Body::Painter::solid_code(const Material& material, int source) {
  const auto [found, is_new] = solid_codes_.emplace(std::pair{material, source}, body_.kinds_.size());
  if (!is_new) return found->second;
  require_few_kinds(body_.kinds_.size() + 1 - (kMostKinds - kMostCellKinds));
  const double depth = layout_.grid.is_volume() ? body_.cell_ : 1;
  const double capacity = material.capacity * body_.cell_ * body_.cell_ * depth;
  const double conductance = material.conductivity[0] * depth;
  Kind& kind = body_.kinds_.emplace_back(
      Kind{conductance, body_.is_cubic_ ? 0.5 / conductance : 0, capacity, capacity > 0 ? 1 / capacity : 0,
           source, body_.sources_[source].is_temperature ? Role::fixed : Role::free});
  for (int axis = 0; axis < 3; ++axis) {
    kind.conductivity[axis] = material.conductivity[axis];
    kind.half_resistivity[axis] = 0.5 / material.conductivity[axis];
  }
  body_.materials_.push_back(material);
  return found->second;
}

Code Body::Painter::code_of(const Filling& filling) {
  const auto* material = std::get_if<Material>(&filling);
  return material != nullptr ? solid_code(*material, 0) : surface_code(std::get<int>(filling));
}

std::shared_ptr<const CellMap> Body::Painter::repaint(const Box& slab) {
  const std::size_t known = body_.kinds_.size();
  std::shared_ptr<const CellMap> map = paint(slab, nullptr);
  if (body_.kinds_.size() != known)
    throw std::runtime_error("a mask or a label image changed while it was read");
  return map;
}

/// The cells that border on the slab get their kinds too, and the shares of curved faces look one further.
std::shared_ptr<const CellMap> Body::Painter::paint(const Box& slab, Inspection* inspection) {
  const bool has_curves = !body_.curved_boxes_.empty();
  const int margin = has_curves ? 2 : 1;
  const auto map = std::make_shared<CellMap>(layout_, body_.kinds_.data(), slab, margin);
  const Box painted = map->widened(margin);
  const auto owners = has_curves ? std::make_unique_for_overwrite<int[]>(painted.cells()) : nullptr;
  const bool is_new = inspection != nullptr;
  paint_edges(*map, painted);
  paint_regions(*map, painted, owners.get());
  for (std::size_t number = 0; is_new && number < region_codes_.size(); ++number)
    inspection->add_region(*map, number, region_codes_[number]);
  for (std::size_t number = 0; number < problem_.parts.size(); ++number) paint_part(*map, painted, number);
  for (const std::size_t number : heater_order_) paint_heater(*map, painted, number, is_new);
  if (const int axis = layout_.slab_axis(); is_new && slab.end(axis) == layout_.grid[axis]) {
    if (const auto bare = std::find(part_has_face_.begin(), part_has_face_.end(), false);
        bare != part_has_face_.end())
      throw BadGeometry(BadGeometry::List::parts, bare - part_has_face_.begin(),
                        "this part covers no solid cell that lies on its edge");
    complete_heaters();
  }
  if (problem_.is_steady && (problem_.has_holes() || !problem_.parts.empty())) remove_floating(*map);
  if (has_curves) share_curved_faces(*map, {painted, owners.get()});
  map->mark_plain();
  return map;
}

/// The padding of a row counts as its right edge.
void Body::Painter::paint_edges(CellMap& map, const Box& painted) const {
  const GridSize grid = layout_.grid;
  Box ghosted = painted;
  for (int axis = 0; axis < grid.dimensions(); ++axis)
    ghosted = ghosted.with(axis, painted.begin(axis) - 1, painted.end(axis) + 1);
  for_each_row(ghosted, [&](Cell first) {
    const Side side = first.z < 0                ? kFront
                      : first.z == grid.layers() ? kBack
                      : first.y < 0              ? kTop
                      : first.y == grid.height   ? kBottom
                                                 : kRight;
    Code* const row = &map[layout_.index(first)];
    std::fill(row + (side == kRight ? grid.width + 1 : 0), row + layout_.pitch, side);
    if (side == kRight) row[0] = kLeft;
  });
}

/// `owners`, unless null, gets for each painted cell the number from 1 of the last region that covers it.
void Body::Painter::paint_regions(CellMap& map, const Box& painted, int* owners) const {
  for_each_row(painted, [&](Cell first) {
    std::fill_n(&map[layout_.index(first)], painted.width, base_code_);
    if (owners != nullptr) std::fill_n(owners + painted.offset_of(first), painted.width, 0);
  });
  for (int number = 0; number < std::ssize(region_codes_); ++number) {
    const Area& area = problem_.regions[number].place;
    const std::optional<Region> region = area.cells.within(painted);
    if (!region) continue;
    const Box part = overlap(region->box, painted).value();
    const LabelRows labels = area.labels ? area.labels(painted) : nullptr;
    for_each_row(part, [&, cells = region->view(), codes = region_codes_[number].data()](Cell cell) {
      const std::uint16_t* const row = labels ? labels(cell) : nullptr;
      Code* code = &map[layout_.index(cell)];
      for (const int end = part.end(0); cell.x < end; ++cell.x, ++code) {
        const int label = row != nullptr ? row[cell.x] : cells.has(cell) ? 1 : 0;
        if (label == 0) continue;
        *code = codes[label - 1];
        if (owners != nullptr) owners[painted.offset_of(cell)] = number + 1;
      }
    });
  }
}

void Body::Painter::paint_part(CellMap& map, const Box& painted, std::size_t number) {
  const EdgePart<Area>& part = problem_.parts[number];
  const int axis = part.side / 2;
  const int at = part.side % 2 == 0 ? 0 : layout_.grid[axis] - 1;
  const Code code = surface_code(part.surface);
  const std::optional<Box> edge = overlap(painted, painted.with(axis, at, at + 1));
  if (!edge) return;
  std::atomic<bool> has_face = false;
  part.place.cells.for_each_cell(*edge, [&](Cell cell) {
    const int index = layout_.index(cell);
    map[index + layout_.offset(part.side)] = code;
    if (!has_face && map.kind(index).is_solid()) has_face = true;
  });
  if (has_face) part_has_face_[number] = true;
}

void Body::Painter::paint_heater(CellMap& map, const Box& painted, std::size_t number, bool is_new) {
  const Heater<Area>& heater = problem_.heaters[number];
  const std::optional<Region> region = heater.place.cells.within(painted);
  if (!region) return;
  Heating& heating = heatings_[number];
  const bool adds = heater.kind == HeaterKind::power;
  const bool is_held = heater.kind == HeaterKind::temperature;
  // Only the materials that lie under the heater get a kind with it.
  std::vector<std::atomic<bool>> is_heated(body_.kinds_.size());
  const Box measured = adds && is_new ? overlap(region->box, map.box()).value_or(Box{}) : Box{};
  std::vector<double> volumes(measured.rows());
  region->for_each_cell(painted, [&](Cell cell) {
    const int index = layout_.index(cell);
    if (adds ? map.kind(index).role != Role::free : !map.kind(index).is_solid()) return;
    if (!is_heated[map[index]]) is_heated[map[index]] = true;
    if (measured.has(cell)) volumes[measured.offset_of(cell) / measured.width] += body_.volume(index);
  });
  heating.covered = std::accumulate(volumes.begin(), volumes.end(), heating.covered);
  std::vector<Code> heated(is_heated.size());
  for (std::size_t code = 0; code < heated.size(); ++code) {
    heated[code] = static_cast<Code>(code);
    if (!is_heated[code]) continue;
    const int under = body_.kinds_[code].source;
    heating.replaced.insert(under);
    const auto [found, is_added] = heating.sources.emplace(adds ? under : 0, body_.sources_.size());
    if (is_added)
      body_.sources_.push_back(
          {.scale = is_held ? 1 : body_.unit_volume_, .is_temperature = is_held, .heater = number});
    heated[code] = solid_code(Material(body_.materials_[code]), found->second);
  }
  region->for_each_cell(painted, [&](Cell cell) {
    Code& code = map[layout_.index(cell)];
    code = heated[code];
  });
}

/// Their sources are summed heater by heater, and those of one in the order of the ones that they add to.
void Body::Painter::complete_heaters() {
  std::vector<Source>& sources = body_.sources_;
  std::vector<int>& order = body_.source_order_;
  std::vector<int> places = order;  // in that order, by source
  places.resize(sources.size());
  for (const std::size_t number : heater_order_) {
    const Heater<Area>& heater = problem_.heaters[number];
    const Heating& heating = heatings_[number];
    const bool adds = heater.kind == HeaterKind::power;
    if (heating.sources.empty()) {
      throw BadGeometry(BadGeometry::List::heaters, number,
                        adds ? "this heater covers no solid cell that is free to warm"
                             : "this heater covers no solid cell");
    }
    body_.has_held_cells_ |= heater.kind == HeaterKind::temperature;
    std::vector<std::pair<int, int>> own(heating.sources.begin(), heating.sources.end());
    std::ranges::sort(own, {}, [&](const auto& pair) { return places[pair.first]; });
    for (const auto& [under, source] : own) {
      sources[source].curve =
          adds ? sources[under].curve.plus(heater.value, 1 / heating.covered) : heater.value;
      places[source] = static_cast<int>(order.size());
      order.push_back(source);
    }
    // One of 0 cuts a hole into the others, and that is likely meant.
    const double peak = heater.kind == HeaterKind::power_density ? heater.value.peak() : 0;
    const auto is_stronger = [&](int source) {
      return !sources[source].is_temperature && sources[source].curve.peak() > peak;
    };
    if (peak > 0 && std::ranges::any_of(heating.replaced, is_stronger))
      body_.diagnostics_.weakening_heaters.push_back(number);
  }
}

/// A face belongs to the later of its two cells' regions, whose outline it is. The faces of one cell of air
/// take their mean share, which is rounded so that a surface needs few kinds.
void Body::Painter::share_curved_faces(CellMap& map, BoxView<const int> owners) {
  const std::size_t surfaces = body_.surfaces_.size();
  const auto steps = static_cast<double>(std::clamp<std::size_t>(kMostKinds / 2 / surfaces, 8, 512));
  const auto share_of = [&](Cell cell, int index) {
    double staircase = 0;
    double smooth = 0;
    for (int side = 0; side < layout_.sides(); ++side) {
      const int other = index + layout_.offset(side);
      if (!map.kind(other).is_solid()) continue;
      const auto& share =
          problem_.regions[std::max(owners[cell], owners[beside(cell, side)]) - 1].place.share;
      const double area = body_.face(map.touch(other, side ^ 1)).area;
      staircase += area;
      smooth += share ? area * share(cell, side) : area;
    }
    return staircase > 0 ? std::max(std::round(steps * smooth / staircase), 1.0) / steps : 1;
  };
  const Box box = map.widened(1);
  std::vector<std::vector<std::pair<int, double>>> rows(box.rows());
  for_each_row(box, [&](Cell cell) {
    for (auto& row = rows[box.offset_of(cell) / box.width]; cell.x < box.width; ++cell.x) {
      const int index = layout_.index(cell);
      if (map.kind(index).is_solid() || std::cmp_equal(map.kind(index).surface + 1, surfaces)) continue;
      if (const double share = share_of(cell, index); share < 1) row.emplace_back(index, share);
    }
  });
  for (const auto& row : rows) {
    for (const auto& [index, share] : row) map[index] = surface_code(map.kind(index).surface, share);
  }
}

}  // namespace gridkiln::conduction
