// Job files as editors, word processors and other countries' keyboards leave them.
#include <doctest/doctest.h>

#include "tests/support/sandbox.hpp"

using namespace gridkiln;
using doctest::Contains;
using doctest::String;
using testing::Sandbox;

namespace {

constexpr std::string_view kClean = R"(name: plate
heat:
  grid: {width: 1200, height: 6}
  k: 0.25
  steps: 2000
  precision: float64
  initial: -1.5
  heaters:
    - {point: {x: 1, y: 1}, temperature: 1250.5}
)";

std::string edited(std::string_view was, std::string_view is) {
  std::string text(kClean);
  const std::size_t at = text.find(was);
  REQUIRE(at != std::string::npos);
  return text.replace(at, was.size(), is);
}

struct TextMistake {
  const char* was;
  const char* is;
  const char* place;
  const char* cause;
};

/// Each mistake must give one message, with nothing that follows from it.
void check_mistakes(const std::vector<TextMistake>& mistakes) {
  const Sandbox sandbox;
  for (const TextMistake& mistake : mistakes) {
    const std::string message = sandbox.mistakes(edited(mistake.was, mistake.is));
    CAPTURE(message);
    CHECK(message.starts_with(std::string("job.yaml:") + mistake.place + ": "));
    CHECK(String(message.c_str()) == Contains(mistake.cause));
    CHECK(message.find('\n') == std::string::npos);
  }
}

}  // namespace

TEST_CASE("a character that only looks right is named where it stands") {
  check_mistakes({
      {"k: ", "k:\u00A0", "4:5", "a no-break space (U+00A0); type a plain space"},
      {"k: ", "k:\xA0", "4:5", "a byte that is not UTF-8 (0xA0); save the file as UTF-8"},
      {"k: ", "k\uFF1A", "4:4", "a full-width character (U+FF1A)"},
      {"  k", "\u00A0 k", "4:1", "a no-break space is used as indentation"},
      {"  k", "\u3000k", "4:1", "a typographic space (U+3000)"},
      {"  k", "  \u201Ck\u201D", "4:3", "a curly quote (U+201C)"},
      {"0.25", "0.25\u00A0", "4:6", R"("0.25<U+00A0>"; it holds a no-break space)"},
      {"0.25", "\u201C0.25\u201D", "4:6", "a curly quote (U+201C); type a straight one"},
      {", height", ",\u00A0height", "3:22", "a no-break space"},
      {"height: ", "height:\u00A0", "3:23", "a no-break space"},
      {"steps", "ste\u200Bps", "5:3", R"("ste<U+200B>ps"; it holds an invisible character)"},
      {"2000", "\x1B[0m2000", "5:10", "the control character <U+001B>"},
      {"float64", "float\u00AD64", "6:14", "an invisible character (U+00AD)"},
      {"-1.5", "\u22121.5", "7:12", "a typographic minus (U+2212); type a plain -"},
      {"-1.5", "\u20131.5", "7:12", "a typographic dash (U+2013)"},
      {"- {", "-\u00A0{", "9:6", "a no-break space"},
      {"- {", "\u2013 {", "9:5", "a typographic dash"},
      {"- {", "\u2022 {", "9:5", "a bullet"},
  });
}

TEST_CASE("a number in another spelling is refused with the remedy") {
  check_mistakes({
      {"2000", "2 000", "5:10", "leave the thousands separator out"},
      {"2000", "2\u202F000", "5:10", "leave the thousands separator out"},
      {"2000", "2'000", "5:10", "leave the thousands separator out"},
      {"2000", "2.000.000", "5:10", "leave the thousands separator out"},
      {"2000", "2,000", "5:10", "decimal comma"},
      {"1200", "1,200,000", "3:17", R"("1,200" has a decimal comma)"},
      {"1250.5", "1,250.5", "9:42", R"("1,250.5" has a decimal comma)"},
      {"1250.5", "1.250,5", "9:42", R"("1.250,5" has a decimal comma)"},
      {"-1.5", "20 \u00B0C", "7:12", "takes no unit, so convert it if need be and leave out \"\u00B0C\""},
      {"-1.5", "5e3W/m2", "7:12", R"(leave out "W/m2")"},
      {"0.25", "25%", "4:6", R"(leave out "%")"},
      {"0.25", "1/4", "4:6", "write one decimal number"},
      {"2000", "0x10", "5:10", "write one decimal number"},
      {"2000", "2d3", "5:10", "write one decimal number"},
      {"2000", "2\u00D710\u00B3", "5:10", "write one decimal number"},
      {"0.25", "0.25;", "4:6", R"(remove the ";")"},
      {"0.25", "0.25# rate", "4:6", "a comment starts with a space and #"},
      {"0.25", "0.25 // rate", "4:6", "a comment starts with a space and #"},
      {"0.25", "${K}", "4:6", "pass this one with --set"},
  });
}

TEST_CASE("a short form is refused by the key that was written") {
  check_mistakes({
      {"-1.5", "warm", "7:12", "initial must be a finite number"},
      {"precision: float64", "boundary: 20", "6:13",
       "boundary must be insulated, periodic or a map {temperature}"},
      {"precision: float64", "record: {probes: {at: end}}", "6:25", ": at must be a whole number"},
  });
}

TEST_CASE("the habits of other formats are recognised") {
  check_mistakes({
      {"name", "```yaml\nname", "1:1", "a Markdown code fence"},
      {"5}\n", "5}\n```\n", "10:1", "a Markdown code fence"},
      {"name", "{\\rtf1\\ansi name", "1:1", "rich text (RTF)"},
      {"  k", "<<<<<<< HEAD\n  k", "4:1", "a merge conflict"},
      {"k: ", "k = ", "4:3", "with no ="},
      {"k: ", "k:", "4:3", "put a space after the colon"},
      {"- {", "* {", "9:5", "a dash, not a star"},
      {"plate", "@plate", "1:7", "needs quotes"},
      {"plate", "null", "1:1", "unless it is in quotes"},
  });
}

TEST_CASE("odd characters are harmless in comments, long texts and the midst of names") {
  const Sandbox sandbox;
  const std::string expected = defining_json(sandbox.load(kClean)[0], nullptr);
  for (const char* start : {"# \u201C20 \xB0\u201D\u00A0\n", "x-notes: |\n  ```\n  k = 1\n  \u2022 a\n",
                            "x-notes: see\n  ```\n  -below\n", "\uFEFF\uFEFF"}) {
    CHECK(defining_json(sandbox.load(start + std::string(kClean))[0], nullptr) == expected);
  }
  CHECK(sandbox.load(edited("plate", "Jo\u2019s \u2013 1\u00A0m"))[0].name == "Jo\u2019s \u2013 1\u00A0m");
}

TEST_CASE("files with byte order marks can be joined") {
  const std::string first = "\uFEFF" + std::string(kClean);
  for (const char* seam : {"---\r\n\uFEFF", "\uFEFF---\n"}) {
    const std::vector<Job> jobs = Sandbox().load(first + seam + edited("plate", "rod"));
    REQUIRE(jobs.size() == 2);
    CHECK(jobs[1].name == "rod");
  }
}

TEST_CASE("quoted text is valid UTF-8 whatever it was") {
  CHECK(quote("\u00E9\n\xE9\xED\xA0\x80\xC0\x80") ==
        "\"\u00E9<U+000A><0xE9><0xED><0xA0><0x80><0xC0><0x80>\"");
}
