// A streamed page is held to the same page taken whole.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <cstring>

#include "runner/base/text/strings.hpp"
#include "runner/jobs/image/label_files.hpp"
#include "runner/jobs/image/page_work.hpp"
#include "runner/jobs/image/settings.hpp"
#include "runner/jobs/image/tables.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/sandbox.hpp"

namespace streaming_test {
namespace {

using namespace gridkiln;
using testing::Dice;

std::string random_step(Dice& dice) {
  const std::string border = dice.pick({"clamp", "mirror", "mirror101", "wrap", "zero"});
  const std::string blur_border = dice.one_in(6) ? "shrink" : border;
  const int radius = dice.one_in(8) ? dice.between(20, 150) : dice.between(0, 6);
  const auto side = [&] { return dice.one_in(5) ? dice.between(0, 200) : dice.between(0, 20); };
  const std::string resampling = dice.pick({"nearest", "box", "linear", "cubic", "lanczos", "lanczos"});
  const std::string mask = fmt::format("threshold: {{level: {}}}", dice.uniform(0.2, 0.9));
  return dice.pick({
      fmt::format("keep: k{0}, box_blur: {{radius: 2, border: {1}}}, flip: {{axis: x}}, combine: {{with: "
                  "k{0}, op: add}}",
                  dice.bits(), border),
      fmt::format("box_blur: {{radius: {}, border: {}}}", radius, blur_border),
      fmt::format("gaussian_blur: {{sigma: {}, border: {}}}", 0.3 + radius / 4.0, blur_border),
      fmt::format("unsharp: {{sigma: {}, border: {}}}", 0.3 + radius / 4.0, blur_border),
      fmt::format("median: {{radius: {}, border: {}}}", radius % 7, border),
      fmt::format("bilateral: {{sigma: 1, sigma_range: 0.2, border: {}}}", border),
      fmt::format("{}: {{border: {}}}", dice.pick({"sobel", "laplacian"}), border),
      fmt::format("convolve: {{kernel: [[1, -2, 3, 0, 1]], border: {}}}", border),
      fmt::format("{}: {{radius: {}, shape: {}, border: {}}}",
                  dice.pick({"erode", "dilate", "open", "close", "top_hat"}), radius % 25,
                  dice.pick({"square", "disk"}), border),
      dice.pick(
          {"invert", "grayscale", "gamma: {value: 2}", "channels: {order: [0, 0, 0]}", "srgb_to_linear"}),
      dice.pick({"threshold: {level: otsu}", "normalize: {low: 3, high: 90}", "threshold: {level: 0.4}"}),
      fmt::format("crop: {{x: {}, width: {}, height: {}}}", dice.between(0, 9), dice.between(1, 40),
                  dice.between(1, 40)),
      fmt::format("pad: {{left: {}, right: {}, top: {}, bottom: {}, border: {}}}", side(), side(), side(),
                  side(), border),
      fmt::format("pad: {{width: {}, height: {}, value: 0.25}}", 1 + side(), 1 + side()),
      fmt::format("flip: {{axis: {}}}", dice.pick({"x", "y"})),
      fmt::format("rotate: {{degrees: {}}}", 90 * dice.between(-4, 4)),
      fmt::format("rotate: {{degrees: {}, border: {}}}", dice.uniform(-400, 400), border),
      fmt::format("resize: {{scale: {}, filter: {}}}", dice.uniform(0.01, 1.5), resampling),
      fmt::format("resize: {{width: {}, height: {}, filter: {}{}}}", 1 + side(), 1 + side(), resampling,
                  dice.pick({"", ", extras: nearest"})),
      fmt::format("resize: {{scale: {}}}, resize: {{scale: {}, filter: {}}}", dice.uniform(0.05, 0.25),
                  dice.uniform(1, 6), resampling),
      fmt::format("{}, fill_holes", mask),
      fmt::format("keep: m{0}, {1}, label: {{connectivity: {2}, min_area: {3}}}, measure: {{name: t{0}, of: "
                  "m{0}{4}}}",
                  dice.bits(), mask, dice.pick({"4", "8"}), dice.between(0, 3),
                  dice.pick({"", ", scale: stored"})),
  });
}

/// These need the size of the file.
std::string random_first_step(Dice& dice) {
  return dice.pick({"flat_field: {flat: first}", "flat_field: {flat: first, dark: second}",
                    "combine: {with: ./first, op: subtract}", "measure: {name: page}"});
}

/// Of a TIFF in strips or tiles, a PNG, a JPEG or an EXR, with samples up to `brightest`.
std::string write_random_input(Dice& dice, const std::string& path, ImageSize size, int colours,
                               double brightest) {
  using enum SampleType;
  const ImageFormat& file_format = *format_named(dice.pick({"tiff", "tiff", "tiff", "png", "jpeg", "exr"}));
  const bool has_alpha = dice.one_in(3);
  const int extras = dice.one_in(6) ? 1 : 0;
  Losses none;
  OutputPage page{fit_to_format(
      {size, colours + (has_alpha ? 1 + extras : 0), colours, has_alpha, dice.one_in(2) && has_alpha,
       dice.pick<SampleType>({uint8, uint16, int16, half, float32, int32, float64})},
      file_format, none)};
  std::vector<double> values(page.format.size.pixels() * page.format.channels);
  for (double& value : values) value = dice.one_in(5) ? 0 : dice.uniform(0, brightest);
  const bool is_gray = dice.one_in(5);
  for (std::size_t at = 0; is_gray && at < values.size(); ++at)
    values[at] = values[at - at % page.format.channels];
  Raster pixels(page.format);
  store_samples(values, page.format.type, pixels.bytes.data());
  if (file_format.holds(Feature::geo) && dice.one_in(3)) page.metadata.no_data = 0;
  page.metadata.geo[33550] = Tag::of(Tag::doubles, {2, 3, 0});
  page.metadata.geo[33922] = Tag::of(Tag::doubles, {0, 0, 0, 500, 900, 0});
  SaveOptions options{&file_format};
  if (file_format.holds(Feature::tiles) && dice.one_in(2)) options.tiles = 16 * dice.between(1, 3);
  const File file(path, File::Mode::create);
  const std::unique_ptr<ImageWriter> writer = ImageWriter::create({file, options});
  writer->add_page(page, pixels.bytes.data());
  writer->finish();
  return path;
}

struct Outcome {
  std::string file_or_error;
  std::set<std::string> warnings = {};
  std::string rows = {};
  bool operator==(const Outcome&) const = default;
};

/// Whole, unless there is a `plan`.
Outcome filtered(const std::string& path, int orientation, const ImageSettings& settings, SaveOptions options,
                 Device device, std::optional<StreamPlan> plan, const testing::Sandbox& sandbox) {
  Outcome outcome;
  const std::unique_ptr<ImageReader> reader = ImageReader::open(path);
  Page page = reader->next_page();
  page.orientation = orientation;
  filters::Workspace workspace(device);
  Streamer streamer(
      {{[&] { return ImageReader::open(path); }, sandbox.path("")}, device, "", outcome.warnings});
  PageWork work(workspace, page, outcome.warnings);
  if (plan) plan->blocks = BlockCache::grouped(page.format, reader->blocks().value(), plan->cache_bytes / 8);
  plan ? work.stream(streamer, streamer.turn_to(0, page.format, *plan)) : work.read(*reader, nullptr);
  const File file(sandbox.path(plan ? "streamed" : "whole"), File::Mode::create);
  const File table(sandbox.path(plan ? "streamed.csv" : "whole.csv"), File::Mode::create);
  RowWriter rows(table, "in", std::nullopt);
  const auto load = [&](const std::string& name) { return upload_still(workspace, read_still_image(name)); };
  const auto opener = [](const std::string& name) { return [name] { return ImageReader::open(name); }; };
  try {
    StageContext context{workspace, [&](const std::string& name) { return load(name).image; }, opener};
    if (settings.uses_input()) work.keep(kInputName);
    for (const ChainStep& step : settings.chain) {
      if (const auto* stage = std::get_if<Stage>(&step)) work.apply(std::array{stage}, context);
      if (const auto* keep = std::get_if<Keep>(&step)) work.keep(keep->name);
      naming_errors("step", [&] {
        if (const auto* measure = std::get_if<Measure>(&step)) rows.add_page(*measure, 0, work);
        const auto* with = std::get_if<Combine>(&step);
        if (with == nullptr) return;
        if (with->with == Combine::With::kept) return work.combine_with_kept(with->source, with->operation);
        plan ? work.combine(lazy_still(streamer, opener(with->source), 0, ""), with->operation)
             : work.combine(load(with->source), with->operation);
      });
    }
    if (const std::optional<int> labels = work.effect().labels)
      options = options_for_labels({format_named("tiff")}, *labels, *labels % 2 == 0);
    const std::unique_ptr<ImageWriter> writer = ImageWriter::create({file, options, 1, sandbox.path("")});
    work.save(*writer, options, nullptr);
    writer->finish();
  } catch (const ImageError& error) {
    return {std::string("error: ") + error.what()};
  }
  outcome.file_or_error = file.read_all();
  outcome.rows = table.read_all();
  return outcome;
}

TEST_ON_BOTH_DEVICES("any chain gives the whole page's bytes, tables and warnings, whatever the tiles") {
  constexpr int kCases = 400;
  int refused = 0;
  for (int seed = 0; seed < kCases; ++seed) {
    Dice dice(seed);
    const testing::Sandbox sandbox;
    const auto side = [&] { return dice.one_in(12) ? dice.between(1, 3) : dice.between(40, 140); };
    const ImageSize size{side(), side()};
    const int colours = dice.pick<int>({1, 3});
    const std::string path = write_random_input(dice, sandbox.path("in"), size, colours, 1.3);
    std::vector<std::string> steps(dice.between(0, 4));
    for (std::string& step : steps) step = random_step(dice);
    const int orientation = dice.one_in(4) ? dice.between(1, 8) : 1;
    if (dice.one_in(4)) {
      steps.insert(steps.begin(), random_first_step(dice));
      for (const auto& [name, brightest] : {std::pair{"first", 1.3}, {"second", 0.1}})
        write_random_input(dice, sandbox.path(name), upright_size(size, orientation),
                           dice.pick<int>({1, colours}), brightest);
    }
    const std::string chain = join(steps, ", ");
    CAPTURE(seed);
    CAPTURE(chain);
    const Job job = sandbox.load("image: {inputs: in, chain: [" + chain + "]}")[0];
    SaveOptions options{format_named(dice.pick({"tiff", "tiff", "tiff", "png", "jpeg", "exr"}))};
    if (dice.one_in(2)) options.depth = SampleType::float32;
    options.has_pyramid = dice.one_in(4);
    if (options.has_pyramid) options.tiles = 32;
    const StreamPlan plan{.blocks = {},
                          .cache_bytes = std::size_t{1} << dice.between(8, 18),
                          .tile = {dice.between(9, 90), dice.between(9, 90)},
                          .band_rows = dice.between(9, 120),
                          .threads = dice.between(1, 3)};
    const auto& settings = settings_of<ImageSettings>(job);
    const Outcome whole = filtered(path, orientation, settings, options, Device{}, std::nullopt, sandbox);
    const Outcome streamed = filtered(path, orientation, settings, options, device, plan, sandbox);
    CHECK((streamed.file_or_error == whole.file_or_error));
    CHECK((streamed.warnings == whole.warnings));
    CHECK((streamed.rows == whole.rows));
    refused += whole.file_or_error.starts_with("error: ") ? 1 : 0;
  }
  CHECK(refused < kCases / 8);
}

TEST_CASE("an image that has shrunk is not made again for each tile of a later step") {
  constexpr ImageSize kSize{400, 400};
  for (const std::string later :
       {"resize: {width: 400}", "box_blur: {radius: 9}", "pad: {width: 200, height: 200, border: wrap}",
        "resize: {width: 400}, resize: {width: 20}, resize: {width: 400}"}) {
    CAPTURE(later);
    const testing::Sandbox sandbox;
    const Job job =
        sandbox.load("image: {inputs: in, chain: [resize: {width: 20, filter: box}, " + later + "]}")[0];
    std::set<std::string> warnings;
    Streamer streamer({{nullptr, sandbox.path("")}, Device{}, "", warnings});
    streamer.turn_to(0, {kSize}, {.blocks = {kSize}, .tile = {40, 40}});
    std::int64_t pixels_read = 0;
    const auto read = [&](TileWork& /*work*/, Rect box, std::uint8_t* to, std::size_t pitch) {
      for (int y = 0; y < box.height; ++y) std::memset(to + y * pitch, 1, box.width);
      pixels_read += size_of(box).pixels();
    };
    StreamedImage page(streamer, {{kSize}, read}, 0, {}, std::nullopt);
    for (const Stage* stage : settings_of<ImageSettings>(job).steps<Stage>()) page.apply(*stage, nullptr);
    streamer.for_each_tile(page.image().shape.size, page.image().part);
    CHECK(pixels_read >= kSize.pixels());
    CHECK(pixels_read < kSize.pixels() * 5 / 4);
  }
}

/// Its rows hold their own numbers.
class CountingReader final : public ImageReader {
 public:
  explicit CountingReader(std::vector<int>& decodings) : decodings_(decodings) {}
  [[nodiscard]] int page_count() const override { return 1; }
  Page next_page() override { return {}; }
  void read_pixels(void* /*pixels*/) override {}
  void read_blocks(Rect box, void* pixels) override {
    ++decodings_[box.y];
    std::memset(pixels, box.y, box.width);
  }

