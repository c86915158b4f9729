#include "kernels/conduction/enthalpy_steps.hpp"

#include "kernels/conduction/deposit.hpp"

namespace gridkiln::conduction {
namespace {

/// Below this a GPU's step is bound by latency, and a thread for each cell is quickest.
constexpr int kFewestCellsForStrips = 1 << 20;

/// The step of plain cells of one kind, as long as their temperatures lie in one piece. It needs no search
/// and no branch, and gives the bits that EnthalpyUpdate does.
struct StepInPiece {
  Piece piece;
  Kind kind;
  double power;
  double factor;

  /// Clears `is_valid` if the result is not to be used.
  template <int Dimensions, class Geometry>
  GK_PORTABLE double take(const Geometry& here, double own, Neighbours near, bool& is_valid) const {
    is_valid &= piece.has(own);
    GK_UNROLL
    for (int side = 0; side < 2 * Dimensions; ++side) {
      is_valid &= piece.has(near.values[side]);
      near.values[side] = piece.potential(near.values[side]);
    }
    const double gain = here.plain_flow(kind, piece.potential(own), near) + power * here.volume();
    const double next =
        own + distance_for(factor * (gain / here.volume()), piece.capacity(own), piece.stored.half_slope);
    is_valid &= piece.has(next);
    return next;
  }
};

/// The same, with dimensions that the compiler knows.
template <int Dimensions, class Geometry>
GK_PORTABLE Stencil<Geometry> in_dimensions(Stencil<Geometry> cells) {
  if constexpr (!Geometry::kIsCubic) cells.geometry.has_depth = Dimensions == 3;
  return cells;
}

template <class Geometry>
struct EnthalpyUpdate {
  NonlinearStencil<Geometry> stencil;
  View field;
  const double* values;
  double length;
  double* next;

  [[nodiscard]] GK_PORTABLE double warmed(int index, const Centre& own, double watts) const {
    Blend enthalpy{own.piece, 1};
    return temperature_after(
        enthalpy, own.temperature,
        length * stencil.cells.kind(index).inverse_capacity * (watts / stencil.cells.at(index).volume()));
  }

  [[nodiscard]] GK_PORTABLE StepInPiece in_piece(Code code, double temperature) const {
    const Kind& kind = stencil.cells.kinds[kind_of(code)];
    return {*stencil.laws.by_kind[kind_of(code)].piece_at(stencil.laws.pieces, temperature), kind,
            values[kind.source], length * kind.inverse_capacity};
  }

  GK_PORTABLE void of_plain(int index) const {
    const Centre own = stencil.centre(index, field[index]);
    next[index] = warmed(index, own, stencil.plain_flow(index, own, field) + stencil.power(index, values));
  }

  GK_PORTABLE void operator()(int index) const {
    if (!stencil.cells.is_free(index)) return;
    const Centre own = stencil.centre(index, field[index]);
    next[index] = warmed(index, own, stencil.gain(index, own, field, values));
  }
};

/// Adds a beam's heat to the result of the step.
template <class Geometry>
struct Warm {
  EnthalpyUpdate<Geometry> update;
  GK_PORTABLE void operator()(int index, double watts) const {
    update.next[index] = update.warmed(index, update.stencil.centre(index, update.next[index]), watts);
  }
};

template <class Geometry>
struct NonlinearExchangeTerm {
  NonlinearStencil<Geometry> stencil;
  const Contact* contacts;
  View field;
  const double* values;

