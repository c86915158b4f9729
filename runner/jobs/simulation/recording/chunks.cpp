#include "runner/jobs/simulation/recording/chunks.hpp"

#include <algorithm>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/files.hpp"
#include "runner/formats/deflate.hpp"

namespace gridkiln {
namespace {

std::string encode_chunk(const Slab& slab, const Box& part, GridSize chunk, bool compresses) {
  const std::size_t size = cell_bytes(slab.precision);
  const Box padded{part.x, part.y, chunk.width, chunk.height, part.z, chunk.layers()};
  std::string bytes(chunk.cells() * size, '\0');
  for (std::int64_t row = 0; row < part.rows(); ++row) {
    const Cell first = part.start_of_row(row);
    const char* from = &slab.bytes()[slab.box.offset_of(first) * size];
    if (!compresses) std::copy_n(from, part.width * size, &bytes[padded.offset_of(first) * size]);
    for (std::size_t byte = 0; compresses && byte < size; ++byte) {
      char* to = &bytes[byte * chunk.cells() + padded.offset_of(first)];
      for (int column = 0, columns = part.width; column < columns; ++column)
        to[column] = from[column * size + byte];
    }
  }
  if (!compresses) return bytes;
  // The numbers' lowest bytes are mostly noise, unless rows repeat. The first rows tell.
  const std::size_t plane = chunk.cells();
  const std::size_t sample = std::min(chunk.width, 32 << 10) + (8 << 10);
  std::size_t noise = 0;
  while (4 * sample <= plane && noise + plane < bytes.size() &&
         deflated(std::string_view(bytes).substr(noise, sample), 1).size() >= sample - sample / 64)
    noise += plane;
  return deflated_after_noise(bytes, noise, kDeflateLevel);
}

}  // namespace

GridSize chunk_size(GridSize grid) {
  constexpr int kCells = 1 << 18;
  // Even shares leave little padding.
  const auto share = [](int side, int most) { return divide_up(side, divide_up(side, most)); };
  const int width = share(grid.width, kCells);
  const int height = share(grid.height, kCells / width);
  return {width, height, grid.is_volume() ? share(grid.depth, kCells / width / height) : 0};
}

std::vector<Box> chunks_in(const Box& slab, GridSize chunk) {
  std::vector<Box> all;
  for (int z = slab.z; z < slab.end(2); z += chunk.layers()) {
    for (int y = slab.y; y < slab.end(1); y += chunk.height) {
      for (int x = slab.x; x < slab.end(0); x += chunk.width)
        all.push_back(overlap({x, y, chunk.width, chunk.height, z, chunk.layers()}, slab).value_or(Box{}));
    }
  }
  return all;
}

bool encode_chunks(const Field& field, const Box& layers, bool compresses, bool has_holes,
                   const ByteSink& take) {
  const GridSize chunk = chunk_size(field.grid());
  bool are_finite = true;
  for (const Box& box : field.slabs(chunk[field.axis()])) {
    const std::optional<Box> shared = overlap(box, layers);
    if (!shared) continue;
    const Slab slab = field.read(*shared);
    are_finite &= is_finite(slab, has_holes);
    const std::vector<Box> parts = chunks_in(slab.box, chunk);
    std::vector<std::string> chunks(parts.size());
    parallel_for(std::ssize(parts), [&](std::int64_t index) {
      chunks[index] = encode_chunk(slab, parts[index], chunk, compresses);
    });
    for (const std::string& bytes : chunks) {
      const auto length = static_cast<std::uint32_t>(bytes.size());
      take(std::string(as_bytes(&length, sizeof length)) + bytes);
    }
  }
  return are_finite;
}

}  // namespace gridkiln
