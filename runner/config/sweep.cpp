#include "runner/config/sweep.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <span>

#include "runner/base/files/digest.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/config/schema.hpp"

namespace gridkiln::config {
namespace {

constexpr const char* kTogether = "together";
constexpr std::size_t kLongestName = 120;
constexpr std::size_t kLongestWord = 40;
constexpr std::size_t kHashLength = 10;

std::string short_hash(std::string_view text) { return sha256(text).substr(0, kHashLength); }

bool is_plain_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
  };
  return !text.empty() && std::ranges::all_of(text, is_plain);
}

/// The same for every spelling of a value and every order of its keys.
NodePtr respelled(const Node& node) {
  Node copy = node;
  if (const std::optional<Decimal> value = Decimal::parse(node.text)) {
    copy.kind = Node::Kind::number;
    copy.text = value->to_string();
  }
  for (NodePtr& item : copy.items) item = respelled(*item);
  for (Entry& entry : copy.entries) entry.value = respelled(*entry.value);
  std::ranges::sort(copy.entries, {}, &Entry::key);
  return share(std::move(copy));
}

const Type& range_type() {
  static const TypePtr kRange = map_with({required("from", number(), "The first value."),
                                          required("to", number(), "The last value, if a step lands on it."),
                                          required("step", number(), "Negative to count down.")});
  return *kRange;
}

class SweepType final : public Type {
 public:
  explicit SweepType(std::vector<Key> sections) : sections_(std::move(sections)) {}

  NodePtr resolve(const NodePtr& node, std::string_view /*key*/, Resolver& /*resolver*/) const override {
    return node;
  }
  [[nodiscard]] std::string describe() const override { return "a map from paths to their values"; }

  [[nodiscard]] Schema schema(SchemaPart part) const override {
    if (part == SchemaPart::needs) return {{"additionalProperties", true}};
    const auto paths =
        mapped(sections_, [&](const Key& kind) { return kind.key + paths_pattern(kind.type->schema(part)); });
    Schema range = range_type().schema(part);
    range.update({{"type", "object"}, {"required", range_type().schema(SchemaPart::needs)["required"]}});
    Schema sweep = type_or_empty("object");
    sweep["propertyNames"]["pattern"] = "^(" + join(paths, "|") + "|" + kTogether + ")$";
    sweep["additionalProperties"] =
        any_of({Schema{{"type", "array"}, {"minItems", 1}, {"items", true}}, range});
    const Schema group{
        {"type", "object"}, {"minProperties", 1}, {"additionalProperties", sweep["additionalProperties"]}};
    sweep["properties"][kTogether] = any_of({Schema{{"type", "array"}, {"items", group}}, group});
    sweep["properties"][kTogether]["description"] =
        "Maps of paths whose lists have one length, and move as one.";
    return sweep;
  }

 private:
  std::vector<Key> sections_;
};

std::vector<NodePtr> expand_range(const NodePtr& written, const std::string& key, Diagnostics& diagnostics) {
  Resolver resolver(diagnostics);
  if (resolver.resolve(range_type(), written, key)->is_broken) return {};
  const auto typed = [&](const char* part) {
    return Decimal::parse((*written)[part].text).value_or(Decimal{});
  };
  const int unit = std::min({typed("from").exponent, typed("to").exponent, typed("step").exponent});
  const std::optional<Wide> from = typed("from").in_units(unit);
  const std::optional<Wide> to = typed("to").in_units(unit);
  const std::optional<Wide> step = typed("step").in_units(unit);
  if (!from || !to || !step) {
    diagnostics.add(written->where,
                    key + ": from, to and step differ too much in size to be counted exactly");
    return {};
  }
  if (*step == 0 || (*to != *from && (*to < *from) != (*step < 0))) {
    diagnostics.add(written->where, key + ": this step never leads from \"from\" to \"to\"");
    return {};
  }
  const Wide count = std::min<Wide>((*to - *from) / *step + 1, kMaxJobs + 1);
  std::vector<NodePtr> values;
  values.reserve(static_cast<std::size_t>(count));
  for (Wide index = 0; index < count; ++index) {
    values.push_back(make_text(written->where, Decimal{*from + index * *step, unit}.to_string()));
  }
  return values;
}

std::vector<NodePtr> values_of(const Entry& axis, Diagnostics& diagnostics) {
  if (axis.value->kind == Node::Kind::map) return expand_range(axis.value, axis.key, diagnostics);
  if (axis.value->items.empty()) {
    diagnostics.add(axis.value->where,
                    axis.key + " must be a list of at least one value, or {from, to, step}");
  }
  return axis.value->items;
}

/// `paths` are the swept ones that lead into `node`, each from there on.
std::size_t unswept_bytes(const Node& node, const std::vector<std::span<const std::string>>& paths) {
  if (paths.empty()) return to_json(node, [](const std::string& /*path*/) { return ""; }).size();
  if (std::ranges::any_of(paths, [](auto path) { return path.empty(); })) return 0;
  const auto below = [&](const std::string& key, const Node& child) {
    std::vector<std::span<const std::string>> rests;
    for (const auto path : paths) {
      if (path[0] == key) rests.push_back(path.subspan(1));
    }
    return unswept_bytes(child, rests);
  };
  std::size_t bytes = node.items.size() * sizeof(NodePtr) + node.entries.size() * sizeof(Entry);
  for (std::size_t index = 0; index < node.items.size(); ++index)
    bytes += below(std::to_string(index), *node.items[index]);
  for (const Entry& entry : node.entries) bytes += below(entry.key, *entry.value);
  return bytes;
}

}  // namespace

