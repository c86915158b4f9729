#pragma once

#include <map>

#include "runner/jobs/simulation/page/field_figure.hpp"
#include "runner/jobs/simulation/settings.hpp"

namespace gridkiln::report {

/// A few of a simulation's frames, evenly spread. Taking them as they are recorded spares decoding them.
class FrameStrip {
 public:
  /// `recording` must outlive it.
  FrameStrip(const Recording& recording, Precision precision);

  /// `frame` is a PixelView of colours, or a Field of temperatures. Most are passed over. May be called from
  /// several threads, and never fails.
  template <class Frame>
  void offer(std::int64_t state, const Frame& frame, TemperatureRange range) {
    keep(state, [&] { return entry_of(frame, range); });
  }

  /// Reads the frames that were not offered from the job's `folder`. Empty if none are recorded.
  Html html(const std::string& folder, TemperatureRange range);

 private:
  struct Entry {
    Picture picture;
    std::string own_range = {};
  };

  void keep(std::int64_t state, const std::function<Entry()>& make_entry);
  [[nodiscard]] Entry read_entry(const std::string& path, TemperatureRange range) const;
  [[nodiscard]] static Entry entry_of(const PixelView& frame, TemperatureRange range);
  [[nodiscard]] Entry entry_of(const Field& plane, TemperatureRange range) const;
  [[nodiscard]] bool frames_span_themselves() const;

  const Recording& recording_;
  Precision precision_;
  std::map<std::int64_t, Entry> entries_;  // by state
};

}  // namespace gridkiln::report
