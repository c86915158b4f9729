#include "runner/jobs/simulation/field.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <span>

#include "kernels/device/parallel.hpp"
#include "kernels/device/stream.hpp"
#include "runner/base/system/resources.hpp"

namespace gridkiln {
namespace {

constexpr std::int64_t kSlabBytes = 32 << 20;
constexpr std::int64_t kBlockCells = 1 << 16;

struct BlockSum {
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  double sum = 0;
  std::int64_t count = 0;
};

/// Sums each block of cells in order, and then the blocks in order.
template <class Real>
FieldSummary summarise_scaled(const Field& field, double scale) {
  std::vector<BlockSum> blocks(divide_up(field.grid().cells(), kBlockCells));
  field.for_each_block(kBlockCells, [&](std::int64_t number, std::string_view bytes) {
    BlockSum part;
    for (const double cell :
         std::span(reinterpret_cast<const Real*>(bytes.data()), bytes.size() / sizeof(Real))) {
      if (!std::isnan(cell))
        part = {std::min(part.min, cell), std::max(part.max, cell), part.sum + cell * scale, part.count + 1};
    }
    blocks[number] = part;
  });
  BlockSum whole;
  for (const BlockSum& part : blocks)
    whole = {std::min(whole.min, part.min), std::max(whole.max, part.max), whole.sum + part.sum,
             whole.count + part.count};
  if (whole.count == 0) return {};
  return {std::isfinite(whole.sum), whole.min, whole.max,
          std::clamp(whole.sum / static_cast<double>(whole.count) / scale, whole.min, whole.max)};
}

template <class Real>
GK_VECTORISED bool are_finite(const Real* cells, std::int64_t count, bool has_holes) {
  unsigned infinite = 0;
  unsigned undefined = 0;
  for (std::int64_t at = 0; at < count; ++at) {
    infinite |= std::abs(cells[at]) > std::numeric_limits<Real>::max() ? 1U : 0U;
    undefined |= std::isnan(cells[at]) ? 1U : 0U;
  }
  return infinite == 0 && (undefined == 0 || has_holes);
}

void copy_cells(const Slab& from, const Slab& to) {
  const std::size_t row = to.box.width * cell_bytes(to.precision);
  Stream({}).copy_rows(to.cells, row, from.cells, row, row, static_cast<int>(to.box.rows()));
}

}  // namespace

void Field::make_room(std::size_t bytes) const {
  if (room_ && room_->bytes() >= bytes) return;
  room_.reset();
  room_ = std::make_shared<Memory>(place_, bytes);
}

int Field::slab_thickness() const {
  return static_cast<int>(
      divide_up<std::int64_t>(kSlabBytes, cells_in_layer() * static_cast<int>(cell_bytes(precision_))));
}

Slab Field::read(int begin, int end) const {
  const Box box = Box::of(grid_).with(axis(), std::max(begin, 0), std::min(end, grid_[axis()]));
  const std::size_t layer = cells_in_layer() * cell_bytes(precision_);
  if (!fill_) return {box, precision_, static_cast<char*>(room_->data()) + box.begin(axis()) * layer};
  make_room(box.cells() * cell_bytes(precision_));
  const Slab slab{box, precision_, room_->data()};
  fill_(slab);
  return slab;
}

std::string_view Field::bytes(std::int64_t first, std::int64_t end) const {
  const std::int64_t layer = cells_in_layer();
  const Slab slab = read(static_cast<int>(first / layer), static_cast<int>(divide_up(end, layer)));
  return slab.bytes().substr(first % layer * cell_bytes(precision_), (end - first) * cell_bytes(precision_));
}

std::vector<Box> Field::slabs(int unit) const {
  const int length = grid_[axis()];
  const int thickness = round_up(slab_thickness(), unit);
  std::vector<Box> all;
  for (int begin = 0; begin < length; begin += thickness)
    all.push_back(Box::of(grid_).with(axis(), begin, std::min(length, begin + thickness)));
  return all;
}

void Field::for_each_block(std::int64_t cells,
                           const std::function<void(std::int64_t, std::string_view)>& use) const {
  const std::int64_t blocks = divide_up(grid_.cells(), cells);
  const std::int64_t at_once =
      !fill_ ? blocks
             : std::max<std::int64_t>(thread_count(), divide_up(slab_thickness() * cells_in_layer(), cells));
  const std::size_t size = cells * cell_bytes(precision_);
  for (std::int64_t first = 0; first < blocks; first += at_once) {
    const std::string_view run = bytes(first * cells, std::min(grid_.cells(), (first + at_once) * cells));
    parallel_for(std::min(at_once, blocks - first),
                 [&](std::int64_t block) { use(first + block, run.substr(block * size, size)); });
  }
}

void Field::copy_to(const Slab& slab) const {
  if (fill_) return fill_(slab);
  copy_cells(read(slab.box), slab);
}

Field Field::buffered(int parts) const {
  const int length = grid_[axis()];
  const int thickness = std::min(length, std::max(slab_thickness(), divide_up(length, parts)));
  require_host_memory(size() / length * thickness);
  if (thickness == length) {
    Field all(grid_, precision_);
    copy_to(all.whole());
    return all;
  }
  const auto fill = [thickness,
                     shared = std::make_shared<std::pair<Field, Slab>>(*this, Slab{})](const Slab& slab) {
    auto& [source, kept] = *shared;
    const int axis = source.axis();
    for (int first = slab.box.begin(axis) / thickness * thickness; first < slab.box.end(axis);
         first += thickness) {
      if (kept.cells == nullptr || kept.box.begin(axis) != first) {
        kept = {};  // in case the read fails
        kept = source.read(first, first + thickness);
      }
      const Box both = overlap(kept.box, slab.box).value();
      copy_cells(kept.part(both), slab.part(both));
    }
  };
  return {grid_, precision_, fill};
}

Field Field::slice(Slice slice) const {
  if (!grid_.is_volume()) return *this;
  Field plane(slice.size(grid_), precision_);
  const Box layer = Box::of(grid_).with(slice.axis, slice.index, slice.index + 1);
  plane.whole().visit([&]<class Real>(BoxView<Real> to) {
    for (const Box& slab : slabs()) {
      const std::optional<Box> part = overlap(slab, layer);
      if (!part) continue;
      const BoxView<Real> from = read(*part).as<Real>();
      for_each_row(*part, [&](Cell cell) {
        for (; cell.x < part->end(0); ++cell.x) to[{cell[slice.across()], cell[slice.down()]}] = from[cell];
      });
    }
  });
  return plane;
}

FieldSummary summarise(const Field& field) {
  const auto scaled =
      field.precision() == Precision::float32 ? summarise_scaled<float> : summarise_scaled<double>;
  const FieldSummary plain = scaled(field, 1);
  // Finite cells can still have a sum that is not.
  return plain.is_finite ? plain : scaled(field, 0x1p-64);
}

bool is_finite(std::string_view cells, Precision precision, bool has_holes) {
  std::atomic<bool> finite = true;
  const auto check = [&]<class Real>(const Real* first) {
    parallel_ranges(static_cast<std::int64_t>(cells.size() / sizeof(Real)), 4 * kBlockCells,
                    [&](std::int64_t begin, std::int64_t end) {
                      if (!are_finite(first + begin, end - begin, has_holes)) finite = false;
                    });
  };
  precision == Precision::float32 ? check(reinterpret_cast<const float*>(cells.data()))
                                  : check(reinterpret_cast<const double*>(cells.data()));
  return finite;
}

}  // namespace gridkiln
