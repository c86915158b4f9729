#include <doctest/doctest.h>

#include "runner/base/text/json.hpp"

using namespace gridkiln;

TEST_CASE("any bytes stay what they are in JSON") {
  CHECK(json_string("a\"\\\n\xC3\xA9\xE9") == "\"a\\\"\\\\\\u000a\xC3\xA9\\uefe9\"");
  CHECK(restore_bytes("caf\xEE\xBF\xA9") == "caf\xE9");
}
