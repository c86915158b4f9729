// Claims about the loader, each tried on many seeded cases.
#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <set>

#include "runner/base/text/strings.hpp"
#include "runner/config/decimal.hpp"
#include "runner/config/yaml_reader.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/sandbox.hpp"

using namespace gridkiln;
using config::Decimal;
using config::Node;
using testing::Dice;
using testing::Sandbox;

namespace {

/// Writes ASCII YAML again in another style: quotes, brackets, key order, numbers, comments and encoding.
class Respeller {
 public:
  explicit Respeller(std::uint64_t seed) : dice_(seed) {}

  std::string file(const std::string& yaml) {
    Diagnostics diagnostics;
    std::string text;
    for (const config::NodePtr& root : config::read_yaml(yaml, std::make_shared<const Origin>(), diagnostics))
      text += "---" + block(*root, "");
    text += dice_.pick({"", "---\n", "...\n", "# the end"});
    return encoded(text);
  }

 private:
  std::string number(Decimal value) {
    const std::string sign = value.digits < 0 ? "-" : dice_.pick({"", "+"});
    value.digits = value.digits < 0 ? -value.digits : value.digits;
    const std::string plain = value.to_string();
    const std::string digits = Decimal{value.digits}.to_string();
    return sign + dice_.pick({plain, "0_0" + plain, plain.starts_with("0.") ? plain.substr(1) : plain,
                              digits + "e" + std::to_string(value.exponent),
                              digits + "0.0E" + std::to_string(value.exponent - 1)});
  }

  std::string scalar(std::string text) {
    if (const std::optional<Decimal> value = Decimal::parse(text)) text = number(*value);
    const bool needs_quotes = text.find_first_of("[]*") != std::string::npos;
    const std::string mark = needs_quotes || dice_.one_in(3) ? dice_.pick({"'", "\""}) : "";
    return mark + text + mark;
  }

  /// Each item's or entry's lead-in, with its value.
  std::vector<std::pair<std::string, const Node*>> parts(const Node& node, const std::string& dash) {
    std::vector<std::pair<std::string, const Node*>> found;
    found.reserve(node.items.size() + node.entries.size());
    for (const config::NodePtr& item : node.items) found.emplace_back(dash, item.get());
    for (const config::Entry& entry : node.entries) {
      const auto place = found.begin() + static_cast<std::ptrdiff_t>(dice_.below(found.size() + 1));
      found.emplace(place, scalar(entry.key) + ":", entry.value.get());
    }
    return found;
  }

  std::string flow(const Node& node) {
    if (node.is_scalar()) return scalar(node.text);
    std::vector<std::string> texts;
    for (const auto& [lead, value] : parts(node, "")) texts.push_back(lead + " " + flow(*value));
    const std::string inside = join(texts, dice_.pick({",", " , ", ",\n" + std::string(40, ' ')}));
    return node.kind == Node::Kind::list ? "[" + inside + "]" : "{" + inside + "}";
  }

  std::string line_end() { return dice_.pick({"\n", "\n", "  \n", "\n\n", " # it's \"[\n", "\n# a: {\n"}); }

  std::string block(const Node& node, const std::string& indentation) {
    if (node.items.size() + node.entries.size() == 0 || dice_.one_in(4)) {
      const std::string value = flow(node);
      return " " + value + line_end();
    }
    std::string text = line_end();
    const std::string deeper = indentation + std::string(1 + dice_.below(4), ' ');
    for (const auto& [lead, value] : parts(node, "-")) text += indentation + lead + block(*value, deeper);
    return text;
  }

  std::string encoded(const std::string& text) {
    const std::string newline = dice_.pick({"\n", "\r\n", "\r"});
    const auto width = dice_.pick<std::size_t>({1, 1, 2, 4});
    const bool is_big_endian = dice_.one_in(2);
    std::string bytes;
    const auto put = [&](std::uint32_t code) {
      for (std::size_t at = 0; at < width; ++at)
        bytes += static_cast<char>(code >> 8 * (is_big_endian ? width - 1 - at : at));
    };
    const bool has_mark = dice_.one_in(2);
    if (has_mark && width == 1) bytes = "\uFEFF";
    if (has_mark && width > 1) put(0xFEFF);
    for (const char c : text) {
      for (const char part : c == '\n' ? newline : std::string(1, c)) put(part);
    }
    return bytes;
  }

  Dice dice_;
};

std::string described(const std::vector<Job>& jobs) {
  std::string text;
  for (const Job& job : jobs) text += job_file_text(job, job.output, nullptr) + "\n";
  return text;
}

}  // namespace

TEST_CASE("every spelling of a job file gives the same jobs") {
  const Sandbox sandbox;
  Respeller respeller(1);
  for (const std::string& sample : testing::sample_jobs()) {
    const std::string expected = described(sandbox.load(sample));
    for (std::size_t round = 0; round < sample.size() / 4; ++round) {
      const std::string text = respeller.file(sample);
      CAPTURE(text);
      REQUIRE(described(sandbox.load(text)) == expected);
    }
  }
}

TEST_CASE("every double is spelt so that it reads back") {
  Dice dice(2);
  for (int round = 0; round < 20000; ++round) {
    const auto value = std::bit_cast<double>(dice.bits());
    if (!std::isfinite(value)) continue;
    const std::string text = Decimal::of(value).to_string();
    CAPTURE(text);
    REQUIRE(std::strtod(text.c_str(), nullptr) == value);
    REQUIRE(Decimal::parse(text).value().to_double() == value);
  }
}

TEST_CASE("a range has the points that its decimals say, each in a folder of its own") {
  const Sandbox sandbox;
  Dice dice(3);
  for (int round = 0; round < 200; ++round) {
    const int exponent = static_cast<int>(dice.below(24)) - 18;
    const auto typed = [&](std::int64_t units) { return Decimal{units, exponent}.to_string(); };
    const auto from = static_cast<std::int64_t>(dice.below(2000)) - 1000;
    const auto size = static_cast<std::int64_t>(1 + dice.below(50));
    const auto steps = static_cast<std::int64_t>(dice.below(30));
    const std::int64_t sign = dice.one_in(2) ? 1 : -1;
    const std::int64_t last = from + sign * size * steps;
    const std::int64_t to = last + sign * static_cast<std::int64_t>(dice.below(size));
    const std::string range =
        "{from: " + typed(from) + ", to: " + typed(to) + ", step: " + typed(sign * size) + "}";
    CAPTURE(range);
    const std::vector<Job> jobs = sandbox.load(
        "heat: {grid: {width: 1, height: 1}, k: 0.1, steps: 1}\nsweep: {heat.initial: " + range + "}");
    std::set<std::string> folders;
    for (const Job& job : jobs) folders.insert(job.output);
    REQUIRE(std::ssize(jobs) == steps + 1);
    REQUIRE(folders.size() == jobs.size());
    REQUIRE(jobs.back().name == "job/initial=" + typed(last));
  }
}
