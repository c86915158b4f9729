#pragma once

#include <fmt/format.h>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace gridkiln {

/// A job file, a manifest or a --set option.
struct Origin {
  std::string name;
  std::string directory;      // absolute; where its relative paths start
  bool is_generated = false;  // its paths are final: `~` and `${VAR}` mean nothing in them
};

struct Location {
  std::shared_ptr<const Origin> source;
  int line = 0;  // from 1; 0 when the source has no lines to speak of
  int column = 0;
  [[nodiscard]] std::string to_string() const;
};

/// The request itself is wrong, and nothing was run or written. One mistake a line.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Something that is legal, but hardly means what its writer thinks.
struct Warning {
  int line = 0;
  std::string text;  // starts with its place
  auto operator<=>(const Warning&) const = default;
};

/// Collects mistakes so that they are reported together. A repeated one counts once.
class Diagnostics {
 public:
  void add(const Location& where, const std::string& message);

  /// A warning waits until it is taken, since only the taker knows which jobs it is about.
  void warn(const Location& where, const std::string& message);
  void warn_again(const Warning& warning) { warnings_.push_back(warning); }
  [[nodiscard]] const std::vector<Warning>& waiting_warnings() const { return warnings_; }
  std::vector<Warning> take_warnings();

  /// Logs a warning that was taken, with `note` after it, unless it or very many others have been logged.
  void log_once(const std::string& warning, const std::string& note = "");

  [[nodiscard]] bool empty() const { return mistakes_.empty(); }

  /// Throws UsageError, with each file's mistakes in the order of its lines.
  void throw_if_any() const;

 private:
  struct Mistake {
    std::size_t source;
    int line;
    int column;
    std::string text;
    bool operator<(const Mistake& other) const;
  };
  std::vector<std::string> sources_;
  std::set<Mistake> mistakes_;
  std::vector<Warning> warnings_;
  std::set<std::string> logged_;
  bool overflowed_ = false;
};

/// In double quotes, shortened, on one line, and with unseen characters spelt out.
std::string quote(std::string_view text);

/// Why `word` is none of the candidates: an odd character in it, `; did you mean "x"?`, or else their list.
std::string suggest(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace gridkiln
