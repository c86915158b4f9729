#pragma once

#include <functional>
#include <memory>

#include "kernels/filters/size.hpp"

namespace gridkiln {

/// The tiles of one pass, which are begun in order: by the thread that waits for them, and meanwhile by any
/// of the pool's that are free. No helper ever waits, so an encoder gets the threads whenever it falls
/// behind.
class TileQueue {
 public:
  struct Layout {
    ImageSize size;
    ImageSize tile;  // up to a quarter higher, rather than one more row of them
    int period;      // no tile crosses a multiple of so many rows
  };

  /// `make` runs on up to `threads` threads at once, each in solitude.
  TileQueue(const Layout& layout, int threads, std::function<void(Rect)> make);
  TileQueue(const TileQueue&) = delete;
  TileQueue& operator=(const TileQueue&) = delete;
  /// Waits for the tiles that have begun.
  ~TileQueue();

  /// Returns once all rows above `end` are made, or throws what a tile has thrown. Tiles go on meanwhile and
  /// afterwards, as far as they lie above `limit`, which must leave room for those at `end`.
  void make_rows(int end, int limit);

 private:
  class State;
  std::shared_ptr<State> state_;  // helpers may come after the pass is over
};

}  // namespace gridkiln
