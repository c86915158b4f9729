#include "runner/jobs/simulation/axes.hpp"

#include <limits>

#include "runner/config/decimal.hpp"

namespace gridkiln {

using config::Decimal;

std::string Axes::time_text(std::int64_t state) const {
  if (!is_physical()) return std::to_string(state);
  return is_steady ? "0" : Decimal{start_ticks + state, tick_exponent}.to_string();
}

double Axes::time(std::int64_t state) const {
  return is_steady ? 0 : Decimal{start_ticks + state, tick_exponent}.to_double();
}

std::string Axes::moment(std::int64_t state) const {
  if (!is_physical()) return "step " + time_text(state);
  if (is_steady) return state == 0 ? "the start" : "the steady state";
  return time_text(state) + " s";
}

std::optional<std::int64_t> Axes::state_at(std::string_view time) const {
  const std::optional<Decimal> typed = Decimal::parse(time);
  const std::optional<config::Wide> ticks = typed ? typed->in_units(tick_exponent) : std::nullopt;
  if (!ticks || *ticks < start_ticks || *ticks - start_ticks > std::numeric_limits<std::int64_t>::max())
    return std::nullopt;
  if (is_steady) return *ticks == 0 ? std::optional(1) : std::nullopt;
  return static_cast<std::int64_t>(*ticks - start_ticks);
}

}  // namespace gridkiln
