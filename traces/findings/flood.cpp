#include "traces/findings/flood.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "sim/support/text.hpp"

namespace ptosim::traces {
namespace {

template <typename Item, typename FindingOf>
void split(const std::vector<Item>& items, FindingOf finding_of, std::size_t most, std::vector<const Item*>& listed,
           std::vector<const Item*>& omitted) {
  std::vector<Weight> weights;
  weights.reserve(items.size());
  for (const Item& item : items) {
    const sim::Finding& finding = std::invoke(finding_of, item);
    weights.push_back({finding.severity, isa::name_of(finding.kind)});
  }
  const std::vector<bool> is_listed = gravest(weights, most);
  for (std::size_t i = 0; i < items.size(); ++i) (is_listed[i] ? listed : omitted).push_back(&items[i]);
}

}  // namespace

std::vector<std::size_t> by_severity(std::span<const Weight> weights) {
  std::map<std::tuple<sim::Severity, std::string_view, std::size_t>, std::size_t> seen;
  std::vector<std::pair<sim::Severity, std::size_t>> ranks;
  ranks.reserve(weights.size());
  for (const auto& [severity, kind, kernel] : weights) ranks.emplace_back(severity, seen[{severity, kind, kernel}]++);
  std::vector<std::size_t> order(weights.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return ranks[i]; });
  return order;
}

std::vector<bool> gravest(std::span<const Weight> weights, std::size_t most) {
  const std::vector<std::size_t> order = by_severity(weights);
  std::vector<bool> marks(weights.size());
  for (std::size_t i = 0; i < std::min(most, order.size()); ++i) marks[order[i]] = true;
  return marks;
}

Listing::Listing(const Report& report, std::size_t most) {
  split(report.findings, std::identity(), most, findings, omitted);
  split(report.accepted, &Accepted::finding, most, accepted, omitted_accepted);
}

std::string Omissions::to_string() const {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < isa::kNames<sim::Severity>.size(); ++i) {
    if (counts_[i] > 0) parts.push_back(sim::counted(counts_[i], isa::kNames<sim::Severity>[i]));
  }
  if (counts_.back() > 0) parts.push_back(fmt::format("{} accepted", counts_.back()));
  return fmt::format("not listed: {} ({})", sim::counted(count(), "more finding"), fmt::join(parts, ", "));
}

}  // namespace ptosim::traces
