#include "runner/jobs/image/streaming/lazy_objects.hpp"

#include <fmt/format.h>
#include <cstring>

#include "kernels/filters/alpha.hpp"
#include "kernels/objects/forest.hpp"
#include "runner/jobs/image/stored_samples.hpp"
#include "runner/jobs/image/streaming/run_spool.hpp"
#include "runner/jobs/image/streaming/shortage.hpp"
#include "runner/jobs/image/streaming/streamer.hpp"

namespace gridkiln {
namespace {

/// The connected regions of a mask that passes by in rows. A run that touches none above it starts a branch.
/// Only the branches stay in memory, and a region's root is its first.
class Regions {
 public:
  /// What a run adds to the weight of its region, which stops at INT_MAX.
  using Weigh = std::function<int(int y, int left, int right)>;

  /// Of the pixels that are set, or else of the others. It looks at the colours from `first` to before `end`.
  struct Kind {
    int first;
    int end;
    bool is_set;
    bool joins_corners;
  };

  Regions(Streamer& streamer, const LazyImage& image, const Kind& kind, const Weigh& weigh)
      : spool_(image.shape.size, streamer.scratch_folder()) {
    const PixelFormat format{image.shape.size};
    const RowSource rows =
        streamer.rows_of(as_pixels(image, format, [&](filters::Workspace& workspace, filters::Image part) {
          part = filters::straight(workspace, std::move(part));
          const auto colours = std::span(part.planes).subspan(kind.first, kind.end - kind.first);
          return download_stored(workspace, {.planes = {objects::mask_of(workspace, colours, {})}},
                                 with_size(format, part.size()));
        }));
    std::vector<RunSpool::Run> above;
    std::vector<RunSpool::Run> runs;
    for (int y = 0; y < format.size.height; ++y, above.swap(runs)) {
      find_runs(rows(y, 1), format.size.width, kind.is_set ? UINT8_MAX : 0, runs);
      join(runs, above, kind.joins_corners ? 1 : 0);
      for (const auto& [left, right, branch] : runs) add_weight(branch, weigh(y, left, right));
      spool_.add_row(runs);
    }
  }

  /// Gives each region a value by its weight, in the order in which the rows first meet them.
  void give_values(const std::function<int(int weight)>& value) {
    const objects::Forest forest{parents_.data()};
    const auto count = static_cast<int>(parents_.size());
    for (int branch = 0; branch < count; ++branch) {
      if (const int root = forest.root_of(branch); root != branch) add_weight(root, values_[branch]);
    }
    for (int branch = 0; branch < count; ++branch) {
      const int root = forest.root_of(branch);
      values_[branch] = root == branch ? value(values_[branch]) : values_[root];
    }
    parents_ = std::vector<int>();
  }

  [[nodiscard]] filters::Plane part(filters::Workspace& workspace, Rect box, float elsewhere) const {
    return upload_plane(workspace, size_of(box), [&](float* cells) {
      std::fill_n(cells, size_of(box).pixels(), elsewhere);
      spool_.paint(box, values_, cells);
    });
  }

 private:
  static void find_runs(const std::uint8_t* row, int width, int wanted, std::vector<RunSpool::Run>& runs) {
    const auto next = [&](int from, int sample) {
      const void* const found = std::memchr(row + from, sample, width - from);
      return found != nullptr ? static_cast<int>(static_cast<const std::uint8_t*>(found) - row) : width;
    };
    runs.clear();
    for (int left = next(0, wanted); left < width; left = next(runs.back().right, wanted))
      runs.push_back({left, next(left, UINT8_MAX - wanted), -1});
  }

  void join(std::span<RunSpool::Run> runs, std::span<const RunSpool::Run> above, int reach) {
    auto first = above.begin();
    for (RunSpool::Run& run : runs) {
      while (first != above.end() && first->right + reach <= run.left) ++first;
      for (auto other = first; other != above.end() && other->left < run.right + reach; ++other) {
        if (run.number < 0) run.number = other->number;
        objects::Forest{parents_.data()}.join(run.number, other->number);
      }
      if (run.number < 0) run.number = new_branch();
    }
  }

