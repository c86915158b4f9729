#include "kernels/conduction/alike_runs.hpp"

#include <algorithm>

namespace gridkiln::conduction {

std::vector<AlikeRun> alike_runs(const Body& body) {
  constexpr int kShortestRun = 8;
  const std::span<const Code> codes = body.codes();
  const Layout& layout = body.layout();
  const auto have_alike_neighbours = [&](int first, int second) {
    for (int side = 0; side < layout.sides(); ++side) {
      const int offset = layout.offset(side);
      if (kind_of(codes[first + offset]) != kind_of(codes[second + offset])) return false;
    }
    return true;
  };
  std::vector<AlikeRun> runs;
  for (int first = 0; first < std::ssize(codes); first = runs.back().end) {
    AlikeRun run{first + 1, is_plain(codes[first])                ? AlikeRun::plain
                            : body.kind(first).role == Role::free ? AlikeRun::bordering
                                                                  : AlikeRun::unfree};
    while (run.end < std::ssize(codes) && codes[run.end] == codes[first] &&
           (run.cells != AlikeRun::bordering || have_alike_neighbours(first, run.end)))
      ++run.end;
    if (run.end - first < kShortestRun) run.cells = AlikeRun::mixed;
    if (run.cells == AlikeRun::mixed && !runs.empty() && runs.back().cells == AlikeRun::mixed)
      runs.pop_back();
    runs.push_back(run);
  }
  return runs;
}

}  // namespace gridkiln::conduction
