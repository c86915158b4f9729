#pragma once

#include <cmath>

#include "kernels/math/portable.hpp"

namespace gridkiln::heat {

template <class Real>
GK_PORTABLE Real laplacian(Real centre, Real north, Real south, Real west, Real east) {
  return std::fma(Real{-4}, centre, (north + south) + (west + east));
}

/// One step of one free cell. The order of these operations is part of the numerics version.
template <class Real>
GK_PORTABLE Real update(Real centre, Real north, Real south, Real west, Real east, Real k) {
  return std::fma(k, laplacian(centre, north, south, west, east), centre);
}

template <class Real>
GK_PORTABLE Real update(Real centre, Real north, Real south, Real west, Real east, Real front, Real back,
                        Real k) {
  return std::fma(k, std::fma(Real{-6}, centre, ((north + south) + (west + east)) + (front + back)), centre);
}

}  // namespace gridkiln::heat
