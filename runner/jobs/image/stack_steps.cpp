#include "runner/jobs/image/stack_steps.hpp"

#include <fmt/format.h>
#include <deque>
#include <utility>

#include "kernels/filters/neighbourhood.hpp"
#include "runner/base/text/units.hpp"
#include "runner/jobs/image/holes.hpp"

namespace gridkiln {
namespace {

/// A step that leaves fewer pages. What the first said of the stack goes to the first that is left.
class CuttingStep : public StackStep {
 protected:
  using StackStep::StackStep;

  void note(int number, const PageWork& page) {
    if (number == 0) of_stack_ = page.metadata();
  }

  void pass_on(PageWork page, const Emit& emit) {
    page.describe_stack(std::exchange(of_stack_, {}), cut_);
    emit(std::move(page));
  }

 private:
  Metadata of_stack_;
};

class Selecting final : public CuttingStep {
 public:
  Selecting(const Select& select, const Setup& setup) : CuttingStep(setup) {
    for (int axis = 0; axis < 3; ++axis) {
      const auto [first, last] = select.ranges[axis].value_or(std::array{0, setup.axes.sizes[axis] - 1});
      if (last >= setup.axes.sizes[axis])
        throw filters::FilterError(
            fmt::format("there is no {0} {1}: the stack has {2} along {0}, counted from 0{3}",
                        kStackAxes[axis], last, counted(setup.axes.sizes[axis], "plane"),
                        axis == kAxisC ? "; `channels` picks the colours of a page" : ""));
      cut_.first[axis] = first;
      cut_.after.sizes[axis] = last - first + 1;
    }
  }

  void take(int number, PageWork page, const Emit& emit) override {
    note(number, page);
    if (cut_.keeps_page(number)) pass_on(std::move(page), emit);
  }
};

class Projecting final : public CuttingStep {
 public:
  Projecting(const Project& project, const Setup& setup) : CuttingStep(setup), project_(project) {
    cut_.after.sizes[project.axis] = 1;
    cut_.projected = project.axis;
  }

  [[nodiscard]] int pages_held() const override {
    return project_.statistic == filters::Statistic::median ? 1 : setup_.axes.stride(project_.axis);
  }

  void take(int number, PageWork page, const Emit& emit) override {
    const StackAxes& axes = setup_.axes;
    note(number, page);
    if (axes.sizes[project_.axis] == 1) return pass_on(std::move(page), emit);
    const int line = number % axes.stride(project_.axis);
    Projection& projection =
        lines_.try_emplace(line, spool_, project_.statistic, setup_.spare_bytes).first->second;
    projection.add(page.image(), page.hole());
    if (axes.position(number, project_.axis) < axes.sizes[project_.axis] - 1) return;
    page.become_projection(projection.result(page.hole()), project_.statistic);
    lines_.erase(line);
    pass_on(std::move(page), emit);
  }

 private:
  Project project_;
  std::map<int, Projection> lines_;  // those that have begun
};

class BlurringAlongZ final : public StackStep {
 public:
  BlurringAlongZ(const BlurAlongZ& blur, const Setup& setup)
      : StackStep(setup),
        border_(blur.border),
        weights_(filters::gaussian_weights(blur.sigma)),
        radius_(filters::gaussian_radius(blur.sigma)),
        stride_(setup.axes.stride(kAxisZ)),
        depth_(setup.axes.sizes[kAxisZ]),
        reach_(border_ == Border::wrap ? depth_ - 1 : std::min(radius_, depth_ - 1)) {}

  [[nodiscard]] int pages_held() const override { return std::min(2 * reach_ + 1, depth_) * stride_; }

  void take(int number, PageWork page, const Emit& emit) override {
    held_.emplace(number, page.current());
    waiting_.push_back(std::move(page));
    while (!waiting_.empty() && last_near(next_) <= number) {
      PageWork ready = std::move(waiting_.front());
      waiting_.pop_front();
      ready.become(blurred(next_++), {.samples = Samples::averaged, .name = "sigma_z"});
      std::erase_if(held_, [&](const auto& entry) { return last_near(entry.first) < next_; });
      emit(std::move(ready));
    }
  }

 private:
  /// The last page that this one is blurred with.
  [[nodiscard]] int last_near(int page) const {
    return page + std::min(reach_, depth_ - 1 - setup_.axes.position(page, kAxisZ)) * stride_;
  }

  filters::Image blurred(int page) {
    const int z = setup_.axes.position(page, kAxisZ);
    Projection mean(spool_, filters::Statistic::mean);
    double zeros = 0;
    for (int tap = -radius_; tap <= radius_; ++tap) {
      const int other = border_position(z + tap, depth_, border_);
      if (other != kOutside) {
        const KeptImage& slice = held_.at(page + (other - z) * stride_);
        mean.add(slice.image, slice.hole, weights_[tap + radius_]);
      } else if (border_ == Border::zero) {
        zeros += weights_[tap + radius_];
      }
    }
    const KeptImage& own = held_.at(page);
    filters::Image result = mean.result(own.hole, zeros, &own.image);
    result.placement = own.image.placement;
    return result;
  }

  Border border_;
  std::vector<float> weights_;
  int radius_;
  int stride_;
  int depth_;
  int reach_;
  std::map<int, KeptImage> held_;
  std::deque<PageWork> waiting_;  // from page `next_` on
  int next_ = 0;
};

/// The pages wait in the spool until their levels are known.
class SharingLevels final : public StackStep {
 public:
  SharingLevels(const Stage& stage, const Setup& setup) : StackStep(setup), stage_(stage) {}

  void take(int number, PageWork page, const Emit& emit) override {
    const filters::Hole hole = page.hole();
    std::vector<ImageSpool::Ticket> tickets = page.put_away(spool_);
    waiting_.push_back({std::move(page), hole, std::move(tickets)});
    if (number < setup_.axes.pages() - 1) return;
    Stage stage = stage_.for_stack([&](const auto& visit) {
      for (const Waiting& one : waiting_)
        visit(spool_.workspace(), for_levels(spool_.workspace(), spool_.get(one.tickets[0]), one.hole));
    });
    stage.name = stage_.name;
    for (; !waiting_.empty(); waiting_.pop_front()) {
      Waiting& one = waiting_.front();
      one.page.take_back(spool_, one.tickets);
      one.page.apply(std::array<const Stage*, 1>{&stage}, setup_.context);
      emit(std::move(one.page));
    }
  }

 private:
  struct Waiting {
    PageWork page;
    filters::Hole hole;
    std::vector<ImageSpool::Ticket> tickets;
  };

  const Stage& stage_;
  std::deque<Waiting> waiting_;
};

}  // namespace

std::string StackStep::name_of(const ChainStep& step) {
  if (std::holds_alternative<Select>(step)) return "select";
  if (std::holds_alternative<Project>(step)) return "project";
  if (std::holds_alternative<BlurAlongZ>(step)) return "sigma_z";
  const auto* stage = std::get_if<Stage>(&step);
  return stage != nullptr && stage->scope == Scope::stack ? stage->name : "";
}

std::unique_ptr<StackStep> StackStep::create(const ChainStep& step, const Setup& setup) {
  if (const auto* select = std::get_if<Select>(&step)) return std::make_unique<Selecting>(*select, setup);
  if (const auto* project = std::get_if<Project>(&step)) return std::make_unique<Projecting>(*project, setup);
  if (const auto* blur = std::get_if<BlurAlongZ>(&step))
    return std::make_unique<BlurringAlongZ>(*blur, setup);
  return std::make_unique<SharingLevels>(std::get<Stage>(step), setup);
}

}  // namespace gridkiln
