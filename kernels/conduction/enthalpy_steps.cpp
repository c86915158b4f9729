#include "kernels/conduction/enthalpy_steps.hpp"

#include "kernels/conduction/deposit.hpp"

#ifdef __CUDACC__
#include "kernels/conduction/pair_source.cuh"
#endif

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

  /// Clears `is_valid` if the piece does not have the temperature.
  GK_PORTABLE double potential(double temperature, bool& is_valid) const {
    is_valid &= piece.has(temperature);
    return piece.potential(temperature);
  }

  /// The enthalpy that a cell gains, from its potential and its neighbours'.
  template <class Geometry>
  [[nodiscard]] GK_PORTABLE double gain(const Geometry& here, double own, const Neighbours& near) const {
    return factor * ((here.plain_flow(kind, own, near) + power * here.volume()) / here.volume());
  }

  GK_PORTABLE double warmed(double temperature, double enthalpy, bool& is_valid) const {
    const double next =
        temperature + distance_for(enthalpy, piece.capacity(temperature), piece.stored.half_slope, is_valid);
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
    Neighbours near = cells.around(at, field);
    GK_UNROLL
    for (int side = 0; side < 2 * Dimensions; ++side)
      near.values[side] = step.potential(near.values[side], is_valid);
    const double gain = step.gain(start.moved(0, at), step.potential(field[at], is_valid), near);
    next[at] = step.warmed(field[at], gain, is_valid);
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
/// The plain cells. A thread takes a pair in each of kLength rows, or in a volume layers, with one piece in
/// its registers; and then does again those that the piece does not serve. In a volume a block has a row for
/// each warp, so that most neighbours come from the cache, and a warp's rows lie end to end.
template <int Dimensions, class Geometry, class Pairs>
struct EnthalpyStrip {
  static constexpr bool kIsVolume = Dimensions == 3;
  static constexpr int kThreads = 128;
  static constexpr int kResidentBlocks = Geometry::kIsCubic ? 5 : 4;  // more would spill registers
  static constexpr int kLength = 8;
  static constexpr int kUnrolled = 2;
  static constexpr int kWarpPairs = 32;
  static constexpr int kBlockRows = kThreads / kWarpPairs;

  using Pair = double2;
  struct Around {
    Pair sides;
    Pair north;
    Pair south;
    Pair ahead;
  };

  EnthalpyUpdate<Geometry> update;
  Pairs fetch;
  GridSize grid;

  GK_PORTABLE int pairs_in_row() const { return update.stencil.cells.pitch / 2; }
  GK_PORTABLE int across() const {
    return kIsVolume ? divide_up(divide_up(grid.height, int{kBlockRows}) * pairs_in_row(), int{kWarpPairs})
                     : 0;
  }
  int blocks() const {
    const int strips = divide_up(grid[Dimensions - 1], int{kLength});
    return kIsVolume ? across() * strips : divide_up(strips * pairs_in_row(), int{kThreads});
  }

  __device__ Around fetch_around(int pair, int stride) const {
    const double* cell = update.field.data + 2 * pair;
    return {{__ldg(cell - 1), __ldg(cell + 2)},
            kIsVolume ? fetch(pair - pairs_in_row()) : Pair{},
            kIsVolume ? fetch(pair + pairs_in_row()) : Pair{},
            fetch(pair + stride)};
  }

  __device__ void operator()(int block, int thread) const {
    if constexpr (kIsVolume) {
      const int along = block % across() * kWarpPairs + thread % kWarpPairs;
      const int y = along / pairs_in_row() * kBlockRows + thread / kWarpPairs;
      if (y < grid.height)
        walk((y + 1) * pairs_in_row() + along % pairs_in_row(), update.stencil.cells.layer / 2,
             block / across() * kLength);
    } else {
      const int number = block * kThreads + thread;
      walk(number % pairs_in_row(), pairs_in_row(), number / pairs_in_row() * kLength);
    }
  }

  /// `place` is a pair in the layout's first row or layer, and `before` counts those before the strip.
  __device__ void walk(int place, int stride, int before) const {
    constexpr std::uint32_t kBothPlain = kPlain * 0x10001U;
    const int count = smaller(int{kLength}, grid[Dimensions - 1] - before);
    if (count <= 0) return;
    const int first = (before + 1) * stride + place;
    const auto pair_at = [&](int at) { return first + smaller(at, count - 1) * stride; };
    const Code* codes = update.stencil.cells.codes;
    std::uint32_t both[kLength];
#pragma unroll
    for (int at = 0; at < kLength; ++at)
      both[at] = __ldg(reinterpret_cast<const std::uint32_t*>(codes) + pair_at(at));
    Pair behind = fetch(first - stride);
    Pair own = fetch(first);
    const double typical = __ldg(update.field.data + 2 * pair_at(kLength / 2));
    Around around = fetch_around(first, stride);
    const auto code = static_cast<Code>(both[kLength / 2] | kPlain);
    for (int at = kLength; at < 2 * kLength && before + at < grid[Dimensions - 1]; ++at)
      prefetch(codes + 2 * (first + at * stride));  // for the next strip, like the cells below
    const StepInPiece step = update.in_piece(code, typical);
    unsigned alike = 0;
    unsigned to_do = 0;
#pragma unroll
    for (int at = 0; at < kLength; ++at) {
      alike |= (both[at] == code * 0x10001U ? 1U : 0U) << at;
      to_do |= (at < count && (both[at] & kBothPlain) != 0 ? 1U : 0U) << at;
    }
    if ((alike &= to_do) != 0) {
      const auto potentials = [&](Pair of, bool& is_valid) {
        return Pair{step.potential(of.x, is_valid), step.potential(of.y, is_valid)};
      };
      const Geometry start = in_dimensions<Dimensions>(update.stencil.cells).at(2 * first);
      bool has_behind = true;
      bool has_middle = true;
      behind = potentials(behind, has_behind);
      Pair middle = potentials(own, has_middle);
#pragma unroll kUnrolled
      for (int at = 0; at < kLength; ++at) {
        if (before + at + kLength < grid[Dimensions - 1])
          prefetch(update.field.data + 2 * (first + (at + kLength) * stride));
        bool has_front = true;
        const Pair front = potentials(around.ahead, has_front);
        bool is_valid = has_behind & has_middle & has_front & ((alike >> at & 1U) != 0);
        const Pair north = kIsVolume ? potentials(around.north, is_valid) : behind;
        const Pair south = kIsVolume ? potentials(around.south, is_valid) : front;
        const Pair sides = potentials(around.sides, is_valid);
        const Geometry here = start.moved(Dimensions - 1, smaller(at, count - 1));
        const Pair gain{step.gain(here, middle.x, {{sides.x, middle.y, north.x, south.x, behind.x, front.x}}),
                        step.gain(here.moved(0, 1), middle.y,
                                  {{middle.x, sides.y, north.y, south.y, behind.y, front.y}})};
        const Pair now = own;
        own = around.ahead;
        if (at + 1 < kLength) around = fetch_around(pair_at(at + 1), stride);  // it arrives during the roots
        const Pair next{step.warmed(now.x, gain.x, is_valid), step.warmed(now.y, gain.y, is_valid)};
        if (is_valid) {
          reinterpret_cast<double2*>(update.next)[first + at * stride] = next;
          to_do &= ~(1U << at);
        }
        behind = middle;
        has_behind = has_middle;
        middle = front;
        has_middle = has_front;
      }
    }
    for (; to_do != 0; to_do &= to_do - 1) {
      const int index = 2 * (first + (__ffs(to_do) - 1) * stride);
      GK_KEEP_LOOP
      for (int cell = index; cell < index + 2; ++cell) {
        if (is_plain(codes[cell])) update.of_plain(cell);
      }
    }
  }
};

/// Some blocks take the rim. They mostly wait for memory, so they are spread evenly among the strips' blocks.
/// `rim_share` is their part of all blocks, in units of 2⁻³², rounded up.
template <class Strip>
__global__ void __launch_bounds__(Strip::kThreads, Strip::kResidentBlocks)
    enthalpy_strip_kernel(Strip strip, const int* rim, int rim_cells, unsigned rim_share) {
  const unsigned rim_blocks_before = __umulhi(blockIdx.x, rim_share);
  if (__umulhi(blockIdx.x + 1, rim_share) == rim_blocks_before)
    return strip(blockIdx.x - rim_blocks_before, threadIdx.x);
  if (const int number = rim_blocks_before * Strip::kThreads + threadIdx.x; number < rim_cells)
    strip.update(rim[number]);
}
#endif

template <int Dimensions, class Geometry>
void update_in(const ResidentBody& resident, const EnthalpyUpdate<Geometry>& update,
               [[maybe_unused]] const Buffer<int>& rim) {
#ifdef __CUDACC__
  if (rim.size() > 0) {
    return with_pairs(resident.field, [&]<class Pairs>(Pairs pairs) {
      using Strip = EnthalpyStrip<Dimensions, Geometry, Pairs>;
      const Strip strip{update, pairs, resident.body.layout().grid};
      const auto listed = static_cast<int>(rim.size());
      const std::uint64_t rim_blocks = divide_up(listed, int{Strip::kThreads});
      const std::uint64_t blocks = rim_blocks + strip.blocks();
      enthalpy_strip_kernel<<<blocks, Strip::kThreads, 0, resident.stream>>>(
          strip, rim.data(), listed, static_cast<unsigned>(divide_up(rim_blocks << 32U, blocks)));
      check_launch("launching a step");
    });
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
