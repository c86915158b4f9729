#pragma once

#include <deque>

#include "kernels/grid/padded.hpp"
#include "runner/jobs/simulation/division/courier.hpp"
#include "runner/jobs/simulation/field.hpp"
#include "runner/ranks/crew.hpp"

namespace gridkiln {

enum class Quantity : std::uint8_t { temperature, peak };

/// One rank's share of a simulation. A kind of job says how its blocks are made and stepped; see Division.
class Part : public ranks::Worker {
 public:
  /// An order starts with one of these.
  enum class Order : std::uint8_t {
    set_up,   // the Division, the Precision, the misfit_text, and what the kind needs
    write,    // a Quantity, a Box and its cells
    read,     // a Quantity and a Box
    store,    // a Quantity, whether NaN is a hole, and a FilePlace
    deflate,  // a Quantity and whether NaN is a hole; the part keeps the chunks that lie within it, if they
              // fit
    fetch,    // for the next of those chunks, or nothing after the last
    other     // the kind's own
  };

  /// The layers of a part's whole chunks, if it has any.
  static std::optional<Box> chunked_layers(const Division& division, int part);

  Part(ranks::World& world, Device device) : world_(world), device_(device) {}

  void obey(ranks::Message& order, ranks::Message& answer) final;

  /// As the order `fetch`.
  std::string next_chunks();

  /// Of a slab within the part, by the whole grid's coordinates.
  void write(Quantity quantity, const Slab& slab) { write_core(quantity, within_core(slab)); }
  void read(Quantity quantity, const Slab& slab) { read_core(quantity, within_core(slab)); }

 protected:
  /// A block's layers on the device, with their ghosts. All blocks have one stride.
  struct Layers {
    template <class Real>
    Layers(const PaddedCells<Real>& cells, GridSize grid)
        : stream(cells.stream),
          first(reinterpret_cast<char*>(cells.origin)),
          stride((grid.is_volume() ? cells.layer : cells.pitch) * sizeof(Real)) {}
    [[nodiscard]] char* operator[](int layer) const { return first + layer * stride; }

    const Stream& stream;
    char* first;
    std::size_t stride;
  };

  virtual void make_blocks(ranks::Message& order) = 0;
  virtual void obey_own(ranks::Message& order, ranks::Message& answer) = 0;
  /// Until the block's next step.
  [[nodiscard]] virtual Layers layers(std::size_t block) const = 0;
  /// By the core's coordinates.
  virtual void write_core(Quantity quantity, const Slab& slab) = 0;
  virtual void read_core(Quantity quantity, const Slab& slab) = 0;

  /// Takes or queues as many steps as the halo allows, at most. On a CPU, two blocks may be stepped at once.
  using BlockStep = std::function<void(std::size_t block, std::int64_t pass)>;
  /// Every part must be told the same number. If one fails, it throws only once it has kept its neighbours
  /// going.
  void take_passes(std::int64_t count, const BlockStep& step);

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] const Division& division() const { return division_; }
  [[nodiscard]] const std::vector<GridBlock>& blocks() const { return blocks_; }
  [[nodiscard]] Precision precision() const { return precision_; }

 private:
  [[nodiscard]] Slab within_core(Slab slab) const;
  [[nodiscard]] Field field(Quantity quantity);
  bool deflate(Quantity quantity, bool has_holes);
  void obey_or_abort(ranks::Message& order, ranks::Message& answer);
  void set_up(ranks::Message& order);
  void fill_rims(std::span<Courier::Halo> halos) const;
  void mend_core() const;

  ranks::World& world_;
  Device device_;
  Division division_;
  std::vector<GridBlock> blocks_;
  Precision precision_ = Precision::float32;
  std::optional<Courier> courier_;
  std::deque<std::string> chunks_;  // in pieces that are each worth a message
  bool has_begun_passes_ = false;   // for this order
};

}  // namespace gridkiln
