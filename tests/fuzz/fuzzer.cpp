// libFuzzer's entry points. Usage: gridkiln_fuzzer --target=NAME CORPUS_FOLDER [libFuzzer's options], or
// with files in place of the folder to repeat a finding.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/digest.hpp"
#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"
#include "tests/fuzz/targets.hpp"

namespace {

using namespace gridkiln;

bool (*read_input)(std::string_view) = nullptr;

void add_seeds(const testing::FuzzTarget& target, const std::string& corpus) {
  make_folders(corpus);
  for (const std::string& seed : target.seeds)
    write_atomically(corpus + "/seed-" + sha256(seed).substr(0, 16), seed, corpus);
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  log::configure("off", false);
  set_thread_count(1);
  const std::vector<std::string> words(*argv, *argv + *argc);
  for (const testing::FuzzTarget& target :
       {testing::job_file_target(), testing::manifest_target(), testing::checkpoint_target(),
        testing::jpeg_target(), testing::png_target()}) {
    if (words.size() < 3 || words[1] != "--target=" + target.name || words[2].starts_with('-')) continue;
    if (!exists(words[2]) || is_folder(words[2])) add_seeds(target, words[2]);
    read_input = target.read;
    return 0;
  }
  std::fputs(
      "usage: gridkiln_fuzzer "
      "--target=job_file|manifest|checkpoint|jpeg|png CORPUS_FOLDER [-OPTION=VALUE...]\n",
      stderr);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  read_input(as_bytes(data, size));
  return 0;
}
