#include "kernels/conduction/body.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gridkiln::conduction {

std::vector<Interval> intervals_of(GridSize grid, const Spacing& spacing, int axis) {
  if (axis >= grid.dimensions()) return {{.measure = 1}};
  const bool is_radius = axis == 0 && spacing.inner_radius;
  std::vector<Interval> all(grid[axis] + 2);
  double radius = spacing.inner_radius.value_or(0);
  for (int index = 0; index <= grid[axis]; ++index) {
    const double width = index < grid[axis] ? spacing.width(axis, index) : 0;
    const double face = is_radius ? 2 * std::numbers::pi * radius : 1;
    all[index + 1] = {width, is_radius ? (face + std::numbers::pi * width) * width : width, face,
                      2 * face / (all[index].width + width)};
    radius += width;
  }
  return all;
}

Body::Body(const Problem& problem, Storage storage)
    : layout_(problem.grid),
      is_cubic_(problem.is_cubic()),
      is_nonlinear_(problem.is_nonlinear()),
      kelvins_at_zero_(problem.kelvins_at_zero),
      spacing_(problem.spacing),
      beams_(problem.beams),
      codes_(layout_.cells(), static_cast<int>(layout_.pitch), problem.is_steady ? Storage::flat : storage),
      surfaces_(problem.surfaces),
      sources_(1) {
  if (is_cubic_) {
    cell_ = problem.spacing.width(0, 0);
    unit_area_ = problem.grid.is_volume() ? cell_ * cell_ : cell_;
    unit_volume_ = unit_area_ * cell_;
  }
  for (int axis = 0; axis < 3 && !is_cubic_; ++axis)
    std::ranges::copy(intervals_of(problem.grid, problem.spacing, axis), std::back_inserter(intervals_));
  kinds_.reserve(kMostKinds);  // so that they stay where the stencil looks; untouched pages cost nothing
  stencil_ = stencil_over(codes_.data(), kinds_.data(), intervals_.data());
  surfaces_.emplace_back();
  for (const Condition& surface : surfaces_) add_sources(surface);

  const bool has_holes = problem.has_holes();
  for (const FilledRegion<Area>& region : problem.regions) {
    if (has_holes && region.place.share) curved_boxes_.push_back(region.place.cells.box);
  }
  std::optional<CellMap<int>> owners;
  if (!curved_boxes_.empty()) owners.emplace(layout_.cells(), static_cast<int>(layout_.pitch), storage);
  paint_edges();
  paint_regions(problem, owners ? &*owners : nullptr);
  inspect_regions(problem);
  for (std::size_t number = 0; number < problem.parts.size(); ++number)
    paint_part(problem.parts[number], number);
  for (const bool adds : {false, true}) {
    for (std::size_t number = 0; number < problem.heaters.size(); ++number) {
      if ((problem.heaters[number].kind == HeaterKind::power) == adds)
        paint_heater(problem.heaters[number], number);
    }
  }
  if (problem.is_steady && (has_holes || !problem.parts.empty())) remove_floating(problem);
  if (owners) share_curved_faces(problem, *owners);
  add_laws(problem);
  survey();
  inspect_surfaces();
  inspect_held_heaters(problem);
  if (empty_cells_ < problem.grid.cells()) return;
  throw BadGeometry(
      BadGeometry::List::none, 0,
      floating_cells_ > 0
          ? "nothing fixes the temperature: no solid touches a surface with a temperature or convection"
          : "no cell is solid: surfaces and holes fill the whole grid");
}

void Body::add_sources(const Condition& surface) {
  const bool is_open = surface.kind != ConditionKind::insulated;
  surface_sources_.push_back(is_open ? static_cast<int>(sources_.size()) : 0);
  if (is_open)
    sources_.push_back({surface.value, surface.fixes_temperature() ? 1 : unit_area_,
                        surface.fixes_temperature(), 0, surface.from_flux});
  if (!is_nonlinear_ || surface.kind != ConditionKind::convection) return;
  radiates_ |= surface.radiates();
  // In the order of Exposure.
  const Surroundings around = surface.surroundings.value_or(Surroundings{Curve(surface.h)});
  sources_.push_back({.curve = around.h, .scale = unit_area_, .is_coefficient = true});
  sources_.push_back({around.flux, unit_area_});
  sources_.push_back(
      {.curve = around.emissivity, .scale = kStefanBoltzmann * unit_area_, .is_coefficient = true});
  sources_.push_back({around.radiant_ambient, 1, true});
}

