#include "runner/jobs/image/streaming/streamer.hpp"

#include <fmt/format.h>
#include <cstring>

#include "kernels/device/parallel.hpp"
#include "runner/base/system/resources.hpp"

namespace gridkiln {

/// Holds the rows that were last asked for, and the rest of their band.
class Streamer::Bands {
 public:
  Bands(Streamer& streamer, LazyPixels pixels)
      : streamer_(streamer),
        pixels_(std::move(pixels)),
        progress_(streamer.begin_pass(pixels_.format.size)) {}

  const std::uint8_t* rows(int top, int count) {
    const auto [width, height] = pixels_.format.size;
    const std::size_t pitch = pixels_.format.row_bytes();
    if (top + count > end_) {
      const int band = streamer_.plan_.band_rows;
      const int end = std::min(std::max(top + count, end_ + band), height);
      if (top < end_) std::memmove(held_.data(), &held_[(top - top_) * pitch], (end_ - top) * pitch);
      held_.reserve(std::min(count + band, height) * pitch);
      held_.resize(std::max(held_.size(), (end - top) * pitch));
      top_ = top;
      streamer_.visit_rows(width, end_, end, [&](TileWork& work, Rect tile) {
        pixels_.read(work, tile, &held_[(tile.y - top_) * pitch + tile.x * pixel_bytes(pixels_.format)],
                     pitch);
      });
      progress_.add(end - end_);
      end_ = end;
    }
    return &held_[(top - top_) * pitch];
  }

 private:
  Streamer& streamer_;
  LazyPixels pixels_;
  Progress progress_;
  std::vector<std::uint8_t> held_;
  int top_ = 0;
  int end_ = 0;
};

LazyPixels Streamer::turn_to(int number, const PixelFormat& format, const StreamPlan& plan,
                             BlockCache::Observer observe) {
  plan_ = plan;
  cache_.turn_to(number, format, plan.blocks, plan.cache_bytes, std::move(observe));
  return {format, [this](TileWork& /*work*/, Rect box, std::uint8_t* to, std::size_t pitch) {
            cache_.read(box, to, pitch);
          }};
}

Progress Streamer::begin_pass(ImageSize size) {
  cache_.begin_pass();
  const std::string label = ++passes_ > 1 ? fmt::format("{}, pass {}", setup_.label, passes_) : setup_.label;
  return Progress({label, 0, size.height, "rows", "pixel", 1.0 * size.width});
}

void Streamer::for_each_tile(ImageSize size, const Visit& visit) {
  Progress progress = begin_pass(size);
  for (int top = 0; top < size.height; top += plan_.band_rows) {
    const int end = std::min(top + plan_.band_rows, size.height);
    visit_rows(size.width, top, end, visit);
    progress.add(end - top);
  }
}

RowSource Streamer::rows_of(const LazyPixels& pixels) {
  return std::bind_front(&Bands::rows, std::make_shared<Bands>(*this, pixels));
}

void Streamer::warn(const char* warning) {
  const std::scoped_lock lock(mutex_);
  setup_.warnings.emplace(warning);
}

void Streamer::visit_rows(int width, int top, int end, const Visit& visit) {
  // Tiles of even height, a little higher than planned rather than one more row of them.
  const int down = std::max((end - top + plan_.tile.height * 3 / 4) / plan_.tile.height, 1);
  const ImageSize step{plan_.tile.width, divide_up(end - top, down)};
  const std::int64_t across = divide_up(width, step.width);
  side_by_side(across * divide_up(end - top, step.height), plan_.threads, [&](std::int64_t number) {
    if (setup_.source.check_stop) setup_.source.check_stop();
    const int x = static_cast<int>(number % across) * step.width;
    const int y = top + static_cast<int>(number / across) * step.height;
    Seat seat = take_seat();
    TileWork work{*seat.workspace};
    visit(work, {x, y, std::min(step.width, width - x), std::min(step.height, end - y)});
    work.remembered.clear();
    seat.workspace->settle();
    const std::scoped_lock lock(mutex_);
    free_seats_.push_back(std::move(seat));
  });
}

Streamer::Seat Streamer::take_seat() {
  const std::thread::id thread = std::this_thread::get_id();
  Seat another;  // goes last, once this thread has selected the device
  {
    const std::scoped_lock lock(mutex_);
    if (const auto own = std::ranges::find(free_seats_, thread, &Seat::thread); own != free_seats_.end()) {
      Seat seat = std::move(*own);
      free_seats_.erase(own);
      return seat;
    }
    // The plan may have memory for fewer threads than take turns at the tiles.
    if (seats_ >= plan_.threads && !free_seats_.empty()) {
      another = std::move(free_seats_.back());
      free_seats_.pop_back();
    } else {
      ++seats_;
    }
  }
  return {std::make_unique<filters::Workspace>(setup_.device, require_host_memory), thread};
}

}  // namespace gridkiln