 private:
  std::vector<int>& decodings_;
};

TEST_CASE("a look at a part after a pass needs no scratch file") {
  constexpr int kSide = 50;
  const testing::Sandbox sandbox;
  std::vector<int> decodings(kSide);
  std::set<std::string> warnings;
  const auto open = [&] { return std::make_unique<CountingReader>(decodings); };
  Streamer streamer({{open, sandbox.path("no such folder")}, Device{}, "", warnings});
  const StreamPlan plan{
      .blocks = {{kSide, 1}, true}, .cache_bytes = std::size_t{10} * kSide, .tile = {kSide, 5}};
  const LazyImage image = as_image(streamer.turn_to(0, {{kSide, kSide}}, plan), 0, {});
  streamer.for_each_tile(image.shape.size, image.part);
  filters::Workspace workspace(Device{});
  CHECK(streamer.part_of(workspace, image, {0, 20, 5, 5}).planes[0].view(0, 0) ==
        doctest::Approx(20 / 255.0));
}

TEST_CASE("rows that are read by columns are decoded at most twice, however small the cache") {
  constexpr int kSide = 50;
  for (const bool are_sequential : {false, true}) {
    const testing::Sandbox sandbox;
    std::vector<int> decodings(kSide);
    BlockCache cache({[&] { return std::make_unique<CountingReader>(decodings); }, sandbox.path("")});
    cache.turn_to(0, {{kSide, kSide}}, {{kSide, 1}, are_sequential}, std::size_t{3} * kSide);
    for (int x = 0; x < kSide; ++x) {
      std::array<std::uint8_t, kSide> column{};
      cache.read({x, 0, 1, kSide}, column.data(), 1);
      for (int y = 0; y < kSide; ++y) REQUIRE(column[y] == y);
    }
    CHECK(std::ranges::max(decodings) == 2);
  }
}

}  // namespace
}  // namespace streaming_test
