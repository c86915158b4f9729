#include "runner/jobs/image/streaming/run_spool.hpp"

#include <algorithm>
#include <cerrno>

namespace gridkiln {

RunSpool::RunSpool(ImageSize size, const std::string& scratch_folder)
    : size_(size),
      file_(scratch_folder, scratch_folder + "/runs"),
      open_(divide_up(size.width, kBlock.width)) {}

void RunSpool::add_row(std::span<const Run> runs) {
  for (const Run& run : runs) {
    for (int column = run.left / kBlock.width; column <= (run.right - 1) / kBlock.width; ++column) {
      const int left = column * kBlock.width;
      open_[column].push_back(
          {y_, {std::max(run.left, left), left + std::min(run.right - left, kBlock.width), run.number}});
    }
  }
  ++y_;
  open_runs_ += runs.size();
  if (y_ - tops_.back() < kBlock.height && open_runs_ < kMostOpenRuns && y_ < size_.height) return;
  tops_.push_back(y_);
  open_runs_ = 0;
  for (std::vector<Stored>& block : open_) {
    const std::string_view bytes = as_bytes(block.data(), block.size() * sizeof(Stored));
    file_.file().write_at(starts_.back(), bytes);
    starts_.push_back(starts_.back() + bytes.size());
    block = std::vector<Stored>();  // or each would keep the most that it ever held
  }
}

void RunSpool::paint(Rect box, std::span<const int> values, float* cells) const {
  std::vector<Stored> runs;
  for (std::size_t row = std::ranges::upper_bound(tops_, box.y) - tops_.begin() - 1;
       tops_[row] < box.y + box.height; ++row) {
    const std::uint64_t* const starts = &starts_[row * open_.size()];
    const std::uint64_t begin = starts[box.x / kBlock.width];
    const std::uint64_t bytes = starts[(box.x + box.width - 1) / kBlock.width + 1] - begin;
    runs.resize(bytes / sizeof(Stored));
    if (file_.file().read_at(begin, runs.data(), bytes) != bytes)
      throw FileError("read", file_.file().path(), EIO);
    for (const auto& [y, run] : runs) {
      const int left = std::max(run.left - box.x, 0);
      const int right = std::min(run.right - box.x, box.width);
      if (y >= box.y && y < box.y + box.height && left < right)
        std::fill_n(cells + std::int64_t{y - box.y} * box.width + left, right - left,
                    static_cast<float>(values[run.number]));
    }
  }
}

}  // namespace gridkiln
