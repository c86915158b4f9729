#include "runner/store/manifest.hpp"

#include <doctest/doctest.h>

#include "tests/support/dice.hpp"

using namespace gridkiln;
using testing::Dice;

namespace {

std::vector<Record> random_records(Dice& dice) {
  const auto text = [&] {
    return dice.bytes(1 + dice.below(12)) + dice.pick({"", "\uEF41", "\u00E9", "\\\"\n"});
  };
  std::vector<Record> records(1 + dice.below(5));
  for (Record& record : records) {
    record = {.item = std::to_string(&record - records.data()) + ":" + text(), .input = {text(), text()}};
    if (dice.one_in(3)) {
      record.error = text();
      continue;
    }
    record.codec = dice.pick({"", "cpu"});
    for (std::size_t left = 1 + dice.below(2); left > 0; --left) {
      std::string name = "x" + text();
      std::erase_if(name, [](char c) { return c == '/' || c == '\0'; });
      record.outputs.push_back({"images/" + name, text()});
    }
  }
  return records;
}

}  // namespace

TEST_CASE("a manifest keeps names of any bytes, and no part of one counts as whole") {
  Dice dice(1);
  for (int round = 0; round < 300; ++round) {
    const std::vector<Record> records = random_records(dice);
    const std::string text = manifest_json(Json::object(), records, {}, {});
    CAPTURE(text);
    REQUIRE(parse_manifest(text).value().records == records);
    REQUIRE_FALSE(parse_manifest(text.substr(0, dice.below(text.size() - 1))));
  }
}

TEST_CASE("a journal that is cut anywhere gives the records before the cut") {
  Dice dice(2);
  for (int round = 0; round < 300; ++round) {
    std::vector<Record> records = random_records(dice);
    std::string text;
    for (const Record& record : records) text += journal_line(record);
    const std::size_t cut = 2 + dice.below(journal_line(records.back()).size() - 1);
    records.pop_back();
    CAPTURE(text);
    REQUIRE(parse_journal(text.substr(0, text.size() - cut)) == records);
  }
}

TEST_CASE("brackets nested without end are passed over, wherever they stand") {
  const std::string deep = std::string(300'000, '[') + std::string(300'000, ']');
  const std::string journal = journal_line({.outputs = {{"a", "1"}}});
  CHECK_FALSE(parse_manifest("{\"a\": " + deep + "," + manifest_json(Json::object(), {}, {}, {}).substr(1)));
  CHECK(parse_journal("{\"a\": " + deep + "," + journal.substr(1) + journal).size() == 1);
}

TEST_CASE("a format number is never rounded or wrapped into a known one") {
  const auto format_of = [](const std::string& number) {
    std::string text = manifest_json(Json::object(), {}, {}, {});
    return parse_manifest(text.replace(text.find('1'), 1, number)).value_or(Manifest{}).format;
  };
  CHECK(format_of("1") == 1);
  CHECK(format_of("4294967297") > kFormat);
  CHECK(format_of("1.5") == 0);
  CHECK(format_of("1e99") == 0);
}
