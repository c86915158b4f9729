#include "runner/formats/image/watched_file.hpp"

#include <doctest/doctest.h>

#include "runner/base/files/digest.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/sandbox.hpp"

TEST_CASE("a watched file gives the bytes that were hashed, or says that it has changed") {
  using namespace gridkiln;
  const testing::Sandbox sandbox;
  testing::Dice dice(1);
  for (const std::size_t size : {1, 8191, 8192, 8193, 262'144, 600'000}) {
    const std::string bytes = dice.bytes(size);
    sandbox.write("input", bytes);
    const WatchedFile watched(sandbox.path("input"), 0);
    const WatchedFile held(sandbox.path("input"));
    CHECK(held.sha256() == sha256(bytes));
    CHECK(watched.sha256() == sha256(bytes));
    CHECK(watched.open().read_all() == bytes);
    const File writer(sandbox.path("input"), File::Mode::update);
    for (int round = 0; round < 50; ++round) {
      const std::size_t offset = dice.below(size);
      std::string part(1 + dice.below(size + 9000), '\0');
      const auto read = [&] { return watched.open().read_at(offset, part.data(), part.size()); };
      const std::size_t got = read();
      REQUIRE(part.substr(0, got) == bytes.substr(offset, part.size()));
      const std::size_t place = offset + dice.below(got);
      writer.write_at(place, std::string(1, static_cast<char>(~bytes[place])));
      REQUIRE_THROWS_AS(read(), FileChanged);
      REQUIRE(held.open().read_at(offset, part.data(), part.size()) == got);
      REQUIRE(part.substr(0, got) == bytes.substr(offset, got));
      writer.write_at(place, bytes.substr(place, 1));
    }
  }
}
