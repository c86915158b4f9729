#include "runner/jobs/image/step_keys.hpp"

#include <climits>

#include "runner/base/text/strings.hpp"
#include "runner/config/choices.hpp"
#include "runner/config/schema.hpp"
#include "runner/jobs/image/partners.hpp"

namespace gridkiln::config {
namespace {

Choices<filters::Operation> operations() {
  using enum filters::Operation;
  return {{{"add", add},
           {"subtract", subtract},
           {"multiply", multiply},
           {"divide", divide},
           {"min", min},
           {"max", max},
           {"difference", difference}}};
}

Choices<filters::Statistic> statistics(bool has_sum) {
  using enum filters::Statistic;
  Choices<filters::Statistic> choices{{{"max", max}, {"min", min}, {"mean", mean}, {"median", median}}};
  if (has_sum) choices.entries.emplace_back("sum", sum);
  return choices;
}

Choices<int> stack_axis_names() { return {{{"c", kAxisC}, {"z", kAxisZ}, {"t", kAxisT}}}; }

bool looks_like_path(const std::string& text) { return text.find_first_of("./{") != std::string::npos; }

class SecondImage final : public Type {
 public:
  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    if (node->entries.size() == 1 && has_placeholder("{" + node->entries[0].key + "}"))
      return refuse(*node, key, resolver, "; put quotes around the path, or YAML reads the braces as a map");
    if (!node->is_scalar()) return refuse(*node, key, resolver);
    if (!looks_like_path(node->text)) return resolver.resolve(*name_, node, key);
    if (!has_placeholder(node->text)) return resolver.resolve(*file_, node, key);
    Node pattern = *resolver.resolve(*pattern_, node, key);
    pattern.is_place = true;
    return share(std::move(pattern));
  }
  [[nodiscard]] std::string describe() const override {
    return "a kept name, a file, or a path with {stem}, {name} or {folder}";
  }
  [[nodiscard]] Schema schema(SchemaPart part) const override { return file_->schema(part); }

 private:
  TypePtr name_ = any_name();
  TypePtr file_ = input_file();
  TypePtr pattern_ = list_file();
};

Key planes_along(const char* axis, const char* help) {
  const TypePtr index = whole_number(0, INT_MAX - 1);
  const MapCheck ascends = [](const Node& range) {
    return range["from"].whole() <= range["to"].whole() ? "" : "from must not be above to";
  };
  const TypePtr range = map_with({defaulted("from", index, "0", "The first, from 0."),
                                  required("to", index, "The last, which is included.")},
                                 {.check = ascends});
  return optional(axis, by_form({.scalar = index, .map = range}), help);
}

Select read_select(const Node& given) {
  Select select;
  for (const auto& [name, axis] : stack_axis_names().entries) {
    const Node* planes = given.find(name);
    if (planes == nullptr) continue;
    const auto end = [&](const char* key) {
      return (planes->is_scalar() ? *planes : (*planes)[key]).small_whole();
    };
    select.ranges[axis] = {end("from"), end("to")};
  }
  return select;
}

Combine::With source_of(const Node& with) {
  if (with.is_place) return Combine::With::partner;
  return with.kind == Node::Kind::file ? Combine::With::file : Combine::With::kept;
}

}  // namespace

std::vector<Key> reaching_steps() {
  return {
      optional("select",
               map_with({planes_along("c", "A channel, from 0, or {from, to}."),
                         planes_along("z", "A slice, from 0, or {from, to}."),
                         planes_along("t", "A frame, from 0, or {from, to}.")}),
               "Passes on only some planes of a stack."),
      optional(
          "project",
          map_with(
              {defaulted("axis", stack_axis_names().type(), "z", "The axis that is left with one plane."),
               defaulted("method", statistics(true).type(), "max", "What is taken of each pixel.")}),
          "Makes one plane of those along an axis of a stack."),
      optional("keep", any_name(), "Names the image as it is now, for combine and measure."),
      optional(
          "combine",
          map_with({required("with", std::make_shared<SecondImage>(), "The second image."),
                    required("op", operations().type(), "The image comes first, and the second after it.")}),
          "Does arithmetic with a second image, pixel by pixel."),
      optional("measure",
               map_with({required("name", plain_name("a table"), "The table is NAME.csv."),
                         defaulted("of", any_name(), kInputName, "The kept image whose values are measured."),
                         defaulted("scale", one_of({"chain", "stored"}), "chain",
                                   "White is 1, or the number that the input stores for it.")}),
               "Adds a row for each object to a table, and passes the image on.")};
}

Key reduce_key() {
  return optional("reduce",
                  map_with({required("method", statistics(false).type(), "What is taken of each pixel."),
                            required("name", plain_name("an image"), "The image is NAME.tif.")}),
                  "Makes one image of all filtered files, in place of images/.");
}

std::optional<ChainStep> read_reaching_step(const Entry& step) {
  const Node& given = *step.value;
  if (step.key == "select") return read_select(given);
  if (step.key == "project")
    return Project{stack_axis_names()[given["axis"]], statistics(true)[given["method"]]};
  if (step.key == "keep") return Keep{given.text};
  if (step.key == "combine")
    return Combine{source_of(given["with"]), given["with"].text, operations()[given["op"]]};
  if (step.key == "measure")
    return Measure{given["name"].text, given["of"].text, given["scale"].text == "stored"};
  return std::nullopt;
}

Reduce read_reduce(const Node& reduce) {
  return {reduce["name"].text + ".tif", statistics(false)[reduce["method"]]};
}

void check_kept_names(const Node& chain, Diagnostics& diagnostics) {
  std::vector<std::string> kept{kInputName};
  const auto is_kept = [&](const Node& name) { return std::ranges::count(kept, name.text) != 0; };
  const auto require_kept = [&](const Node& name) {
    if (!is_kept(name))
      diagnostics.add(name.where,
                      "no earlier step keeps an image as " + quote(name.text) + suggest(name.text, kept));
  };
  for (const NodePtr& step : chain.items) {
    if (step->is_broken) continue;
    if (const Node* name = step->find("keep")) {
      if (is_kept(*name)) diagnostics.add(name->where, "an image is already kept as " + quote(name->text));
      if (looks_like_path(name->text))
        diagnostics.add(name->where,
                        quote(name->text) + " would pass for a file; choose a name without . / or {");
      kept.push_back(name->text);
    }
    if (const Node* measure = step->find("measure")) require_kept((*measure)["of"]);
    const Node* combine = step->find("combine");
    if (combine != nullptr && source_of((*combine)["with"]) == Combine::With::kept)
      require_kept((*combine)["with"]);
  }
}

}  // namespace gridkiln::config
