// What a stage declares is held to what it does.
#include <doctest/doctest.h>

#include "kernels/filters/geometry.hpp"
#include "kernels/filters/transfer.hpp"
#include "runner/jobs/image/filters/filter_table.hpp"
#include "runner/jobs/image/settings.hpp"
#include "runner/jobs/image/tiling.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/sandbox.hpp"

namespace stage_test {
namespace {

using namespace gridkiln;
using filters::Image;

std::vector<std::string> steps() {
  std::vector<std::string> all{"threshold: {level: 0.5}",
                               "channels: {order: [r, a, 0]}",
                               "channels: {order: a}",
                               "rotate: {degrees: -90}",
                               "convolve: {kernel: [[1], [2], [3], [4], [5]]}",
                               "resize: {width: 30, height: 30, fit: cover}"};
  for (const config::FilterRow& filter : config::filter_table()) all.push_back(filter.example_step());
  return all;
}

/// Calls `check` with each stage, and with noise of several kinds of channels.
template <class Check>
void for_each_stage_and_image(Check check, ImageSize size = {120, 90},
                              const std::vector<std::string>& chosen = steps()) {
  filters::Workspace workspace(Device{});
  testing::Dice dice(1);
  for (const PixelFormat& format :
       std::vector<PixelFormat>{{size}, {size, 2, 1, true}, {size, 3, 3}, {size, 5, 3, true}}) {
    const Image image = workspace.upload(format, dice.bytes(format.bytes()).data());
    // A flat frame must be brighter than a dark one.
    const std::string black(format.bytes(), '\0');
    StageContext context{workspace, [&](const std::string& path) {
                           return path.ends_with("dark.png") ? workspace.upload(format, black.data()) : image;
                         }};
    for (const std::string& step : chosen) {
      CAPTURE(step);
      CAPTURE(format.channels);
      const Job job = testing::Sandbox().load("image: {inputs: in, chain: [" + step + "]}")[0];
      check(std::get<Stage>(settings_of<ImageSettings>(job).chain[0]), context, image);
    }
  }
}

std::optional<filters::ImageShape> unless_refused(const std::function<filters::ImageShape()>& shape) {
  try {
    return shape();
  } catch (const filters::FilterError&) {
    return std::nullopt;
  }
}

std::string samples_of(filters::Workspace& workspace, const Image& image) {
  std::string samples(image.size().pixels() * image.channels() * sizeof(float), '\0');
  filters::download(workspace, image, SampleType::float32, samples.data());
  return samples;
}

TEST_CASE("a stage gives the shape that it declares, and refuses the same") {
  for_each_stage_and_image([](const Stage& stage, StageContext& context, const Image& image) {
    CHECK((unless_refused([&] { return stage.output_shape(shape_of(image)); }) ==
           unless_refused([&] { return shape_of(stage.apply(context, image)); })));
  });
}

TEST_CASE("a part with a stage's margin around it gives the values of the whole image") {
  int parts = 0;
  for_each_stage_and_image([&](const Stage& stage, StageContext& context, const Image& image) {
    if (stage.scope != Scope::window || !unless_refused([&] { return stage.output_shape(shape_of(image)); }))
      return;
    const auto middle = [&](const Image& of, int margin) {
      return filters::crop(context.workspace, of, std::nullopt, std::nullopt,
                           {40 + 2 * margin, 30 + 2 * margin});
    };
    const Image from_part = middle(stage.apply(context, middle(image, stage.margin)), 0);
    CHECK((samples_of(context.workspace, from_part) ==
           samples_of(context.workspace, middle(stage.apply(context, image), 0))));
    ++parts;
  });
  CHECK(parts > 100);
}

TEST_CASE("tiles give the values of the whole image, up to its edges") {
  std::vector<std::string> chosen = steps();
  for (const std::string border : {"mirror", "mirror101", "wrap", "zero"}) {
    chosen.push_back("top_hat: {radius: 4, shape: disk, border: " + border + "}");
    chosen.push_back("box_blur: {radius: 9, border: " + border + "}");
  }
  chosen.emplace_back("gaussian_blur: {sigma: 2, border: shrink}");
  int tiled = 0;
  const auto check = [&](const Stage& stage, StageContext& context, const Image& image) {
    const std::vector<const Stage*> twice{&stage, &stage};
    const auto shape = [&] { return stage.output_shape(stage.output_shape(shape_of(image))); };
    const auto stages = std::span(twice).first(unless_refused(shape) ? 2 : 1);
    if (count_tileable(stages) < stages.size() ||
        !unless_refused([&] { return stage.output_shape(shape_of(image)); }))
      return;
    Image whole = image;
    for (const Stage* each : stages) whole = each->apply(context, whole);
    const auto part = [&](filters::Workspace& /*own*/, Rect box) { return part_in_place(image, box); };
    CHECK((samples_of(context.workspace, filter_by_tiles(context.workspace, image.size(), part, stages)) ==
           samples_of(context.workspace, whole)));
    ++tiled;
  };
  for_each_stage_and_image(check, {kTile.width + 1, 21}, chosen);
  for_each_stage_and_image(check, {21, kTile.height + 1}, chosen);
  for_each_stage_and_image(check, {kTile.width + 1, kTile.height + 1}, {"box_blur: {radius: 2}"});
  CHECK(tiled > 200);
}

}  // namespace
}  // namespace stage_test
