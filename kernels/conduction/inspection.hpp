#pragma once

#include <atomic>

#include "kernels/conduction/body.hpp"

namespace gridkiln::conduction {

/// Finds what a body's cells make of its regions, surfaces and held heaters that was probably not meant. It
/// is shown the slabs in order.
class Inspection {
 public:
  /// Both must outlive it.
  Inspection(const Body& body, const Problem& problem);

  /// `map` has the edges and all regions, and nothing else yet. `codes` are those of this one's fillings.
  void add_region(const CellMap& map, std::size_t number, std::span<const Code> codes);
  void add_contact(const Touch& contact);
  void conclude(Diagnostics& found) const;

 private:
  /// What later regions have left of one.
  struct Remains {
    bool has_cells = false;
    double sampled_cells = 0;
    double curved_faces = 0;                   // of those
    std::vector<std::atomic<bool>> is_listed;  // by label: whether the image has it
  };

  void add_labels(const Box& slab, const Area& area, Remains& remains) const;
  void add_curved_faces(const CellMap& map, const Area& area, Cell cell, Remains& remains) const;
  [[nodiscard]] std::vector<int> idle_surfaces() const;

  const Body& body_;
  const Problem& problem_;
  std::vector<Remains> remains_;
  std::vector<bool> is_touched_;  // by surface
  std::vector<double> losses_;    // by heater: of conductance, beyond half
};

}  // namespace gridkiln::conduction
