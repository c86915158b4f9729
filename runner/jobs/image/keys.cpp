// What the `image` section may say.
#include <algorithm>
#include <cmath>

#include "runner/base/mapped.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/config/schema.hpp"
#include "runner/jobs/image/filters/rows.hpp"
#include "runner/jobs/image/step_keys.hpp"
#include "runner/store/output_folder.hpp"

namespace gridkiln::config {
namespace {

constexpr std::array kDepths{SampleType::uint8, SampleType::uint16, SampleType::half, SampleType::float32};

SaveOptions read_save(const Node& save) {
  SaveOptions options;
  if (const Node* format = save.find("format")) options.format = format_named(format->text);
  if (const Node* depth = save.find("depth"))
    options.depth = *std::ranges::find(kDepths, depth->text, type_name);
  if (const Node* quality = save.find("quality")) options.quality = quality->small_whole();
  if (const Node* compression = save.find("compression")) options.compression = compression->text;
  if (const Node* metadata = save.find("metadata")) options.strips_metadata = metadata->text == "none";
  constexpr int kUsualTileSide = 512;
  options.has_pyramid = save.find("pyramid") != nullptr && save["pyramid"].text == "true";
  if (options.has_pyramid) options.tiles = kUsualTileSide;
  if (const Node* tiles = save.find("tiles")) options.tiles = tiles->small_whole();
  return options;
}

std::string check_save(const Node& save) {
  const SaveOptions options = read_save(save);
  if (options.tiles.value_or(0) % 16 != 0) return "tiles must be a multiple of 16, such as 256 or 512";
  if (options.format == nullptr) return "";
  const ImageFormat& format = *options.format;
  if (options.tiles && !format.holds(Feature::tiles)) return "tiles and pyramid need format: tiff";
  if (!options.compression.empty() && std::ranges::count(format.compressions, options.compression) == 0) {
    return format.name + " has no compression " + quote(options.compression) +
           suggest(options.compression, format.compressions);
  }
  return "";
}

TypePtr save_type(std::vector<Key> fields) {
  std::vector<std::string> formats;
  std::set<std::string> compressions;
  for (const ImageFormat& format : image_formats()) {
    formats.push_back(format.name);
    if (format.extensions[0] != "." + format.name) formats.push_back(format.extensions[0].substr(1));
    compressions.insert(format.compressions.begin(), format.compressions.end());
  }

  fields.insert(
      fields.end(),
      {optional("format", one_of(formats), "The file format; by default the input's."),
       optional("depth", one_of(mapped(kDepths, type_name)),
                "The type of the samples; by default the input's."),
       optional("quality", whole_number(1, 100), "For lossy formats."),
       optional("compression", one_of({compressions.begin(), compressions.end()}),
                "Each format has its own methods."),
       optional("metadata", one_of({"keep", "none"}),
                "none leaves only the colour profile and the frames' timing."),
       optional("tiles", whole_number(16, 8192), "The side of a TIFF's tiles; by default it has strips."),
       optional("pyramid", flag(), "Adds levels of half the size to a TIFF, down to one tile.")});
  return map_with(std::move(fields), {.check = check_save});
}

class ProfileName final : public Type {
 public:
  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    return lower_case(node->text) == "srgb" ? make_text(node->where, "srgb")
                                            : resolver.resolve(*file_, node, key);
  }
  [[nodiscard]] std::string describe() const override { return "srgb or " + file_->describe(); }
  [[nodiscard]] Schema schema(SchemaPart part) const override { return file_->schema(part); }

 private:
  TypePtr file_ = input_file();
};

/// A filter's name, or a map from that name to its parameters.
class Step final : public Type {
 public:
  Step() {
    for (const FilterRow& row : filter_table())
      steps_.push_back(optional(row.name, map_with(row.fields, {.check = row.rules.check}), row.help));
    steps_.push_back(
        optional("save", save_type({required("name", plain_name(), "The folder to write, beside images/.")}),
                 "Writes the image as it is now, and passes the unrounded values on."));
    steps_.push_back(optional(
        "convert_profile",
        map_with({required("to", std::make_shared<ProfileName>(), "srgb, or the file of an ICC profile.")}),
        "Converts from the file's colour profile, or from sRGB. It must come first."));
    std::ranges::move(reaching_steps(), std::back_inserter(steps_));
  }

