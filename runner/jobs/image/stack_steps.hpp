#pragma once

// The steps whose results depend on other pages of the file.
#include "runner/jobs/image/page_work.hpp"
#include "runner/jobs/image/steps.hpp"

namespace gridkiln {

/// Is given a stack's pages in order, and passes on each of its own, in order, as soon as it can.
class StackStep {
 public:
  using Emit = std::function<void(PageWork)>;

  struct Setup {
    StackAxes axes;  // of the pages that it is given
    StageContext context;
    std::string scratch_folder;
    std::size_t spare_bytes;
  };

  /// The name to put before its errors; empty for a step that takes each page by itself.
  static std::string name_of(const ChainStep& step);
  /// For the others. Throws FilterError if the stack does not suit it.
  static std::unique_ptr<StackStep> create(const ChainStep& step, const Setup& setup);
  virtual ~StackStep() = default;

  virtual void take(int number, PageWork page, const Emit& emit) = 0;
  [[nodiscard]] const StackAxes& axes_after() const { return cut_.after; }
  /// About how many pages' worth of memory it holds.
  [[nodiscard]] virtual int pages_held() const { return 0; }

 protected:
  explicit StackStep(const Setup& setup)
      : setup_(setup), cut_{setup.axes}, spool_(setup.context.workspace, setup.scratch_folder) {}

  Setup setup_;
  StackCut cut_;
  ImageSpool spool_;
};

}  // namespace gridkiln
