// The fuzz targets without libFuzzer: their seeds, and seeded damage to them.
#include "tests/fuzz/targets.hpp"

#include <doctest/doctest.h>

#include "tests/support/dice.hpp"

using namespace gridkiln::testing;

namespace {

std::string damaged(std::string text, const std::string& other, Dice& dice) {
  static const std::vector<std::string> kPieces{
      "[",   "]",       "{",      "}",     ", ",   ": ",  "- ",
      "\n",  "\n---\n", "\"",     "'",     "\\",   "*a",  "&a ",
      "<<",  " #",      "null",   "1e999", "-",    "../", "\t",
      "0,5", "|",       "\u00A0", "${",    "\xFF", "? ",  "99999999999999999999"};
  for (std::size_t left = 1 + dice.below(3); left > 0; --left) {
    const std::size_t at = dice.below(text.size() + 1);
    const std::size_t removed = dice.one_in(20) ? text.size() : dice.below(2) * dice.below(12);
    const std::size_t from = dice.below(other.size());
    text.replace(at, removed,
                 dice.pick({"", dice.bytes(1), dice.pick(kPieces), other.substr(from, dice.below(40))}));
  }
  return text;
}

void check_under_damage(const FuzzTarget& target) {
  for (const std::string& seed : target.seeds) CHECK_MESSAGE(target.read(seed), seed);
  constexpr int kRounds = 3000;
  Dice dice(1);
  int taken = 0;
  for (int round = 0; round < kRounds; ++round) {
    const std::string seed = dice.pick(target.seeds);
    const std::string other = dice.pick(target.seeds);
    const std::string bytes = damaged(seed, other, dice);
    CAPTURE(bytes);
    REQUIRE_NOTHROW(taken += target.read(bytes) ? 1 : 0);
  }
  // Otherwise the damage is too light or too heavy to try both ways through the reader.
  CHECK(taken > kRounds / 50);
  CHECK(taken < kRounds - kRounds / 50);
}

}  // namespace

TEST_CASE("a damaged job file loads, or is refused with places") { check_under_damage(job_file_target()); }
TEST_CASE("a damaged manifest or journal is read, or passed over") { check_under_damage(manifest_target()); }
TEST_CASE("a damaged checkpoint is read, or passed over") { check_under_damage(checkpoint_target()); }
TEST_CASE("a damaged JPEG is declined, or decoded as libjpeg-turbo does") {
  check_under_damage(jpeg_target());
}
TEST_CASE("a damaged PNG row is refused, or comes back from the filters") {
  check_under_damage(png_target());
}
