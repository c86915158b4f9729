#pragma once

// A shape covers the cells whose centres it holds. Shapes of the plane run through the whole depth.
#include <optional>
#include <variant>

#include "kernels/grid/region.hpp"
#include "runner/config/job.hpp"
#include "runner/jobs/simulation/mesh.hpp"

namespace gridkiln {

/// A rect or a box, without its upper sides.
struct Block {
  Point corner = {};
  Point size = {};
  int dimensions = 2;
};

/// A sphere, a cylinder or a circle, with its rim.
struct Round {
  Point centre = {};
  double radius = 0;
  std::optional<int> axis = 2;                  // along which it is straight; a sphere has none
  std::optional<double> length = std::nullopt;  // of a cylinder, from `centre` on
};

/// By the even-odd rule. Like a rect, it has its left and top sides.
struct Polygon {
  std::vector<std::array<double, 2>> corners;
};

/// The cells of an image that have one of some stored numbers.
struct Labels {
  LocatedPath file;
  std::vector<std::int64_t> values;
};

/// A Point covers the cell that it lies in, and a path is that of a mask.
using Shape = std::variant<Point, Block, Round, Polygon, LocatedPath, Labels>;

/// Null unless it is a mask or labels.
const LocatedPath* file_of(const Shape& shape);

// These take no shape that has a file.

/// A close box around its cells; nothing if it covers none.
std::optional<Box> box_around(const Shape& shape, const Mesh& mesh);

/// Within a part of its box.
Region rasterise(const Shape& shape, const Mesh& mesh, const Box& box);

/// The runs of cells, from a first to an end, that it covers in rows of its box.
using Runs = std::vector<std::pair<int, int>>;
using RowCutter = std::function<Runs(int y, int z)>;
RowCutter rows_of(const Shape& shape, const Mesh& mesh, const Box& box);

inline bool is_prism(const Shape& shape) {
  const auto* block = std::get_if<Block>(&shape);
  const auto* round = std::get_if<Round>(&shape);
  return std::holds_alternative<Polygon>(shape) || (block != nullptr && block->dimensions == 2) ||
         (round != nullptr && round->axis == 2 && !round->length);
}

}  // namespace gridkiln
