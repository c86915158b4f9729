#pragma once

#include "runner/jobs/image/file_filter.hpp"
#include "runner/jobs/image/partners.hpp"
#include "runner/jobs/image/stack_steps.hpp"
#include "runner/jobs/image/tables.hpp"

namespace gridkiln {

/// One file's pages, through the chain and into its outputs.
class FileFilter::Pass {
 public:
  struct Way {
    Device device;
    GpuJpeg* jpeg;
    bool has_wide_labels = false;
    bool prefers_streaming = false;  // a page has outgrown its estimate, or the textures
  };

  Pass(FileFilter& filter, const Files& files, Way way, report::BeforeAndAfter* sample);
  /// Throws Abandoned for a stop.
  Result run();
  struct Abandoned : std::exception {};

  /// Whether the last page was taken whole, and need not have been.
  [[nodiscard]] bool could_stream() const { return could_stream_; }

 private:
  /// What a step keeps from page to page.
  struct Station {
    int pages = 0;  // that come to it
    int seen = 0;
    const PendingFile* output = nullptr;
    std::unique_ptr<StackStep> stack;
    std::optional<PartnerReader> partner;
    std::optional<RowWriter> rows;
    std::unique_ptr<ImageWriter> writer;  // none for an output that is written in one go
  };

  void set_up_stations(const Page& first);
  [[nodiscard]] std::uint64_t bytes_for(const Page& page) const;
  StageContext stage_context();
  [[nodiscard]] ImageOpener opener_of(const std::string& named_file) const;
  void check_stop() const;
  /// Nothing for a page that is better taken whole. Throws if it fits neither way.
  std::optional<StreamPlan> plan_streaming(const Page& page);
  [[nodiscard]] std::string why_not_streamed(const Page& page) const;
  void stream_page(const Page& page, int number, const StreamPlan& plan);
  PageWork read_page(const Page& page, bool is_first);
  void start_chain(PageWork work);
  /// Takes a page from step `first` to the end of the chain, or to a step that holds it back.
  void advance(PageWork work, std::size_t first);
  void combine(PageWork& work, const Combine& step, Station& station, int number);
  void save(PageWork& work, const Save& step, std::size_t at, bool is_first);
  void draw_outlines(PageWork& work);
  PageWork::Observer previewer(bool is_shown, report::Preview report::BeforeAndAfter::* stage, int pages);
  /// Tries `code` with nvJPEG if that is asked for, and then with the exact codec.
  bool on_gpu(const ImageFormat* format, bool suits_nvjpeg, const std::function<bool(GpuJpeg*)>& code);
  filters::Workspace& workspace() { return filter_.workspace_on(way_.device); }

  FileFilter& filter_;
  const ImageSettings& settings_;
  const Files& files_;
  Way way_;
  report::BeforeAndAfter* sample_;
  std::unique_ptr<ImageReader> reader_;
  Result result_;
  std::vector<Station> stations_;   // by step
  std::vector<SaveOptions> saves_;  // with their formats
  std::optional<Streamer> streamer_;
  bool could_stream_ = false;
  bool has_saved_labels_ = false;
};

}  // namespace gridkiln
