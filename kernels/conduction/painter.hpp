#pragma once

#include <map>
#include <set>

#include "kernels/conduction/inspection.hpp"

namespace gridkiln::conduction {

/// Gives each cell of a Body its kind, in any slab alone. The body gets a kind or a source when the first
/// cell needs it, so their numbers depend on the slabs, and no result may.
class Body::Painter {
 public:
  /// Both must outlive it.
  Painter(Body& body, const Problem& problem);

  /// Must first be called for slabs that cover the grid, in order. With the last, it completes the heaters'
  /// sources, or throws BadGeometry.
  std::shared_ptr<const CellMap> explore(const Box& slab, Inspection& inspection) {
    return paint(slab, &inspection);
  }
  /// For any slab after that. It changes nothing in the body.
  std::shared_ptr<const CellMap> repaint(const Box& slab);

 private:
  /// What the slabs have shown of a heater.
  struct Heating {
    std::map<int, int> sources;  // its own, by the one that each adds to
    std::set<int> replaced;
    double covered = 0;  // the volume that shares its watts
  };

  Code surface_code(int surface, double share = 1);
  Code solid_code(const Material& material, int source);
  Code code_of(const Filling& filling);

  std::shared_ptr<const CellMap> paint(const Box& slab, Inspection* inspection);
  void paint_edges(CellMap& map, const Box& painted) const;
  void paint_regions(CellMap& map, const Box& painted, int* owners) const;
  void paint_part(CellMap& map, const Box& painted, std::size_t number);
  void paint_heater(CellMap& map, const Box& painted, std::size_t number, bool is_new);
  void complete_heaters();
  void share_curved_faces(CellMap& map, BoxView<const int> owners);
  void remove_floating(CellMap& map);  // in floating.cpp

  Body& body_;
  const Problem& problem_;
  const Layout& layout_;
  std::map<std::pair<Material, int>, Code> solid_codes_;
  std::map<std::pair<int, double>, Code> surface_codes_;
  Code base_code_;
  std::vector<std::vector<Code>> region_codes_;  // by filling
  std::vector<bool> part_has_face_;
  std::vector<std::size_t> heater_order_;  // those in watts come last
  std::vector<Heating> heatings_;
};

}  // namespace gridkiln::conduction