TypePtr sweep_type(std::vector<Key> sections) { return std::make_shared<SweepType>(std::move(sections)); }

SweepGrid::SweepGrid(const Node& sweep, const std::string& section, const std::vector<Override>& fixed,
                     Diagnostics& diagnostics) {
  if (sweep.kind != Node::Kind::map && sweep.kind != Node::Kind::empty)
    fail(sweep.where, "sweep must be a map from paths such as heat.k to their values", diagnostics);
  for (const Entry& entry : sweep.entries) {
    if (entry.key != kTogether) {
      add_group({&entry, 1}, section, fixed, diagnostics);
      continue;
    }
    for (const NodePtr& map :
         entry.value->kind == Node::Kind::list ? entry.value->items : std::vector{entry.value}) {
      if (map->entries.empty())
        fail(map->where, "together is a list of maps, each from several paths to equally many values",
             diagnostics);
      add_group(map->entries, section, fixed, diagnostics);
    }
  }
  std::ranges::stable_sort(axes_, {}, &Axis::key);
  for (std::size_t at = 1; at < axes_.size(); ++at) {
    if (axes_[at].key == axes_[at - 1].key)
      fail(axes_[at].where, axes_[at].key + " is swept twice", diagnostics);
  }
}

void SweepGrid::fail(const Location& where, const std::string& message, Diagnostics& diagnostics) {
  diagnostics.add(where, message);
  size_ = 0;
}

void SweepGrid::add_group(std::span<const Entry> entries, const std::string& section,
                          const std::vector<Override>& fixed, Diagnostics& diagnostics) {
  std::vector<Axis> group;
  for (const Entry& entry : entries) {
    if (!entry.key.starts_with(section + ".") || split(entry.key, '.').size() > 16) {
      fail(entry.where,
           "cannot sweep " + quote(entry.key) + "; a key here is a path that starts with " +
               quote(section + "."),
           diagnostics);
      continue;
    }
    if (std::ranges::count(fixed, split(entry.key, '.'), &Override::path) != 0) continue;
    // After a mistake the size stays 0, and so cannot stop ranges from filling the memory.
    if (size_ > kMaxJobs || (size_ == 0 && values_ > kMaxJobs)) return;
    Axis& axis = group.emplace_back(Axis{entry.key, entry.where, {}, axes_.size()});
    for (const NodePtr& node : values_of(entry, diagnostics)) {
      const NodePtr plain = respelled(*node);
      const std::string text = plain->is_scalar() ? plain->text : to_json(*plain);
      axis.values.push_back(
          {node, text, is_plain_word(text) && text.size() <= kLongestWord ? text : short_hash(text)});
    }
    values_ += axis.values.size();
    if (axis.values.size() > kMaxJobs && entries.size() > 1) {  // the others need not be counted
      size_ = kMaxJobs + 1;
      return;
    }
    if (axis.values.size() == group[0].values.size()) continue;
    return fail(entry.where,
                fmt::format("{} has {}, and moves together with {}, which has {}", entry.key,
                            counted(axis.values.size(), "value"), group[0].key, group[0].values.size()),
                diagnostics);
  }
  if (group.empty()) return;
  std::set<std::vector<std::string>> seen;
  std::size_t kept = 0;
  for (std::size_t at = 0; at < group[0].values.size(); ++at) {
    const auto texts = mapped(group, [&](const Axis& axis) { return axis.values[at].text; });
    if (seen.insert(texts).second) {
      for (Axis& axis : group) std::swap(axis.values[kept], axis.values[at]);
      ++kept;
    } else if (group.size() == entries.size()) {  // or it is --set that has made two the same
      diagnostics.add(group[0].values[at].node->where, join(mapped(group, &Axis::key), " with ") +
                                                           " has the value " + quote(join(texts, " with ")) +
                                                           " twice");
    }
  }
  for (Axis& axis : group) {
    axis.values.resize(kept);
    axes_.push_back(std::move(axis));
  }
  size_ = std::min(size_ * kept, kMaxJobs + 1);
}

std::vector<std::size_t> SweepGrid::leaders() const {
  return mapped(axes_, [&](const Axis& axis) -> std::size_t {
    return std::ranges::find(axes_, axis.group, &Axis::group) - axes_.begin();
  });
}

std::vector<std::string> SweepGrid::keys() const { return mapped(axes_, &Axis::key); }

std::size_t SweepGrid::least_bytes_a_point(const Node& section) const {
  const auto paths =
      mapped(axes_, [](const Axis& axis) { return split(axis.key.substr(axis.key.find('.') + 1), '.'); });
  return unswept_bytes(section, {paths.begin(), paths.end()});
}

SweepGrid::Point SweepGrid::point(std::size_t number) const {
  Point point;
  std::size_t stride = size_;
  std::vector<std::size_t> strides(axes_.size());  // by group
  for (const Axis& axis : axes_) {
    if (strides[axis.group] == 0) strides[axis.group] = stride /= axis.values.size();
    const Value& value = axis.values[number / strides[axis.group] % axis.values.size()];
    const std::string key = axis.key.substr(axis.key.find('.') + 1);
    point.name +=
        (point.name.empty() ? "" : ",") + (is_plain_word(key) ? key : short_hash(key)) + "=" + value.label;
    point.values.push_back(value.text);
    point.overrides.push_back({split(axis.key, '.'), axis.where, value.node});
  }
  if (point.name.size() > kLongestName) {
    point.name = point.name.substr(0, kLongestName - kHashLength - 1) + "-" + short_hash(point.name);
  }
  return point;
}

}  // namespace gridkiln::config
