#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <set>

#include "runner/jobs/simulation/page/probe_curves.hpp"
#include "runner/report/html.hpp"
#include "runner/report/page.hpp"
#include "runner/report/scale.hpp"
#include "tests/support/sandbox.hpp"

using namespace gridkiln;
using namespace gridkiln::report;

namespace {

std::string labels(const Scale& scale, int most) {
  std::string all;
  for (const Tick& tick : scale.ticks(most)) all += (all.empty() ? "" : " ") + tick.label;
  return all;
}

Recording with_probes(std::size_t count, std::int64_t last) {
  Recording recording;
  recording.probes = {.last = last, .every = 1};
  recording.probe_names.resize(count);
  return recording;
}

}  // namespace

TEST_CASE("text never becomes markup, a placeholder or bad UTF-8") {
  CHECK(Html().add("<p title='{}'>{}</p>", "'\"{}", "<&>").text() ==
        "<p title='&#39;&quot;{}'>&lt;&amp;&gt;</p>");
  CHECK(Html().add("{}", std::string("\xC3\xA9\xE9\0\xED\xA0\x80\xC3", 8)).text() ==
        "\xC3\xA9\\xe9\\x00\\xed\\xa0\\x80\\xc3");
  CHECK(Html().add("{} {} {} {}", Html().add("<b>"), -0.54, 3.0, 7).text() == "<b> -0.5 3 7");
  CHECK(clipped("a\xC3\xA9z", 2) == "a…");
}

TEST_CASE("ticks are round, and whole where only whole numbers exist") {
  CHECK(labels({0, 0.6}, 7) == "0 0.1 0.2 0.3 0.4 0.5 0.6");
  CHECK(labels({-0.5, 2.5, true}, 11) == "0 1 2");
  CHECK(labels({-0.5, 0.5, true}, 1) == "0");
  CHECK(labels({0, 2e6, true}, 3) == "0 1000000 2000000");
  CHECK(labels({300, 300.00002}, 3) == "300 300.00001 300.00002");
  CHECK(labels({-0.5, 32.5, true}, 2) == "0 32");
  CHECK(labels({20, 20}, 5) == "20");
}

TEST_CASE("ticks lie on their axis and differ, for any finite range") {
  constexpr double kMost = std::numeric_limits<double>::max();
  constexpr double kLeast = std::numeric_limits<double>::denorm_min();
  for (const Scale scale : {Scale{-kMost, kMost}, Scale{0, kLeast}, Scale{1, std::nextafter(1.0, 2.0)},
                            Scale{-1e-300, 1e300}, Scale{-273.15, -273.149}}) {
    const std::vector<Tick> ticks = scale.ticks(11);
    std::set<std::string> seen;
    for (const Tick& tick : ticks) {
      CHECK(std::abs(tick.place - 0.5) < 0.501);
      CHECK(seen.insert(tick.label).second);
    }
    CHECK_FALSE(ticks.empty());
  }
}

TEST_CASE("results keep the digits that tell them apart") {
  const std::vector<std::string> close{"300.00001234567", "300.00002", ""};
  CHECK(result_text(close[0], digits_for(close)) == "300.0000123");
  CHECK(result_text("0.123456789", digits_for({})) == "0.123457");
  CHECK(result_text("123456789", 6) == "123456789");
}

TEST_CASE("a spread has both ends, however many there are between") {
  CHECK(spread(101, 3) == std::vector<std::int64_t>{0, 50, 100});
  CHECK(spread(2, 6) == std::vector<std::int64_t>{0, 1});
  CHECK(spread(0, 6).empty());
  CHECK(spread(std::numeric_limits<std::int64_t>::max(), 6).back() ==
        std::numeric_limits<std::int64_t>::max() - 1);
}

TEST_CASE("a curve of millions of rows stays small, and keeps its ends and every spike") {
  constexpr std::int64_t kLast = 3'000'000;
  ProbeCurves curves(with_probes(1, kLast));
  for (std::int64_t state = 0; state <= kLast; ++state) {
    const double value = state == 1'234'567 ? 9 : std::sin(static_cast<double>(state));
    curves.add_state(state, &value);
  }
  const std::vector<ProbeCurves::Point> curve = curves.curve(0);
  CHECK(curve.size() <= 2 * ProbeCurves::kColumns + 2);
  CHECK(std::ranges::is_sorted(curve, {}, &ProbeCurves::Point::time));
  CHECK(curve.front().time == 0);
  CHECK(curve.back().time == kLast);
  CHECK(std::ranges::max(curve, {}, &ProbeCurves::Point::value).time == 1'234'567);
}

TEST_CASE("curves are read past any header, and across the blocks of a long file") {
  constexpr int kLast = 200'000;
  std::string table = "time,\"a\n0,77,77\n\",b\n";
  for (int state = 0; state <= kLast; ++state)
    table += std::to_string(state) + ",1," + std::to_string(-state) + "\n";
  const testing::Sandbox sandbox;
  sandbox.write("probes.csv", table);
  ProbeCurves curves(with_probes(2, kLast));
  curves.add_rows_of(sandbox.path("probes.csv"));
  CHECK(std::ranges::all_of(curves.curve(0), [](const auto& point) { return point.value == 1; }));
  CHECK(std::ranges::all_of(curves.curve(1), [](const auto& point) { return point.value == -point.time; }));
  CHECK(curves.curve(1).back().time == kLast);
}

TEST_CASE("settings read as a job file") {
  CHECK(settings_text(Json::parse(
            R"({"version":1,"name":"a","heat":{"k":0.1,"heaters":[{"mask":"a b.png"}],"probes":{}}})")) ==
        "heat:\n  k: 0.1\n  heaters:\n    - {mask: \"a b.png\"}\n  probes: {}\n");
}

TEST_CASE("a section that cannot be made says why, and the rest of the page follows") {
  report::Report page{.title = "job"};
  page.add_section("First", []() -> Html { throw std::runtime_error("<odd> data"); });
  page.add_section("Second", [] { return Html().add("fine"); });
  CHECK(page.text().find("cannot be shown: &lt;odd&gt; data</p>\n<h2>Second</h2>\nfine") !=
        std::string::npos);
}
