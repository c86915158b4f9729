// The filters that change an image's size or move its pixels.
#include "kernels/filters/geometry.hpp"

#include "kernels/filters/placement.hpp"
#include "runner/jobs/image/filters/rows.hpp"
#include "runner/jobs/image/streaming/lazy_resize.hpp"

namespace gridkiln::config {
namespace {

Choices<filters::Fit> fits() {
  using enum filters::Fit;
  return {{{"stretch", stretch}, {"inside", inside}, {"cover", cover}}};
}

Choices<filters::Resampling> resamplings() {
  using enum filters::Resampling;
  return {{{"nearest", nearest}, {"box", box}, {"linear", linear}, {"cubic", cubic}, {"lanczos", lanczos}}};
}

Choices<filters::Axis> axes() {
  using enum filters::Axis;
  return {{{"x", x}, {"y", y}}};
}

TypePtr pixels(int least) { return whole_number(least, filters::kLongestNewSide); }
Key margin(const char* side) { return defaulted(side, pixels(0), "0", "Pixels to add on that side."); }

std::optional<int> whole_if_given(const Node& given, std::string_view key) {
  const Node* value = given.find(key);
  return value != nullptr ? std::optional(value->small_whole()) : std::nullopt;
}

filters::SizeRequest size_request(const Node& given) {
  const Node* scale = given.find("scale");
  return {whole_if_given(given, "width"), whole_if_given(given, "height"),
          scale != nullptr ? std::optional(scale->number()) : std::nullopt, fits()[given["fit"]],
          given.find("enlarge") == nullptr || given["enlarge"].text == "true"};
}

/// `new_size` is given the input's.
template <class NewSize>
Stage moving(NewSize new_size, bool keeps_samples, Stage stage) {
  stage.samples = keeps_samples ? Samples::kept : Samples::averaged;
  stage.output_shape = [=](filters::ImageShape shape) {
    shape.size = new_size(shape.size);
    return shape;
  };
  return with_scope(Scope::moved, std::move(stage));
}

Stage cropping(const Node& given) {
  const std::optional<int> x = whole_if_given(given, "x");
  const std::optional<int> y = whole_if_given(given, "y");
  const ImageSize kept{given["width"].small_whole(), given["height"].small_whole()};
  const auto box_in = [=](ImageSize size) { return filters::crop_box(size, x, y, kept); };
  return streaming(
      moving([=](ImageSize size) { return size_of(box_in(size)); }, true, calling(filters::crop, x, y, kept)),
      {}, [=](const LazyImage& image) { return cropped(image, box_in(image.shape.size)); });
}

Stage resizing(const Node& given) {
  static constexpr PartsNeeds kNeeds{.images = 4, .rescales = true};
  const filters::SizeRequest request = size_request(given);
  const bool picks_extras = given.find("extras") != nullptr;
  const auto with = [&](filters::Resampling chosen) {
    return streaming(moving([=](ImageSize size) { return filters::requested_size(size, request); },
                            chosen == filters::Resampling::nearest,
                            calling(filters::resize, request, chosen, picks_extras)),
                     kNeeds, resized, request, chosen, picks_extras);
  };
  const filters::Resampling resampling = resamplings()[given["filter"]];
  Stage stage = with(resampling);
  if (resampling != filters::Resampling::nearest) {
    stage.of_part = [=](const filters::Part& part, ImageSize to) {
      return streaming(moving([=](ImageSize /*size*/) { return to; }, false,
                              calling(filters::resize_part, part, to, resampling)),
                       kNeeds, resized_part, part, to, resampling);
    };
  }
  stage.as_move = [=, nearest = with(filters::Resampling::nearest)](ImageSize size, bool is_all_ids) {
    return (picks_extras && is_all_ids) || filters::requested_size(size, request) == size ? &nearest
                                                                                          : nullptr;
  };
  return stage;
}

std::string check_size(const Node& given) {
  const auto [width, height, scale, fit, may_enlarge] = size_request(given);
  if (scale && (width || height)) return "resize takes either scale, or width and height";
  if (!scale && !width && !height) return "resize needs width, height or scale";
  if (fit != filters::Fit::stretch && !(width && height)) return "fit needs both width and height";
  return "";
}

}  // namespace

std::vector<FilterRow> geometry_rows() {
  return {
      {"resize",
       "Resamples with centres at (i + 0.5) * in / out - 0.5, antialiased when shrinking, as Pillow does. "
       "Colour is weighed by alpha. Sides round to the nearest pixel.",
       "{width: 80}",
       {optional("width", pixels(1), "In pixels. One side alone keeps the aspect."),
        optional("height", pixels(1), "In pixels."),
        optional("scale", number({0, filters::kLongestNewSide, true}),
                 "A factor, in place of width and height."),
        defaulted(
            "fit", fits().type(), "stretch",
            "inside and cover keep the aspect, and fit within both sides or cover both. Neither crops."),
        defaulted("filter", resamplings().type(), "lanczos",
                  "cubic is Catmull-Rom; lanczos has three lobes."),
        optional("enlarge", flag(), "With false, an image that is small enough stays as it is."),
        optional(
            "extras", one_of({"nearest"}),
            "Picks the channels beyond colour and alpha, such as depths and ids, and does not mix them.")},
       resizing,
       {.check = check_size}},
      {"crop",
       "Keeps a rectangle, which must lie inside the image.",
       "{width: 80, height: 80}",
       {optional("x", pixels(0),
                 "Its left edge. Without it, the rectangle is centred, rounding to the left."),
        optional("y", pixels(0), "Its top edge. Without it, the rectangle is centred, rounding upward."),
        required("width", pixels(1), "In pixels."), required("height", pixels(1), "In pixels.")},
       cropping},
      {"pad",
       "Adds pixels around the image.",
       "{left: 30, bottom: 20, border: mirror}",
       {margin("left"), margin("right"), margin("top"), margin("bottom"), border(),
        optional("width", pixels(1), "A narrower image is centred in this many pixels."),
        optional("height", pixels(1), "The same for a lower one."),
        optional("value", list_of(sample_value(), {.min = 1, .max = 1024, .takes_bare_item = true}),
                 "An opaque colour in place of the border: one value, or one for each colour.")},
       [](const Node& given) {
         const filters::Margins margins{
             given["left"].small_whole(),
             given["right"].small_whole(),
             given["top"].small_whole(),
             given["bottom"].small_whole(),
             {whole_if_given(given, "width").value_or(0), whole_if_given(given, "height").value_or(0)}};
         const std::vector<float> colour =
             given.find("value") != nullptr ? reals(given["value"]) : std::vector<float>{};
         const Stage stage =
             moving([=](ImageSize size) { return size_of(filters::padded_frame(size, margins)); }, true,
                    calling(filters::pad, margins, border_of(given), colour));
         return streaming(with_samples(colour.empty() ? Samples::kept : Samples::alike, stage), {}, padded,
                          margins, border_of(given), colour);
       },
       {.levels = {"value"}}},
      {"flip",
       "Mirrors the image.",
       "{axis: x}",
       {required("axis", axes().type(), "x swaps left and right; y swaps top and bottom.")},
       [](const Node& given) {
         const filters::Axis axis = axes()[given["axis"]];
         return streaming(moving(std::identity{}, true, calling(filters::flip, axis)), {}, reoriented,
                          filters::flip_of(axis));
       }},
      {"rotate",
       "Turns the image clockwise, on a canvas that holds all of it. Right angles are exact. Others are "
       "bilinear, with colour weighed by alpha.",
       "{degrees: 20}",
       {required("degrees", number(), "Negative is anticlockwise."), border("zero")},
       [](const Node& given) {
         const double degrees = given["degrees"].number();
         const bool is_oblique = !filters::right_angle(degrees);
         return streaming(moving([=](ImageSize size) { return filters::rotated_size(size, degrees); },
                                 !is_oblique, calling(filters::rotate, degrees, border_of(given))),
                          {.images = is_oblique ? 3 : 0, .is_oblique = is_oblique}, rotated, degrees,
                          border_of(given));
       }},
  };
}

}  // namespace gridkiln::config
