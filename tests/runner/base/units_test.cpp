#include <doctest/doctest.h>

#include "runner/base/text/units.hpp"

using namespace gridkiln;

TEST_CASE("durations need a unit") {
  CHECK(parse_duration("0.5s") == 0.5);
  CHECK(parse_duration("55m") == 3300);
  CHECK(parse_duration("1h30m") == 5400);
  for (const char* bad : {"", "10", "h", "-1s", "1x", "infs"}) CHECK_FALSE(parse_duration(bad));
}

TEST_CASE("counts have thousands separators and a plural") {
  CHECK(counted(1234567, "file") == "1,234,567 files");
  CHECK(counted(1, "file") == "1 file");
}
