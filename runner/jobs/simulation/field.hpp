#pragma once

#include <functional>
#include <stdexcept>
#include <string_view>

#include "kernels/device/memory.hpp"
#include "runner/jobs/simulation/settings.hpp"

namespace gridkiln {

/// With a pixel for each cell.
inline ImageSize picture_size(GridSize grid) { return {grid.width, grid.height}; }

/// Some cells on the host, which it does not own.
struct Slab {
  Box box;
  Precision precision = Precision::float32;
  void* cells = nullptr;

  [[nodiscard]] std::string_view bytes() const {
    return {static_cast<const char*>(cells), box.cells() * cell_bytes(precision)};
  }
  /// Some of its rows, or in a volume its layers.
  [[nodiscard]] Slab part(const Box& layers) const {
    return {layers, precision,
            static_cast<char*>(cells) + box.offset_of(layers.start_of_row(0)) * cell_bytes(precision)};
  }
  template <class Real>
  [[nodiscard]] BoxView<Real> as() const {
    return {box, static_cast<Real*>(cells)};
  }

  /// Calls `use` with a BoxView of floats or doubles.
  template <class Use>
  auto visit(Use use) const {
    return precision == Precision::float32 ? use(as<float>()) : use(as<double>());
  }
};

/// Where a field's cells go in a file that exists.
struct FilePlace {
  std::string path;
  std::string label;  // for messages
  std::uint64_t offset = 0;
  std::uint64_t digested_bytes = 0;  // of each block that gets a digest, if any do
};

struct StoredCells {
  bool is_finite = true;
  std::vector<std::string> digests = {};
};

using ByteSink = std::function<void(std::string_view)>;

class Field;

/// What the ranks that a field lies on do with it side by side, which is quicker than reading it.
struct FieldOwners {
  std::function<StoredCells(const Field& field, const FilePlace& place)> store;
  /// As `encode_chunks` compresses it.
  std::function<bool(const Field& field, const ByteSink& take)> deflate;
};

/// A grid of values that may lie on a device or in a file, or be made when they are asked for. It is read in
/// slabs: some whole rows of a plane, or layers of a volume. So the host need not hold it all.
class Field {
 public:
  using Filler = std::function<void(const Slab& slab)>;

  /// Is read by way of a room in `place`, and by one thread at a time.
  Field(GridSize grid, Precision precision, Filler fill, Place place = Place::host)
      : grid_(grid), precision_(precision), fill_(std::move(fill)), place_(place) {}
  /// Lies whole on the host, where its slabs may be written. The cells start uninitialised.
  Field(GridSize grid, Precision precision) : Field(grid, precision, Filler()) { make_room(size()); }
  /// The same in given memory.
  Field(GridSize grid, Precision precision, std::shared_ptr<Memory> cells)
      : grid_(grid), precision_(precision), place_(Place::host), room_(std::move(cells)) {}

  [[nodiscard]] bool lies_on_host() const { return !fill_; }
  [[nodiscard]] GridSize grid() const { return grid_; }
  [[nodiscard]] Precision precision() const { return precision_; }
  [[nodiscard]] std::size_t size() const { return grid_.cells() * cell_bytes(precision_); }

  /// That along which slabs follow each other.
  [[nodiscard]] int axis() const { return grid_.dimensions() - 1; }
  /// The rows or layers in a slab of the usual size.
  [[nodiscard]] int slab_thickness() const;

  /// The rows or layers in a range, clipped to the grid. Valid until the next read.
  [[nodiscard]] Slab read(int begin, int end) const;
  [[nodiscard]] Slab read(const Box& slab, int margin = 0) const {
    return read(slab.begin(axis()) - margin, slab.end(axis()) + margin);
  }
  [[nodiscard]] Slab whole() const { return read(0, grid_[axis()]); }
  /// The same for a range of the cells' numbers.
  [[nodiscard]] std::string_view bytes(std::int64_t first, std::int64_t end) const;

  /// In order, each as thick as a multiple of `unit`.
  [[nodiscard]] std::vector<Box> slabs(int unit = 1) const;
  /// Calls `use(number, bytes)` for each block of that many cells, several at once.
  void for_each_block(std::int64_t cells,
                      const std::function<void(std::int64_t, std::string_view)>& use) const;

  /// Into a slab of the same precision.
  void copy_to(const Slab& slab) const;
  /// The same cells, of which it reads one of `parts` equal parts at a time, or a slab if that is more, and
  /// keeps it. For a field that is dear to read.
  [[nodiscard]] Field buffered(int parts) const;
  /// As a plane. That of a plane shares its cells, as any copy does.
  [[nodiscard]] Field slice(Slice slice) const;

  void set_owners(FieldOwners owners) { owners_ = std::make_shared<FieldOwners>(std::move(owners)); }
  /// Null unless it lies on several ranks.
  [[nodiscard]] const FieldOwners* owners() const { return owners_.get(); }

 private:
  void make_room(std::size_t bytes) const;
  [[nodiscard]] std::int64_t cells_in_layer() const { return grid_.cells() / grid_[axis()]; }

  GridSize grid_;
  Precision precision_;
  Filler fill_;
  std::shared_ptr<const FieldOwners> owners_;
  Place place_;
  mutable std::shared_ptr<Memory> room_;
};

/// Trying again cannot help.
struct NotFinite : std::runtime_error {
  NotFinite(const Axes& axes, std::int64_t found_at)
      : std::runtime_error(
            "the temperatures are not finite at " + axes.moment(found_at) + ": their sums overflow; " +
            (axes.is_physical() ? "check the job's units" : "scale them down, or use precision: float64")),
        state(found_at) {}
  std::int64_t state;
};

/// Of the cells that are not NaN.
struct FieldSummary {
  bool is_finite = true;  // if not, the rest means nothing
  double min = 0;
  double max = 0;
  double mean = 0;
};

/// The same bits for any thread count.
FieldSummary summarise(const Field& field);

/// With holes, NaN counts as finite.
bool is_finite(std::string_view cells, Precision precision, bool has_holes);
inline bool is_finite(const Slab& slab, bool has_holes) {
  return is_finite(slab.bytes(), slab.precision, has_holes);
}

}  // namespace gridkiln
