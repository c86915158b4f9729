#include "runner/base/text/json.hpp"

#include "runner/base/text/strings.hpp"
#include "runner/base/text/utf8.hpp"

#include <fmt/format.h>
#include <utf8.h>

namespace gridkiln {
namespace {

/// Appends members without looking for their keys among the earlier ones.
class TreeBuilder final : public nlohmann::json_sax<Json> {
 public:
  explicit TreeBuilder(const ItemTaker& takes) : takes_(takes) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

  bool key(string_t& name) override {
    open_.back().keys.push_back(name);
    return true;
  }

  bool end_object() override {
    Open ended = close();
    Json::object_t members;
    members.reserve(ended.keys.size());
    for (std::size_t at = 0; at < ended.keys.size(); ++at)
      members.emplace_back(std::move(ended.keys[at]), std::move(ended.values[at]));
    return add(std::move(members));
  }

  bool end_array() override { return add(close().values); }

  Json take_root() { return std::move(open_[0].values[0]); }

 private:
  struct Open {
    std::vector<std::string> keys;  // none in a list
    Json::array_t values;
  };

  bool open() {
    constexpr std::size_t kDeepest = 64;
    open_.emplace_back();
    return open_.size() <= 1 + kDeepest;
  }

  Open close() {
    Open ended = std::move(open_.back());
    open_.pop_back();
    return ended;
  }

  bool add(Json value) {
    const bool is_offered = takes_ && open_.size() == 3 && !open_[1].keys.empty() && open_[2].keys.empty();
    if (!is_offered || !takes_(open_[1].keys.back(), value)) open_.back().values.push_back(std::move(value));
    return true;
  }

  const ItemTaker& takes_;
  std::vector<Open> open_{1};  // the first holds the root
};

bool is_stand_in(char32_t code) { return code >= 0xEF80 && code <= 0xEFFF; }

}  // namespace

std::optional<Json> parse_json(std::string_view text, const ItemTaker& takes) {
  TreeBuilder builder(takes);
  if (!Json::sax_parse(text, &builder)) return std::nullopt;
  return std::optional<Json>(std::in_place, builder.take_root());
}

std::string json_text(const Json& value, int indent) {
  std::string text = value.dump(indent);
  for (std::size_t at = 0; (at = text.find_first_of("\\\xEE", at)) != std::string::npos; at += 2) {
    const std::size_t control = std::string_view("btn fr").find(text[at + 1]);  // U+0008 to U+000D
    const char32_t code = text[at] == '\\' ? '\b' + control : utf8::peek_next(text.begin() + at, text.end());
    if (text[at] == '\\' ? control < 6 : is_stand_in(code))
      text.replace(at, code < ' ' ? 2 : 3, fmt::format("\\u{:04x}", unsigned{code}));
  }
  return text;
}

std::string on_one_line(const Json& value) {
  std::string text = json_text(value, 0);
  for (std::size_t at = text.find(",\n"); at != std::string::npos; at = text.find(",\n", at))
    text[++at] = ' ';
  std::erase(text, '\n');
  return text;
}

std::string with_stand_ins(std::string_view bytes) {
  if (utf8::is_valid(bytes.begin(), bytes.end()) && bytes.find('\xEE') == std::string_view::npos)
    return std::string(bytes);
  std::string text;
  while (!bytes.empty()) {
    std::optional<CodePoint> point = first_code_point(bytes);
    if (!point || is_stand_in(point->code)) point = {0xEF00 + byte_at(bytes, 0)};
    utf8::append(point->code, text);
    bytes.remove_prefix(point->length);
  }
  return text;
}

std::string restore_bytes(std::string text) {
  if (text.find('\xEE') == std::string::npos) return text;
  std::string bytes;
  for (const char32_t code : utf8::utf8to32(text))
    is_stand_in(code) ? bytes.push_back(static_cast<char>(code)) : utf8::append(code, bytes);
  return bytes;
}

}  // namespace gridkiln
