#include "runner/jobs/image/streaming/streamer.hpp"

#include <fmt/format.h>
#include <cstring>

#include "runner/base/system/resources.hpp"
#include "runner/jobs/image/stored_samples.hpp"
#include "runner/jobs/image/streaming/borders.hpp"
#include "runner/jobs/image/streaming/shortage.hpp"
#include "runner/jobs/image/streaming/tile_queue.hpp"

namespace gridkiln {

/// Holds the rows that were last asked for, while the tiles below them are made.
class Streamer::Ring {
 public:
  Ring(Streamer& streamer, LazyPixels pixels)
      : streamer_(streamer),
        pixels_(std::move(pixels)),
        pitch_(pixels_.format.row_bytes()),
        progress_(streamer.begin_pass(pixels_.format.size)) {}

  const std::uint8_t* rows(int top, int count) {
    if (!queue_) start(count);
    queue_->make_rows(top + count, top + std::min(capacity_, pixels_.format.size.height - top));
    progress_.add(top + count - std::exchange(end_, top + count));
    const int before_turn = capacity_ - top % capacity_;
    if (count <= before_turn) return row(top);
    joined_.resize(count * pitch_);
    std::memcpy(joined_.data(), row(top), before_turn * pitch_);
    std::memcpy(&joined_[before_turn * pitch_], row(0), (count - before_turn) * pitch_);
    return joined_.data();
  }

 private:
  /// Most encoders always ask for as many rows, and then none lie across the ring's end.
  void start(int count) {
    const StreamPlan& plan = streamer_.plan_;
    const ImageSize size = pixels_.format.size;
    const ImageSize tile = streamer_.tile();
    capacity_ = std::min(round_up(count + std::max(plan.band_rows, 2 * tile.height), count), size.height);
    held_.emplace(Place::host, capacity_ * pitch_);
    const Visit make = [this](TileWork& work, Rect box) {
      pixels_.read(work, box, row(box.y) + box.x * pixel_bytes(pixels_.format), pitch_);
    };
    queue_.emplace(TileQueue::Layout{size, tile, capacity_}, plan.threads,
                   std::bind_front(&Streamer::visit_tile, &streamer_, make));
  }

  [[nodiscard]] std::uint8_t* row(int y) const {
    return static_cast<std::uint8_t*>(held_.value().data()) + y % capacity_ * pitch_;
  }

