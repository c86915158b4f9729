#pragma once

#include "kernels/device/device.hpp"
#include "runner/base/files/scratch_folder.hpp"
#include "runner/cli/commands.hpp"
#include "runner/formats/image/raster.hpp"

namespace gridkiln::testing {

/// A temporary folder to write job files in and run them, in this process.
class Sandbox {
 public:
  [[nodiscard]] std::string path(const std::string& relative) const { return root_.path() + "/" + relative; }
  void write(const std::string& relative, std::string_view bytes) const;
  void write_image(const std::string& relative, const PixelFormat& format, const void* pixels) const;

  /// Each writes `yaml` to job.yaml first.
  [[nodiscard]] std::vector<Job> load(std::string_view yaml,
                                      const std::vector<std::string>& assignments = {}) const;
  [[nodiscard]] ExitCode run(std::string_view yaml, Device device, int threads = 2) const;

  /// What loading and planning complain of, with this folder's path left out; empty if nothing.
  [[nodiscard]] std::string mistakes(std::string_view yaml,
                                     const std::vector<std::string>& assignments = {}) const;

 private:
  ScratchFolder root_{"test"};
};

}  // namespace gridkiln::testing
