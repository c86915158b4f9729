#include "kernels/math/refined.hpp"

#include <doctest/doctest.h>

#include "tests/support/dice.hpp"

using namespace gridkiln;
using testing::Dice;

namespace {

constexpr int kTrials = 500'000;

/// Mantissas near all ones or all zeros give the results that lie nearest to a tie.
double operand(Dice& dice, int exponents) {
  const double near_one = 1 + dice.between(-40, 40) * 0x1p-53;
  return std::ldexp(dice.one_in(2) ? near_one : dice.uniform(1, 2), dice.between(-exponents, exponents));
}

double estimate_of(Dice& dice, double value) {
  return value * (1 + std::ldexp(dice.uniform(-1, 1), -dice.between(12, 24)));
}

}  // namespace

TEST_CASE("a refined root or quotient is IEEE's whenever it is sure, for operands of any size") {
  Dice dice(1);
  int wrong = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const double a = operand(dice, 1080) * (dice.one_in(4) ? -1 : 1);
    const double b = operand(dice, 1080);
    bool has_root = true;
    bool has_quotient = true;
    const double root = refined::root(a, estimate_of(dice, 1 / std::sqrt(a)), has_root);
    const double quotient = refined::quotient(a, b, estimate_of(dice, 1 / b), has_quotient);
    if ((has_root && root != std::sqrt(a)) || (has_quotient && quotient != a / b)) ++wrong;
  }
  CHECK(wrong == 0);
}

TEST_CASE("and it is nearly always sure of ordinary operands, and of a dividend of zero") {
  Dice dice(2);
  int unsure = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const double a = dice.one_in(4) ? 0 : dice.uniform(-1e3, 1e3);
    const double b = dice.uniform(1e-3, 1e3);
    bool is_sure = true;
    refined::root(b, (1 + 1e-6) / std::sqrt(b), is_sure);
    refined::quotient(a, b, (1 + 1e-6) / b, is_sure);
    if (!is_sure) ++unsure;
  }
  CHECK(unsure < kTrials / 10000);
}
