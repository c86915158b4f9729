#include "kernels/conduction/explicit_steps.hpp"

#include "kernels/device/ordered_sum.hpp"

namespace gridkiln::conduction {
namespace {

/// Steps are queued in rounds, whose values and sums have about this many numbers.
constexpr std::size_t kNumbersInARound = 1 << 18;

struct Update {
  Stencil stencil;
  View field;
  const double* values;
  double length;
  double* next;

  [[nodiscard]] GK_PORTABLE double of_plain(const Kind& kind, double power, double own,
                                            Neighbours near) const {
    return own + length * kind.inverse_capacity * (plain_flow(kind, own, near) + power);
  }

  GK_PORTABLE void operator()(int index) const {
    const Code code = stencil.codes[index];
    const Kind& kind = stencil.kinds[kind_of(code)];
    const double own = field[index];
    next[index] = kind.role != Role::free
                      ? own
                      : own + length * kind.inverse_capacity *
                                  stencil.gain(index, code, own, stencil.around(index, field), values);
  }
};

/// Takes stretches of one plain kind as vectors.
GK_VECTORISED void update_on_host(int begin, int end, const Update update) {
  constexpr int kStretch = 16;
  int index = begin;
  for (; index + kStretch <= end; index += kStretch) {
    const Code* codes = update.stencil.codes + index;
    int differences = 0;
    for (int offset = 0; offset < kStretch; ++offset) differences |= codes[offset] ^ (codes[0] | kPlain);
    if (differences != 0) {
      for (int offset = 0; offset < kStretch; ++offset) update(index + offset);
      continue;
    }
    const Kind kind = update.stencil.kind(index);
    const double power = update.values[kind.source];
    GK_INDEPENDENT_ITERATIONS
    for (int cell = index; cell < index + kStretch; ++cell)
      update.next[cell] =
          update.of_plain(kind, power, update.field[cell], update.stencil.around(cell, update.field));
  }
  for (; index < end; ++index) update(index);
}

#ifdef __CUDACC__
constexpr int kStripRows = 4;

/// Below this a step is bound by latency and not by memory, and a thread for each cell is quickest.
constexpr int kFewestCellsForStrips = 1 << 20;

struct UpdateOneCell {
  Update update;
  int cells;
  __device__ void operator()(int index) const {
    if (index < cells) update(index);
  }
};

/// A thread takes two columns of kStripRows rows as if they were plain, with the columns beside them from its
/// warp; and then does again the few cells that are not.
struct UpdateStrip {
  Update update;
  cudaTextureObject_t pairs;
  int height;

