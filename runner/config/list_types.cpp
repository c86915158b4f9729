// The descriptors of lists.
#include "runner/config/schema.hpp"

namespace gridkiln::config {

namespace {

class List final : public Type {
 public:
  List(TypePtr item, ListShape shape) : item_(std::move(item)), shape_(shape) {}

  NodePtr resolve(const NodePtr& written, std::string_view key, Resolver& resolver) const override {
    const NodePtr node = longhand(written, "");
    if (node->kind != Node::Kind::list || node->items.size() < shape_.min ||
        node->items.size() > shape_.max) {
      return refuse(*written, key, resolver);
    }
    Node list{.kind = Node::Kind::list, .where = node->where};
    list.items.reserve(node->items.size());
    const std::string item_key = (written->is_scalar() ? "" : "an item of ") + std::string(key);
    for (const NodePtr& item : node->items) {
      list.items.push_back(resolver.resolve(*item_, item, item_key));
      list.is_broken |= list.items.back()->is_broken;
    }
    return share(std::move(list));
  }

  [[nodiscard]] std::string describe() const override {
    std::string size = shape_.min > 0 ? " of at least " + std::to_string(shape_.min) : "";
    if (shape_.min == shape_.max) size = " of " + std::to_string(shape_.min);
    return "a list" + size + ", each " + item_->describe();
  }
  [[nodiscard]] Schema schema(SchemaPart part) const override {
    Schema list = type_or_empty("array", shape_.min == 0);
    if (shape_.min > 0) list["minItems"] = shape_.min;
    if (shape_.max != ListShape{}.max) list["maxItems"] = shape_.max;
    list["items"] = item_->schema(part);
    return shape_.takes_bare_item ? any_of({list, scalar_forms(list["items"])}) : list;
  }
  [[nodiscard]] bool takes_scalars() const override { return shape_.takes_bare_item; }

  [[nodiscard]] const Type* child(std::string_view /*key*/) const override { return item_.get(); }
  [[nodiscard]] NodePtr longhand(const NodePtr& node, std::string_view /*key*/) const override {
    if (node->kind == Node::Kind::empty) return share({.kind = Node::Kind::list, .where = node->where});
    if (node->is_scalar() && shape_.takes_bare_item) {
      return share({.kind = Node::Kind::list, .where = node->where, .items = {node}});
    }
    return node;
  }

 private:
  TypePtr item_;
  ListShape shape_;
};

class Interval final : public Type {
 public:
  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    if (node->items.size() != 2) return refuse(*node, key, resolver);
    NodePtr ends = pair_.resolve(node, key, resolver);
    if (ends->is_broken || ends->items[0]->number() < ends->items[1]->number()) return ends;
    return resolver.fail(node->where, std::string(key) + " must go from a lower to a higher number");
  }
  [[nodiscard]] std::string describe() const override { return "two numbers, [low, high]"; }
  [[nodiscard]] Schema schema(SchemaPart part) const override { return pair_.schema(part); }
  [[nodiscard]] bool takes_scalars() const override { return false; }
  [[nodiscard]] const Type* child(std::string_view key) const override { return pair_.child(key); }
  [[nodiscard]] NodePtr longhand(const NodePtr& node, std::string_view key) const override {
    return pair_.longhand(node, key);
  }

 private:
  List pair_{number(), {.min = 2, .max = 2}};
};

}  // namespace

TypePtr list_of(TypePtr item, ListShape shape) { return std::make_shared<List>(std::move(item), shape); }

TypePtr interval() { return std::make_shared<Interval>(); }

}  // namespace gridkiln::config
