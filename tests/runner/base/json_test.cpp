#include <doctest/doctest.h>

#include "runner/base/text/json.hpp"

using namespace gridkiln;

TEST_CASE("any bytes stay what they are in JSON") {
  CHECK(with_stand_ins("\xC3\xA9\xE9") == "\u00E9\uEFE9");
  CHECK(json_text(with_stand_ins("\\n\b\t\n\f\r\uE000\xE9")) ==
        "\"\\\\n\\u0008\\u0009\\u000a\\u000c\\u000d\uE000\\uefe9\"");
  CHECK(restore_bytes("caf\xEE\xBF\xA9") == "caf\xE9");
  CHECK(restore_bytes(with_stand_ins("\uEFE9\xEE")) == "\uEFE9\xEE");
}
