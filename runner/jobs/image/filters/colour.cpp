// The filters that change which channels there are.
#include "kernels/filters/colour.hpp"

#include "runner/base/mapped.hpp"
#include "runner/job/colormap_choices.hpp"
#include "runner/jobs/image/filters/rows.hpp"

namespace gridkiln::config {
namespace {

using filters::ImageShape;

std::vector<int> picks(const Node& order) {
  const auto role = [](char letter) {
    return filters::kRedPick + static_cast<int>(std::string_view("rgba").find(letter));
  };
  std::vector<int> chosen_picks = mapped(order.text, role);
  for (const NodePtr& item : order.items) {
    chosen_picks.push_back(item->kind == Node::Kind::number ? item->small_whole() : role(item->text[0]));
  }
  return chosen_picks;
}

}  // namespace

std::vector<FilterRow> colour_rows() {
  return {
      {"grayscale",
       "A weighted sum of red, green and blue. Gray stays as it is.",
       "",
       {defaulted("weights", one_of({"rec709", "rec601"}), "rec709",
                  "rec709 is 0.2126, 0.7152, 0.0722; rec601 is 0.299, 0.587, 0.114.")},
       [](const Node& given) {
         return with_shape(
             filters::grayscale_shape,
             on_same_scale(calling(filters::grayscale,
                                   given["weights"].text == "rec709" ? filters::kRec709 : filters::kRec601)));
       }},
      {"colormap",
       "Turns gray into colour. Values beyond the range take the colours of its ends, and NaN that of the "
       "lower.",
       "{name: viridis, range: [0.1, 0.9]}",
       {defaulted("name", colormap_choices().type(), "inferno", "The colour map."),
        defaulted("range", interval(), "[0, 1]", "The values at its two ends.")},
       [](const Node& given) {
         const std::vector<NodePtr>& range = given["range"].items;
         return with_shape(filters::colormap_shape,
                           calling(filters::colormap, colormap_choices()[given["name"]], range[0]->number(),
                                   range[1]->number()));
       },
       {.levels = {"range"}}},
      {"channels",
       "Picks and reorders channels. Gray serves as r, g and b, so rgb forces RGB, and a missing a is "
       "opaque. Alpha stays alpha unless it comes first, and the channels after it are extras.",
       "{order: [b, g, r]}",
       {required("order",
                 word_or({"rgb", "rgba", "bgr", "bgra", "r", "g", "b", "a"},
                         list_of(word_or({"r", "g", "b", "a"}, whole_number(0, 65535)),
                                 {.min = 1, .max = 1024, .takes_bare_item = true})),
                 "The channels of the result. Numbers count from 0.")},
       [](const Node& given) {
         const std::vector<int> order = picks(given["order"]);
         return with_shape([=](ImageShape shape) { return filters::picked_shape(shape, order); },
                           with_samples(Samples::picked, calling(filters::pick_channels, order)));
       }},
      {"flatten",
       "Lays the image over a background and removes alpha. Without alpha it stays as it is.",
       "{background: [1, 1, 0.6]}",
       {defaulted("background", list_of(sample_value(), {.min = 1, .max = 1024, .takes_bare_item = true}),
                  "0", "One value, or one for each colour; 1 is white. Gray over a colour becomes colour.")},
       [](const Node& given) {
         const std::vector<float> background = reals(given["background"]);
         return with_shape([=](ImageShape shape) { return filters::flattened_shape(shape, background); },
                           on_same_scale(calling(filters::flatten, background)));
       },
       {.levels = {"background"}}},
  };
}

}  // namespace gridkiln::config
