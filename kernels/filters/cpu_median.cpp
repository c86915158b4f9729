// Each tile's values are sorted once, and a window is then a set of ranks: a bit for each. Going down a
// column, the median is found a few words from the last one, by counting bits.
#include <algorithm>
#include <bit>
#include <numeric>

#include "kernels/filters/cpu_ranks.hpp"
#include "kernels/filters/tiles.hpp"

namespace gridkiln::filters {
namespace {

constexpr int kWordBits = 64;

/// The place of the set bit that has `below` others below it.
int select_bit(std::uint64_t word, int below) {
  int place = 0;
  for (int half = kWordBits / 2; half > 0; half /= 2) {
    const int lower = std::popcount(word >> place & ((std::uint64_t{1} << half) - 1));
    const int is_above = -static_cast<int>(lower <= below);
    below -= lower & is_above;
    place += half & is_above;
  }
  return place;
}

/// One thread's memory, reused from tile to tile.
class MedianTiles {
 public:
  MedianTiles(const PlaneView& plane, int radius, Border border, const PlaneView& result)
      : plane_(plane), result_(result), radius_(radius), border_(border) {}

  void filter(const Rect& tile) {
    load({tile.x - radius_, tile.y - radius_, tile.width + 2 * radius_, tile.height + 2 * radius_});
    sort();
    mark_columns(tile.width);
    slide(tile);
  }

 private:
  struct Entry {
    std::uint32_t key;  // above the tile's least
    std::uint32_t place;
  };

  void load(const Rect& box) {
    pitch_ = box.width;
    values_.resize(std::size_t{1} * box.width * box.height);
    for (int y = 0; y < box.height; ++y)
      copy_row_with_border(&values_[std::size_t{1} * y * pitch_], plane_, box.x, box.y + y, pitch_, border_);
    std::int32_t least = INT32_MAX;
    std::int32_t greatest = INT32_MIN;
    for (const float value : values_) {
      least = smaller(least, order_key(value));
      greatest = larger(greatest, order_key(value));
    }
    const auto above_least = [&](std::int32_t key) { return std::bit_cast<std::uint32_t>(key) - least; };
    key_bits_ = static_cast<int>(std::bit_width(above_least(greatest)));
    sorted_.resize(values_.size());
    for (std::size_t at = 0; at < values_.size(); ++at)
      sorted_[at] = {above_least(order_key(values_[at])), static_cast<std::uint32_t>(at)};
  }

  /// By radix, with as few digits as the tile's range needs.
  void sort() {
    const int digits = divide_up(key_bits_, sorted_.size() > 8192 ? 11 : 9);
    spare_.resize(sorted_.size());
    for (int digit = 0; digit < digits; ++digit) {
      const int bits = divide_up(key_bits_, digits);
      const auto bucket = [&](Entry entry) { return entry.key >> digit * bits & ((1U << bits) - 1); };
      starts_.assign(std::size_t{1} << bits, 0);
      for (const Entry entry : sorted_) ++starts_[bucket(entry)];
      std::exclusive_scan(starts_.begin(), starts_.end(), starts_.begin(), std::size_t{0});
      for (const Entry entry : sorted_) spare_[starts_[bucket(entry)]++] = entry;
      sorted_.swap(spare_);
    }
    ranks_.resize(sorted_.size());
    for (std::size_t rank = 0; rank < sorted_.size(); ++rank) ranks_[sorted_[rank].place] = rank;
  }

  void toggle(std::uint64_t* set, std::size_t first, std::size_t end, std::size_t step) const {
    for (std::size_t at = first; at < end; at += step)
      set[ranks_[at] / kWordBits] ^= std::uint64_t{1} << ranks_[at] % kWordBits;
  }

  void mark_columns(int count) {
    words_ = divide_up<std::size_t>(ranks_.size(), kWordBits);
    in_columns_.resize(words_ * count);
    std::uint64_t* set = in_columns_.data();
    std::fill_n(set, words_, 0);
    for (int x = 0; x <= 2 * radius_; ++x) toggle(set, x, ranks_.size(), pitch_);
    for (int x = 1; x < count; ++x) {
      set = std::copy_n(set, words_, set + words_) - words_;
      toggle(set, x - 1, ranks_.size(), pitch_);
      toggle(set, x + 2 * radius_, ranks_.size(), pitch_);
    }
  }

