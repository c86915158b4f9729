#pragma once

#include <algorithm>
#include <mutex>

#include "runner/base/system/resources.hpp"
#include "runner/jobs/simulation/grid_image.hpp"

namespace gridkiln {

/// A mask or labels: an image whose pixels become codes, of which 0 covers nothing. It is decoded when it is
/// asked for, in whole layers or rows of a plane, and keeps only the latest. Thread-safe.
template <class T>
class CodedImage {
 public:
  struct Coding {
    ReadOptions options;
    std::size_t pitch;  // codes in a row
    /// For a part as GridImage gives it, into rows that are 0.
    std::function<void(const Box& part, const Raster& pixels, std::size_t first, T* rows)> convert;
    const char* if_empty;  // the error, once all is read
  };
  struct Codes {
    Box box;
    std::shared_ptr<const std::vector<T>> rows;
  };

  CodedImage(std::string path, GridSize grid, int parts, Coding coding)
      : path_(std::move(path)),
        grid_(grid),
        parts_(parts),
        coding_(std::move(coding)),
        axis_(grid.dimensions() - 1),
        stored_(image().stored_cells()),
        is_extruded_(image().is_extruded()) {
    // All is kept if that takes no more than reading it does.
    if (is_extruded_ || codes_in(stored_) * sizeof(T) <= std::max(kBandBytes, image().held_bytes()))
      read(stored_);
  }

  /// Whether one page serves all layers of a volume. It is then read as the first.
  [[nodiscard]] bool is_extruded() const { return is_extruded_; }

  /// At least the layers that a box reaches. To go back by more than a few starts the file again.
  Codes read(const Box& box) {
    const Box wanted = is_extruded_ ? stored_ : stored_.with(axis_, box.begin(axis_), box.end(axis_));
    const std::scoped_lock lock(mutex_);
    if (overlap(latest_.box, wanted) != wanted) latest_ = decoded(wanted);
    if (latest_.box.end(axis_) == stored_.end(axis_)) image_.reset();
    return latest_;
  }

  /// Throws what reading it would.
  void check() {
    const auto layers = static_cast<int>(divide_up(kBandBytes, codes_in(stored_.with(axis_, 0, 1))));
    for (int first = 0; first < stored_.end(axis_); first += layers)
      read(stored_.with(axis_, first, std::min(first + layers, stored_.end(axis_))));
  }

 private:
  static constexpr std::size_t kBandBytes = 1 << 20;

  GridImage& image() {
    return image_ ? *image_ : image_.emplace(path_, grid_, parts_, coding_.options, kBandBytes);
  }

  [[nodiscard]] std::size_t codes_in(const Box& box) const { return box.rows() * coding_.pitch; }

  /// It takes over what it can of the latest, with a few layers before the wanted ones: slabs overlap.
  Codes decoded(Box box) {
    constexpr int kLayersBehind = 4;
    const std::optional<Box> old =
        latest_.rows && latest_.box.begin(axis_) <= box.begin(axis_) &&
                box.begin(axis_) <= latest_.box.end(axis_)
            ? overlap(latest_.box, box.with(axis_, box.begin(axis_) - kLayersBehind, box.end(axis_)))
            : std::nullopt;
    const Box fresh = box.with(axis_, old ? old->end(axis_) : box.begin(axis_), box.end(axis_));
    if (old) box = box.with(axis_, old->begin(axis_), box.end(axis_));
    require_host_memory(codes_in(box) * sizeof(T));
    std::vector<T> rows(codes_in(box));
    const auto place = [&](const Box& part, const Box& among) {
      return among.offset_of(part.start_of_row(0)) / among.width * coding_.pitch;
    };
    if (old) std::copy_n(&(*latest_.rows)[place(*old, latest_.box)], codes_in(*old), rows.begin());
    image().for_each_part(fresh, [&](const Box& part, const Raster& pixels, std::size_t first) {
      coding_.convert(part, pixels, first, &rows[place(part, box)]);
    });
    has_any_ = has_any_ || std::ranges::any_of(rows, std::identity{});
    if (box.begin(axis_) <= seen_) seen_ = std::max(seen_, box.end(axis_));
    if (!has_any_ && seen_ == stored_.end(axis_)) throw std::runtime_error(coding_.if_empty);
    return {box, std::make_shared<const std::vector<T>>(std::move(rows))};
  }

  std::string path_;
  GridSize grid_;
  int parts_;
  Coding coding_;
  int axis_;
  std::optional<GridImage> image_;  // closed whenever its end is reached
  Box stored_;
  bool is_extruded_;
  std::mutex mutex_;
  Codes latest_;
  int seen_ = 0;  // all layers before this one
  bool has_any_ = false;
};

}  // namespace gridkiln
