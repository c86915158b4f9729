#pragma once

#include <set>
#include <thread>

#include "runner/base/system/progress.hpp"
#include "runner/formats/image/block_cache.hpp"
#include "runner/jobs/image/streaming/lazy_image.hpp"
#include "runner/jobs/image/streaming/stream_plan.hpp"

namespace gridkiln {

/// Makes passes over the pages of one file: down a result by bands, whose tiles the threads share.
class Streamer {
 public:
  struct Setup {
    BlockCache::Setup source;
    Device device;
    std::string label;  // for its progress
    std::set<std::string>& warnings;
  };

  explicit Streamer(Setup setup) : setup_(std::move(setup)), cache_(setup_.source) {}

  /// The page's pixels as they are stored. Pages are taken in order, and each ends the one before.
  LazyPixels turn_to(int number, const PixelFormat& format, const StreamPlan& plan,
                     BlockCache::Observer observe = nullptr);
  [[nodiscard]] bool has_decoded_all() const { return cache_.has_decoded_all(); }

  using Visit = std::function<void(TileWork&, Rect tile)>;
  /// Each makes a pass; the second as its rows are asked for.
  void for_each_tile(ImageSize size, const Visit& visit);
  RowSource rows_of(const LazyPixels& pixels);

  /// From any thread of a pass.
  void warn(const char* warning);

 private:
  class Bands;
  struct Seat {
    std::unique_ptr<filters::Workspace> workspace;
    std::thread::id thread;
  };

  Progress begin_pass(ImageSize size);
  void visit_rows(int width, int top, int end, const Visit& visit);
  /// A workspace serves only the thread that made it.
  Seat take_seat();

  Setup setup_;
  BlockCache cache_;
  StreamPlan plan_;
  int passes_ = 0;
  std::mutex mutex_;
  std::vector<Seat> free_seats_;
  int seats_ = 0;
};

}  // namespace gridkiln
