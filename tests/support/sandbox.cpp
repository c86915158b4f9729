#include "tests/support/sandbox.hpp"

#include "kernels/device/parallel.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/engine/plan.hpp"
#include "runner/formats/image/image_writer.hpp"

namespace gridkiln::testing {

void Sandbox::write(const std::string& relative, std::string_view bytes) const {
  make_folders(parent_of(path(relative)));
  remove_file(path(relative));
  File(path(relative), File::Mode::create).write_at(0, bytes);
}

void Sandbox::write_image(const std::string& relative, const PixelFormat& format, const void* pixels) const {
  write(relative, "");
  write_still_image(File(path(relative), File::Mode::update), format, rows_of(format, pixels));
}

std::vector<Job> Sandbox::load(std::string_view yaml, const std::vector<std::string>& assignments) const {
  write("job.yaml", yaml);
  return job_format().load({{path("job.yaml")}, assignments});
}

ExitCode Sandbox::run(std::string_view yaml, Device device, int threads) const {
  write("job.yaml", yaml);
  set_thread_count(threads);
  return run_command({{path("job.yaml")}}, {.device = device.is_gpu() ? "gpu" : "cpu"});
}

std::string Sandbox::mistakes(std::string_view yaml, const std::vector<std::string>& assignments) const {
  try {
    make_plan(load(yaml, assignments), {});
    return "";
  } catch (const UsageError& error) {
    std::string text = error.what();
    for (std::size_t at = text.find(path("")); at != std::string::npos; at = text.find(path("")))
      text.erase(at, path("").size());
    return text;
  }
}

}  // namespace gridkiln::testing
