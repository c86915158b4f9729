#include "runner/jobs/simulation/start.hpp"

#include <algorithm>
#include <cmath>

#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/crash_guard.hpp"
#include "runner/jobs/simulation/grid_image.hpp"
#include "runner/jobs/simulation/start_file/missing_cells.hpp"
#include "runner/jobs/simulation/start_file/start_file.hpp"

namespace gridkiln {
namespace {

/// Output `index` of the SplitMix64 generator that starts at `seed`, as a fraction in [0, 1).
double noise_fraction(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27U) * 0x94d049bb133111ebU;
  return static_cast<double>(static_cast<std::int64_t>((bits ^ bits >> 31U) >> 11U)) * 0x1p-53;
}

/// `value_at` takes a cell's number.
template <class ValueAt>
Field computed_field(const SimulationSettings& settings, ValueAt value_at) {
  const auto fill = [value_at, whole = Box::of(settings.grid)](const Slab& slab) {
    const std::int64_t first = whole.offset_of(slab.box.start_of_row(0));
    slab.visit([&]<class Real>(BoxView<Real> view) {
      parallel_ranges(slab.box.cells(), 1 << 16, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t index = begin; index < end; ++index)
          view.cells[index] = static_cast<Real>(value_at(first + index));
      });
    });
  };
  return {settings.grid, settings.precision, fill};
}

/// With `keeps`, it is decoded only once.
Field read_start_image(const std::string& path, const SimulationSettings& settings, int parts, bool keeps) {
  GridImage image(path, settings.grid, parts);
  const bool is_extruded = image.is_extruded();  // then its page is kept anyway
  const Box stored = image.stored_cells();
  Field field = image_field(std::move(image), settings.precision);
  if (keeps && !is_extruded) field = field.buffered(1);
  const Field checked = field;  // with a room of its own, which is then freed
  MissingCells missing(settings.grid);
  for (const Box& box : is_extruded ? std::vector{stored} : field.slabs()) {
    const Slab slab = checked.read(box);
    if (is_finite(slab, settings.has_holes)) continue;
    slab.visit([&](auto cells) {
      for (std::int64_t row = 0; row < box.rows(); ++row) {
        for (Cell cell = box.start_of_row(row); cell.x < box.width; ++cell.x) {
          if (std::isinf(cells[cell])) missing.add(cell, "is infinite in the job's precision");
          if (std::isnan(cells[cell]) && !settings.has_holes)
            missing.add(cell, "is NaN or its no-data value");
        }
      }
    });
  }
  missing.require_none("it");
  return field;
}

Field read_start_file(const std::string& path, const SimulationSettings& settings, int parts) {
  const CrashGuard guard(path);
  return is_hdf5_start(path) ? read_hdf5_start(path, settings, parts)
                             : read_start_image(path, settings, parts, parts == 1);
}

/// A job that goes on in its own folder reads a copy, which planning has not checked again.
Start start_from_file(const std::string& name, const std::string& copy, const SimulationSettings& settings,
                      int parts) {
  try {
    Field field = read_start_file(copy, settings, parts);
    const FieldSummary summary = summarise(Field(field));  // a copy, whose room is then freed
    if (!summary.is_finite)
      throw std::runtime_error("it holds temperatures that are not finite in the job's precision");
    return {std::move(field), {summary.min, summary.max}};
  } catch (const OutOfMemory&) {
    throw;
  } catch (const FileError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot use {} as the start: {}", display_path(name), error.what()));
  }
}

Start background(const SimulationSettings& settings, const FileNamer& locate, int parts) {
  if (const auto* value = std::get_if<double>(&settings.initial))
    return {computed_field(settings, [given = *value](std::int64_t /*index*/) { return given; }),
            {*value, *value}};
  if (const auto* noise = std::get_if<Noise>(&settings.initial)) {
    return {computed_field(settings,
                           [given = *noise](std::int64_t index) {
                             return given.min + (given.max - given.min) * noise_fraction(given.seed, index);
                           }),
            {noise->min, noise->max}};
  }
  const std::string& path = std::get<LocatedPath>(settings.initial).path;
  return start_from_file(path, locate(path), settings, parts);
}

}  // namespace

void check_start_file(const std::string& path, const SimulationSettings& settings, int parts) {
  const CrashGuard guard(path);
  if (is_hdf5_start(path)) return check_hdf5_start(path, settings);
  read_start_image(path, settings, parts, false);
}

Start make_start(const SimulationSettings& settings, RegionMaker& regions, const FileNamer& locate,
                 int parts) {
  Start plain = background(settings, locate, parts);
  std::vector<std::pair<LazyRegion, double>> patches;
  for (const auto& [shape, temperature] : settings.initial_regions) {
    patches.emplace_back(regions(shape, settings.mesh(), locate, parts), temperature);
    plain.range = {std::min(plain.range[0], temperature), std::max(plain.range[1], temperature)};
  }
  auto paint = [under = std::move(plain.field), patches = std::move(patches)](const Slab& slab) {
    under.copy_to(slab);
    slab.visit([&]<class Real>(BoxView<Real> view) {
      for (const auto& patch : patches)
        patch.first.for_each_cell(slab.box, [&](Cell cell) { view[cell] = static_cast<Real>(patch.second); });
    });
  };
  return {{settings.grid, settings.precision, std::move(paint)}, plain.range};
}

}  // namespace gridkiln
