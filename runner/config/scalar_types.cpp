// The descriptors of numbers, words and paths.
#include <algorithm>
#include <cmath>

#include "runner/base/files/paths.hpp"
#include "runner/base/files/search.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/config/number_spelling.hpp"
#include "runner/config/schema.hpp"

namespace gridkiln::config {
namespace {

constexpr const char* kNullHint = "; a bare null or ~ counts as empty, unless it is in quotes";

class NumberType : public Type {
 public:
  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    const std::optional<Decimal> typed = node->is_scalar() ? Decimal::parse(node->text) : std::nullopt;
    if (!typed && has_decimal_comma(node->text)) {
      const char* cause =
          is_count() ? " has a decimal comma or a thousands separator; write a whole number as 1000 or 1_000"
                     : kHasDecimalComma;
      return resolver.fail(node->where, std::string(key) + ": " + quote(node->text) + cause);
    }
    if (!typed) return refuse(*node, key, resolver, number_hint(node->text));
    const std::optional<Decimal> value = accept(*typed);
    if (!value) return refuse(*node, key, resolver);
    if (is_count() && has_thousands_point(node->text)) {
      resolver.warn(node->where,
                    fmt::format("{}: {} is read as {}; if the point separates thousands, leave it out", key,
                                node->text, value->to_string()));
    }
    return share({.kind = Node::Kind::number, .where = node->where, .text = value->to_string()});
  }

 protected:
  /// Or text that spells one: it may be in quotes, and YAML 1.1 takes 1e6 for text, as 1.2 does 1_000.
  static Schema number_schema(const char* type) {
    return {{"type", Schema::array({type, "string"})},
            {"pattern", R"(^[-+]?\.?[0-9][0-9_.]*([eE][-+]?[0-9]+)?$)"}};
  }
  static Schema bound(Decimal value) { return Schema::parse(value.to_string()); }

 private:
  [[nodiscard]] virtual std::optional<Decimal> accept(Decimal typed) const = 0;
  [[nodiscard]] virtual bool is_count() const { return false; }
};

class WholeNumber final : public NumberType {
 public:
  WholeNumber(Wide min, Wide max) : min_(min), max_(max) {}
  [[nodiscard]] std::string describe() const override {
    return "a whole number from " + Decimal{min_}.to_string() + " to " + Decimal{max_}.to_string();
  }
  [[nodiscard]] Schema schema(SchemaPart /*part*/) const override {
    Schema number = number_schema("integer");
    number["minimum"] = bound({min_});
    number["maximum"] = bound({max_});
    return number;
  }

 private:
  [[nodiscard]] std::optional<Decimal> accept(Decimal typed) const override {
    const std::optional<Wide> value = typed.in_units(0);
    return value && *value >= min_ && *value <= max_ ? std::optional(typed) : std::nullopt;
  }
  [[nodiscard]] bool is_count() const override { return true; }
  Wide min_;
  Wide max_;
};

class RealNumber final : public NumberType {
 public:
  explicit RealNumber(Bounds bounds) : bounds_(bounds) {}
  [[nodiscard]] std::string describe() const override {
    std::vector<std::string> limits;
    if (std::isfinite(bounds_.min)) {
      limits.push_back((bounds_.excludes_min ? "above " : "of at least ") +
                       Decimal::of(bounds_.min).to_string());
    }
    if (std::isfinite(bounds_.max)) limits.push_back("at most " + Decimal::of(bounds_.max).to_string());
    const std::string reason = bounds_.reason != nullptr ? std::string(" (") + bounds_.reason + ")" : "";
    return (limits.empty() ? "a finite number" : "a number " + join(limits, " and ")) + reason;
  }
  [[nodiscard]] Schema schema(SchemaPart /*part*/) const override {
    Schema number = number_schema("number");
    if (std::isfinite(bounds_.min))
      number[bounds_.excludes_min ? "exclusiveMinimum" : "minimum"] = bound(Decimal::of(bounds_.min));
    if (std::isfinite(bounds_.max)) number["maximum"] = bound(Decimal::of(bounds_.max));
    return number;
  }

 private:
  [[nodiscard]] std::optional<Decimal> accept(Decimal typed) const override {
    const double value = typed.to_double();
    const bool above_min = bounds_.excludes_min ? value > bounds_.min : value >= bounds_.min;
    return std::isfinite(value) && above_min && value <= bounds_.max ? std::optional(Decimal::of(value))
                                                                     : std::nullopt;
  }
  Bounds bounds_;
};

class Word final : public Type {
 public:
  Word(std::vector<std::string> words, TypePtr other) : words_(std::move(words)), other_(std::move(other)) {}

  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    if (std::ranges::find(words_, node->text) != words_.end()) return node;
    const bool is_word = node->is_scalar() && !node->text.empty() && std::isalpha(node->text[0] & 0x7F) != 0;
    const bool may_be_other =
        other_ && (node->is_scalar() ? !is_word && other_->takes_scalars() : node->kind != Node::Kind::empty);
    if (may_be_other) return resolver.resolve(*other_, node, key);
    if (!is_word || other_) return refuse(*node, key, resolver);
    return resolver.fail(node->where,
                         fmt::format("unknown {} {}{}", key, quote(node->text), suggest(node->text, words_)));
  }

  [[nodiscard]] std::string describe() const override {
    return other_ ? join(words_, ", ") + " or " + other_->describe() : "one of " + join(words_, ", ");
  }
  [[nodiscard]] Schema schema(SchemaPart part) const override {
    return any_of({Schema{{"enum", words_}}, other_ ? other_->schema(part) : Schema()});
  }
  [[nodiscard]] const Type* child(std::string_view key) const override {
    return other_ ? other_->child(key) : nullptr;
  }
  [[nodiscard]] NodePtr longhand(const NodePtr& node, std::string_view /*key*/) const override {
    return node->is_scalar() && other_ ? make_map(node->where, {}) : node;
  }

