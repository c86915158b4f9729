#include "runner/jobs/simulation/division/parts.hpp"

#include "runner/base/system/log.hpp"
#include "runner/base/text/units.hpp"
#include "runner/jobs/simulation/division/shared_file.hpp"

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
    const std::optional<Box> box = overlap(slab.box, division_.box(rank));
    if (!box) continue;
    const std::size_t offset = slab.box.offset_of(box->start_of_row(0)) * cell_bytes(slab.precision);
    use(rank, {*box, slab.precision, static_cast<char*>(slab.cells) + offset});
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
  cells.store_by([this, quantity](const Field& self, const FilePlace& place) {
    return store_the_rest(
        self, place,
        crew_.ask_all(ranks::Message::of(Part::Order::store, quantity, place.path, place.label, place.offset,
                                         place.digested_bytes, settings_.has_holes)));
  });
  return cells;
}

}  // namespace gridkiln