  GK_PORTABLE Exchange operator()(int index) const {
    const Contact contact = contacts[index];
    return exchange_of(stencil.cells, contact, stencil.contact_flow(contact, field[contact.cell], values));
  }
};

constexpr int kLongestStretch = 32;

/// Takes plain cells of one kind in a row as vectors, and then again those that the first one's piece does
/// not serve.
template <int Dimensions, class Geometry>
GK_VECTORISED void update_stretch(int first, int count, const EnthalpyUpdate<Geometry>& update) {
  const Stencil<Geometry> cells = in_dimensions<Dimensions>(update.stencil.cells);
  const Geometry start = cells.at(first);
  const double* field = update.field.data + first;
  double* next = update.next + first;
  const StepInPiece step = update.in_piece(cells.codes[first], *field);
  std::array<std::int64_t, kLongestStretch> is_done;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  GK_INDEPENDENT_ITERATIONS
  for (int at = 0; at < count; ++at) {
    bool is_valid = true;
    next[at] = step.take<Dimensions>(start.moved(0, at), field[at], cells.around(at, field), is_valid);
    is_done[at] = is_valid ? 1 : 0;
  }
  for (int at = 0; at < count; ++at) {
    if (is_done[at] == 0) update.of_plain(first + at);
  }
}

template <int Dimensions, class Geometry>
void update_on_host(int begin, int end, const EnthalpyUpdate<Geometry>& update) {
  const Code* codes = update.stencil.cells.codes;
  for (int index = begin; index < end;) {
    if (!is_plain(codes[index])) {
      update(index++);
      continue;
    }
    const int first = index;
    while (index < smaller(end, first + kLongestStretch) && codes[index] == codes[first]) ++index;
    update_stretch<Dimensions>(first, index - first, update);
  }
}

#ifdef __CUDACC__
/// The plain cells. A thread takes a pair in each of kLength rows, or in a volume layers, with their piece in
/// its registers; and then does again those that the piece does not serve. In a volume a block has a row for
/// each warp, so that most neighbours come from the cache, and a warp's rows lie end to end.
template <int Dimensions, class Geometry>
struct EnthalpyStrip {
  static constexpr bool kIsVolume = Dimensions == 3;
  static constexpr int kResidentBlocks = Geometry::kIsCubic ? 3 : 2;  // which limits the registers
  static constexpr int kLength = 8;
  static constexpr int kWarpPairs = 32;
  static constexpr int kBlockRows = kBlockThreads / kWarpPairs;

  struct Pair {
    double x;
    double y;
  };

  EnthalpyUpdate<Geometry> update;
  std::uint64_t pairs;  // a texture, or 0
  GridSize grid;

  GK_PORTABLE int pairs_in_row() const { return update.stencil.cells.pitch / 2; }
  GK_PORTABLE int across() const {
    return kIsVolume ? divide_up(divide_up(grid.height, int{kBlockRows}) * pairs_in_row(), int{kWarpPairs})
                     : 0;
  }
  int blocks() const {
    const int strips = divide_up(grid[Dimensions - 1], int{kLength});
    return kIsVolume ? across() * strips : divide_up(strips * pairs_in_row(), kBlockThreads);
  }

  GK_PORTABLE Pair fetch(int pair) const {
#ifdef __CUDA_ARCH__
    if (pairs != 0) return reinterpret_bits<Pair>(tex1Dfetch<uint4>(pairs, pair));
#endif
    return {update.field.data[2 * pair], update.field.data[2 * pair + 1]};
  }
  GK_PORTABLE std::uint32_t codes_of(int pair) const {
    return reinterpret_cast<const std::uint32_t*>(update.stencil.cells.codes)[pair];
  }

  GK_PORTABLE void operator()(int block, int thread) const {
    if constexpr (kIsVolume) {
      const int along = block % across() * kWarpPairs + thread % kWarpPairs;
      const int y = along / pairs_in_row() * kBlockRows + thread / kWarpPairs;
      if (y < grid.height)
        walk((y + 1) * pairs_in_row() + along % pairs_in_row(), update.stencil.cells.layer / 2,
             block / across() * kLength);
    } else {
      const int number = block * kBlockThreads + thread;
      walk(number % pairs_in_row(), pairs_in_row(), number / pairs_in_row() * kLength);
    }
  }