 private:
  std::vector<std::string> words_;
  TypePtr other_;
};

class Flag final : public Type {
 public:
  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    const std::string word = lower_case(node->text);
    const bool is_set = word == "true" || word == "yes" || word == "on";
    if (!is_set && word != "false" && word != "no" && word != "off") return refuse(*node, key, resolver);
    // As a number, it is written to JSON without quotes.
    return share({.kind = Node::Kind::number, .where = node->where, .text = is_set ? "true" : "false"});
  }
  [[nodiscard]] std::string describe() const override { return "true or false"; }
  [[nodiscard]] Schema schema(SchemaPart /*part*/) const override {
    return {{"enum",
             {true, false, "true", "false", "yes", "no", "on", "off", "Yes", "No", "On", "Off", "YES", "NO",
              "ON", "OFF"}}};
  }
};

class AnyName final : public Type {
 public:
  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    if (node->kind == Node::Kind::empty) return refuse(*node, key, resolver, kNullHint);
    if (node->text.empty()) return refuse(*node, key, resolver);
    resolver.warn_if_odd(node->where, node->text);
    return node;
  }
  [[nodiscard]] std::string describe() const override { return "a name"; }
  [[nodiscard]] Schema schema(SchemaPart /*part*/) const override { return any_scalar(); }
};

class PlainName final : public Type {
 public:
  explicit PlainName(std::string what) : what_(std::move(what)) {}

  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    // The name of a sweep point, as a manifest gives it, has the sweep's before it.
    const bool may_nest = node->where.source->is_generated;
    const bool fits = stays_inside(node->text) && (may_nest || node->text.find('/') == std::string::npos);
    if (node->kind == Node::Kind::empty) return refuse(*node, key, resolver, kNullHint);
    if (!fits) return refuse(*node, key, resolver);
    resolver.warn_if_odd(node->where, node->text);
    return node;
  }
  [[nodiscard]] std::string describe() const override { return "a name for " + what_ + ", without slashes"; }
  [[nodiscard]] Schema schema(SchemaPart /*part*/) const override {
    Schema name = any_scalar();
    name["pattern"] = "^[^/]+(/[^/]*=[^/]*)*$";  // with a sweep point's part, for a manifest's job
    return name;
  }

 private:
  std::string what_;
};

class PathType final : public Type {
 public:
  enum class Use : std::uint8_t { file, list, folder, pattern };
  explicit PathType(Use use) : use_(use) {}

  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    if (node->kind == Node::Kind::empty) return refuse(*node, key, resolver, kNullHint);
    if (node->text.empty() || node->text.find('\0') != std::string::npos) return refuse(*node, key, resolver);
    const Origin& source = *node->where.source;
    try {
      const auto expand = [&](const Escape& escape) {
        return source.is_generated ? node->text : expand_variables(node->text, escape);
      };
      std::string path = absolute_path(expand(nullptr), source.directory);
      if (use_ == Use::folder || !exists(path)) warn_of_spelling(*node, resolver);
      if (use_ == Use::pattern) {
        // A file may well be called scan[1].tif.
        path = !source.is_generated && exists(path)
                   ? escape_pattern(path)
                   : absolute_path(expand(escape_pattern), escape_pattern(source.directory));
      }
      return share({.kind = use_ == Use::file ? Node::Kind::file : Node::Kind::text,
                    .where = node->where,
                    .text = path});
    } catch (const std::invalid_argument& error) {
      return resolver.fail(node->where, std::string(key) + ": " + error.what());
    }
  }

  [[nodiscard]] std::string describe() const override {
    if (use_ == Use::pattern) return "a file, folder or glob";
    return use_ == Use::folder ? "the path of a folder" : "the path of a file";
  }
  [[nodiscard]] Schema schema(SchemaPart /*part*/) const override { return any_scalar(); }

 private:
  static void warn_of_spelling(const Node& path, Resolver& resolver) {
    resolver.warn_if_odd(path.where, path.text);
    const auto separates = [](char c, unsigned char next) { return c == '\\' && std::isalnum(next) != 0; };
    if (!path.where.source->is_generated &&
        std::ranges::adjacent_find(path.text, separates) != path.text.end())
      resolver.warn(path.where, quote(path.text) + " is taken as it stands, but folders are separated by /");
  }

  Use use_;
};

}  // namespace

TypePtr whole_number(Wide min, Wide max) { return std::make_shared<WholeNumber>(min, max); }
TypePtr number(Bounds bounds) { return std::make_shared<RealNumber>(bounds); }
TypePtr one_of(std::vector<std::string> words) { return word_or(std::move(words), nullptr); }
TypePtr word_or(std::vector<std::string> words, TypePtr other) {
  return std::make_shared<Word>(std::move(words), std::move(other));
}
TypePtr flag() { return std::make_shared<Flag>(); }
TypePtr any_name() { return std::make_shared<AnyName>(); }
TypePtr plain_name(std::string what) { return std::make_shared<PlainName>(std::move(what)); }
TypePtr input_file() { return std::make_shared<PathType>(PathType::Use::file); }
TypePtr list_file() { return std::make_shared<PathType>(PathType::Use::list); }
TypePtr folder_path() { return std::make_shared<PathType>(PathType::Use::folder); }
TypePtr search_pattern() { return std::make_shared<PathType>(PathType::Use::pattern); }

}  // namespace gridkiln::config
