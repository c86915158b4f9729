#include "runner/config/node.hpp"

#include <algorithm>

#include "runner/base/text/json.hpp"
#include "runner/base/text/strings.hpp"

namespace gridkiln::config {
namespace {

void append_string(std::string& out, std::string_view bytes) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  std::ranges::all_of(bytes, is_plain) ? ((out += '"') += bytes) += '"'
                                       : out += json_text(with_stand_ins(bytes));
}

void append_json(std::string& out, const Node& node, const FileNamer& name_file) {
  if (node.kind == Node::Kind::empty) {
    out += "null";
  } else if (node.kind == Node::Kind::number) {
    out += node.text;
  } else if (node.is_scalar()) {
    append_string(out, node.kind == Node::Kind::file && name_file ? name_file(node.text) : node.text);
  } else {
    out += node.kind == Node::Kind::list ? '[' : '{';
    for (const NodePtr& item : node.items) {
      append_json(out, *item, name_file);
      out += ',';
    }
    for (const Entry& entry : node.entries) {
      append_string(out, entry.key);
      out += ':';
      append_json(out, *entry.value, name_file);
      out += ',';
    }
    if (out.back() == ',') out.pop_back();
    out += node.kind == Node::Kind::list ? ']' : '}';
  }
}

}  // namespace

const Entry* Node::entry(std::string_view key) const {
  for (const Entry& candidate : entries) {
    if (candidate.key == key) return &candidate;
  }
  return nullptr;
}

const Node* Node::find(std::string_view key) const {
  const Entry* found = entry(key);
  return found != nullptr ? found->value.get() : nullptr;
}

const Node* Node::valid(std::string_view key) const {
  const Node* found = find(key);
  return found != nullptr && !found->is_broken ? found : nullptr;
}

const Node& Node::operator[](std::string_view key) const {
  const Node* found = find(key);
  if (found == nullptr) throw std::logic_error("a resolved job lacks " + quote(key));
  return *found;
}

double Node::number() const { return parse_number<double>(text).value_or(0); }

std::int64_t Node::whole() const { return parse_number<std::int64_t>(text).value_or(0); }

NodePtr share(Node node) {
  node.has_files = node.kind == Node::Kind::file || std::ranges::any_of(node.items, &Node::has_files) ||
                   std::ranges::any_of(node.entries, &Node::has_files, &Entry::value);
  return std::make_shared<const Node>(std::move(node));
}

NodePtr make_text(const Location& where, std::string text) {
  return share({.kind = Node::Kind::text, .where = where, .text = std::move(text)});
}

NodePtr make_map(const Location& where, std::vector<Entry> entries) {
  return share({.kind = Node::Kind::map, .where = where, .entries = std::move(entries)});
}

std::string to_json(const Node& node, const FileNamer& name_file) {
  std::string out;
  append_json(out, node, name_file);
  return out;
}

}  // namespace gridkiln::config
