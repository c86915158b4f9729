// The filters that find the objects of a mask.
#include "kernels/objects/label.hpp"
#include "runner/jobs/image/filters/rows.hpp"
#include "runner/jobs/image/streaming/lazy_objects.hpp"

namespace gridkiln::config {
namespace {

std::string check_labelling(const Node& given) {
  if (given["connectivity"].whole() % 4 != 0) return "connectivity must be 4 or 8";
  return given.find("min_distance") == nullptr || given["split"].text == "watershed"
             ? ""
             : "min_distance needs split: watershed";
}

Stage labelling(const Node& given) {
  constexpr int kUsualDistance = 7;
  objects::Labelling how{given["connectivity"].whole() == 8, given["min_area"].small_whole()};
  if (given["split"].text == "watershed")
    how.min_distance =
        given.find("min_distance") != nullptr ? given["min_distance"].small_whole() : kUsualDistance;
  const auto apply = [how](StageContext& context, const filters::Image& image) {
    const objects::Labels labels = objects::label(context.workspace, image, how, context.hole);
    context.labels = labels.count;
    return filters::Image{.planes = {labels.plane}, .placement = image.placement};
  };
  Stage stage{.apply = apply,
              .output_shape = [](filters::ImageShape shape) { return filters::ImageShape{shape.size}; },
              .scope = Scope::image,
              .makes_labels = true,
              .scratch_per_pixel = objects::scratch_per_pixel(how)};
  if (how.min_distance) return stage;
  stage.by_parts = [how](PartsContext& context, const LazyImage& image) {
    const LazyLabels labels = labelled(context.streamer, image, how);
    context.labels = labels.count;
    return labels.image;
  };
  return stage;
}

Stage filling_holes(const Node& /*given*/) {
  Stage stage = with_scope(Scope::image, calling(objects::fill_holes));
  stage.by_parts = [](PartsContext& context, const LazyImage& image) {
    return with_holes_filled(context.streamer, image);
  };
  return stage;
}

}  // namespace

std::vector<FilterRow> object_rows() {
  return {
      {"fill_holes",
       "Makes a mask of the samples that are not 0 or NaN, and fills what they enclose: all that does not "
       "reach the "
       "image's edge by rows and columns.",
       "",
       {},
       filling_holes},
      {"label",
       "Numbers the objects of each page from 1, in the order in which the rows first meet them. An object "
       "is "
       "connected pixels with a colour that is not 0 or NaN. The result has one channel, and is saved as "
       "those numbers.",
       "{split: watershed, min_area: 30}",
       {defaulted("connectivity", whole_number(4, 8), "8",
                  "4 or 8. With 8, pixels that share only a corner are connected."),
        defaulted("min_area", whole_number(0, 2'000'000'000), "0",
                  "Objects of fewer pixels, after any split, are dropped."),
        defaulted("split", one_of({"none", "watershed"}), "none",
                  "watershed divides touching objects at their necks."),
        optional("min_distance", whole_number(1, 255),
                 "Centres that are no further apart along x and y are those of one object; by default 7.")},
       labelling,
       {.check = check_labelling}}};
}

}  // namespace gridkiln::config
