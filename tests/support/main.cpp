#define DOCTEST_CONFIG_IMPLEMENT
#include <algorithm>
#include <cstdio>

#include "runner/base/system/log.hpp"
#include "tests/support/devices.hpp"

namespace gridkiln::testing {

Device test_gpu() {
  const GpuSurvey survey = survey_gpus();
  REQUIRE_MESSAGE(!survey.gpus.empty(), "a GPU is required, but ", survey.why_none);
  return {0};
}

}  // namespace gridkiln::testing

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;
  const std::vector<std::string> words(argv, argv + argc);
  const auto is_given = [&](const char* word) { return std::ranges::count(words, word) != 0; };
  gridkiln::log::configure("off", false);
  doctest::Context context(argc, argv);
  if (const gridkiln::GpuSurvey survey = gridkiln::survey_gpus();
      survey.gpus.empty() && std::getenv("GRIDKILN_REQUIRE_GPU") == nullptr) {
    std::printf("The GPU tests are skipped: %s.\n", survey.why_none.c_str());
    if (is_given("--test-suite=gpu")) return kSkipped;
    context.addFilter("test-suite-exclude", "gpu");
  }
  return context.run();
}
