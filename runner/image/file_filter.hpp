#pragma once

#include <map>

#include "runner/image/memory_gate.hpp"
#include "runner/io/files.hpp"
#include "runner/spec/image_settings.hpp"

namespace gridkiln {

/// One thread's way from an input file, through the chain, to its outputs.
class FileFilter {
 public:
  struct Setup {
    const ImageSettings& settings;
    Device device;
    MemoryGate& gate;
    FileNamer locate;  // of named files
    std::string scratch_folder;
    std::function<bool()> should_abandon;  // asked between pages
  };

  struct Result {
    bool is_complete = true;
    std::set<std::string> losses;
  };

  explicit FileFilter(Setup setup) : setup_(std::move(setup)) {}

  /// `outputs` has a file for each save, labelled with its final name. Throws if the input cannot be done.
  Result run(const std::string& input, std::span<const PendingFile> outputs);

 private:
  Result run_on(Device device, const std::string& input, std::span<const PendingFile> outputs);
  filters::Image load_named(const std::string& path);
  void release();

  Setup setup_;
  Device device_;
  std::unique_ptr<filters::Workspace> workspace_;
  std::map<std::string, filters::Image> named_images_;  // after the workspace, which must outlive them
};

}  // namespace gridkiln
