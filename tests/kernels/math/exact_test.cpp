#include "kernels/math/exact.hpp"

#include <doctest/doctest.h>

#include <initializer_list>

using namespace gridkiln;

TEST_CASE("logarithms and powers agree with the C library") {
  for (int step = -1000; step <= 1000; ++step) {
    const double x = std::exp(step * 0.0873);
    REQUIRE(std::abs(exact::log(x) - std::log(x)) <= 1e-15 * std::abs(std::log(x)));
    REQUIRE(std::abs(exact::pow(x, 2.4) / std::pow(x, 2.4) - 1) < 1e-13);
  }
  CHECK(exact::pow(1, 1e6) == 1);
}

TEST_CASE("the falloff is a power of two down to its cut") {
  for (int step = 0; step <= 64000; ++step) {
    const float x = static_cast<float>(-step) / 1000;
    REQUIRE(std::abs(exact::falloff(x) / std::exp2(double{x}) - 1) < 3e-7);
  }
  CHECK(exact::falloff(0) == 1);
  for (const float x : {-64.01F, -1e30F, -HUGE_VALF, std::nanf("")}) CHECK(exact::falloff(x) == 0);
}

TEST_CASE("sines are exact at quarter turns and close elsewhere") {
  for (int step = -4000; step <= 4000; ++step) {
    const double expected = std::sin(exact::kPi * step / 1000);
    if (step % 500 == 0) REQUIRE(exact::sin_pi(step / 1000.0) == std::round(expected));
    REQUIRE(std::abs(exact::sin_pi(step / 1000.0) - expected) < 4e-15);
  }
}
