// The filters that change the level of each sample.
#include "kernels/filters/tone.hpp"

#include "kernels/filters/flat_field.hpp"
#include "runner/jobs/image/filters/rows.hpp"
#include "runner/jobs/image/streaming/lazy_flat_field.hpp"

namespace gridkiln::config {
namespace {

using filters::Image;

Stage encoding(int times, Stage stage) {
  stage.srgb_encodings = times;
  return stage;
}

std::string check_limits(const Node& given) {
  return given["min"].number() <= given["max"].number() ? "" : "min must not be above max";
}

std::string check_percentiles(const Node& given) {
  return given["low"].number() < given["high"].number() ? "" : "low must be below high";
}

Key levels_over() {
  return optional("over", one_of({"page", "stack"}), "With stack, all pages of a file share their levels.");
}

bool is_over_stack(const Node& given) {
  return given.find("over") != nullptr && given["over"].text == "stack";
}

Stage with_levels(const Node& given, Stage of_page, decltype(Stage::for_stack) of_all) {
  Stage stage =
      is_over_stack(given) ? Stage{.scope = Scope::stack} : with_scope(Scope::image, std::move(of_page));
  stage.for_stack = std::move(of_all);
  return stage;
}

Stage thresholding(const Node& given) {
  if (given["level"].text != "otsu") return calling(filters::threshold, std::optional(real(given["level"])));
  return with_levels(given, calling(filters::threshold, std::optional<float>()),
                     [](const filters::Pages& pages) {
                       return calling(filters::threshold, std::optional(filters::otsu_level(pages)));
                     });
}

Stage normalizing(const Node& given) {
  const double low = given["low"].number();
  const double high = given["high"].number();
  return with_levels(given, calling(filters::normalize, low, high), [=](const filters::Pages& pages) {
    return calling(filters::stretch, filters::percentiles(pages, low, high));
  });
}

Stage flat_fielding(const Node& given) {
  const std::string flat = given["flat"].text;
  const std::string dark = given.find("dark") != nullptr ? given["dark"].text : "";
  const auto apply = [=](StageContext& context, Image image) {
    return filters::flat_field(context.workspace, std::move(image), context.load_image(flat),
                               dark.empty() ? std::nullopt : std::optional(context.load_image(dark)));
  };
  const auto by_parts = [=](PartsContext& context, const LazyImage& image) {
    return flat_fielded(context.streamer, image, context.open_image(flat),
                        dark.empty() ? std::nullopt : std::optional(context.open_image(dark)));
  };
  const int files = dark.empty() ? 1 : 2;
  return {.apply = apply,
          .scope = Scope::image,
          .by_parts = by_parts,
          .parts_needs = {.images = files, .files = files, .rows = filters::MeanResponse::kRows}};
}

}  // namespace

std::vector<FilterRow> tone_rows() {
  return {
      {"threshold",
       "1 above the level, and 0 elsewhere.",
       "{level: otsu}",
       {required("level", word_or({"otsu"}, sample_value()),
                 "otsu splits 65,536 bins between each page's extremes."),
        levels_over()},
       thresholding,
       {.levels = {"level"}}},
      {"invert",
       "1 - v.",
       "",
       {},
       [](const Node& /*given*/) { return calling(filters::linear, -1.0F, 1.0F); }},
      {"linear",
       "gain * v + offset.",
       "{gain: 1.5, offset: -0.2}",
       {defaulted("gain", sample_value(), "1", "The factor."),
        defaulted("offset", sample_value(), "0", "What is added after it.")},
       [](const Node& given) { return calling(filters::linear, real(given["gain"]), real(given["offset"])); },
       {.may_amplify = true}},
      {"gamma",
       "v^(1 / value). A negative v keeps its sign.",
       "{value: 2.2}",
       {required("value", number({1e-6, 1e6}), "Above 1 it brightens.")},
       [](const Node& given) { return calling(filters::gamma, given["value"].number()); }},
      {"clamp",
       "Limits v to a range. NaN stays NaN.",
       "{min: 0.25, max: 0.6}",
       {defaulted("min", sample_value(), "0", "The lower limit."),
        defaulted("max", sample_value(), "1", "The upper limit.")},
       [](const Node& given) {
         return on_same_scale(calling(filters::clamp, real(given["min"]), real(given["max"])));
       },
       {.check = check_limits, .levels = {"min", "max"}}},
      {"normalize",
       "Stretches each page so that two percentiles of its finite values, over all colours, become 0 and 1. "
       "It does not clamp. If the two are equal, it only subtracts them.",
       "{low: 5, high: 95}",
       {defaulted("low", number({0, 100}), "0", "The percentile that becomes 0."),
        defaulted("high", number({0, 100}), "100", "The percentile that becomes 1."), levels_over()},
       normalizing,
       {.check = check_percentiles}},
      {"srgb_to_linear",
       "Decodes the sRGB curve, which goes on beyond 1 and is a straight line below 0.",
       "",
       {},
       [](const Node& /*given*/) { return encoding(-1, calling(filters::srgb_to_linear)); }},
      {"linear_to_srgb",
       "Encodes with the sRGB curve, which goes on beyond 1 and is a straight line below 0.",
       "",
       {},
       [](const Node& /*given*/) { return encoding(1, calling(filters::linear_to_srgb)); }},
      {"replace_nonfinite",
       "Replaces NaN and infinity in the colours, and in alpha, which is kept between 0 and 1.",
       "{value: 0.5}",
       {defaulted("value", sample_value(), "0", "What takes their place.")},
       [](const Node& given) {
         return on_same_scale(calling(filters::replace_nonfinite, real(given["value"])));
       }},
      {"flat_field",
       "Evens out the lighting: (v - dark) / (flat - dark) * mean(flat - dark), with one mean over all "
       "colours. Where flat equals dark the result is not finite.",
       "{flat: flat.png, dark: dark.png}",
       {required("flat", input_file(),
                 "An image of an empty field: of the same size, gray or with the same colours."),
        optional("dark", input_file(), "An image taken without light; 0 if there is none.")},
       flat_fielding},
  };
}

}  // namespace gridkiln::config
