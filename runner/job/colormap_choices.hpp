#pragma once

#include "kernels/filters/colormap.hpp"
#include "runner/config/choices.hpp"

namespace gridkiln {

/// For the keys of every kind of job.
inline config::Choices<Colormap> colormap_choices() {
  using enum Colormap;
  return {{{"inferno", inferno},
           {"viridis", viridis},
           {"coolwarm", coolwarm},
           {"gray", gray},
           {"classic", classic}}};
}

}  // namespace gridkiln
