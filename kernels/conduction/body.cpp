#include "kernels/conduction/body.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <stdexcept>

#include "kernels/device/parallel.hpp"

namespace gridkiln::conduction {
namespace {

template <class Visit>
void for_each_cell(const Region& region, Visit visit) {
  for_each_row(region.box.height, region.box.width,
               [&](int row) { region.for_each_cell_of_row(row, visit); });
}

}  // namespace

void require_few_kinds(std::size_t count) {
  if (count <= kMostCellKinds) return;
  throw std::runtime_error(
      "there are more than 32,764 different materials, counting each again for every heater that lies on it; "
      "round their properties, or join heaters with a mask");
}

Body::Body(const Problem& problem)
    : layout_(problem.grid), codes_(std::make_unique_for_overwrite<Code[]>(layout_.cells())), sources_(1) {
  add_edges(problem);
  paint(problem);
  survey();
}

void Body::add_edges(const Problem& problem) {
  for (const Edge& edge : problem.edges) {
    Kind& ghost = kinds_.emplace_back(Kind{.resistance = edge.resistance(problem.cell),
                                           .role = edge.fixes_temperature() ? Role::fixed : Role::inflow});
    if (edge.kind == EdgeKind::insulated) continue;
    ghost.source = static_cast<int>(sources_.size());
    sources_.push_back({edge.value, edge.fixes_temperature() ? 1 : problem.cell, edge.fixes_temperature()});
  }
}

void Body::paint(const Problem& problem) {
  std::map<std::pair<Material, int>, Code> known;
  std::vector<Material> materials(kEdgeKinds);  // by kind
  const auto code_for = [&](const Material& material, int source) {
    const auto [found, is_new] = known.emplace(std::pair{material, source}, kinds_.size());
    if (!is_new) return found->second;
    require_few_kinds(known.size());
    const double capacity = material.capacity * problem.cell * problem.cell;
    kinds_.push_back({material.conductivity, 0.5 / material.conductivity, capacity,
                      capacity > 0 ? 1 / capacity : 0, source,
                      sources_[source].is_temperature ? Role::fixed : Role::free});
    materials.push_back(material);
    return found->second;
  };

  const GridSize grid = layout_.grid;
  const Code base = code_for(problem.material, 0);
  std::fill_n(&codes_[0], layout_.pitch, kTop);
  std::fill_n(&codes_[layout_.index(-1, grid.height)], layout_.pitch, kBottom);
  for_each_row(grid.height, grid.width, [&](int y) {
    Code* row = &codes_[layout_.index(-1, y)];
    row[0] = kLeft;
    std::fill(std::fill_n(row + 1, grid.width, base), row + layout_.pitch, kRight);
  });
  for (const MaterialRegion<Region>& region : problem.material_regions) {
    const Code code = code_for(region.material, 0);
    for_each_cell(region.area, [&](int x, int y) { codes_[layout_.index(x, y)] = code; });
  }
  for (const Heater<Region>& heater : problem.heaters) {
    sources_.push_back({heater.value, heater.is_held ? 1 : problem.cell * problem.cell, heater.is_held});
    has_held_cells_ |= heater.is_held;
    // Only the materials that lie under the heater get a kind with it.
    std::vector<std::atomic<Code>> heated(kinds_.size());
    for_each_cell(heater.area, [&](int x, int y) {
      std::atomic<Code>& mark = heated[codes_[layout_.index(x, y)]];
      if (mark == 0) mark = 1;
    });
    for (std::size_t kind = 0; kind < heated.size(); ++kind) {
      if (heated[kind] != 0)
        heated[kind] = code_for(Material(materials[kind]), static_cast<int>(sources_.size()) - 1);
    }
    for_each_cell(heater.area,
                  [&](int x, int y) { codes_[layout_.index(x, y)] = heated[codes_[layout_.index(x, y)]]; });
  }
}

/// Marks the plain cells, lists the contacts, and counts the powered cells.
void Body::survey() {
  const GridSize grid = layout_.grid;
  const int pitch = static_cast<int>(layout_.pitch);
  std::vector<std::vector<Contact>> by_row(grid.height);
  std::vector<std::atomic<std::int64_t>> counts(sources_.size());
  const auto survey_row = [&](int y) {
    const int first = layout_.index(0, y);
    for (int index = first, run = 0; index < first + grid.width; ++index) {
      const Code code = codes_[index];
      const Kind& kind = kinds_[code];
      const bool is_free = kind.role == Role::free;
      const auto same = [&](int offset) { return kind_of(codes_[index + offset]) == code; };
      ++run;
      if (!same(1) && is_free && kind.source != 0) counts[kind.source] += run;
      if (!same(1)) run = 0;
      if (same(-1) && same(1) && same(-pitch) && same(pitch)) {
        if (is_free) codes_[index] = code | kPlain;
        continue;
      }
      for (const int offset : {-1, 1, -pitch, pitch}) {
        const int other = kind_of(codes_[index + offset]);
        const bool is_open = kinds_[other].role != Role::free && kinds_[other].source != 0;
        if (is_open && (is_free || other < kEdgeKinds)) by_row[y].push_back({index, index + offset});
      }
    }
  };
  // A row is marked while its neighbours are not.
  for (const int parity : {0, 1})
    for_each_row((grid.height + 1 - parity) / 2, grid.width,
                 [&](int half) { survey_row(2 * half + parity); });
  for (const std::vector<Contact>& row : by_row) contacts_.insert(contacts_.end(), row.begin(), row.end());
  for (std::size_t source = 0; source < sources_.size(); ++source)
    sources_[source].powered_cells = counts[source];
}

std::vector<double> Body::values_at(double time) const { return mean_values(time, time); }

std::vector<double> Body::mean_values(double from, double to) const {
  std::vector<double> values;
  values.reserve(sources_.size());
  for (const Source& source : sources_) values.push_back(source.curve.mean(from, to) * source.scale);
  return values;
}

Exchange Body::power(const double* values) const {
  Exchange total{};
  for (std::size_t source = 0; source < sources_.size(); ++source) {
    const double power = static_cast<double>(sources_[source].powered_cells) * values[source];
    total += {0, power, std::abs(power)};
  }
  return total;
}

std::optional<double> Body::surrounding_temperature(const double* values) const {
  std::optional<double> first;  // measured from this, so that equal temperatures give theirs exactly
  double weights = 0;
  double weighted = 0;
  for (const Contact contact : contacts_) {
    const Kind& cell = stencil().kind(contact.cell);
    const Kind& outside = stencil().kind(contact.outside);
    if (cell.role != Role::free || outside.role != Role::fixed) continue;
    if (!first) first = values[outside.source];
    weights += conductance(cell, outside);
    weighted += conductance(cell, outside) * (values[outside.source] - *first);
  }
  return first ? std::optional(*first + weighted / weights) : std::nullopt;
}

template <class Visit>
void Body::for_each_cell_of_row(std::int64_t y, Visit visit) const {
  const Code* row = &codes_[layout_.index(0, static_cast<int>(y))];
  for (int x = 0; x < layout_.grid.width; ++x) visit(kinds_[kind_of(row[x])], y * layout_.grid.width + x);
}

void Body::hold(double* field, const double* values) const {
  if (!has_held_cells_) return;
  for_each_row(layout_.grid.height, layout_.grid.width, [&](int y) {
    for_each_cell_of_row(y, [&](const Kind& kind, std::int64_t at) {
      if (kind.role == Role::fixed) field[at] = values[kind.source];
    });
  });
}

std::array<double, 4> Body::edge_flows(const double* field, const double* values) const {
  std::array<double, 4> flows{};
  for (const Contact contact : contacts_) {
    const Code side = codes_[contact.outside];
    if (side >= kEdgeKinds) continue;
    flows[side] += exchange_at(stencil(), contact, field[layout_.place_in_grid(contact.cell)], values).edges;
  }
  return flows;
}

std::array<double, 2> Body::stored_heat(const double* before, const double* after) const {
  std::vector<std::array<double, 2>> rows(layout_.grid.height);
  for_each_row(layout_.grid.height, layout_.grid.width, [&](int y) {
    std::array<double, 2> row{};
    for_each_cell_of_row(y, [&](const Kind& kind, std::int64_t at) {
      const double gain = kind.role == Role::free ? kind.capacity * (after[at] - before[at]) : 0;
      row = {row[0] + gain, row[1] + std::abs(gain)};
    });
    rows[y] = row;
  });
  std::array<double, 2> total{};
  for (const auto& [net, gross] : rows) total = {total[0] + net, total[1] + gross};
  return total;
}

}  // namespace gridkiln::conduction