  NodePtr resolve(const NodePtr& written, std::string_view key, Resolver& resolver) const override {
    const NodePtr node = longhand(written, "");
    if (node->entries.empty()) return refuse(*node, key, resolver);
    if (node->entries.size() > 1) {
      return resolver.fail(node->entries[1].where,
                           quote(node->entries[1].key) + " stands beside " + quote(node->entries[0].key) +
                               "; indent a parameter further, or start another step with a dash");
    }
    const Entry& step = node->entries[0];
    const Type* parameters = child(step.key);
    if (parameters == nullptr)
      return resolver.fail(
          step.where, "unknown filter " + quote(step.key) + suggest(step.key, mapped(steps_, &Key::key)));
    const NodePtr resolved = resolver.resolve(*parameters, step.value, step.key);
    return resolved->is_broken ? resolved : make_map(node->where, {{step.key, step.where, resolved}});
  }

  [[nodiscard]] std::string describe() const override {
    return "a filter, as in `sobel` or `box_blur: {radius: 2}`";
  }

  [[nodiscard]] Schema schema(SchemaPart part) const override {
    Schema map = map_with(steps_)->schema(part);
    map.update({{"type", "object"}, {"minProperties", 1}, {"maxProperties", 1}});
    Schema bare = Schema::array();
    for (const std::string& name : mapped(steps_, &Key::key)) {
      if (takes_empty(map["properties"][name])) bare.push_back(name);
    }
    return any_of({Schema{{"enum", bare}}, map});
  }

  [[nodiscard]] const Type* child(std::string_view key) const override {
    const auto found = std::ranges::find(steps_, key, &Key::key);
    return found != steps_.end() ? found->type.get() : nullptr;
  }

  [[nodiscard]] NodePtr longhand(const NodePtr& node, std::string_view /*key*/) const override {
    return node->is_scalar()
               ? make_map(node->where, {{node->text, node->where, share({.where = node->where})}})
               : node;
  }

 private:
  std::vector<Key> steps_;
};

/// Other programs count levels up to 255 or 65,535.
void warn_of_levels(const FilterRow& row, const Node& parameters, std::vector<std::string>& warnings) {
  constexpr double kFarBeyondWhite = 10;
  for (const std::string& key : row.rules.levels) {
    if (parameters.find(key) == nullptr) continue;
    const Node& given = parameters[key];
    const auto is_far = [](const Node& value) {
      return value.kind == Node::Kind::number && std::abs(value.number()) >= kFarBeyondWhite;
    };
    if (!is_far(given) &&
        std::ranges::none_of(given.items, [&](const NodePtr& item) { return is_far(*item); }))
      continue;
    warnings.push_back(fmt::format("{} has {} {}, but white is 1 at any depth; divide by 255 or 65535",
                                   row.name, key, to_json(given)));
  }
}

/// A save in the chain that names no format takes what it leaves open from the job's.
SaveOptions inherit(SaveOptions own, const SaveOptions& job) {
  if (own.format != nullptr) return own;
  return {job.format,
          own.depth ? own.depth : job.depth,
          own.quality ? own.quality : job.quality,
          own.compression.empty() ? job.compression : own.compression,
          own.strips_metadata,
          own.tiles ? own.tiles : job.tiles,
          own.has_pyramid};
}

bool asks_to_shrink(const Node& image) {
  const Node* read = image.find("read");
  return read != nullptr && read->find("shrink") != nullptr && (*read)["shrink"].text == "true";
}

/// The exact codec's name in identities is that of version 0.1.0.
void respell_codec(Node& image) {
  for (Entry& entry : image.entries) {
    if (entry.key == "codec" && entry.value->text == "exact")
      entry.value = make_text(entry.value->where, "cpu");
  }
}

ImageSettings read_image(const Node& image) {
  ImageSettings settings;
  for (const NodePtr& pattern : image["inputs"].items)
    settings.inputs.push_back({pattern->text, pattern->where});
  settings.list = input_list_of(image["inputs"]);
  for (const NodePtr& pattern : image["exclude"].items) settings.exclude.push_back(pattern->text);
  settings.wants_gpu_codec = image["codec"].text == "gpu";
  if (const Node* read = image.find("read")) {
    settings.read.level = read->find("level") != nullptr ? (*read)["level"].small_whole() : 0;
    settings.read.keeps_indices = read->find("palette") != nullptr && (*read)["palette"].text == "indices";
  }
  const SaveOptions last_save = read_save(image["save"]);
  bool is_amplified = false;
  for (const NodePtr& item : image["chain"].items) {
    const Entry& step = item->entries[0];
    if (step.key == "save") {
      SaveOptions options = inherit(read_save(*step.value), last_save);
      if (step.value->find("metadata") == nullptr) options.strips_metadata = last_save.strips_metadata;
      if (step.value->find("pyramid") == nullptr && step.value->find("format") == nullptr)
        options.has_pyramid = last_save.has_pyramid;
      settings.chain.emplace_back(Save{(*step.value)["name"].text, options});
      continue;
    }
    if (step.key == "convert_profile") {
      const Node& to = (*step.value)["to"];
      to.kind == Node::Kind::file ? settings.profile_file = to.text
                                  : settings.read.target_profile = srgb_profile();
      continue;
    }
    if (std::optional<ChainStep> reaching = read_reaching_step(step)) {
      is_amplified |= step.key == "combine" || step.key == "project";
      settings.chain.push_back(std::move(*reaching));
      continue;
    }
    const FilterRow& row = *std::ranges::find(filter_table(), step.key, &FilterRow::name);
    if (!is_amplified) warn_of_levels(row, *step.value, settings.warnings);
    is_amplified |= row.rules.may_amplify;
    Stage stage = row.bind(*step.value);
    stage.name = step.key;
    stage.wraps = step.value->find("border") != nullptr && (*step.value)["border"].text == "wrap";
    settings.chain.emplace_back(std::move(stage));
    if (const Node* sigma = step.value->find("sigma_z"); sigma != nullptr && sigma->number() > 0)
      settings.chain.emplace_back(BlurAlongZ{sigma->number(), border_of(*step.value)});
  }
  if (const Node* reduce = image.find("reduce")) settings.reduce = read_reduce(*reduce);
  const SaveOptions exact{
      .format = format_named("tiff"), .depth = SampleType::float32, .compression = "none"};
  settings.chain.emplace_back(settings.reduce ? Save{kWorkFolder, exact, Save::Kind::part}
                                              : Save{kImagesFolder, last_save});
  if (const auto* first = std::get_if<Stage>(settings.chain.data());
      first != nullptr && first->of_part && asks_to_shrink(image))
    settings.read.resized = [shape = first->output_shape](ImageSize size) { return shape({size}).size; };
  return settings;
}

}  // namespace

