// Our deflate blocks, read by libdeflate.
#include "kernels/codec/run_deflate.hpp"

#include <doctest/doctest.h>

#include <utility>

#include "runner/formats/deflate.hpp"
#include "runner/formats/image/tags.hpp"
#include "tests/support/dice.hpp"

TEST_CASE("deflate blocks give their bytes back, whatever the runs and frequencies") {
  using namespace gridkiln;
  testing::Dice dice(1);
  std::vector<std::string> pieces{dice.bytes(70'000), std::string(300'000, '\0')};
  for (int length = 1; length < 540; ++length)
    pieces.push_back(dice.bytes(length % 5) + std::string(length, 'a'));
  // Fibonacci's frequencies make the deepest tree. The other letter keeps them from being runs.
  std::string& skewed = pieces.emplace_back();
  for (int letter = 0, count = 1, before = 1; letter < 24; ++letter, count += std::exchange(before, count)) {
    for (int turn = 0; turn < count; ++turn) skewed += {static_cast<char>(letter), 'z'};
  }
  for (const auto blocks_of : {deflate::run_blocks, deflate::stored_blocks}) {
    std::string plain;
    std::string stream = "\x78\x01";
    for (const std::string& piece : pieces) {
      plain += piece;
      stream += blocks_of(piece);
    }
    stream.append(deflate::kLastBlock).append(big_endian_bytes(adler32_of(plain), 4));
    CHECK((inflated(stream, plain.size()) == plain));
  }
  CHECK(deflate::run_blocks(pieces[1]).size() < 400);
}
