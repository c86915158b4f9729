// Finds the solid that touches nothing that fixes a temperature, and so has no steady state.
#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/conduction/painter.hpp"

namespace gridkiln::conduction {
namespace {

/// Free cells that follow each other in a row.
struct CellRun {
  int begin = 0;  // in the layout
  int end = 0;
  bool is_fixed = false;
  bool is_heated = false;
};

/// Union-find over runs.
class Pieces {
 public:
  explicit Pieces(std::size_t count) : leaders_(count) { std::iota(leaders_.begin(), leaders_.end(), 0); }

  int leader(int run) {
    while (leaders_[run] != run) run = leaders_[run] = leaders_[leaders_[run]];
    return run;
  }
  void join(int first, int second) {
    first = leader(first);
    second = leader(second);
    leaders_[std::max(first, second)] = std::min(first, second);
  }

 private:
  std::vector<int> leaders_;
};

std::vector<CellRun> runs_of_row(const Body& body, const CellMap& map, Cell first) {
  const Layout& layout = body.layout();
  const auto gives_heat = [&](const Kind& kind) {
    return kind.source != 0 && body.sources()[kind.source].curve.at(0) != 0;
  };
  std::vector<CellRun> runs;
  for (int index = layout.index(first), end = index + layout.grid.width; index < end; ++index) {
    if (map.kind(index).role != Role::free) continue;
    CellRun& run =
        !runs.empty() && runs.back().end == index ? runs.back() : runs.emplace_back(CellRun{index});
    run.end = index + 1;
    run.is_heated |= gives_heat(map.kind(index));
    for (int side = 0; side < layout.sides() && !run.is_fixed; ++side) {
      const Kind& other = map.kind(index + layout.offset(side));
      run.is_fixed = other.role == Role::fixed;
      run.is_heated |= other.role == Role::inflow && gives_heat(other);
    }
  }
  return runs;
}

}  // namespace

void Body::Painter::remove_floating(CellMap& map) {
  const Box whole = Box::of(layout_.grid);
  std::vector<std::vector<CellRun>> rows(whole.rows());
  for_each_row(whole, [&](Cell first) {
    rows[whole.offset_of(first) / whole.width] = runs_of_row(body_, map, first);
  });
  std::vector<CellRun> runs;
  for (std::vector<CellRun>& row : rows) std::ranges::copy(std::exchange(row, {}), std::back_inserter(runs));

  Pieces pieces(runs.size());
  for (int side = kTop; side < layout_.sides(); side += 2) {
    const int offset = layout_.offset(side);
    for (int run = 0, earlier = 0; run < std::ssize(runs); ++run) {
      while (runs[earlier].end <= runs[run].begin + offset) ++earlier;
      for (int other = earlier; runs[other].begin < runs[run].end + offset; ++other) pieces.join(run, other);
    }
  }
  for (int run = 0; run < std::ssize(runs); ++run) runs[pieces.leader(run)].is_fixed |= runs[run].is_fixed;
  for (int number = 0; number < std::ssize(runs); ++number) {
    const CellRun& run = runs[number];
    if (runs[pieces.leader(number)].is_fixed) continue;
    if (run.is_heated) {
      const auto is_on_it = [&](const Heater<Area>& heater) {
        const Cell first = layout_.cell(run.begin);
        bool found = false;
        heater.place.cells.for_each_cell(Box::of(first).with(0, first.x, first.x + run.end - run.begin),
                                         [&](Cell /*cell*/) { found = true; });
        return found;
      };
      const auto heater = std::ranges::find_if(problem_.heaters, is_on_it);
      const bool is_known = heater != problem_.heaters.end();
      throw BadGeometry(
          is_known ? BadGeometry::List::heaters : BadGeometry::List::none, heater - problem_.heaters.begin(),
          std::string(is_known ? "this heater warms" : "a flux warms") +
              " solid that touches nothing that fixes a temperature, so there is no steady state");
    }
    std::fill_n(&map[run.begin], run.end - run.begin,
                surface_code(static_cast<int>(body_.surfaces_.size()) - 1));
    body_.floating_cells_ += run.end - run.begin;
  }
}

}  // namespace gridkiln::conduction
