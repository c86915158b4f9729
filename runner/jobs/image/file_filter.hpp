#pragma once

#include <list>
#include <map>

#include "kernels/codec/gpu_jpeg.hpp"
#include "runner/base/files/growing_file.hpp"
#include "runner/formats/image/image_reader.hpp"
#include "runner/formats/image/watched_file.hpp"
#include "runner/jobs/image/jpeg_group.hpp"
#include "runner/jobs/image/memory_gate.hpp"
#include "runner/jobs/image/page/preview.hpp"
#include "runner/jobs/image/page_work.hpp"
#include "runner/jobs/image/settings.hpp"

namespace gridkiln {

/// One thread's way from an input file, through the chain, to its outputs.
class FileFilter {
 public:
  struct Setup {
    const ImageSettings& settings;
    Device device;
    GpuJpeg* jpeg;  // null for the CPU codec
    MemoryGate& gate;
    FileNamer locate;  // of named files
    std::string scratch_folder;
    std::function<bool()> should_abandon;  // asked between pages, and the tiles of a streamed one
  };

  struct Result {
    bool is_complete = true;
    bool used_gpu_codec = false;
    bool fell_back = false;  // to the CPU codec, for something that nvJPEG could not take
    std::set<std::string> warnings = {};
  };

  explicit FileFilter(Setup setup) : setup_(std::move(setup)) {}

  [[nodiscard]] const MemoryGate& gate() const { return setup_.gate; }

  struct Files {
    const std::string& item;
    const WatchedFile& input;
    const std::list<WatchedFile>& partners;
    std::span<const PendingFile> outputs;  // one for each of `saves_of`, labelled with its final name
    std::span<const std::unique_ptr<GrowingDigest>> digests = {};  // one for each of those, if any are wanted
  };

  /// Throws if the input cannot be done; OutOfMemory also if it should not share the gate. Unless `sample` is
  /// null, it gets those previews that need no second decoding.
  Result run(const Files& files, bool needs_cpu_codec, report::BeforeAndAfter* sample);

  /// Small JPEGs that are about to be run on a GPU may be added, which throws for a bad one, and then decoded
  /// together. They must be held in memory until the group ends.
  void add_to_group(const WatchedFile& input);
  void decode_group();
  void end_group();

 private:
  class Pass;
  void settle();
  filters::Workspace& workspace_on(Device device);
  const KeptImage& load_named(const std::string& path);
  const ReadOptions& read_options();
  void release();

  Setup setup_;
  ReadOptions read_ = setup_.settings.read;
  std::optional<BytesReuse> reuse_{std::in_place};
  Device device_;
  std::unique_ptr<filters::Workspace> workspace_;
  std::map<std::string, KeptImage> named_images_;  // after the workspace, which must outlive them
  JpegGroup ahead_;
};

}  // namespace gridkiln
