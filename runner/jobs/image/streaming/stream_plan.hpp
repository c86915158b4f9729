#pragma once

// Whether a page can go through its chain a part at a time, and in which parts.
#include "runner/jobs/image/settings.hpp"

namespace gridkiln {

/// A page of more pixels is better streamed even if it fits, and is not decoded for a preview alone.
constexpr std::int64_t kMostPixelsWhole = 1 << 27;

/// A mask or a frame may well have wider samples than the page.
constexpr int kCachesForAnotherFile = 2;
/// Small strips and tiles are decoded together, up to this.
constexpr std::size_t kMostGroupedBytes = 1 << 19;

/// A decoder has a block, that block's compressed bytes, and one more copy if it converts them.
constexpr int kBlocksForADecoder = 3;

/// By how much a resize shortens the sides, on average.
double shrink_between(ImageSize before, ImageSize after);
/// For a result that is shrunk so much. Neighbours share the pixels at their edges, so it covers more of the
/// page than `tile`; but less than it would at the same size, or the threads would need too much of it at
/// once.
ImageSize shrunk_tile(ImageSize tile, double shrink);

struct StreamPlan {
  Blocks blocks;  // in which the input is decoded
  std::size_t cache_bytes = 0;
  ImageSize tile = {};  // of a result
  int band_rows = 1;    // that are made ahead of the encoder
  int threads = 1;
  std::uint64_t bytes = 0;  // that all this needs on the host
  std::uint64_t bytes_without_caches = 0;
  const char* main_need = "";  // what most of those are for
  bool is_cramped = false;     // more memory would make it faster
  std::string obstacle = {};   // why a result could not be saved
};

/// The first step that needs a whole page, as a clause; empty if none does.
std::string whole_page_step(const ImageSettings& settings, int pages);

struct StreamBudget {
  Device device;
  int threads;
  std::uint64_t bytes;
  std::uint64_t gpu_bytes;
  std::uint64_t disk_bytes;
};

/// The fastest plan within those, or else one that could not need much less. `saves` are those of the chain,
/// each with its format.
StreamPlan plan_stream(const ImageSettings& settings, std::span<const SaveOptions> saves, const Page& page,
                       Blocks blocks, const StreamBudget& most);

}  // namespace gridkiln