  __device__ void operator()(int thread) const {
    const int pitch = update.stencil.pitch;
    const int pairs_in_row = pitch / 2;
    const int above = thread / pairs_in_row * kStripRows;  // the layout's row above the strip
    const int column = thread % pairs_in_row;
    const auto pair_of = [&](int row) { return smaller(above + row, height + 1) * pairs_in_row + column; };
    const int lane = threadIdx.x % warpSize;

    double2 cells[kStripRows + 2];
    ushort2 codes[kStripRows];
    double beyond[kStripRows];  // for the ends of the warp
#pragma unroll
    for (int row = 0; row < kStripRows + 2; ++row) {
      cells[row] = pairs != 0 ? reinterpret_bits<double2>(tex1Dfetch<uint4>(pairs, pair_of(row)))
                              : reinterpret_cast<const double2*>(update.field.data)[pair_of(row)];
    }
#pragma unroll
    for (int row = 0; row < kStripRows; ++row) {
      codes[row] = __ldg(reinterpret_cast<const ushort2*>(update.stencil.codes) + pair_of(row + 1));
      const bool needs = above + row < height && (lane == 0 || lane == warpSize - 1);
      beyond[row] = needs ? update.field[2 * pair_of(row + 1) + (lane == 0 ? -1 : 2)] : 0;
    }
    unsigned others = 0;
#pragma unroll
    for (int row = 0; row < kStripRows; ++row) {
      const double2 own = cells[row + 1];
      const double west = __shfl_up_sync(~0U, own.y, 1);
      const double east = __shfl_down_sync(~0U, own.x, 1);
      const auto plain = [&](Code code, double value, Neighbours near) {
        const Kind& kind = update.stencil.kinds[kind_of(code)];
        const Kind known{.conductance = __ldg(&kind.conductance),
                         .inverse_capacity = __ldg(&kind.inverse_capacity)};
        return update.of_plain(known, __ldg(update.values + __ldg(&kind.source)), value, near);
      };
      const double2 next{
          plain(codes[row].x, own.x, {lane == 0 ? beyond[row] : west, own.y, cells[row].x, cells[row + 2].x}),
          plain(codes[row].y, own.y,
                {own.x, lane == warpSize - 1 ? beyond[row] : east, cells[row].y, cells[row + 2].y})};
      if (above + row >= height) continue;
      reinterpret_cast<double2*>(update.next)[pair_of(row + 1)] = next;
      others |= ((is_plain(codes[row].x) ? 0U : 1U) | (is_plain(codes[row].y) ? 0U : 2U)) << 2 * row;
    }
    for (; others != 0; others &= others - 1) {
      const int place = __ffs(others) - 1;
      update(2 * pair_of(place / 2 + 1) + place % 2);
    }
  }
};

/// The first blocks sum over the contacts, which saves a launch.
template <class Work>
__global__ void __launch_bounds__(kBlockThreads)
    step_kernel(Work work, ExchangeTerm<> term, int contacts, Exchange* chunks) {
  const int block = static_cast<int>(blockIdx.x) - divide_up(contacts, kChunkTerms);
  if (block >= 0) return work(block * kBlockThreads + threadIdx.x);
  const Exchange sum = sum_chunk_in_block(blockIdx.x, contacts, term);
  if (threadIdx.x == 0) chunks[blockIdx.x] = sum;
}
#endif

}  // namespace

ExplicitSteps::ExplicitSteps(ResidentBody& resident)
    : resident_(resident), next_(resident.stream, resident.cells()) {}

void ExplicitSteps::take(std::span<const Step> steps, Totals& totals,
                         const std::function<void(const Step&)>& before) {
  const Body& body = resident_.body;
  const std::size_t sources = body.sources().size();
  const std::size_t chunks = divide_up(resident_.contact_count(), kChunkTerms);
  const std::size_t most = 1 + kNumbersInARound / (sources + chunks);
  for (std::size_t first = 0; first < steps.size(); first += most) {
    const std::span round = steps.subspan(first, std::min(most, steps.size() - first));
    std::vector<double> values;
    for (const Step& step : round) {
      const std::vector<double> means = body.mean_values(step.from, step.to);
      values.insert(values.end(), means.begin(), means.end());
    }
    values_.assign(resident_.stream, values);
    chunks_.reserve(resident_.stream, round.size() * chunks);
    for (std::size_t index = 0; index < round.size(); ++index) {
      before(round[index]);
      launch(round[index].length, values_.data() + index * sources, chunks_.data() + index * chunks);
      std::swap(resident_.field, next_);
    }
    const std::vector<Exchange> sums = chunks_.read(round.size() * chunks);
    for (std::size_t index = 0; index < round.size(); ++index) {
      Exchange exchange = add_in_order(std::span(sums).subspan(index * chunks, chunks));
      exchange += body.power(&values[index * sources]);
      totals.heat += exchange.times(round[index].length);
    }
  }
}

void ExplicitSteps::launch(double length, const double* values, Exchange* chunks) {
  const Stream& stream = resident_.stream;
  const Update update{resident_.stencil(), resident_.field.view(), values, length, next_.data()};
  const ExchangeTerm<> term{update.stencil, resident_.contacts.data(), update.field, values};
  const int contacts = resident_.contact_count();
  const int cells = resident_.cells();
#ifdef __CUDACC__
  if (stream.is_gpu()) {
    const auto start = [&](const auto& work, int threads) {
      const int blocks = divide_up(contacts, kChunkTerms) + divide_up(threads, kBlockThreads);
      step_kernel<<<blocks, kBlockThreads, 0, stream>>>(work, term, contacts, chunks);
      check_launch("launching a step");
    };
    const int height = resident_.body.layout().grid.height;
    if (cells < kFewestCellsForStrips) {
      start(UpdateOneCell{update, cells}, cells);
    } else {
      start(UpdateStrip{update, resident_.field.texture(sizeof(double2)), height},
            divide_up(height, kStripRows) * (update.stencil.pitch / 2));
    }
    return;
  }
#endif
  sum_chunks(stream, contacts, term, chunks);
  parallel_ranges(cells, 1 << 15, [&](int begin, int end) { update_on_host(begin, end, update); });
}

}  // namespace gridkiln::conduction
