// What a stage declares is held to what it does.
#include <doctest/doctest.h>

#include "kernels/filters/geometry.hpp"
#include "kernels/filters/transfer.hpp"
#include "runner/jobs/image/filters/filter_table.hpp"
#include "runner/jobs/image/settings.hpp"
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
void for_each_stage_and_image(Check check) {
  filters::Workspace workspace(Device{});
  testing::Dice dice(1);
  for (const PixelFormat& format : std::vector<PixelFormat>{
           {{120, 90}}, {{120, 90}, 2, 1, true}, {{120, 90}, 3, 3}, {{120, 90}, 5, 3, true}}) {
    const Image image = workspace.upload(format, dice.bytes(format.bytes()).data());
    // A flat frame must be brighter than a dark one.
    const std::string black(format.bytes(), '\0');
    StageContext context{workspace, [&](const std::string& path) {
                           return path.ends_with("dark.png") ? workspace.upload(format, black.data()) : image;
                         }};
    for (const std::string& step : steps()) {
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

}  // namespace
}  // namespace stage_test
