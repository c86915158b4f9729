#pragma once

// The parts of the filter table, and what their rows share.
#include "runner/base/mapped.hpp"
#include "runner/config/choices.hpp"
#include "runner/jobs/image/filters/filter_table.hpp"

namespace gridkiln::config {

std::vector<FilterRow> neighbourhood_rows();
std::vector<FilterRow> tone_rows();
std::vector<FilterRow> colour_rows();
std::vector<FilterRow> geometry_rows();
std::vector<FilterRow> object_rows();

/// A stage that calls `filter(workspace, image, arguments...)`, and takes each pixel by itself.
template <class Filter, class... Arguments>
Stage calling(Filter* filter, const Arguments&... arguments) {
  return {[=](StageContext& context, filters::Image image) {
    return filter(context.workspace, std::move(image), arguments...);
  }};
}

/// `stage`, which streams as `filter(image, arguments...)`.
template <class Filter, class... Arguments>
Stage streaming(Stage stage, const PartsNeeds& needs, Filter filter, const Arguments&... arguments) {
  stage.by_parts = [=](PartsContext& /*context*/, const LazyImage& image) {
    return filter(image, arguments...);
  };
  stage.parts_needs = needs;
  return stage;
}

inline Stage with_margin(int margin, Stage stage) {
  stage.margin = margin;
  return stage;
}

inline Stage with_scope(Scope scope, Stage stage) {
  stage.scope = scope;
  return stage;
}

inline Stage with_samples(Samples samples, Stage stage) {
  stage.samples = samples;
  return stage;
}

inline Stage on_same_scale(Stage stage) { return with_samples(Samples::alike, std::move(stage)); }

inline Stage picking_values(Stage stage) {
  stage.picks_values = true;
  return on_same_scale(std::move(stage));
}

inline Stage with_shape(decltype(Stage::output_shape) shape, Stage stage) {
  stage.output_shape = std::move(shape);
  return stage;
}

inline Choices<Border> borders(bool may_shrink) {
  using enum Border;
  Choices<Border> choices{
      {{"clamp", clamp}, {"mirror", mirror}, {"mirror101", mirror101}, {"wrap", wrap}, {"zero", zero}}};
  if (may_shrink) choices.entries.emplace_back("shrink", shrink);
  return choices;
}

inline Key border(const char* fallback = "clamp", bool may_shrink = false) {
  return defaulted("border", borders(may_shrink).type(), fallback, "What lies beyond the edges.");
}

inline Border border_of(const Node& parameters) { return borders(true)[parameters["border"]]; }

/// A number that stays finite as a float32.
inline TypePtr sample_value() { return number({-3.4e38, 3.4e38}); }

inline float real(const Node& value) { return static_cast<float>(value.number()); }

inline std::vector<float> reals(const Node& list) {
  return mapped(list.items, [](const NodePtr& item) { return real(*item); });
}

}  // namespace gridkiln::config
