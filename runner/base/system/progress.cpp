#include "runner/base/system/progress.hpp"

#include <algorithm>

#include "runner/base/system/log.hpp"
#include "runner/base/text/units.hpp"

namespace gridkiln {
namespace {

constexpr double kRedrawSeconds = 0.1;
constexpr int kBarWidth = 16;

// Log lines come early, to show that a job runs, and then ever more rarely.
constexpr double kFirstLineSeconds = 5;
constexpr double kLongestSilence = 300;

}  // namespace

Progress::Progress(Work work)
    : work_(std::move(work)),
      has_terminal_(log::has_status_line()),
      next_report_(has_terminal_ ? 0 : kFirstLineSeconds) {}

Progress::~Progress() {
  if (has_terminal_) log::set_status_line("");
}

void Progress::add(std::int64_t amount) {
  const std::scoped_lock lock(mutex_);
  gained_ += amount;
  const double now = clock_.seconds();
  if (now < next_report_ || gained_ == 0) return;
  next_report_ = now + (has_terminal_ ? kRedrawSeconds : std::min(2 * now, kLongestSilence));
  const std::string text = describe(work_, gained_, now, has_terminal_);
  has_terminal_ ? log::set_status_line(text) : log::info("{}", text);
}

std::string Progress::describe(const Work& work, std::int64_t gained, double seconds, bool with_bar) {
  const std::int64_t done = work.done + gained;
  const double share = static_cast<double>(done) / static_cast<double>(work.total);
  const double rate = static_cast<double>(gained) / seconds;
  const std::string bar =
      fmt::format(" [{:-<{}}] ", std::string(static_cast<int>(share * kBarWidth), '#'), kBarWidth);
  return fmt::format("{}{}{}% {}/{} {}, {}, {} left", work.label, with_bar ? bar : ": ",
                     static_cast<int>(share * 100), done, work.total, work.unit,
                     with_prefix(rate * work.rate_factor, work.rate_unit + "/s"),
                     duration_text(static_cast<double>(work.total - done) / rate));
}

}  // namespace gridkiln
