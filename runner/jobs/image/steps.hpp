#pragma once

// What a chain is made of.
#include <variant>

#include "kernels/filters/combine.hpp"
#include "runner/formats/image/image_formats.hpp"
#include "runner/formats/image/stacks.hpp"
#include "runner/jobs/image/filters/stage.hpp"

namespace gridkiln {

/// The name under which the file as read is kept.
constexpr const char* kInputName = "input";
constexpr const char* kRowsFolder = "rows";

/// An output that each input has.
struct Save {
  enum class Kind : std::uint8_t {
    image,
    rows,  ///< Its share of a table.
    part   ///< Its share of a reduction, which goes with the work folder.
  };
  std::string folder;
  SaveOptions options = {};
  Kind kind = Kind::image;
};

struct Keep {
  std::string name;
};

struct Combine {
  enum class With : std::uint8_t { kept, file, partner };
  With with;
  std::string source;  // a name, a path, or a path with placeholders
  filters::Operation operation;
};

struct Measure {
  std::string name;
  std::string of;
  bool is_stored_scale = false;

  [[nodiscard]] std::string table() const { return name + ".csv"; }
  [[nodiscard]] Save rows() const { return {.folder = kRowsFolder + ("/" + name), .kind = Save::Kind::rows}; }
};

struct Select {
  std::array<std::optional<std::array<int, 2>>, 3> ranges;  // by axis: the first and the last
};

struct Project {
  int axis;
  filters::Statistic statistic;
};

struct BlurAlongZ {
  double sigma;
  Border border;
};

using ChainStep = std::variant<Stage, Save, Keep, Combine, Measure, Select, Project, BlurAlongZ>;

struct Reduce {
  std::string file;
  filters::Statistic statistic;
};

}  // namespace gridkiln
