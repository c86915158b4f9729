#include "runner/config/schema.hpp"

#include <algorithm>

#include "runner/base/text/strings.hpp"

namespace gridkiln::config {
namespace {

Schema forms_of(const Schema& schema) {
  if (schema.is_null()) return Schema::array();
  return schema.contains("anyOf") ? schema["anyOf"] : Schema::array({schema});
}

/// Indented, but with a line to itself only for what does not fit on one.
void append_indented(std::string& out, const Schema& value, const std::string& indentation) {
  constexpr std::size_t kLongestLine = 160;
  const std::string line = value.dump();
  if (!value.is_structured() || line.size() <= kLongestLine) {
    out += line;
    return;
  }
  out += line.front();
  for (const auto& [key, part] : value.items()) {
    out += "\n " + indentation + (value.is_object() ? Schema(key).dump() + ": " : "");
    append_indented(out, part, indentation + " ");
    out += ',';
  }
  out.back() = '\n';
  out += indentation + line.back();
}

}  // namespace

Schema any_of(const std::vector<Schema>& schemas) {
  Schema forms = Schema::array();
  for (const Schema& schema : schemas) {
    for (const Schema& form : forms_of(schema)) forms.push_back(form);
  }
  if (forms.empty()) return nullptr;
  return forms.size() == 1 ? forms[0] : Schema{{"anyOf", forms}};
}

Schema scalar_forms(const Schema& schema) {
  std::vector<Schema> scalars;
  for (const Schema& form : forms_of(schema)) {
    if (!form.contains("additionalProperties") && !form.contains("items")) scalars.push_back(form);
  }
  return any_of(scalars);
}

Schema any_scalar() { return {{"not", {{"type", {"object", "array", "null"}}}}, {"minLength", 1}}; }

Schema type_or_empty(const char* type, bool may_be_empty) {
  return {{"type", may_be_empty ? Schema::array({type, "null"}) : Schema(type)}};
}

bool takes_empty(const Schema& schema) {
  return std::ranges::any_of(forms_of(schema), [](const Schema& form) {
    return form.contains("type") && form["type"].back() == "null";
  });
}

Schema plain_value(const Node& node) {
  if (const std::optional<Decimal> number = Decimal::parse(node.text))
    return Schema::parse(number->to_string());
  if (node.is_scalar()) return node.text;
  Schema value = node.kind == Node::Kind::list ? Schema::array() : Schema::object();
  for (const NodePtr& item : node.items) value.push_back(plain_value(*item));
  for (const Entry& entry : node.entries) value[entry.key] = plain_value(*entry.value);
  return value;
}

std::string paths_pattern(const Schema& schema) {
  std::vector<std::string> steps;
  for (const Schema& form : forms_of(schema)) {
    if (form.contains("items")) steps.push_back("[0-9]+" + paths_pattern(form["items"]));
    if (form.contains("properties")) {
      for (const auto& [key, part] : form["properties"].items()) steps.push_back(key + paths_pattern(part));
    } else if (form.contains("additionalProperties")) {
      steps.push_back("[^.]+" + paths_pattern(form["additionalProperties"]));
    }
  }
  return steps.empty() ? "" : "(\\.(" + join(steps, "|") + "))?";
}

std::string schema_document(const Type& job) {
  Schema document{{"$schema", "http://json-schema.org/draft-07/schema#"},
                  {"$comment", "Written by `gridkiln schema`."},
                  {"title", "A gridkiln job"}};
  document.update(job.schema(SchemaPart::values));
  Schema needs = job.schema(SchemaPart::needs);
  needs["additionalProperties"] = true;
  document["patternProperties"]["^x-"] = {{"description", "Ignored; a place for anchors."}};
  // A sweep may give any key that its job leaves out. An empty document also takes the first branch.
  document["if"] = {{"required", {"sweep"}}};
  document["then"] = {{"allOf", needs["allOf"]}};
  document["else"] = needs;
  std::string text;
  append_indented(text, document, "");
  return text + "\n";
}

}  // namespace gridkiln::config
