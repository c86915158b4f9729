#include "kernels/conduction/resident_body.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

namespace gridkiln::conduction {

std::string two_digits(double value) {
  std::ostringstream text;
  text.precision(2);
  text << value;
  return text.str();
}

ResidentBody::ResidentBody(Device device, const Body& of, const ContactLists& lists)
    : body(of),
      stream(device),
      codes(stream, of.codes()),
      kinds(stream, of.kinds()),
      intervals(stream, of.intervals()),
      stencil(of.stencil_over(codes.data(), kinds.data(), intervals.data())),
      field(stream, codes.size()),
      contacts(stream, lists.all),
      segments(stream, lists.segments),
      segment_surfaces(lists.segment_surfaces),
      repeats(lists.repeats) {
  if (of.is_nonlinear()) {
    laws.assign(stream, of.laws_by_kind());
    pieces.assign(stream, of.pieces());
  }
}

ContactLists list_contacts(const Body& body, Method method) {
  const std::vector<Contact>& listed = body.contacts();
  if (listed.size() > kMostCells / 2)
    throw std::runtime_error("the body has more than 1e9 faces on its surfaces");
  const auto outside = [&](Contact contact) -> const Kind& {
    return body.kind(contact.cell + body.layout().offset(contact.side));
  };
  const auto is_insulated = [&](Contact contact) {
    return !outside(contact).is_solid() &&
           body.surfaces()[outside(contact).surface].kind == ConditionKind::insulated;
  };
  std::vector<std::vector<int>> by_surface(method == Method::steady ? 0 : body.surfaces().size());
  for (int number = 0; !by_surface.empty() && number < std::ssize(listed); ++number) {
    const Contact contact = listed[number];
    if (!outside(contact).is_solid() && !is_insulated(contact))
      by_surface[outside(contact).surface].push_back(number);
  }
  ContactLists lists{listed, {}, {}, {}};
  std::vector<Contact>& all = lists.all;
  for (int surface = -1, begin = 0; surface < std::ssize(by_surface); ++surface) {
    for (const int number : surface < 0 ? std::span<int>() : by_surface[surface]) {
      all.push_back(listed[number]);
      lists.repeats.push_back(number);
    }
    for (const auto end = static_cast<int>(all.size()); begin < end;) {
      const int first = std::exchange(begin, smaller(begin + kChunkTerms, end));
      if (std::all_of(all.begin() + first, all.begin() + begin, is_insulated))
        continue;  // its sums would be 0
      lists.segments.push_back({first, begin});
      lists.segment_surfaces.push_back(surface);
    }
  }
  return lists;
}

void ResidentBody::require_no_free_cells() const {
  if (body.kind(body.layout().index({})).role == Role::free)
    throw SolveFailed(
        "nothing fixes the temperature: later heaters cover every held cell, or h and emissivity are 0");
}

void add_heat(const Body& body, std::span<const int> segment_surfaces, std::span<const Exchange> sums,
              const double* values, double seconds, Totals& totals) {
  Exchange all{};
  for (std::size_t segment = 0; segment < sums.size(); ++segment) {
    const int surface = segment_surfaces[segment];
    if (surface < 0) all += sums[segment];
    if (surface >= 0 && !totals.by_surface.empty())
      totals.by_surface[surface] += sums[segment].edges * seconds;
  }
  all += body.power(values);
  totals.heat += all.times(seconds);
}

}  // namespace gridkiln::conduction
