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
  return list_contacts(body, std::vector<int>(method == Method::steady ? 1 : 1 + body.surfaces().size()));
}

ContactLists list_contacts(const Body& body, std::span<const int> begun) {
  const std::vector<Contact>& listed = body.contacts();
  if (listed.size() > kMostCells / 2)
    throw std::runtime_error("the body has more than 1e9 faces on its surfaces");
  std::vector<std::vector<int>> by_surface(begun.size() - 1);
  for (int number = 0; !by_surface.empty() && number < std::ssize(listed); ++number) {
    const Kind& outside = body.kind(listed[number].cell + body.layout().offset(listed[number].side));
    if (!outside.is_solid()) by_surface[outside.surface].push_back(number);
  }
  ContactLists lists{listed, {}, {}, {}};
  std::vector<Contact>& all = lists.all;
  for (int surface = -1, begin = 0; surface < std::ssize(by_surface); ++surface) {
    for (const int number : surface < 0 ? std::span<int>() : by_surface[surface]) {
      all.push_back(listed[number]);
      lists.repeats.push_back(number);
    }
    const auto end = static_cast<int>(all.size());
    for (int room = kChunkTerms - begun[surface + 1]; begin < end; room = kChunkTerms) {
      const int first = std::exchange(begin, smaller(begin + room, end));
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
