#include "sim/check/gm_summariser.hpp"

#include <algorithm>

namespace ptosim::sim {

void GmSummariser::Ranges::add(const isa::StridedRange& range) {
  if (!all.empty() && all.back().count == range.count && all.back().stride == range.stride) {
    isa::StridedRange& last = all.back();
    const int64_t run = std::max(last.run, range.begin + range.run - last.begin);
    if (range.begin >= last.begin && range.begin <= last.begin + last.run && (last.count == 1 || run < last.stride)) {
      last.run = run;
      return;
    }
  }
  all.push_back(range);
  constexpr std::size_t kLeastToSort = 4096;
  if (all.size() < std::max(kLeastToSort, 2 * distinct)) return;
  std::ranges::sort(
      all, {}, [](const isa::StridedRange& each) { return std::tie(each.begin, each.run, each.count, each.stride); });
  all.erase(std::unique(all.begin(), all.end()), all.end());
  distinct = all.size();
}

void GmSummariser::on_event(const EventPtr& event, const Clock& /*before*/) {
  // A poll is meant to run beside the write that ends it.
  if (event->facet == Facet::Stage || event->path == GmPath::Polled) return;
  for (const ByteAccess& touch : event->touches) {
    if (touch.memory.space != isa::Space::Gm || touch.bytes.run <= 0) continue;
    const bool adds = touch.role == isa::Role::Atomic || event->path == GmPath::Notify;
    const GmUse use = !writes(touch.role) ? GmUse::Read : adds ? GmUse::Add : GmUse::Write;
    ranges_[{event->origin.site, touch.memory.index, use}].add(touch.bytes);
  }
}

GmSummary GmSummariser::take() {
  GmSummary summary;
  for (auto& [key, ranges] : ranges_) {
    const auto& [site, buffer, use] = key;
    summary.push_back({buffer, site, use, std::move(ranges.all)});
  }
  ranges_.clear();
  std::ranges::sort(summary, {},
                    [](const GmAccess& each) { return std::tie(each.site->number, each.buffer, each.use); });
  return summary;
}

}  // namespace ptosim::sim
