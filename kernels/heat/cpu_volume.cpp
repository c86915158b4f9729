// The CPU path in three dimensions: one step a pass, in bands of rows whose layers stay in the cache.
#include "kernels/heat/cpu_fields.hpp"
#include "kernels/heat/update.hpp"

namespace gridkiln::heat {
namespace {

template <class Real>
struct RowPass {
  const Real* in;  // both at the row's first cell
  Real* out;
  const std::uint32_t* held;
  std::int64_t first_bit;
  int width;
  std::int64_t pitch;
  std::int64_t layer;
  Real k;
};

template <class Real>
void step_volume_row(const RowPass<Real> row) {
  const Real* const in = row.in;
  GK_INDEPENDENT_ITERATIONS
  for (int x = 0; x < row.width; ++x) {
    row.out[x] = update(in[x], in[x - row.pitch], in[x + row.pitch], in[x - 1], in[x + 1], in[x - row.layer],
                        in[x + row.layer], row.k);
  }
  for (std::int64_t x = 0; x < row.width; ++x) {
    const std::int64_t bit = row.first_bit + x;
    if (row.held[bit / 32] >> bit % 32 == 0) x += 31 - bit % 32;
    if (is_set(row.held, bit)) row.out[x] = in[x];
  }
}

// Multiversioning does not extend to templates in every compiler.
GK_VECTORISED void run_row(const RowPass<float>& row) { step_volume_row(row); }
GK_VECTORISED void run_row(const RowPass<double>& row) { step_volume_row(row); }

template <class Real>
class CpuVolume final : public CpuFields<Real> {
 public:
  using CpuFields<Real>::CpuFields;

  [[nodiscard]] int best_depth() const override { return 1; }

  void pass(int /*depth*/, std::uint32_t sampled) override {
    constexpr int kBandCells = 1 << 14;
    const Layout& layout = this->layout_;
    const GridSize grid = layout.grid;
    Real* const field = this->field_.data();
    this->refresh_ghosts(1);
    for (int member = 0; sampled != 0 && member < layout.members; ++member) {
      for (const Cell probe : this->problems_[member].probes)
        this->samples_.push_back(field[layout.index(member, probe)]);
    }
    const int rows = std::min(grid.height, 8 + kBandCells / grid.width);
    const std::int64_t bands = divide_up(grid.height, rows);
    const auto step = [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t number = begin; number < end; ++number) {
        const auto member = static_cast<int>(number / grid.depth / bands);
        const auto top = static_cast<int>(number / grid.depth % bands) * rows;
        for (int y = top; y < std::min(top + rows, grid.height); ++y) {
          const std::int64_t first = layout.index(member, {0, y, static_cast<int>(number % grid.depth)});
          run_row(RowPass<Real>{field + first, this->next_.data() + first, this->held_.data(), first,
                                grid.width, layout.pitch, layout.layer(),
                                static_cast<Real>(this->problems_[member].k)});
        }
      }
    };
    parallel_ranges(layout.members * bands * grid.depth, row_grain(std::int64_t{rows} * grid.width), step);
    std::swap(this->field_, this->next_);
  }
};

}  // namespace

template <class Real>
std::unique_ptr<Backend<Real>> make_cpu_volume(const Layout& layout, std::span<const Problem> problems) {
  return std::make_unique<CpuVolume<Real>>(layout, problems);
}

template std::unique_ptr<Backend<float>> make_cpu_volume(const Layout&, std::span<const Problem>);
template std::unique_ptr<Backend<double>> make_cpu_volume(const Layout&, std::span<const Problem>);

}  // namespace gridkiln::heat
