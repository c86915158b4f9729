#include "runner/base/text/utf8.hpp"

#include <doctest/doctest.h>

#include <filesystem>

using namespace gridkiln;

TEST_CASE("every code point is read back from the standard library's encoding of it") {
  std::u32string codes;
  for (char32_t code = 0; code <= 0x10FFFF; ++code) {
    if (code < 0xD800 || code >= 0xE000) codes += code;
  }
  const std::string text = std::filesystem::path(codes).string();
  std::u32string read;
  std::string_view rest = text;
  while (const std::optional<CodePoint> point = first_code_point(rest)) {
    read += point->code;
    rest.remove_prefix(point->length);
  }
  CHECK((read == codes));
}

TEST_CASE("overlong, surrogate, excessive and cut-off sequences are no UTF-8") {
  for (const char* bad : {"", "\x80", "\xC0\x80", "\xE0\x9F\xBF", "\xF0\x8F\xBF\xBF", "\xED\xA0\x80",
                          "\xF4\x90\x80\x80", "\xE2\x82", "\xE2\x82z", "\xFF"})
    CHECK_FALSE(first_code_point(bad));
}

TEST_CASE("text is shortened between characters") {
  CHECK(shortened("a\u20ACb", 3) == "a");
  CHECK(shortened("a\u20ACb", 4) == "a\u20AC");
  CHECK(shortened("\x80\x80\x80", 2) == "\x80\x80");
}