void Body::add_laws(const Problem& problem) {
  pieces_.emplace_back();  // for constant properties
  std::vector<Law> varying;
  for (const Variation& variation : problem.variations) {
    varying.push_back({static_cast<int>(pieces_.size()), static_cast<int>(variation.pieces.size())});
    pieces_.insert(pieces_.end(), variation.pieces.begin(), variation.pieces.end());
  }
  for (const Material& material : materials_)
    laws_.push_back(material.variation == kConstant ? Law{} : varying[material.variation]);
}

AnyStencil Body::stencil_over(const Code* codes, const Kind* kinds, const Interval* intervals) const {
  const GridSize grid = layout_.grid;
  const auto pitch = static_cast<int>(layout_.pitch);
  const auto layer = static_cast<int>(layout_.layer);
  if (is_cubic_ && grid.is_volume()) return Stencil<CubicCells<3>>{codes, kinds, pitch, layer};
  if (is_cubic_) return SquareStencil{codes, kinds, pitch, layer};
  const Interval* down = intervals + grid.width + 2;
  return Stencil<GradedCells>{
      codes, kinds, pitch, layer, {{intervals, down, down + grid.height + 2}, grid.is_volume()}};
}

/// Marks the plain cells, lists the contacts, and counts the powered cells and the empty ones.
void Body::survey() {
  struct Row {
    std::vector<Contact> contacts;
    std::vector<std::pair<int, double>> powered;  // runs of one source
    int empty = 0;
  };
  const Box box = Box::of(layout_.grid);
  const int sides = layout_.sides();
  std::vector<Row> rows(box.rows());
  const auto survey_row = [&](Cell first, Code* codes) {
    Row& row = rows[box.offset_of(first) / box.width];
    const int begin = layout_.index(first);
    std::array<std::vector<Code>, kMostSides> rooms;
    std::array<const Code*, kMostSides> beside{codes - 1, codes + 1, codes, codes, codes, codes};
    for (int side = kTop; side < sides; ++side)
      beside[side] = codes_.read(begin + layout_.offset(side), box.width, rooms[side]);
    for (int x = 0; x < box.width; ++x) {
      const Code code = codes[x];
      const Kind& own = kinds_[code];
      const bool is_free = own.role == Role::free;
      if (!own.is_solid()) {
        ++row.empty;
        continue;
      }
      if (is_free && own.source != 0) {
        if (row.powered.empty() || row.powered.back().first != own.source)
          row.powered.emplace_back(own.source, 0);
        row.powered.back().second += is_cubic_ ? 1 : volume(begin + x);
      }
      int differences = 0;
      for (const Code* others : beside) differences |= kind_of(others[x]) ^ code;
      if (differences == 0 && is_free) codes[x] = code | kPlain;
      for (int side = 0; differences != 0 && side < sides; ++side) {
        const Kind& other = kinds_[kind_of(beside[side][x])];
        if (other.role != Role::free && other.source != 0 && (is_free || !other.is_solid()))
          row.contacts.push_back({begin + x, side});
      }
    }
  };
  // A row is marked while its neighbours are not.
  for (const int parity : {0, 1}) {
    for_each_row(box, [&](Cell first) {
      if ((first.y + first.z) % 2 == parity)
        codes_.edit(layout_.index(first) - 1, box.width + 2,
                    [&](Code* ghost) { survey_row(first, ghost + 1); });
    });
  }
  for (const Row& row : rows) {
    contacts_.insert(contacts_.end(), row.contacts.begin(), row.contacts.end());
    for (const auto& [source, amount] : row.powered) sources_[source].powered += amount;
    empty_cells_ += row.empty;
  }
}

double Body::volume(int index) const {
  return is_cubic_ ? unit_volume_ : std::get<Stencil<GradedCells>>(stencil_).at(index).volume();
}

