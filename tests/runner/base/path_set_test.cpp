#include "runner/base/files/path_set.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <span>

#include "runner/base/files/search.hpp"
#include "runner/base/text/strings.hpp"
#include "tests/support/dice.hpp"

namespace {

bool plainly_matches(std::span<const std::string> pattern, std::span<const std::string> path) {
  if (pattern.empty()) return true;
  if (pattern[0] == "**")
    return plainly_matches(pattern.subspan(1), path) ||
           (!path.empty() && plainly_matches(pattern, path.subspan(1)));
  return !path.empty() && gridkiln::name_matches(pattern[0], path[0]) &&
         plainly_matches(pattern.subspan(1), path.subspan(1));
}

}  // namespace

TEST_CASE("a set of patterns holds the paths that one of them matches") {
  gridkiln::testing::Dice dice(1);
  const auto path_of = [&](const std::vector<std::string>& pieces, std::size_t most_components) {
    std::string path;
    for (std::size_t components = 1 + dice.below(most_components); components > 0; --components) {
      path += '/';
      for (std::size_t left = 1 + dice.below(2); left > 0; --left) path += dice.pick(pieces);
    }
    return path;
  };
  int matches = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::vector<std::string> patterns(1 + dice.below(4));
    for (std::string& pattern : patterns)
      pattern =
          path_of({"a", "b", "A", ".png", ".PNG", "*", "**", "?", "[ab]", "[!a]", "[", "]", "\\*", "\\["}, 3);
    const std::string path = path_of({"a", "b", "A", ".png", ".Png", "*", "[", "]"}, 4);
    const bool expected = std::ranges::any_of(patterns, [&](const std::string& pattern) {
      return plainly_matches(gridkiln::split(pattern, '/'), gridkiln::split(path, '/'));
    });
    CAPTURE(gridkiln::join(patterns, " "));
    CAPTURE(path);
    REQUIRE(gridkiln::PathSet(patterns).contains(path) == expected);
    matches += expected ? 1 : 0;
  }
  CHECK(matches > 2000);
}
