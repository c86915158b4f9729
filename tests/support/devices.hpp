#pragma once

#include <doctest/doctest.h>

#include "kernels/device/device.hpp"

namespace gridkiln::testing {

/// Fails the test if there is none. main() leaves such tests out, unless GRIDKILN_REQUIRE_GPU is set.
Device test_gpu();

}  // namespace gridkiln::testing

/// Defines a test that runs once on the CPU and once, in the suite "gpu", on the GPU. Its body gets `device`.
#define TEST_ON_BOTH_DEVICES(name) GK_TEST_ON_BOTH(name, DOCTEST_ANONYMOUS(on_device_))
// doctest may name a case by its line alone, so the second needs a namespace.
#define GK_TEST_ON_BOTH(name, body)                                                              \
  static void body(gridkiln::Device device);                                                     \
  TEST_CASE(name " (CPU)") { body({}); }                                                         \
  namespace DOCTEST_CAT(body, _gpu) {                                                            \
  TEST_CASE(name " (GPU)" * doctest::test_suite("gpu")) { body(gridkiln::testing::test_gpu()); } \
  }                                                                                              \
  static void body(gridkiln::Device device)