TypePtr image_section() {
  return map_with(
      {required("inputs", inputs_type(),
                "Files, folders or globs, relative to this file; or {list, column, root}."),
       defaulted("exclude", list_of(search_pattern(), {.takes_bare_item = true}), "[]",
                 "Files, folders or globs to leave out."),
       optional(
           "read",
           map_with(
               {optional("level", whole_number(0, 1000), "The level of a pyramid, from 0 for the full one."),
                optional("palette", one_of({"colours", "indices"}),
                         "What is read of an image with a palette; by default its colours."),
                optional("shrink", flag(), "Decodes a JPEG smaller, if the chain starts by shrinking it.")}),
           "How the files are read."),
       defaulted("chain", list_of(std::make_shared<Step>(), {.takes_bare_item = true}), "[]",
                 "The filters, in order."),
       reduce_key(), defaulted("save", save_type({}), "{}", "How the results in images/ are written."),
       defaulted("codec", one_of({"exact", "cpu", "gpu"}), "cpu",
                 "exact, or cpu, is libjpeg-turbo's arithmetic on any device; gpu is nvJPEG's.")},
      {.adjust = respell_codec});
}

std::shared_ptr<const ImageSettings> check_and_read_image(const Node& image, Diagnostics& diagnostics) {
  const Node* chain = image.find("chain");
  if (chain == nullptr) return nullptr;
  std::set<std::string> taken{kImagesFolder, "inputs", "manifest.json", "identity.json", "report.html"};
  if (std::ranges::any_of(chain->items, [](const NodePtr& step) { return step->find("measure") != nullptr; }))
    taken.insert({kRowsFolder, "sweep.csv"});
  const auto take_name = [&](const Node* owner, const char* extension) {
    const Node* name = owner != nullptr ? owner->valid("name") : nullptr;
    if (name != nullptr &&
        (name->text.starts_with('.') || !taken.insert(lower_case(name->text) + extension).second))
      diagnostics.add(name->where,
                      "the name " + quote(name->text) + " is taken in the output folder; choose another");
  };
  for (const NodePtr& step : chain->items) {
    if (step->find("convert_profile") != nullptr && &step != chain->items.data())
      diagnostics.add(step->where, "convert_profile is part of reading a file, and must come first");
    take_name(step->find("save"), "");
    take_name(step->find("measure"), ".csv");
  }
  take_name(image.find("reduce"), ".tif");
  check_kept_names(*chain, diagnostics);
  if (image.is_broken) return nullptr;
  auto settings = std::make_shared<const ImageSettings>(read_image(image));
  if (asks_to_shrink(image) && !settings->read.resized)
    diagnostics.warn(
        image["read"]["shrink"].where,
        "shrink has no effect unless the chain starts with a resize whose filter is not nearest");
  return settings;
}

}  // namespace gridkiln::config
