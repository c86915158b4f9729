#pragma once

#include "runner/job/run_context.hpp"
#include "runner/jobs/simulation/division/part.hpp"

namespace gridkiln {

/// 1 unless the run has several ranks, and the grid layers enough for two. Rank 0 then steps it alone.
int count_parts(GridSize grid, const RunContext& context);
inline bool is_divided(GridSize grid, const RunContext& context) { return count_parts(grid, context) > 1; }

/// What goes before the words of an OutOfMemory, for a whole grid or a part.
std::string misfit_text(const SimulationSettings& settings);

/// All the parts of a simulation, as rank 0 sees them. Whatever fails on a rank is thrown here.
class Parts {
 public:
  /// `kind` is the name of the job's. `describe(rank, order)` adds what that part's `make_blocks` takes.
  Parts(const RunContext& context, const char* kind, std::unique_ptr<Part> own, const Division& division,
        const SimulationSettings& settings, const std::function<void(int, ranks::Message&)>& describe);

  void write(Quantity quantity, const Slab& slab);
  void read(Quantity quantity, const Slab& slab);
  /// As it is whenever it is read. The ranks are its `owners`.
  Field field(Quantity quantity);

  /// For each part's `obey_own`. The answers are valid until the next call.
  template <class... Values>
  std::span<ranks::Message> ask(const Values&... values) {
    return crew_.ask_all(ranks::Message::of(Part::Order::other, values...));
  }

 private:
  /// Calls `use(rank, the layers of the slab that it has)`.
  void split(const Slab& slab, const std::function<void(int, const Slab&)>& use) const;
  StoredCells store(Quantity quantity, const Field& field, const FilePlace& place);
  bool deflate(Quantity quantity, const Field& field, const ByteSink& take);

  Division division_;
  const SimulationSettings& settings_;
  std::unique_ptr<Part> own_;
  ranks::Crew crew_;
  ranks::Message order_;
};

}  // namespace gridkiln
