#pragma once

#include "kernels/conduction/probe.hpp"
#include "kernels/conduction/round.hpp"

namespace gridkiln::conduction {

/// The heat and the probes of a body that is stepped in parts, with the bits of a whole one. A part sums the
/// segments of contacts that lie within it. For those that a cut divides, and for the probes, it watches
/// cells, and the host does the rest here.
class DividedSums {
 public:
  struct Share {
    std::vector<int> begun;    // for list_contacts
    std::vector<int> watched;  // by the layout of the part's Cutout
  };
  /// Of a part, by step.
  struct Taken {
    std::vector<Exchange> sums;
    std::vector<double> samples;
  };

  /// `cuts` has each part's first layer, and the end. `body` and `probes` must outlive it.
  DividedSums(const Body& body, const std::vector<Probe>& probes, std::span<const int> cuts);

  [[nodiscard]] Share share(int part) const;

  /// For `next_round`.
  [[nodiscard]] std::size_t numbers_a_step() const;

  /// Adds the round's heat, and the probes' temperatures at its sampled steps.
  void add(const Round& round, std::span<const Taken> taken, Totals& totals,
           std::vector<double>& temperatures) const;

 private:
  struct Extent {
    int shift = 0;  // from the part's layout to the body's
    int begin = 0;  // among the body's cells
    int end = 0;
    std::vector<int> begun = {};
    std::vector<int> segments = {};  // of which it has any contact
  };
  struct CutSegment {
    int number = 0;
    std::vector<Touch> contacts;
    std::vector<int> places = {};  // of their cells, among those that are watched
  };

  void find_segments(std::span<const int> cuts);
  [[nodiscard]] int place_of(int cell) const;
  [[nodiscard]] Exchange sum_of(const CutSegment& cut, const double* samples, const double* values) const;

  const Body& body_;
  const std::vector<Probe>& probes_;
  std::vector<int> segment_surfaces_;  // see ContactLists
  std::vector<Extent> extents_;
  std::vector<CutSegment> cut_segments_;
  std::vector<int> watched_;  // ascending, and so by part
};

}  // namespace gridkiln::conduction
