#include "runner/jobs/simulation/division/part.hpp"

#include <algorithm>

#include "kernels/device/parallel.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/jobs/simulation/division/shared_file.hpp"
#include "runner/jobs/simulation/recording/chunks.hpp"

namespace gridkiln {
namespace {

/// A CPU shares the work among its threads, which would otherwise wait in every pass.
void copy_layers(const Stream& stream, char* to, const char* from, std::size_t bytes) {
  constexpr std::int64_t kGrain = 64 << 10;
  if (stream.is_gpu()) return stream.copy(to, from, bytes);
  parallel_ranges(static_cast<std::int64_t>(bytes), kGrain, [&](std::int64_t begin, std::int64_t end) {
    std::copy(from + begin, from + end, to + begin);
  });
}

}  // namespace

std::optional<Box> Part::chunked_layers(const Division& division, int part) {
  const int thickness = chunk_size(division.grid())[division.axis()];
  const int begin = round_up(division.cut(part), thickness);
  const int end =
      part + 1 == division.parts() ? division.layers() : division.cut(part + 1) / thickness * thickness;
  return begin < end ? std::optional(division.box(part).with(division.axis(), begin, end)) : std::nullopt;
}

void Part::obey(ranks::Message& order, ranks::Message& answer) {
  const auto what = order.next<Order>();
  if (what == Order::set_up) return set_up(order);
  if (what == Order::other) return obey_or_abort(order, answer);
  if (what == Order::fetch) return answer.put(next_chunks());
  const auto quantity = order.next<Quantity>();
  if (what == Order::deflate) return answer.put(deflate(quantity, order.next<bool>()));
  if (what == Order::store) {
    FilePlace place;
    bool has_holes = false;
    order.take(has_holes, place.path, place.label, place.offset, place.digested_bytes);
    return store_share(field(quantity), division_.box(world_.rank()), place, has_holes, answer);
  }
  const auto box = order.next<Box>();
  const std::size_t bytes = box.cells() * cell_bytes(precision_);
  what == Order::write ? write(quantity, {box, precision_, order.take_bytes(bytes)})
                       : read(quantity, {box, precision_, answer.put_bytes(bytes)});
}

/// Only the part's own layers can be read.
Field Part::field(Quantity quantity) {
  return {division_.grid(), precision_, [this, quantity](const Slab& slab) { read(quantity, slab); },
          device_.is_gpu() ? Place::pinned : Place::host};
}

bool Part::deflate(Quantity quantity, bool has_holes) {
  constexpr std::size_t kPieceBytes = 8 << 20;
  const auto keep = [&](std::string_view bytes) {
    if (chunks_.empty() || chunks_.back().size() + bytes.size() > kPieceBytes) {
      require_host_memory(8 * kPieceBytes);  // which leaves room for the next slab's
      chunks_.emplace_back().reserve(kPieceBytes);
    }
    chunks_.back() += bytes;
  };
  chunks_.clear();
  try {
    const std::optional<Box> layers = chunked_layers(division_, world_.rank());
    return !layers || encode_chunks(field(quantity), *layers, true, has_holes, keep);
  } catch (const OutOfMemory&) {
    chunks_.clear();
    return true;
  }
}

std::string Part::next_chunks() {
  if (chunks_.empty()) return {};
  std::string piece = std::move(chunks_.front());
  chunks_.pop_front();
  return piece;
}

/// The neighbours may already wait for a pass that this part will now never begin.
void Part::obey_or_abort(ranks::Message& order, ranks::Message& answer) {
  has_begun_passes_ = false;
  try {
    obey_own(order, answer);
  } catch (const std::bad_alloc& error) {
    if (has_begun_passes_) throw;
    world_.abort(ranks::of_rank(world_.rank(), cause_of(error)));
  }
}

void Part::set_up(ranks::Message& order) {
  std::string misfit;
  order.take(division_, precision_, misfit);
  blocks_ = division_.blocks(world_.rank());
  try {
    make_blocks(order);
  } catch (const OutOfMemory& error) {
    throw std::runtime_error(misfit + error.what());
  }
  for (std::size_t block = 0; block < blocks_.size(); ++block) layers(block).stream.wait();
  courier_.emplace(world_, device_, std::span(blocks_).subspan(1), division_.halo() * layers(0).stride);
}

Slab Part::within_core(Slab slab) const {
  const int axis = division_.axis();
  const int first = blocks_[0].first;
  slab.box = slab.box.with(axis, slab.box.begin(axis) - first, slab.box.end(axis) - first);
  return slab;
}

/// Gives each rim the core's layers. Its middle third is what the neighbour needs.
void Part::fill_rims(std::span<Courier::Halo> halos) const {
  const Layers core = layers(0);
  const int halo = division_.halo();
  for (std::size_t number = 1; number < blocks_.size(); ++number) {
    const GridBlock& block = blocks_[number];
    const Layers rim = layers(number);
    const int own = block.is_lower ? halo : 0;
    copy_layers(core.stream, rim[own], core[block.first + own - blocks_[0].first], 2 * halo * core.stride);
    halos[number - 1] = {rim[halo], rim[block.is_lower ? 0 : 2 * halo]};
  }
  core.stream.wait();
}

void Part::mend_core() const {
  const Layers core = layers(0);
  const int halo = division_.halo();
  for (std::size_t number = 1; number < blocks_.size(); ++number) {
    const Layers rim = layers(number);
    rim.stream.wait();
    copy_layers(core.stream, core[blocks_[number].first + halo - blocks_[0].first], rim[halo],
                halo * core.stride);
  }
}

void Part::take_passes(std::int64_t count, const BlockStep& step) {
  has_begun_passes_ = true;
  std::exception_ptr failure;
  std::mutex mutex;
  const auto attempt = [&](const auto& work) {
    try {
      work();
      return true;
    } catch (const std::exception&) {
      const std::scoped_lock lock(mutex);
      if (!failure) failure = std::current_exception();
      return false;
    }
  };
  std::array<Courier::Halo, 2> room;
  const std::span halos = std::span(room).first(blocks_.size() - 1);
  for (std::int64_t pass = 0; pass < count; ++pass) {
    const bool is_well = !failure && attempt([&] { fill_rims(halos); });
    if (!is_well) room = {};
    courier_->start(halos);
    const auto step_core = [&] {
      if (is_well) attempt([&] { step(0, pass); });
    };
    const auto step_rims = [&] {
      attempt([&] {
        courier_->wait();
        for (std::size_t rim = 1; is_well && rim < blocks_.size(); ++rim) step(rim, pass);
      });
    };
    if (device_.is_gpu()) {
      step_core();
      step_rims();
    } else {
      // A rim is too thin to keep all threads busy, so it runs beside the core.
      parallel_for(2, [&](std::int64_t task) { task == 0 ? step_core() : step_rims(); });
    }
    if (!failure) attempt([&] { mend_core(); });
  }
  if (failure) std::rethrow_exception(failure);
  layers(0).stream.wait();
}

}  // namespace gridkiln
