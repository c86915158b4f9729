#include "kernels/conduction/network.hpp"

#include "kernels/device/parallel.hpp"

namespace gridkiln::conduction {
namespace {

/// A node as it is when all before it are gone.
struct Pivot {
  double conductance = 0;
  std::vector<std::pair<std::size_t, double>> shares;  // each later neighbour's part of that
};

/// Keeps each pivot as a sum of links and a leak. That subtracts nothing, so it stays exact to rounding for
/// a body that is all but insulated.
std::vector<Pivot> eliminate(const Network& network, double shift) {
  const std::size_t count = network.nodes;
  std::vector<double> links(count * count);
  const std::vector<int> first_link = network.first_link.read(count + 1);
  const std::vector<int> neighbours = network.neighbours.read(first_link[count]);
  const std::vector<double> listed = network.links.read(first_link[count]);
  const std::vector<double> capacities = network.capacities.read(count);
  std::vector<double> leaks = network.leaks.read(count);
  for (std::size_t node = 0; node < count; ++node) {
    for (int link = first_link[node]; link < first_link[node + 1]; ++link)
      links[node * count + neighbours[link]] = listed[link];
    leaks[node] += shift * capacities[node];
  }
  std::vector<Pivot> pivots(count);
  for (std::size_t node = 0; node < count; ++node) {
    const double* row = &links[node * count];
    Pivot& pivot = pivots[node];
    pivot.conductance = leaks[node];
    for (std::size_t later = node + 1; later < count; ++later) pivot.conductance += row[later];
    for (std::size_t later = node + 1; later < count; ++later) {
      if (row[later] != 0) pivot.shares.emplace_back(later, row[later] / pivot.conductance);
    }
    for (const auto& [later, share] : pivot.shares) {
      leaks[later] += share * leaks[node];
      for (std::size_t other = later + 1; other <= pivot.shares.back().first; ++other)
        links[later * count + other] += share * row[other];
    }
  }
  return pivots;
}

/// Few enough that they stay in the cache, in all rows.
constexpr std::size_t kColumnsTogether = 64;

/// Fills in the columns from `begin` on, which start as zeros.
GK_VECTORISED void solve_columns(const std::vector<Pivot>& pivots, std::size_t begin, double* inverse) {
  const std::size_t count = pivots.size();
  const std::size_t end = smaller(count, begin + kColumnsTogether);
  const auto add_row = [&](std::size_t to, std::size_t from, double factor) {
    GK_INDEPENDENT_ITERATIONS
    for (std::size_t column = begin; column < end; ++column)
      inverse[to * count + column] += factor * inverse[from * count + column];
  };
  for (std::size_t column = begin; column < end; ++column) inverse[column * count + column] = 1;
  for (std::size_t node = begin; node < count; ++node) {
    for (const auto& [later, share] : pivots[node].shares) add_row(later, node, share);
  }
  for (std::size_t node = count; node-- > 0;) {
    const double conductance = pivots[node].conductance;
    for (std::size_t column = begin; column < end; ++column) inverse[node * count + column] /= conductance;
    for (const auto& [later, share] : pivots[node].shares) add_row(node, later, share);
  }
}

}  // namespace

std::vector<double> dense_inverse(const Network& network, double shift) {
  const std::vector<Pivot> pivots = eliminate(network, shift);
  std::vector<double> inverse(pivots.size() * pivots.size());
  parallel_for(divide_up(network.nodes, int{kColumnsTogether}),
               [&](std::size_t group) { solve_columns(pivots, group * kColumnsTogether, inverse.data()); });
  return inverse;
}

}  // namespace gridkiln::conduction