  int new_branch() {
    const std::size_t count = parents_.size();
    if (count == INT_MAX)
      throw filters::FilterError("the mask has too many specks to count; smooth it first");
    if (count == parents_.capacity()) {
      const std::size_t more = count + count / 2 + 1024;
      require_memory_for(
          fmt::format("{} specks and branches so far, in the mask of label or fill_holes", count),
          2 * more * sizeof(int));
      parents_.reserve(more);
      values_.reserve(more);
    }
    values_.push_back(0);
    return parents_.emplace_back(static_cast<int>(count));
  }

  void add_weight(int branch, int weight) { values_[branch] += std::min(weight, INT_MAX - values_[branch]); }

  RunSpool spool_;
  std::vector<int> parents_;  // by branch
  std::vector<int> values_;   // likewise; at first their weights
};

}  // namespace

LazyLabels labelled(Streamer& streamer, const LazyImage& image, const objects::Labelling& how) {
  const auto regions = std::make_shared<Regions>(
      streamer, image, Regions::Kind{0, image.shape.colours, true, how.joins_corners},
      [](int /*y*/, int left, int right) { return right - left; });
  int count = 0;
  regions->give_values([&](int area) { return area >= how.min_area ? ++count : 0; });
  objects::require_countable(count);
  return {{{image.shape.size},
           image.placement,
           [regions](TileWork& work, Rect box) {
             return filters::Image{.planes = {regions->part(work.workspace, box, 0)}};
           }},
          count};
}

LazyImage with_holes_filled(Streamer& streamer, const LazyImage& image) {
  const filters::ImageShape shape = image.shape;
  const auto touches_edge = [size = shape.size](int y, int left, int right) {
    return y == 0 || y == size.height - 1 || left == 0 || right == size.width ? 1 : 0;
  };
  const auto gaps = std::make_shared<std::list<Regions>>();
  for (int colour = 0; colour < shape.colours; ++colour) {
    gaps->emplace_back(streamer, image, Regions::Kind{colour, colour + 1, false, false}, touches_edge)
        .give_values([](int touches) { return touches > 0 ? 0 : 1; });
  }
  return {shape, image.placement, [=](TileWork& work, Rect box) {
            filters::Image part = shape.channels > shape.colours
                                      ? filters::straight(work.workspace, image.part(work, box))
                                      : filters::Image{.planes = std::vector<filters::Plane>(shape.colours),
                                                       .colours = shape.colours};
            std::ranges::transform(*gaps, part.planes.begin(),
                                   [&](const Regions& own) { return own.part(work.workspace, box, 1); });
            return part;
          }};
}

objects::Measures measured(Streamer& streamer, const std::optional<LazyLabels>& labels, const LazyKept& of,
                           objects::SampleScale scale) {
  const int count = labels ? labels->count : 1;
  const int channels = of.image.shape.channels;
  require_memory_for(fmt::format("{} objects to measure", count),
                     count * (sizeof(objects::Shape) + channels * sizeof(objects::Moments)));
  objects::Measures found(count, channels);
  // The labels travel as one more channel.
  const auto both = [&](TileWork& work, Rect box) {
    filters::Image part = filters::straight(work.workspace, of.image.part(work, box));
    if (labels) part.planes.push_back(labels->image.part(work, box).planes[0]);
    return part;
  };
  streamer.for_each_band(
      {{of.image.shape.size, channels + (labels ? 1 : 0)}, {}, both}, kMeasuredRows,
      [&](filters::Workspace& workspace, const filters::Image& band, int top) {
        const filters::Image values{.planes = {band.planes.begin(), band.planes.begin() + channels}};
        objects::measure(workspace, labels ? &band.planes.back() : nullptr, values, top, scale, of.hole,
                         found);
      });
  return found;
}

}  // namespace gridkiln
