#pragma once

#include <set>
#include <thread>

#include "runner/base/system/progress.hpp"
#include "runner/formats/image/block_cache.hpp"
#include "runner/jobs/image/streaming/lazy_image.hpp"
#include "runner/jobs/image/streaming/stream_plan.hpp"

namespace gridkiln {

/// Makes passes over the pages of one file: down a result by tiles, which the threads share.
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
  /// The same for a page of another file, which lasts as long as this one. If its blocks are large, later
  /// passes may take fewer threads. Throws a Shortage with its `name` if even one has no room.
  LazyPixels read_beside(const ImageOpener& open, int number, const PixelFormat& format, Blocks blocks,
                         const std::string& name);

  /// A pixel of later passes stands for so many times as much of a side. They then take smaller tiles.
  void note_shrink(double times) { shrink_ *= times; }
  [[nodiscard]] ImageSize tile() const { return shrunk_tile(plan_.tile, shrink_); }

  using Visit = std::function<void(TileWork&, Rect tile)>;
  /// Is shown whole rows on the CPU, from the top down, and on the calling thread.
  using BandVisit = std::function<void(filters::Workspace&, const filters::Image& band, int top)>;
  /// Each makes a pass; the last as its rows are asked for, and a little ahead of that.
  void for_each_tile(ImageSize size, const Visit& visit);
  void for_each_band(const LazyImage& image, int rows, const BandVisit& visit);
  RowSource rows_of(const LazyPixels& pixels);

  /// A single small one, between two passes.
  filters::Image part_of(filters::Workspace& workspace, const LazyImage& image, Rect box);
  [[nodiscard]] const std::string& scratch_folder() const { return setup_.source.scratch_folder; }

  /// From any thread of a pass.
  void warn(const char* warning);

 private:
  class Ring;
  struct Seat {
    std::unique_ptr<filters::Workspace> workspace;
    std::thread::id thread;  // the last to use it
  };

  [[nodiscard]] TileWork work_on(filters::Workspace& workspace) const {
    return {workspace, plan_.tile, setup_.source.check_stop};
  }
  void make_room_for(std::uint64_t block_bytes, const Blocks& blocks, const std::string& name);
  void begin_reading();
  Progress begin_pass(ImageSize size);
  void visit_tile(const Visit& visit, Rect tile);
  Seat take_seat();

  Setup setup_;
  BlockCache cache_;
  std::list<BlockCache> others_;
  StreamPlan plan_;
  double shrink_ = 1;
  int passes_ = 0;
  std::mutex mutex_;
  std::vector<Seat> free_seats_;
};

}  // namespace gridkiln
