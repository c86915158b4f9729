// Builds the tree from yaml-cpp's events: its own tree takes repeated keys and cycles, and has no merges.
#include "runner/config/yaml_reader.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>
#include <unordered_map>
#include <utility>

#include "runner/base/text/utf8.hpp"
#include "runner/config/number_spelling.hpp"

namespace gridkiln::config {
namespace {

/// How much a value holds once aliases are followed.
struct Size {
  std::size_t nodes = 0;
  std::size_t text = 0;
};

struct Measured {
  NodePtr node;
  Size size;
  int depth = 0;
};

struct OpenCollection {
  Node node;
  YAML::anchor_t anchor = 0;
  Size size_before;
  int depth = 1;
  NodePtr pending_key = nullptr;
  std::vector<NodePtr> merged = {};
  std::unordered_map<std::string, int> key_lines = {};
};

struct ReadError : std::runtime_error {
  ReadError(Location place, const std::string& cause) : std::runtime_error(cause), where(std::move(place)) {}
  Location where;
};

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::shared_ptr<const Origin> source, Diagnostics& diagnostics, bool with_lines)
      : source_(std::move(source)), diagnostics_(diagnostics), with_lines_(with_lines) {}

  std::vector<NodePtr> documents;

  [[nodiscard]] Location locate(int line, int column) const {
    return with_lines_ ? Location{source_, line, column} : Location{source_};
  }
  [[nodiscard]] Location locate(const YAML::Mark& mark) const {
    return locate(mark.line + 1, mark.column + 1);
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma the parser reports empty documents for ever.
    if (mark.pos == document_start_)
      throw ReadError(locate(mark), "a stray comma, or other text that belongs to no key");
    document_start_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // The parser places an empty value at the next token, which may be lines below its key.
    const bool has_key = !open_.empty() && open_.back().pending_key;
    add_leaf(share({.where = has_key ? open_.back().pending_key->where : locate(mark)}), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    check_tag(tag, mark);
    add_leaf(make_text(locate(mark), value), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      throw ReadError(locate(mark), "this alias refers to the value that contains it, a cycle");
    count(found->second.size, locate(mark));
    if (std::ssize(open_) + found->second.depth > kMaxNesting) throw ReadError(locate(mark), kTooDeep);
    attach(found->second, 0);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    check_tag(tag, mark);
    open(Node::Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    check_tag(tag, mark);
    open(Node::Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  void count(Size more, const Location& where) {
    size_ = {size_.nodes + more.nodes, size_.text + more.text};
    if (size_.nodes > kMaxNodes) throw ReadError(where, kTooManyNodes);
    if (size_.text > kMaxTextBytes) throw ReadError(where, kTooMuchText);
  }

  /// Other programs give tags such as !include a meaning.
  void check_tag(const std::string& tag, const YAML::Mark& mark) {
    if (tag.size() > 1 && tag.starts_with('!'))
      diagnostics_.warn(locate(mark), "the tag " + quote(tag) + " is ignored");
  }

  void check_commas(const std::vector<NodePtr>& items) {
    const std::optional<std::size_t> at = find_split_number(items);
    if (!at) return;
    const std::string typed = quote(items[*at]->text + "," + items[*at + 1]->text);
    diagnostics_.warn(items[*at]->where,
                      typed + " is read as two items; as one number it" + kHasDecimalComma);
  }

  void add_leaf(const NodePtr& node, YAML::anchor_t anchor) {
    const Size size{1, node->text.size()};
    count(size, node->where);
    attach({node, size}, anchor);
  }

  void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() == kMaxNesting) throw ReadError(locate(mark), kTooDeep);
    open_.push_back({.node = {.kind = kind, .where = locate(mark)}, .anchor = anchor, .size_before = size_});
    count({1, 0}, locate(mark));
  }

  void close() {
    OpenCollection done = std::move(open_.back());
    open_.pop_back();
    for (const NodePtr& base : done.merged) {
      for (const Entry& entry : base->entries) {
        if (done.key_lines.emplace(entry.key, 0).second) done.node.entries.push_back(entry);
      }
    }
    check_commas(done.node.items);
    const Size size{size_.nodes - done.size_before.nodes, size_.text - done.size_before.text};
    attach({share(std::move(done.node)), size, done.depth}, done.anchor);
  }

  void attach(const Measured& value, YAML::anchor_t anchor) {
    if (anchor != 0) anchors_[anchor] = value;
    if (open_.empty()) {
      if (value.node->kind != Node::Kind::empty) documents.push_back(value.node);
      return;
    }
    OpenCollection& parent = open_.back();
    parent.depth = std::max(parent.depth, value.depth + 1);
    if (parent.node.kind == Node::Kind::list) {
      parent.node.items.push_back(value.node);
    } else if (!parent.pending_key) {
      parent.pending_key = value.node;
    } else {
      add_entry(parent, *std::exchange(parent.pending_key, nullptr), value.node);
    }
  }

  void add_entry(OpenCollection& map, const Node& key, const NodePtr& value) {
    const Node* before = map.node.entries.empty() ? nullptr : map.node.entries.back().value.get();
    if (!key.is_scalar()) {
      diagnostics_.add(key.where, "a key must be a word");
    } else if (key.text == "<<") {
      for (const NodePtr& base : value->kind == Node::Kind::list ? value->items : std::vector{value}) {
        if (base->kind != Node::Kind::map)
          diagnostics_.add(key.where, "<< merges only maps, as in <<: *base");
        map.merged.push_back(base);
      }
    } else if (value->kind == Node::Kind::empty && before != nullptr && before->is_scalar() &&
               before->where.line == key.where.line &&
               (is_digits(key.text) || are_split_number(*before, key))) {
      if (before->is_broken) return;
      diagnostics_.add(before->where, quote(before->text + "," + key.text) + kHasDecimalComma);
      // Its first part alone would only cause more errors.
      Node part = *before;
      part.is_broken = true;
      map.node.entries.back().value = share(std::move(part));
    } else if (const auto [first, is_new] = map.key_lines.emplace(key.text, key.where.line); !is_new) {
      diagnostics_.add(key.where, fmt::format("key {} is given twice, on line {} and line {}",
                                              quote(key.text), first->second, key.where.line));
    } else {
      map.node.entries.push_back({key.text, key.where, value});
    }
  }

  std::shared_ptr<const Origin> source_;
  Diagnostics& diagnostics_;
  bool with_lines_;
  std::vector<OpenCollection> open_;
  std::unordered_map<YAML::anchor_t, Measured> anchors_;
  Size size_;
  int document_start_ = -1;
};

std::string in_plain_words(const YAML::Exception& error, std::string_view text) {
  const auto says = [&](const char* message) { return error.msg.starts_with(message); };
  const bool at_star =
      error.mark.pos >= 0 && error.mark.pos < std::ssize(text) && text[error.mark.pos] == '*';
  if (at_star || says(YAML::ErrorMsg::CHAR_IN_ALIAS) || says(YAML::ErrorMsg::ALIAS_NOT_FOUND)) {
    return "* starts an alias, and no anchor has this name; put quotes around a pattern, as in \"*.png\"";
  }
  if (says(YAML::ErrorMsg::MAP_VALUE)) {
    return "unexpected colon; check the indentation here and the colon on the line above, or quote the value";
  }
  if (says(YAML::ErrorMsg::END_OF_MAP_FLOW) || says(YAML::ErrorMsg::END_OF_SEQ_FLOW) ||
      says(YAML::ErrorMsg::FLOW_END)) {
    return "a comma or a closing bracket is missing before this place, or the brackets do not pair up";
  }
  if (says(YAML::ErrorMsg::END_OF_MAP) || says(YAML::ErrorMsg::END_OF_SEQ)) {
    return "this does not line up with the keys or items above it; check the indentation";
  }
  if (says(YAML::ErrorMsg::INVALID_ESCAPE) || says(YAML::ErrorMsg::INVALID_HEX)) {
    return "inside double quotes a backslash starts an escape; use / in paths, or single quotes";
  }
  if (says(YAML::ErrorMsg::UNKNOWN_TOKEN))
    return "a value that starts with this character needs quotes around it";
  return "not valid YAML: " + error.msg;
}

}  // namespace

std::vector<NodePtr> read_yaml(std::string_view bytes, const std::shared_ptr<const Origin>& source,
                               Diagnostics& diagnostics, bool with_lines) {
  const std::string text = clean_text(bytes);
  TreeBuilder builder(source, diagnostics, with_lines);
  const auto report = [&](const TextMistake& mistake) {
    diagnostics.add(builder.locate(mistake.line, mistake.column), mistake.cause);
  };
  const TextMistakes mistakes = find_text_mistakes(text);
  if (mistakes.certain) {
    report(*mistakes.certain);
    return {};
  }
  try {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
    return std::move(builder.documents);
  } catch (const ReadError& error) {
    diagnostics.add(error.where, error.what());
  } catch (const YAML::Exception& error) {
    if (mistakes.suspected && mistakes.suspected->line <= error.mark.line + 1) {
      report(*mistakes.suspected);
    } else {
      diagnostics.add(builder.locate(error.mark), in_plain_words(error, text));
    }
  }
  return {};
}

}  // namespace gridkiln::config
