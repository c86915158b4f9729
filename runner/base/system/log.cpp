#include "runner/base/system/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <mutex>

#include "runner/base/text/characters.hpp"
#include "runner/base/text/json.hpp"
#include "runner/base/text/strings.hpp"

namespace gridkiln::log {
namespace {

constexpr const char* kTextPattern = "%Y-%m-%d %H:%M:%S %^%l%$: %v";
constexpr const char* kJsonPattern = R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})";

struct State {
  State() { logger.set_pattern(kTextPattern); }

  void draw(const std::string& text) const {
    if (!status.empty()) std::fputs(("\r" + text + "\033[K").c_str(), stderr);
  }

  std::mutex mutex;
  spdlog::logger logger{"gridkiln", std::make_shared<spdlog::sinks::stderr_color_sink_st>()};
  bool as_json = false;
  std::string status;
};

State& state() {
  static State instance;
  return instance;
}

}  // namespace

std::vector<std::string> level_names() {
  return {"trace", "debug", "info", "warn", "warning", "error", "off"};
}

void configure(const std::string& level, bool as_json) {
  State& log = state();
  log.as_json = as_json;
  log.logger.set_level(spdlog::level::from_str(level));
  if (as_json) log.logger.set_pattern(kJsonPattern, spdlog::pattern_time_type::utc);
}

void keep_to_errors() { state().logger.set_level(std::max(state().logger.level(), spdlog::level::err)); }

void write(Level of, const std::string& message) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                               spdlog::level::err};
  const spdlog::level::level_enum level = kLevels[static_cast<std::size_t>(of)];
  State& log = state();
  if (!log.logger.should_log(level)) return;
  const std::scoped_lock lock(log.mutex);
  log.draw("");
  log.logger.log(level,
                 spdlog::string_view_t(log.as_json ? json_text(with_stand_ins(message)) : visible(message)));
  log.draw(log.status);
}

void mistakes(const std::string& lines) {
  if (!state().as_json) {
    std::fputs((lines + "\n").c_str(), stderr);
    return;
  }
  for (const std::string& line : split(lines, '\n')) error("{}", line);
}

bool has_status_line() {
  const char* terminal = std::getenv("TERM");
  const bool is_dumb = terminal != nullptr && std::string_view(terminal) == "dumb";
  return isatty(STDERR_FILENO) != 0 && !is_dumb && !state().as_json &&
         state().logger.should_log(spdlog::level::info);
}

void set_status_line(const std::string& text) {
  State& log = state();
  const std::scoped_lock lock(log.mutex);
  log.draw("");
  // A line that wraps cannot be redrawn. Its end, with the figures, matters most.
  winsize window{};
  const std::size_t width =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col - 1 : 79;
  log.status = visible(text);
  log.status.erase(0, log.status.size() - std::min(log.status.size(), width));
  log.draw(log.status);
}

}  // namespace gridkiln::log
