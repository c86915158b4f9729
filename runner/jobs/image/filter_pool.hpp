#pragma once

#include "runner/job/claim.hpp"
#include "runner/jobs/image/file_filter.hpp"
#include "runner/jobs/image/ledger.hpp"
#include "runner/jobs/image/page/batch_report.hpp"

namespace gridkiln {

/// For a CrashGuard. Whether an encoder crashes depends on the job too.
std::string filter_task(const PlannedJob& planned, std::size_t input);

/// For the report of a file that an earlier run filtered: takes it through the chain as far as its labels,
/// and keeps nothing else. The claim must have begun.
void redraw_outlines(const PlannedJob& planned, Claim& claim, const InputFile& input,
                     report::BeforeAndAfter& sample);

/// Filters files of one batch and publishes their outputs. Each thread takes a file all the way, on a stream
/// of its own. So decoding, transfers, kernels and encoding of different files overlap, and memory depends on
/// the number of threads alone.
class FilterPool {
 public:
  /// Is given each file's record, from several threads.
  using Receiver = std::function<void(std::size_t input, Record record)>;

  /// Is told how long going on would take.
  using StopCheck = std::function<bool(double needed)>;

  /// Begins `claim`, which must be held. All must outlive the pool.
  FilterPool(const PlannedJob& planned, const RunContext& context, Claim& claim, const Ledger& ledger,
             BatchReport& report);

  /// Leaves out the inputs that a stop keeps it from. A bad file fails alone; a fault of the job throws.
  void filter(std::vector<std::size_t> inputs, const StopCheck& should_stop, const Receiver& receive);

 private:
  /// Inputs that one thread takes in a row: a single one, or small JPEGs.
  using Group = std::span<const std::size_t>;

  [[nodiscard]] std::unique_ptr<GpuJpeg> open_gpu_codec();
  [[nodiscard]] int affordable_threads() const;
  /// Notes the small JPEGs, and warns if the disk has little room.
  void measure(std::span<const std::size_t> inputs);
  [[nodiscard]] std::vector<Group> group(std::span<const std::size_t> inputs, std::size_t largest) const;
  /// Decodes a group's files together. Has a null for each file that it did not read.
  [[nodiscard]] std::vector<std::unique_ptr<WatchedFile>> read_ahead(FileFilter& filter, Group group) const;
  void run_threads(std::span<const std::size_t> inputs, int threads, const StopCheck& should_stop,
                   const Receiver& receive);

  /// Nothing if the file was abandoned for a stop, or put off.
  std::optional<Record> filter_file(FileFilter& filter, std::size_t index, const WatchedFile* held);
  bool try_to_publish(FileFilter& filter, std::size_t index, const WatchedFile& watched, Record& record);
  void require_right_to_write(const FileDigest& output, const File& fresh) const;
  void fail(Record& record, const std::string& error);
  void warn_once(const InputFile& input, const std::set<std::string>& warnings);

  const PlannedJob& planned_;
  const Job& job_;
  const RunContext& context_;
  Claim& claim_;
  const Ledger& ledger_;
  BatchReport& report_;
  const ImageSettings& settings_;
  std::vector<Save> saves_;
  std::vector<char> is_small_jpeg_;  // by input
  std::string codec_warning_;        // before the codec, whose opening sets it
  std::unique_ptr<GpuJpeg> jpeg_;
  std::set<std::string> owned_;
  std::mutex mutex_;
  std::set<std::string> warned_;
  std::vector<std::size_t> put_off_;  // inputs that need the memory to themselves
};

}  // namespace gridkiln
