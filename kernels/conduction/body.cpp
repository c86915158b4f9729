#include "kernels/conduction/body.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/conduction/painter.hpp"

namespace gridkiln::conduction {
namespace {

/// Thick enough to be worth the margins that are painted with it, but no thicker than half a part.
int thickness_for(GridSize grid, int parts) {
  constexpr std::int64_t kSlabCells = 1 << 22;
  constexpr int kFewestLayers = 4;
  const int layers = grid[grid.dimensions() - 1];
  const auto filling = static_cast<int>(kSlabCells / (grid.cells() / layers));
  return std::min(std::max(filling, kFewestLayers), divide_up(layers, 2 * parts));
}

}  // namespace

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

Body::Body(const Problem& problem, int parts)
    : layout_(problem.grid),
      is_cubic_(problem.is_cubic()),
      is_nonlinear_(problem.is_nonlinear()),
      kelvins_at_zero_(problem.kelvins_at_zero),
      spacing_(problem.spacing),
      beams_(problem.beams),
      surfaces_(problem.surfaces),
      sources_(1),
      slab_thickness_(thickness_for(problem.grid, parts)) {
  if (is_cubic_) {
    cell_ = problem.spacing.width(0, 0);
    unit_area_ = problem.grid.is_volume() ? cell_ * cell_ : cell_;
    unit_volume_ = unit_area_ * cell_;
  }
  for (int axis = 0; axis < 3 && !is_cubic_; ++axis)
    std::ranges::copy(intervals_of(problem.grid, problem.spacing, axis), std::back_inserter(intervals_));
  kinds_.reserve(kMostKinds);  // so that they stay where the stencil looks; untouched pages cost nothing
  stencil_ = stencil_over(nullptr, kinds_.data(), intervals_.data());
  surfaces_.emplace_back();
  for (const Condition& surface : surfaces_) add_sources(surface);

  const bool has_holes = problem.has_holes();
  for (const FilledRegion<Area>& region : problem.regions) {
    if (has_holes && region.place.share) curved_boxes_.push_back(region.place.cells.box());
  }
  // Whether solid floats shows only in the whole.
  const bool stays_whole = parts == 1 || problem.is_steady;
  const int layers = problem.grid[layout_.slab_axis()];
  const int thickness = stays_whole ? layers : slab_thickness_;
  painter_ = std::make_unique<Painter>(*this, problem);
  Inspection inspection(*this, problem);
  for (int first = 0; first < layers; first += thickness) {
    map_.reset();
    map_ = painter_->explore(layout_.slab(first, first + thickness), inspection);
    count_cells(*map_);
    map_->for_each_contact(map_->box(), [&](const Touch& contact) {
      inspection.add_contact(contact);
      if (stays_whole) contacts_.push_back({contact.cell, contact.side});
    });
  }
  add_laws(problem);
  inspection.conclude(diagnostics_);
  if (stays_whole) {
    painter_.reset();
    stencil_ = stencil_over(codes().data(), kinds_.data(), intervals_.data());
  }
  if (empty_cells_ < problem.grid.cells()) return;
  throw BadGeometry(
      BadGeometry::List::none, 0,
      floating_cells_ > 0
          ? "nothing fixes the temperature: no solid touches a surface with a temperature or convection"
          : "no cell is solid: surfaces and holes fill the whole grid");
}

Body::~Body() = default;

std::shared_ptr<const CellMap> Body::cells(const Box& box) const {
  if (is_whole()) return map_;
  const int axis = layout_.slab_axis();
  const int begin = std::clamp(box.begin(axis), 0, layout_.grid[axis] - 1);
  const Box wanted = layout_.slab(begin, std::max(box.end(axis), begin + 1));
  const std::scoped_lock lock(mutex_);
  if (!map_ || overlap(map_->box(), wanted) != wanted) {
    map_.reset();
    map_ = painter_->repaint(layout_.slab(begin, std::max(wanted.end(axis), begin + slab_thickness_)));
  }
  return map_;
}

void Body::for_each_slab(int begin, int end,
                         const std::function<void(const Box&, const CellMap&)>& use) const {
  for (int first = begin; first < end; first += slab_thickness_) {
    const Box slab = layout_.slab(first, std::min(end, first + slab_thickness_));
    use(slab, *cells(slab));
  }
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

/// The powered ones and the empty ones.
void Body::count_cells(const CellMap& map) {
  struct Row {
    std::vector<std::pair<int, double>> powered;  // runs of one source
    int empty = 0;
  };
  const Box& box = map.box();
  std::vector<Row> rows(box.rows());
  for_each_row(box, [&](Cell first) {
    Row row;
    for (int index = layout_.index(first), end = index + box.width; index < end; ++index) {
      const Kind& own = map.kind(index);
      row.empty += own.is_solid() ? 0 : 1;
      if (own.role != Role::free || own.source == 0) continue;
      if (row.powered.empty() || row.powered.back().first != own.source)
        row.powered.emplace_back(own.source, 0);
      row.powered.back().second += is_cubic_ ? 1 : volume(index);
    }
    rows[box.offset_of(first) / box.width] = std::move(row);
  });
  for (const Row& row : rows) {
    for (const auto& [source, amount] : row.powered) sources_[source].powered += amount;
    empty_cells_ += row.empty;
  }
}

double Body::volume(int index) const {
  return is_cubic_ ? unit_volume_ : std::get<Stencil<GradedCells>>(stencil_).at(index).volume();
}

Face Body::face(const Touch& touch) const {
  const Kind& own = kind_by(touch.own);
  if (is_cubic_) return {unit_area_, own.resistance};
  const GradedCells here = std::get<Stencil<GradedCells>>(stencil_).at(touch.cell);
  const int axis = touch.side / 2;
  const double area = here.area(touch.side);  // 0 on the axis, where no heat flows
  return {area, area > 0 ? own.half_resistivity[axis] * here.intervals[axis]->width / area : 0};
}

bool Body::is_near_a_curve(Cell cell) const {
  const Box around{cell.x - 1, cell.y - 1, 3, 3, cell.z - 1, 3};
  return std::ranges::any_of(curved_boxes_, [&](const Box& box) { return overlap(box, around).has_value(); });
}

/// Calls `use` with a stencil in which cell 1 is the touch's own, and has the other on every side.
/// With layers of one cell, cell 1 lies at z 1, so the geometry starts a layer earlier.
template <class Use>
auto Body::at_face(const Touch& touch, Use use) const {
  const std::array codes{touch.other, touch.own, touch.other};
  return std::visit(
      [&]<class Geometry>(const Stencil<Geometry>& whole) {
        return use(NonlinearStencil<Geometry>{
            {codes.data(), whole.kinds, 1, 1, whole.at(touch.cell).moved(2, -1)}, laws()});
      },
      stencil_);
}

Crossing Body::cross(const Touch& touch, double own, double theirs, const double* values) const {
  return at_face(touch, [&, side = touch.side](const auto& face) -> Crossing {
    const auto here = face.cells.at(1);
    if (is_nonlinear_) return face.cross(1, here, face.centre(1, own), side, theirs, values);
    const Kind& cell = face.cells.kind(1);
    const Kind& other = face.cells.kind(0);
    const double link = here.link(cell, other, side);
    return {contact_flow(here, cell, own, other, side, other.is_solid() ? theirs : values[other.source]),
            link, link};
  });
}

Exchange Body::exchange(const Touch& contact, double own, const double* values) const {
  return at_face(contact, [&, near = Contact{1, contact.side}](const auto& face) {
    return is_nonlinear_ ? exchange_of(face.cells, near, face.contact_flow(near, own, values))
                         : exchange_at(face.cells, near, own, values);
  });
}

double Body::face_temperature(const Touch& touch, double own, double flow) const {
  const double rise = flow * face(touch).resistance;
  Blend potential{&piece_by(touch.own, own), 0, 1};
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
  for (const int source : source_order_) {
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
    const double weight = cross(map_->touch(contact.cell, contact.side), ambient, ambient, values).own_slope;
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
