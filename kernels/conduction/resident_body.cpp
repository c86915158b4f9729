#include "kernels/conduction/resident_body.hpp"

namespace gridkiln::conduction {

ResidentBody::ResidentBody(Device device, const Body& of, Method method)
    : body(of),
      stream(device),
      codes(stream, of.codes()),
      kinds(stream, of.kinds()),
      intervals(stream, of.intervals()),
      stencil(of.stencil_over(codes.data(), kinds.data(), intervals.data())),
      field(stream, codes.size()) {
  std::vector<std::vector<Contact>> by_surface(method == Method::steady ? 0 : of.surfaces().size());
  for (const Contact contact : by_surface.empty() ? std::span<const Contact>() : of.contacts()) {
    const Kind& outside = of.kind(contact.cell + of.layout().offset(contact.side));
    if (!outside.is_solid()) by_surface[outside.surface].push_back(contact);
  }
  std::vector<Contact> all;
  std::vector<Segment> cuts;
  for (int surface = -1; surface < std::ssize(by_surface); ++surface) {
    const std::vector<Contact>& list = surface < 0 ? of.contacts() : by_surface[surface];
    if (all.size() + list.size() > kMostCells)
      throw std::runtime_error("the body has more than 1e9 faces on its surfaces");
    const auto end = static_cast<int>(all.size() + list.size());
    for (auto begin = static_cast<int>(all.size()); begin < end; begin += kChunkTerms) {
      cuts.push_back({begin, smaller(begin + kChunkTerms, end)});
      segment_surfaces.push_back(surface);
    }
    all.insert(all.end(), list.begin(), list.end());
  }
  contacts.assign(stream, all);
  segments.assign(stream, cuts);
}

void ResidentBody::add_heat(std::span<const Exchange> sums, const double* values, double seconds,
                            Totals& totals) const {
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