  /// Row `y` of the loaded values enters or leaves every column's window.
  template <int Change>
  void move_row(int y, int count) {
    const std::size_t first = std::size_t{1} * y * pitch_;
    toggle(in_rows_.data(), first, first + pitch_, 1);
    const std::uint32_t* const pivots = pivots_.data();
    int* const below = below_.data();
    for (int dx = 0; dx <= 2 * radius_; ++dx) {
      const std::uint32_t* const ranks = &ranks_[first + dx];
      GK_INDEPENDENT_ITERATIONS
      for (int x = 0; x < count; ++x) below[x] += ranks[x] < pivots[x] ? Change : 0;
    }
  }

  void slide(const Rect& tile) {
    const int middle = 2 * radius_ * (radius_ + 1);
    in_rows_.assign(words_, 0);
    toggle(in_rows_.data(), 0, std::size_t{2} * radius_ * pitch_, 1);
    pivots_.assign(tile.width, 0);
    below_.assign(tile.width, 0);
    for (int y = 0; y < tile.height; ++y) {
      move_row<1>(y + 2 * radius_, tile.width);
      float* const out = result_.cells + (tile.y + y) * result_.pitch + tile.x;
      for (int x = 0; x < tile.width; ++x) {
        const auto window = [&](std::size_t word) { return in_columns_[x * words_ + word] & in_rows_[word]; };
        std::size_t word = pivots_[x] / kWordBits;
        int below = below_[x];
        while (below > middle) below -= std::popcount(window(--word));
        while (below + std::popcount(window(word)) <= middle) below += std::popcount(window(word++));
        pivots_[x] = word * kWordBits;
        below_[x] = below;
        out[x] = canonical(values_[sorted_[pivots_[x] + select_bit(window(word), middle - below)].place]);
      }
      move_row<-1>(y, tile.width);
    }
  }

  PlaneView plane_;
  PlaneView result_;
  int radius_;
  Border border_;

  // The tile with its margin.
  int pitch_ = 0;
  std::vector<float> values_;
  std::vector<std::uint32_t> ranks_;
  int key_bits_ = 0;
  std::vector<Entry> sorted_;
  std::vector<Entry> spare_;
  std::vector<std::size_t> starts_;

  // Sets of ranks. A window has those that lie both in its columns and in the present rows.
  std::size_t words_ = 0;
  std::vector<std::uint64_t> in_columns_;
  std::vector<std::uint64_t> in_rows_;

  // For each column: the first rank of the word with the last median, and how many in the window are lower.
  std::vector<std::uint32_t> pivots_;
  std::vector<int> below_;
};

GK_VECTORISED void filter_tile(MedianTiles& tiles, const Rect& tile) { tiles.filter(tile); }

}  // namespace

Plane cpu_median(Workspace& workspace, const PlaneView& plane, int radius, Border border) {
  // A larger tile sorts less of its margin again, but spreads a window's ranks over more words.
  const ImageSize tile{radius <= 8 ? 32 : 64, std::clamp(4 * radius, 32, 256)};
  const int across = divide_up(plane.size.width, tile.width);
  Plane result = workspace.new_plane(plane.size);
  parallel_ranges(std::int64_t{across} * divide_up(plane.size.height, tile.height), 4,
                  [&](std::int64_t begin, std::int64_t end) {
                    MedianTiles tiles(plane, radius, border, result.view);
                    for (std::int64_t index = begin; index < end; ++index) {
                      const int x = static_cast<int>(index % across) * tile.width;
                      const int y = static_cast<int>(index / across) * tile.height;
                      filter_tile(tiles, {x, y, smaller(tile.width, plane.size.width - x),
                                          smaller(tile.height, plane.size.height - y)});
                    }
                  });
  return result;
}

}  // namespace gridkiln::filters