  /// `place` is a pair in the layout's first row or layer, and `before` counts those before the strip.
  GK_PORTABLE void walk(int place, int stride, int before) const {
    constexpr std::uint32_t kBothPlain = kPlain * 0x10001U;
    const int count = smaller(int{kLength}, grid[Dimensions - 1] - before);
    if (count <= 0) return;
    const int first = (before + 1) * stride + place;
    Pair behind = fetch(first - stride);
    Pair own = fetch(first);
    Pair ahead = fetch(first + stride);
    std::uint32_t codes = codes_of(first);
    std::uint32_t known = 0;
    StepInPiece step{};
    const Geometry start = in_dimensions<Dimensions>(update.stencil.cells).at(2 * first);
    unsigned misses = 0;
    for (int at = 0; at < count; ++at) {
      const int pair = first + at * stride;
      const Pair further = fetch(at + 1 < count ? pair + 2 * stride : pair);
      const std::uint32_t next_codes = codes_of(pair + stride);
      bool is_valid = codes == ((codes & 0xffffU) * 0x10001U | kBothPlain);
      if (is_valid) {
        const Pair north = kIsVolume ? fetch(pair - pairs_in_row()) : behind;
        const Pair south = kIsVolume ? fetch(pair + pairs_in_row()) : ahead;
        const double west = update.field[2 * pair - 1];
        const double east = update.field[2 * pair + 2];
        if (codes != known || !step.piece.has(own.x)) step = update.in_piece(static_cast<Code>(codes), own.x);
        known = codes;
        const Geometry here = start.moved(Dimensions - 1, at);
        const double left = step.take<Dimensions>(
            here, own.x, {{west, own.y, north.x, south.x, behind.x, ahead.x}}, is_valid);
        const double right = step.take<Dimensions>(
            here.moved(0, 1), own.y, {{own.x, east, north.y, south.y, behind.y, ahead.y}}, is_valid);
        reinterpret_cast<double2*>(update.next)[pair] = {left, right};
      }
      if (!is_valid && (codes & kBothPlain) != 0) misses |= 3U << 2 * at;
      behind = own;
      own = ahead;
      ahead = further;
      codes = next_codes;
    }
    for (int at = 0; misses >> at != 0; ++at) {
      const int index = 2 * (first + at / 2 * stride) + at % 2;
      if ((misses >> at & 1U) != 0 && is_plain(update.stencil.cells.codes[index])) update.of_plain(index);
    }
  }
};

/// The first blocks take the rim, whose long waits then pass beside the strips' work.
template <class Strip>
__global__ void __launch_bounds__(kBlockThreads, Strip::kResidentBlocks)
    enthalpy_strip_kernel(Strip strip, const int* rim, int rim_cells) {
  const int block = static_cast<int>(blockIdx.x) - divide_up(rim_cells, int{kBlockThreads});
  if (block >= 0) return strip(block, threadIdx.x);
  if (const int number = blockIdx.x * kBlockThreads + threadIdx.x; number < rim_cells)
    strip.update(rim[number]);
}
#endif

template <int Dimensions, class Geometry>
void update_in(const ResidentBody& resident, const EnthalpyUpdate<Geometry>& update,
               [[maybe_unused]] const Buffer<int>& rim) {
#ifdef __CUDACC__
  if (rim.size() > 0) {
    const EnthalpyStrip<Dimensions, Geometry> strip{update, resident.field.texture(2 * sizeof(double)),
                                                    resident.body.layout().grid};
    const auto listed = static_cast<int>(rim.size());
    enthalpy_strip_kernel<<<divide_up(listed, kBlockThreads) + strip.blocks(), kBlockThreads, 0,
                            resident.stream>>>(strip, rim.data(), listed);
    return check_launch("launching a step");
  }
  if (resident.stream.is_gpu()) return for_each_branchy(resident.stream, resident.cells(), update);
#endif
  parallel_ranges(resident.cells(), 1 << 13,
                  [&](int begin, int end) { update_on_host<Dimensions>(begin, end, update); });
}

template <class Geometry>
void launch_update(const ResidentBody& resident, const EnthalpyUpdate<Geometry>& update,
                   const Buffer<int>& rim) {
  if constexpr (Geometry::kIsCubic) {
    update_in<Geometry::kDimensions>(resident, update, rim);
  } else {
    (update.stencil.cells.geometry.has_depth ? update_in<3, Geometry> : update_in<2, Geometry>)(resident,
                                                                                                update, rim);
  }
}

}  // namespace

EnthalpySteps::EnthalpySteps(ResidentBody& resident)
    : resident_(resident), next_(resident.stream, resident.cells()) {
  const Body& body = resident.body;
  if (!resident.stream.is_gpu() || resident.cells() < kFewestCellsForStrips) return;
  std::vector<int> rim;
  for (int index = 0; index < resident.cells(); ++index) {
    if (!is_plain(body.codes()[index]) && body.kind(index).role == Role::free) rim.push_back(index);
  }
  if (std::ssize(rim) < resident.cells() / 2) rim_.assign(resident.stream, rim);
}

void EnthalpySteps::take(const QueuedStep& step) {
  resident_.with_laws([&]<class Geometry>(const NonlinearStencil<Geometry>& stencil) {
    const EnthalpyUpdate<Geometry> update{stencil, resident_.field.view(), step.values, step.length,
                                          next_.data()};
    sum_chunks(
        resident_.stream, resident_.segments.data(), resident_.segment_count(),
        NonlinearExchangeTerm<Geometry>{stencil, resident_.contacts.data(), update.field, update.values},
        step.sums);
    launch_update(resident_, update, rim_);
    deposit(resident_, stencil.cells, step.spots, step.weights, Warm<Geometry>{update});
  });
  std::swap(resident_.field, next_);
}

}  // namespace gridkiln::conduction
