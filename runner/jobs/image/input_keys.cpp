// What `inputs` may say: patterns, or a list in a file.
#include "runner/base/files/paths.hpp"
#include "runner/config/schema.hpp"
#include "runner/jobs/image/input_list.hpp"

namespace gridkiln::config {
namespace {

/// Any text, since it is another program's heading.
class ColumnName final : public Type {
 public:
  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    return node->text.empty() ? refuse(*node, key, resolver) : make_text(node->where, node->text);
  }
  [[nodiscard]] std::string describe() const override { return "the heading of a column"; }
  [[nodiscard]] Schema schema(SchemaPart /*part*/) const override { return any_scalar(); }
};

class PatternsOrList final : public Type {
 public:
  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    return (node->kind == Node::Kind::map ? list_ : patterns_)->resolve(node, key, resolver);
  }

  [[nodiscard]] std::string describe() const override {
    return patterns_->describe() + ", or " + list_->describe();
  }

  [[nodiscard]] Schema schema(SchemaPart part) const override {
    Schema list = list_->schema(part);
    list["type"] = "object";
    return any_of({patterns_->schema(part), list});
  }

  [[nodiscard]] const Type* child(std::string_view key) const override {
    const Type* of_list = list_->child(key);
    return of_list != nullptr ? of_list : patterns_->child(key);
  }

  /// To set a key of a list is to give up the patterns.
  [[nodiscard]] NodePtr longhand(const NodePtr& node, std::string_view key) const override {
    if (node->kind == Node::Kind::map) return node;
    return list_->child(key) != nullptr ? make_map(node->where, {}) : patterns_->longhand(node, key);
  }

 private:
  TypePtr patterns_ = list_of(search_pattern(), {.min = 1, .takes_bare_item = true});
  TypePtr list_ = map_with(
      {required("list", list_file(), "A text file with a path a line, or a table with a header."),
       optional("column", std::make_shared<ColumnName>(), "For a table: the column that has the paths."),
       optional("root", folder_path(),
                "Where the paths start; results keep the path below it. By default the list's folder.")});
};

}  // namespace

TypePtr inputs_type() { return std::make_shared<PatternsOrList>(); }

std::optional<InputList> input_list_of(const Node& inputs) {
  const Node* file = inputs.find("list");
  if (file == nullptr) return std::nullopt;
  const Node* column = inputs.find("column");
  const Node* root = inputs.find("root");
  return InputList{.file = {file->text, file->where},
                   .column = column != nullptr ? column->text : "",
                   .root = root != nullptr ? LocatedPath{root->text, root->where}
                                           : LocatedPath{parent_of(file->text), file->where}};
}

}  // namespace gridkiln::config
