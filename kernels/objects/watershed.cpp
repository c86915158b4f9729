#include "kernels/objects/watershed.hpp"

#include "kernels/objects/forest.hpp"

namespace gridkiln::objects {
namespace {

using atomics::Word;

struct SpreadRun {
  RunsView runs;
  int* objects;
  GK_PORTABLE void operator()(int run) const {
    const int value = runs.values[run];
    const int end = runs.starts[run + 1];
    for (int pixel = runs.starts[run]; value != 0 && pixel < end; ++pixel) objects[pixel] = value;
  }
};

/// Calls `body(pixel)` for the pixels of objects.
template <class Body>
struct IfInObject {
  const int* objects;
  Body body;
  GK_PORTABLE void operator()(int pixel) const {
    if (objects[pixel] != 0) body(pixel);
  }
};

/// The top pixel of each upright stretch of an object writes the stretch's distances along y.
struct ColumnDistances {
  ImageSize size;
  const int* objects;
  int* distances;
  GK_PORTABLE void operator()(int pixel) const {
    if (pixel >= size.width && objects[pixel - size.width] != 0) return;
    const int top = pixel / size.width;
    int length = 1;
    while (top + length < size.height && objects[pixel + length * size.width] != 0) ++length;
    const int far = size.width + size.height;  // the image's edge is no background
    for (int at = 0; at < length; ++at) {
      distances[pixel + at * size.width] =
          smaller(top > 0 ? at + 1 : far, top + length < size.height ? length - at : far);
    }
  }
};

/// Meijster's lower envelope of parabolas, over one run: nothing beyond the background at its ends is nearer.
struct SquaredDistances {
  RunsView runs;
  const int* along_y;
  int* sites;  // the envelope's parabolas, and where each takes over; a run has room at its own pixels
  int* takeovers;
  int* heights;

  [[nodiscard]] GK_PORTABLE std::int64_t squared(int pixel, int site) const {
    return std::int64_t{pixel - site} * (pixel - site) + std::int64_t{along_y[site]} * along_y[site];
  }

  GK_PORTABLE void operator()(int run) const {
    if (runs.values[run] == 0) return;
    const int first = runs.starts[run];
    const int end = runs.starts[run + 1];
    int top = first - 1;
    for (int site = first; site < end; ++site) {
      while (top >= first && squared(takeovers[top], sites[top]) > squared(takeovers[top], site)) --top;
      std::int64_t from = first;
      if (top >= first)
        from +=
            1 + (squared(first, site) - squared(first, sites[top])) / (std::int64_t{2} * (site - sites[top]));
      if (from >= end) continue;
      sites[++top] = site;
      takeovers[top] = static_cast<int>(from);
    }
    const Run own = runs[run];
    for (int pixel = end - 1; pixel >= first; --pixel) {
      const std::int64_t along_x = smaller(own.left > 0 ? pixel - first + 1 : INT_MAX,
                                           own.right < runs.size.width ? end - pixel : INT_MAX);
      heights[pixel] = static_cast<int>(
          smaller(smaller(squared(pixel, sites[top]), along_x * along_x), std::int64_t{INT_MAX - 1}));
      if (pixel == takeovers[top]) --top;
    }
  }
};

/// In place of a pass, for the root of a basin that goes nowhere.
constexpr Word kMarker = ~Word{0};
constexpr int kNoNeighbour = -1;

struct Relief {
  ImageSize size;
  bool joins_corners;
  const int* objects;
  const int* heights;

  /// The nine pixels of a square are its sides 0 to 8, in the order of the rows.
  [[nodiscard]] GK_PORTABLE int step(int side) const { return (side / 3 - 1) * size.width + side % 3 - 1; }

  [[nodiscard]] GK_PORTABLE int neighbour(int pixel, int x, int y, int side) const {
    x += side % 3 - 1;
    y += side / 3 - 1;
    const bool is_inside = x >= 0 && x < size.width && y >= 0 && y < size.height;
    if (side == 4 || (side % 2 == 0 && !joins_corners) || !is_inside) return kNoNeighbour;
    return objects[pixel + step(side)] != 0 ? pixel + step(side) : kNoNeighbour;
  }

  [[nodiscard]] GK_PORTABLE bool is_above(int pixel, int other) const {
    return heights[pixel] > heights[other] || (heights[pixel] == heights[other] && pixel < other);
  }

  [[nodiscard]] GK_PORTABLE bool is_highest_within(int pixel, int reach) const {
    const int x = pixel % size.width;
    const int y = pixel / size.width;
    for (int row = larger(y - reach, 0); row <= smaller(y + reach, size.height - 1); ++row) {
      for (int column = larger(x - reach, 0); column <= smaller(x + reach, size.width - 1); ++column) {
        const int other = row * size.width + column;
        if (objects[other] == objects[pixel] && is_above(other, pixel)) return false;
      }
    }
    return true;
  }

