#include "runner/jobs/simulation/division/parts.hpp"

#include "runner/base/system/log.hpp"
#include "runner/base/text/units.hpp"
#include "runner/jobs/simulation/division/shared_file.hpp"
#include "runner/jobs/simulation/recording/chunks.hpp"

namespace gridkiln {

int count_parts(GridSize grid, const RunContext& context) {
  return context.world != nullptr ? Division::parts_for(grid, context.world->size()) : 1;
}

std::string misfit_text(const SimulationSettings& settings) {
  return fmt::format("{}: a {} grid does not fit: ", settings.grid_place.to_string(),
                     size_text(settings.grid));
}

Parts::Parts(const RunContext& context, const char* kind, std::unique_ptr<Part> own, const Division& division,
             const SimulationSettings& settings, const std::function<void(int, ranks::Message&)>& describe)
    : division_(division),
      settings_(settings),
      own_(std::move(own)),
      crew_(*context.world, division.parts(), kind, *own_) {
  log::debug("{} parts, with halos {} deep", division.parts(), division.halo());
  crew_.ask_each([&](int rank) -> const ranks::Message& {
    order_.clear();
    order_.put(Part::Order::set_up, division, settings.precision, misfit_text(settings));
    describe(rank, order_);
    return order_;
  });
  order_ = {};
}

void Parts::split(const Slab& slab, const std::function<void(int, const Slab&)>& use) const {
  for (int rank = 0; rank < division_.parts(); ++rank) {
    if (const std::optional<Box> box = overlap(slab.box, division_.box(rank))) use(rank, slab.part(*box));
  }
}

void Parts::write(Quantity quantity, const Slab& slab) {
  split(slab, [&](int rank, const Slab& share) {
    if (rank == 0) return own_->write(quantity, share);
    order_.clear();
    order_.put(Part::Order::write, quantity, share.box);
    std::memcpy(order_.put_bytes(share.bytes().size()), share.cells, share.bytes().size());
    crew_.ask(rank, order_);
  });
}

void Parts::read(Quantity quantity, const Slab& slab) {
  split(slab, [&](int rank, const Slab& share) {
    if (rank == 0) return own_->read(quantity, share);
    ranks::Message& answer = crew_.ask(rank, ranks::Message::of(Part::Order::read, quantity, share.box));
    std::memcpy(share.cells, answer.take_bytes(share.bytes().size()), share.bytes().size());
  });
}

Field Parts::field(Quantity quantity) {
  Field cells(settings_.grid, settings_.precision,
              [this, quantity](const Slab& slab) { read(quantity, slab); });
  cells.set_owners(
      {std::bind_front(&Parts::store, this, quantity), std::bind_front(&Parts::deflate, this, quantity)});
  return cells;
}

StoredCells Parts::store(Quantity quantity, const Field& field, const FilePlace& place) {
  return store_the_rest(
      field, place,
      crew_.ask_all(ranks::Message::of(Part::Order::store, quantity, settings_.has_holes, place.path,
                                       place.label, place.offset, place.digested_bytes)));
}

/// The chunks that a cut divides are done here, and so are those that a part had no room for.
bool Parts::deflate(Quantity quantity, const Field& field, const ByteSink& take) {
  bool are_finite = true;
  for (ranks::Message& answer :
       crew_.ask_all(ranks::Message::of(Part::Order::deflate, quantity, settings_.has_holes)))
    are_finite &= answer.next<bool>();
  const int axis = division_.axis();
  int done = 0;
  const auto encode_until = [&](int end) {
    are_finite &=
        encode_chunks(field, division_.box(0).with(axis, done, end), true, settings_.has_holes, take);
  };
  for (int rank = 0; rank < division_.parts(); ++rank) {
    const auto next = [&] {
      return rank == 0 ? own_->next_chunks()
                       : crew_.ask(rank, ranks::Message::of(Part::Order::fetch)).next<std::string>();
    };
    std::string piece = next();
    if (piece.empty()) continue;
    const Box own = Part::chunked_layers(division_, rank).value();
    encode_until(own.begin(axis));
    for (; !piece.empty(); piece = next()) take(piece);
    done = own.end(axis);
  }
  encode_until(division_.layers());
  return are_finite;
}

}  // namespace gridkiln