  Streamer& streamer_;
  LazyPixels pixels_;
  std::size_t pitch_;
  Progress progress_;
  int capacity_ = 0;  // rows
  int end_ = 0;       // of those asked for
  std::optional<Memory> held_;
  std::vector<std::uint8_t> joined_;
  std::optional<TileQueue> queue_;  // last, since its tiles use the rest
};

namespace {

LazyPixels read_through(BlockCache& cache, const PixelFormat& format) {
  return {format, [&cache](TileWork& /*work*/, Rect box, std::uint8_t* to, std::size_t pitch) {
            cache.read(box, to, pitch);
          }};
}

}  // namespace

LazyPixels Streamer::turn_to(int number, const PixelFormat& format, const StreamPlan& plan,
                             BlockCache::Observer observe) {
  plan_ = plan;
  shrink_ = 1;
  others_.clear();
  cache_.turn_to(number, format, plan.blocks, plan.cache_bytes, std::move(observe));
  return read_through(cache_, format);
}

LazyPixels Streamer::read_beside(const ImageOpener& open, int number, const PixelFormat& format,
                                 Blocks blocks, const std::string& name) {
  const std::size_t bytes = kCachesForAnotherFile * plan_.cache_bytes;
  BlockCache& cache =
      others_.emplace_back(BlockCache::Setup{open, scratch_folder(), setup_.source.check_stop});
  blocks = BlockCache::grouped(format, blocks, std::min<std::size_t>(bytes / 32, kMostGroupedBytes));
  make_room_for(with_size(format, blocks.size).bytes(), blocks, name);
  cache.turn_to(number, format, blocks, bytes);
  return read_through(cache, format);
}

/// The plan has not seen the other file, and has room only for blocks of an ordinary size.
void Streamer::make_room_for(std::uint64_t block_bytes, const Blocks& blocks, const std::string& name) {
  if (block_bytes <= kMostGroupedBytes && blocks.coded_bytes <= kMostGroupedBytes) return;
  const auto bytes_with = [&](int threads) {
    const int decoders = blocks.are_sequential ? 1 : threads;
    return plan_.bytes_without_caches + blocks.coded_bytes +
           (kBlocksForADecoder * decoders + 1) * block_bytes;
  };
  require_memory_for(name + ", whose strips or tiles are large; save it in small tiles", bytes_with(1));
  const std::size_t room = std::max<std::size_t>(free_host_memory(), bytes_with(1));
  while (bytes_with(plan_.threads) > room) --plan_.threads;
  plan_.bytes_without_caches = bytes_with(plan_.threads);
}

void Streamer::begin_reading() {
  cache_.begin_pass();
  for (BlockCache& other : others_) other.begin_pass();
}

filters::Image Streamer::part_of(filters::Workspace& workspace, const LazyImage& image, Rect box) {
  begin_reading();
  TileWork work = work_on(workspace);
  return in_steps(work, box, tile(), image.part);
}

Progress Streamer::begin_pass(ImageSize size) {
  begin_reading();
  const std::string label = ++passes_ > 1 ? fmt::format("{}, pass {}", setup_.label, passes_) : setup_.label;
  return Progress({label, 0, size.height, "rows", "pixel", 1.0 * size.width});
}

void Streamer::for_each_tile(ImageSize size, const Visit& visit) {
  Progress progress = begin_pass(size);
  const ImageSize tile = this->tile();
  TileQueue queue({size, tile, size.height}, plan_.threads, [&](Rect box) { visit_tile(visit, box); });
  for (int top = 0; top < size.height; top += tile.height) {
    const int count = std::min(tile.height, size.height - top);
    queue.make_rows(top + count, size.height);
    progress.add(count);
  }
}

void Streamer::for_each_band(const LazyImage& image, int rows, const BandVisit& visit) {
  const ImageSize size = image.shape.size;
  const int channels = image.shape.channels;
  const PixelFormat format{size, channels, channels, false, false, SampleType::float32};
  const RowSource source =
      rows_of(as_pixels(image, format, [&](filters::Workspace& workspace, const filters::Image& part) {
        return download_stored(workspace, part, with_size(format, part.size()));
      }));
  filters::Workspace workspace(Device{}, require_host_memory);
  for (int top = 0; top < size.height; top += rows) {
    const int count = std::min(rows, size.height - top);
    visit(workspace, workspace.upload(with_size(format, {format.size.width, count}), source(top, count)),
          top);
    workspace.settle();
  }
}

RowSource Streamer::rows_of(const LazyPixels& pixels) {
  return std::bind_front(&Ring::rows, std::make_shared<Ring>(*this, pixels));
}

void Streamer::warn(const char* warning) {
  const std::scoped_lock lock(mutex_);
  setup_.warnings.emplace(warning);
}

void Streamer::visit_tile(const Visit& visit, Rect tile) {
  if (setup_.source.check_stop) setup_.source.check_stop();
  Seat seat = take_seat();
  {
    TileWork work = work_on(*seat.workspace);
    visit(work, tile);
  }
  seat.workspace->settle();
  const std::scoped_lock lock(mutex_);
  free_seats_.push_back(std::move(seat));
}

/// A thread takes its own if it can, since that memory is in its core's cache.
Streamer::Seat Streamer::take_seat() {
  const std::thread::id thread = std::this_thread::get_id();
  std::unique_lock lock(mutex_);
  if (free_seats_.empty()) {
    lock.unlock();
    return {std::make_unique<filters::Workspace>(setup_.device, require_host_memory), thread};
  }
  auto found = std::ranges::find(free_seats_, thread, &Seat::thread);
  if (found == free_seats_.end()) found = free_seats_.begin();
  Seat seat = std::move(*found);
  free_seats_.erase(found);
  lock.unlock();
  if (std::exchange(seat.thread, thread) != thread) {
    const Stream selects_the_device(setup_.device);
  }
  return seat;
}

}  // namespace gridkiln