  /// Its height, and then which two pixels it lies between, so that no two passes are equal.
  [[nodiscard]] GK_PORTABLE Word pass(int pixel, int side) const {
    const int other = pixel + step(side);
    return static_cast<Word>(smaller(heights[pixel], heights[other])) << 33U |
           static_cast<Word>(larger(pixel, other)) << 2U | static_cast<Word>(smaller(side, 8 - side));
  }
};

/// Leaves 0 for a pixel that is no peak.
struct MarkPeaks {
  Relief relief;
  int min_distance;
  Word* passes;
  GK_PORTABLE void operator()(int pixel) const {
    const int x = pixel % relief.size.width;
    const int y = pixel / relief.size.width;
    passes[pixel] = 0;
    for (int side = 0; side < 9; ++side) {
      const int other = relief.neighbour(pixel, x, y, side);
      if (other != kNoNeighbour && relief.is_above(other, pixel)) return;
    }
    passes[pixel] = relief.is_highest_within(pixel, min_distance) ? kMarker : 1;
  }
};

/// Takes the highest neighbour, but a peak only if there is no other way up: the grid leaves small peaks on a
/// neck, and all that climbs to one would go to the same side.
struct Climb {
  Relief relief;
  const Word* peaks;
  int* parents;
  GK_PORTABLE void operator()(int pixel) const {
    const int x = pixel % relief.size.width;
    const int y = pixel / relief.size.width;
    int best = pixel;
    std::int64_t best_rank = -1;
    for (int side = 0; side < 9; ++side) {
      const int other = relief.neighbour(pixel, x, y, side);
      if (other == kNoNeighbour || !relief.is_above(other, pixel)) continue;
      const std::int64_t height = relief.heights[other] + (peaks[other] == 0 ? std::int64_t{INT_MAX} : 0);
      const std::int64_t rank =
          2 * height + side % 2;  // a straight step is steeper, and cannot cross another
      // Ties go each way in turn, so that two objects share the line between them.
      if (rank + (x + y) % 2 <= best_rank) continue;
      best = other;
      best_rank = rank;
    }
    parents[pixel] = best;
  }
};

/// A basin's number is its root's, from 1.
struct NoteBasins {
  Forest forest;
  int* basins;
  Word* passes;
  int* unmarked;
  GK_PORTABLE void operator()(int pixel) const {
    const int root = forest.root_of(pixel);
    basins[pixel] = root + 1;
    if (root != pixel || passes[pixel] == kMarker) return;
    passes[pixel] = 0;
    atomics::add(unmarked, 1);
  }
};

struct FindPasses {
  Relief relief;
  const int* basins;
  Word* passes;
  GK_PORTABLE void operator()(int pixel) const {
    const int x = pixel % relief.size.width;
    const int y = pixel / relief.size.width;
    Word highest = 0;
    for (int side = 0; side < 9; ++side) {
      const int other = relief.neighbour(pixel, x, y, side);
      if (other != kNoNeighbour && basins[other] != basins[pixel])
        highest = larger(highest, relief.pass(pixel, side));
    }
    if (highest != 0) atomics::raise_to(passes + basins[pixel] - 1, highest);
  }
};

struct CrossPasses {
  Relief relief;
  const int* basins;
  const Word* passes;
  int* parents;
  GK_PORTABLE void operator()(int pixel) const {
    if (basins[pixel] != pixel + 1 || passes[pixel] == kMarker) return;
    const Word pass = passes[pixel];
    const int later = static_cast<int>(pass >> 2U & 0x7fffffffU);
    const int earlier = later + relief.step(static_cast<int>(pass & 3U));
    const int other = basins[basins[later] == basins[pixel] ? earlier : later] - 1;
    // Of two that choose each other, one must stay a root.
    if (passes[other] != pass || other < pixel) parents[pixel] = other;
  }
};

}  // namespace

Buffer<int> watershed(filters::Workspace& workspace, const Runs& runs, bool joins_corners, int min_distance) {
  const Stream& stream = workspace.stream();
  const ImageSize size = runs.view.size;
  const int pixels = size.width * size.height;
  const Buffer<int> objects = workspace.allocate<int>(pixels);
  const Buffer<int> heights = workspace.allocate<int>(pixels);
  const Buffer<int> parents = workspace.allocate<int>(pixels);
  const Buffer<int> along_y = workspace.allocate<int>(pixels);
  const Buffer<Word> passes = workspace.allocate<Word>(pixels);
  const Buffer<int> unmarked = workspace.allocate<int>(1);
  Buffer<int> basins = workspace.allocate<int>(pixels);
  const auto in_objects = [&]<class Body>(const Body& body) {
    for_each_branchy(stream, pixels, IfInObject<Body>{objects.data(), body});
  };

  objects.clear();
  for_each_branchy(stream, runs.count, SpreadRun{runs.view, objects.data()});
  in_objects(ColumnDistances{size, objects.data(), along_y.data()});
  for_each_branchy(
      stream, runs.count,
      SquaredDistances{runs.view, along_y.data(), parents.data(), basins.data(), heights.data()});

  const Relief relief{size, joins_corners, objects.data(), heights.data()};
  in_objects(MarkPeaks{relief, min_distance, passes.data()});
  in_objects(Climb{relief, passes.data(), parents.data()});
  basins.clear();
  // Every object has a marker, so each round at least halves the basins without one.
  for (;;) {
    unmarked.clear();
    in_objects(NoteBasins{{parents.data()}, basins.data(), passes.data(), unmarked.data()});
    if (unmarked.read(1)[0] == 0) return basins;
    in_objects(FindPasses{relief, basins.data(), passes.data()});
    in_objects(CrossPasses{relief, basins.data(), passes.data(), parents.data()});
  }
}

}  // namespace gridkiln::objects