Face Body::face(int index, int side) const {
  if (is_cubic_) return {unit_area_, kind(index).resistance};
  const GradedCells here = std::get<Stencil<GradedCells>>(stencil_).at(index);
  const double area = here.area(side);  // 0 on the axis, where no heat flows
  return {area,
          area > 0 ? kind(index).half_resistivity[side / 2] * here.intervals[side / 2]->width / area : 0};
}

bool Body::is_near_a_curve(Cell cell) const {
  const Box around{cell.x - 1, cell.y - 1, 3, 3, cell.z - 1, 3};
  return std::ranges::any_of(curved_boxes_, [&](const Box& box) { return overlap(box, around).has_value(); });
}

/// Calls `use` with a stencil in which cell 1 is that at `index`, and has that neighbour on every side.
/// With layers of one cell, cell 1 lies at z 1, so the geometry starts a layer earlier.
template <class Use>
auto Body::at_face(int index, int side, Use use) const {
  const Code other = codes_[index + layout_.offset(side)];
  const std::array codes{other, codes_[index], other};
  return std::visit(
      [&]<class Geometry>(const Stencil<Geometry>& whole) {
        return use(NonlinearStencil<Geometry>{{codes.data(), whole.kinds, 1, 1, whole.at(index).moved(2, -1)},
                                              laws()});
      },
      stencil_);
}

Crossing Body::cross(int index, int side, double own, double theirs, const double* values) const {
  return at_face(index, side, [&](const auto& face) -> Crossing {
    const auto here = face.cells.at(1);
    if (is_nonlinear_) return face.cross(1, here, face.centre(1, own), side, theirs, values);
    const Kind& cell = face.cells.kind(1);
    const Kind& other = face.cells.kind(0);
    const double link = here.link(cell, other, side);
    return {contact_flow(here, cell, own, other, side, other.is_solid() ? theirs : values[other.source]),
            link, link};
  });
}

Exchange Body::exchange(Contact contact, double own, const double* values) const {
  return at_face(contact.cell, contact.side, [&, near = Contact{1, contact.side}](const auto& face) {
    return is_nonlinear_ ? exchange_of(face.cells, near, face.contact_flow(near, own, values))
                         : exchange_at(face.cells, near, own, values);
  });
}

double Body::face_temperature(int index, int side, double own, double flow) const {
  const double rise = flow * face(index, side).resistance;
  Blend potential{&piece_at(index, own), 0, 1};
  return is_nonlinear_ ? temperature_after(potential, own, rise) : own + rise;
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
    const double power = sources_[source].powered * values[source];
    total += {0, power, std::abs(power)};
  }
  return total;
}

std::optional<double> Body::surrounding_temperature(const double* values) const {
  std::optional<double> first;  // measured from this, so that equal temperatures give theirs exactly
  double weights = 0;
  double weighted = 0;
  for (const Contact contact : contacts_) {
    const Kind& outside = kind(contact.cell + layout_.offset(contact.side));
    if (kind(contact.cell).role != Role::free || outside.role != Role::fixed) continue;
    const double* given = values + outside.source;
    const bool is_exposed = is_nonlinear_ && !outside.is_solid() && outside.resistance != 0;
    const double ambient = is_exposed && given[kEmission] > 0 ? given[kRadiantAmbient] : *given;
    if (!first) first = ambient;
    const double weight = cross(contact.cell, contact.side, ambient, ambient, values).own_slope;
    weights += weight;
    weighted += weight * (ambient - *first);
  }
  return first ? std::optional(*first + (weights > 0 ? weighted / weights : 0)) : std::nullopt;
}

void Body::hold(BoxView<double> field, const double* values) const {
  if (is_all_free()) return;
  for_each_row(field.box, [&](Cell first) {
    double* cell = &field[first];
    for (int index = layout_.index(first), end = index + field.box.width; index < end; ++index, ++cell) {
      const Kind& own = kind(index);
      if (own.role != Role::free)
        *cell = own.is_solid() ? values[own.source] : std::numeric_limits<double>::quiet_NaN();
      if (own.role == Role::free && std::isnan(*cell)) *cell = std::numeric_limits<double>::infinity();
    }
  });
}

}  // namespace gridkiln::conduction
