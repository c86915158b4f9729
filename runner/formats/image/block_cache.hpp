#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "runner/base/files/files.hpp"
#include "runner/formats/image/image_reader.hpp"

namespace gridkiln {

/// Reads any part of a page, from several threads at once. It decodes only the blocks that are asked for, and
/// keeps the latest. One that is asked for again after it has gone, as for a turn, then stays in a scratch
/// file, so that a pass decodes none more than twice.
class BlockCache {
 public:
  struct Setup {
    ImageOpener open;
    std::string scratch_folder = {};
    std::function<void()> check_stop = nullptr;  // may throw
  };
  /// Is shown each block when it is first decoded, from any thread.
  using Observer = std::function<void(Rect box, const std::uint8_t* pixels)>;

  explicit BlockCache(Setup setup) : setup_(std::move(setup)) {}

  /// A file's blocks, with small ones taken together up to about `bytes`.
  static Blocks grouped(const PixelFormat& format, Blocks blocks, std::size_t bytes);

  /// What it needs beside the blocks themselves.
  static std::size_t index_bytes(const PixelFormat& format, Blocks blocks);

  /// Pages are taken in order. `blocks` are from `grouped`.
  void turn_to(int page, const PixelFormat& format, Blocks blocks, std::size_t most_bytes,
               Observer observe = nullptr);
  /// What is asked for again after this is no sign of too small a cache. No read may be under way.
  void begin_pass();
  void read(Rect box, std::uint8_t* to, std::size_t pitch);

  [[nodiscard]] bool has_decoded_all() const;

 private:
  using Pixels = std::shared_ptr<const std::uint8_t[]>;
  using Lock = std::unique_lock<std::mutex>;

  struct Block {
    Pixels pixels;
    std::list<std::size_t>::iterator turn;  // in `kept_`, while it has pixels
    int pass = 0;                           // the last in which it was decoded
    bool is_being_decoded = false;
    bool is_spooled = false;
  };
  struct Decoder {
    std::unique_ptr<ImageReader> reader;
    int page = -1;
  };

  [[nodiscard]] Rect box_of(std::size_t block) const;
  /// Null pixels for a block in the scratch file. Nothing if another thread is at it, unless this one
  /// `waits`.
  std::optional<Pixels> fetch(std::size_t block, bool waits);
  void decode(std::size_t block, Lock& lock);
  Pixels decode_with(Decoder& decoder, Rect box) const;
  void copy(std::size_t block, const Pixels& pixels, Rect box, std::uint8_t* to, std::size_t pitch) const;

  Setup setup_;
  int page_ = 0;
  PixelFormat format_;
  Blocks layout_;
  std::size_t block_bytes_ = 0;
  std::size_t most_kept_ = 0;
  Observer observe_;

  std::mutex mutex_;
  std::condition_variable decoded_;
  std::vector<Block> blocks_;
  std::list<std::size_t> kept_;  // the last used first
  std::vector<Decoder> idle_;
  int pass_ = 1;
  std::size_t next_ = 0;  // of sequential blocks
  std::optional<PendingFile> spool_;
  std::exception_ptr failure_;
};

}  // namespace gridkiln
