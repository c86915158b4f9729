#include <doctest/doctest.h>

#include "runner/formats/csv.hpp"

using namespace gridkiln;

TEST_CASE("what a spreadsheet would run is guarded, and numbers are not") {
  for (const std::string formula : {"=A1", "+1", "-1+1", "@SUM(A1)", "-inf", "-nan(A1)", " =A1", "\t1", "-"})
    CHECK(csv_field(formula) == "'" + formula);
  CHECK(csv_field("=1+1") == "'=1+1");
  CHECK(csv_field("\n=A1") == "\"'\n=A1\"");
  for (const char* plain : {"-40", "-1.5e-07", "-.5", "a=b", "inf", " ", ""})
    CHECK(csv_field(plain) == plain);
}

TEST_CASE("commas and quotes stay in their field") { CHECK(csv_field("a,\"b\"") == "\"a,\"\"b\"\"\""); }
