#include "runner/spec/filter_table.hpp"

#include <algorithm>

#include "kernels/filters/blur.hpp"
#include "kernels/filters/colour.hpp"
#include "kernels/filters/levels.hpp"
#include "kernels/filters/stencil.hpp"

namespace gridkiln {
namespace spec {
namespace {

using filters::Image;
using Words = std::vector<std::string>;

// Each in the order of its enumeration.
Words borders() { return {"clamp", "mirror", "mirror101", "wrap", "zero", "shrink"}; }
Words sobel_outputs() { return {"magnitude", "x", "y"}; }

template <class Enumeration>
Enumeration chosen(const Node& word, const Words& words) {
  return static_cast<Enumeration>(std::ranges::find(words, word.text) - words.begin());
}

Field border(bool may_shrink = false) {
  Words words = borders();
  if (!may_shrink) words.pop_back();
  return defaulted("border", one_of(words), "clamp", "What lies beyond the edges.");
}

Border border_of(const Node& parameters) { return chosen<Border>(parameters["border"], borders()); }

float real(const Node& value) { return static_cast<float>(value.number()); }

Field radius(int most, const char* help) { return required("radius", whole_number(0, most), help); }
Field sigma(double most) {
  return required("sigma", number({0, most, true}), "The standard deviation, in pixels.");
}

}  // namespace

const std::vector<FilterRow>& filter_table() {
  static const std::vector<FilterRow> kTable{
      {"grayscale",
       "A weighted sum of red, green and blue. Gray stays as it is.",
       "",
       {defaulted("weights", one_of({"rec709", "rec601"}), "rec709",
                  "rec709 is 0.2126, 0.7152, 0.0722; rec601 is 0.299, 0.587, 0.114.")},
       [](StageContext& context, Image image, const Node& given) {
         return filters::grayscale(context.workspace, std::move(image),
                                   given["weights"].text == "rec709" ? filters::kRec709 : filters::kRec601);
       }},
      {"box_blur",
       "The mean over a square. Colour is weighed by alpha.",
       "{radius: 3}",
       {radius(100000, "The square's side is 2 * radius + 1."), border(true)},
       [](StageContext& context, Image image, const Node& given) {
         return filters::box_blur(context.workspace, std::move(image), given["radius"].small_whole(),
                                  border_of(given));
       }},
      {"gaussian_blur",
       "A sampled, normalised Gaussian of radius floor(4 * sigma + 0.5). Colour is weighed by alpha.",
       "{sigma: 2}",
       {sigma(25000), border(true)},
       [](StageContext& context, Image image, const Node& given) {
         return filters::gaussian_blur(context.workspace, std::move(image), given["sigma"].number(),
                                       border_of(given));
       }},
      {"sobel",
       "The gradient by the 1-2-1 kernel over 4, so that a step from 0 to 1 gives 1.",
       "",
       {defaulted("output", one_of(sobel_outputs()), "magnitude", "x is positive rightward, and y downward."),
        border()},
       [](StageContext& context, Image image, const Node& given) {
         return filters::sobel(context.workspace, std::move(image),
                               chosen<filters::SobelOutput>(given["output"], sobel_outputs()),
                               border_of(given));
       }},
      {"threshold",
       "1 above the level, and 0 elsewhere.",
       "{level: otsu}",
       {required("level", word_or({"otsu"}, number()),
                 "otsu splits 65,536 bins between each page's extremes.")},
       [](StageContext& context, Image image, const Node& given) {
         const Node& level = given["level"];
         return filters::threshold(context.workspace, std::move(image),
                                   level.text == "otsu" ? std::nullopt : std::optional(real(level)));
       }},
  };
  return kTable;
}

}  // namespace spec

std::vector<FilterHelp> filter_reference() {
  std::vector<FilterHelp> reference;
  for (const spec::FilterRow& row : spec::filter_table()) {
    FilterHelp& filter = reference.emplace_back(
        FilterHelp{row.name, row.help, row.name + (row.example.empty() ? "" : ": " + row.example), {}});
    for (const spec::Field& field : row.fields) {
      const std::string without_default = field.is_required ? "required" : "optional";
      filter.parameters.push_back({field.key, field.type->describe(),
                                   field.fallback.empty() ? without_default : "default " + field.fallback,
                                   field.help});
    }
  }
  return reference;
}

}  // namespace gridkiln
