#include "runner/config/node.hpp"

#include <doctest/doctest.h>

using namespace gridkiln;

TEST_CASE("text keeps the spelling that stored identities have") {
  CHECK(config::to_json(*config::make_text({}, "a\"\\\n\x7F\xC3\xA9\xE9")) ==
        "\"a\\\"\\\\\\u000a\x7F\xC3\xA9\\uefe9\"");
  CHECK(config::to_json(*config::make_text({}, "\uEFE9")) == R"("\uefee\uefbf\uefa9")");
}
