#include "runner/formats/image/block_cache.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "runner/base/system/resources.hpp"

namespace gridkiln {

Blocks BlockCache::grouped(const PixelFormat& format, Blocks blocks, std::size_t bytes) {
  auto& [width, height] = blocks.size;
  width = std::min(width, format.size.width);
  height = std::min(height, format.size.height);
  const auto taken = [](int block, std::size_t times, int side) {
    return static_cast<int>(std::min<std::size_t>(block * std::max<std::size_t>(times, 1), side));
  };
  const auto room = [&] { return bytes / with_size(format, blocks.size).bytes(); };
  width = taken(width, static_cast<std::size_t>(std::sqrt(room())), format.size.width);
  height = taken(height, room(), format.size.height);
  return blocks;
}

std::size_t BlockCache::index_bytes(const PixelFormat& format, Blocks blocks) {
  return sizeof(Block) * divide_up(format.size.width, blocks.size.width) *
         divide_up(format.size.height, blocks.size.height);
}

void BlockCache::turn_to(int page, const PixelFormat& format, Blocks blocks, std::size_t most_bytes,
                         Observer observe) {
  page_ = page;
  format_ = format;
  layout_ = blocks;
  block_bytes_ = with_size(format, blocks.size).bytes();
  most_kept_ = std::max<std::size_t>(most_bytes / block_bytes_, 1);
  observe_ = std::move(observe);
  require_host_memory(index_bytes(format, blocks));
  blocks_.assign(index_bytes(format, blocks) / sizeof(Block), {});
  kept_.clear();
  next_ = 0;
  spool_.reset();
}

void BlockCache::begin_pass() { ++pass_; }

bool BlockCache::has_decoded_all() const { return std::ranges::count(blocks_, 0, &Block::pass) == 0; }

Rect BlockCache::box_of(std::size_t block) const {
  const auto [width, height] = layout_.size;
  const std::size_t across = divide_up(format_.size.width, width);
  const int x = static_cast<int>(block % across) * width;
  const int y = static_cast<int>(block / across) * height;
  return {x, y, std::min(width, format_.size.width - x), std::min(height, format_.size.height - y)};
}

void BlockCache::read(Rect box, std::uint8_t* to, std::size_t pitch) {
  const auto [width, height] = layout_.size;
  const std::size_t across = divide_up(format_.size.width, width);
  // Neighbours need the same blocks, so each first decodes those that no other is at.
  std::vector<std::size_t> later;
  for (int row = box.y / height; row <= (box.y + box.height - 1) / height; ++row) {
    for (int column = box.x / width; column <= (box.x + box.width - 1) / width; ++column) {
      const std::size_t block = row * across + column;
      const std::optional<Pixels> pixels = fetch(block, layout_.are_sequential);
      pixels ? copy(block, *pixels, box, to, pitch) : later.push_back(block);
    }
  }
  for (const std::size_t block : later) copy(block, fetch(block, true).value(), box, to, pitch);
}

std::optional<BlockCache::Pixels> BlockCache::fetch(std::size_t block, bool waits) {
  Lock lock(mutex_);
  const Block& wanted = blocks_[block];
  while (!wanted.pixels && !wanted.is_spooled) {
    if (failure_) std::rethrow_exception(failure_);
    const bool is_busy = layout_.are_sequential ? next_ < blocks_.size() && blocks_[next_].is_being_decoded
                                                : wanted.is_being_decoded;
    if (is_busy && !waits) return std::nullopt;
    if (is_busy) {
      decoded_.wait(lock);
      continue;
    }
    if (wanted.pass == pass_ && !spool_)
      spool_.emplace(setup_.scratch_folder, setup_.scratch_folder + "/rows");
    if (layout_.are_sequential && block < next_) {
      idle_.clear();
      next_ = 0;
    }
    decode(layout_.are_sequential ? next_ : block, lock);
  }
  if (wanted.pixels) kept_.splice(kept_.begin(), kept_, wanted.turn);
  return wanted.pixels;
}

/// Lets go of the lock meanwhile.
void BlockCache::decode(std::size_t block, Lock& lock) {
  Block& own = blocks_[block];
  Decoder decoder;
  if (!idle_.empty()) {
    decoder = std::move(idle_.back());
    idle_.pop_back();
  }
  const bool spools = spool_ && (layout_.are_sequential || own.pass == pass_);
  const bool is_new = own.pass == 0;
  own.is_being_decoded = true;
  Pixels pixels;
  lock.unlock();
  try {
    const Rect box = box_of(block);
    pixels = decode_with(decoder, box);
    if (is_new && observe_) observe_(box, pixels.get());
    if (spools)
      spool_->file().write_at(block * block_bytes_,
                              as_bytes(pixels.get(), with_size(format_, size_of(box)).bytes()));
  } catch (...) {
    lock.lock();
    if (!failure_) failure_ = std::current_exception();
    decoded_.notify_all();
    throw;
  }
  lock.lock();
  idle_.push_back(std::move(decoder));
  if (own.pixels) kept_.erase(own.turn);  // sequential blocks are decoded again on the way to another
  own = {std::move(pixels), kept_.insert(kept_.begin(), block), pass_, false, spools};
  for (; kept_.size() > most_kept_; kept_.pop_back()) blocks_[kept_.back()].pixels.reset();
  next_ = block + 1;
  decoded_.notify_all();
}

BlockCache::Pixels BlockCache::decode_with(Decoder& decoder, Rect box) const {
  if (setup_.check_stop) setup_.check_stop();
  if (!decoder.reader) decoder.reader = setup_.open();
  for (; decoder.page < page_; ++decoder.page) decoder.reader->next_page();
  std::shared_ptr<std::uint8_t[]> pixels =
      std::make_unique_for_overwrite<std::uint8_t[]>(with_size(format_, size_of(box)).bytes());
  decoder.reader->read_blocks(box, pixels.get());
  return pixels;
}

void BlockCache::copy(std::size_t block, const Pixels& pixels, Rect box, std::uint8_t* to,
                      std::size_t pitch) const {
  const Rect own = box_of(block);
  const std::size_t each = pixel_bytes(format_);
  const int left = std::max(box.x, own.x);
  const std::size_t bytes = (std::min(box.x + box.width, own.x + own.width) - left) * each;
  for (int y = std::max(box.y, own.y); y < std::min(box.y + box.height, own.y + own.height); ++y) {
    std::uint8_t* const row = to + (y - box.y) * pitch + (left - box.x) * each;
    const std::size_t within = (y - own.y) * each * own.width + (left - own.x) * each;
    if (pixels) {
      std::copy_n(pixels.get() + within, bytes, row);
    } else if (spool_->file().read_at(block * block_bytes_ + within, row, bytes) != bytes) {
      throw FileError("read", spool_->file().path(), EIO);
    }
  }
}

}  // namespace gridkiln
