#include "sim/check/vector_sources.hpp"

#include <algorithm>

namespace ptosim::sim {
namespace {

/// This bounds the cost of an op. A result that is dropped can only make a race of a pair that has none.
constexpr std::size_t kMaxResults = 32;

}  // namespace

const Chain& VectorSources::add(const Event& event, uint32_t finished) {
  std::erase_if(results_, [&](const Result& result) { return result.last <= finished; });
  latest_.runs_.clear();
  for (const Result& result : results_) {
    const auto reads_it = [&](const ByteAccess& touch) {
      return (touch.role == isa::Role::Read || touch.role == isa::Role::Update) &&
             touch.bytes.begin < result.bytes.end && result.bytes.begin < touch.bytes.end();
    };
    if (std::ranges::any_of(event.touches, reads_it)) latest_.add(result.sources, result.first, result.last);
  }
  if (latest_.runs_.size() > 1) latest_.tidy(finished);
  isa::ByteRange written{INT64_MAX, 0};
  for (const ByteAccess& touch : event.touches) {
    if (writes(touch.role) && !leaves_garbage(touch.role))
      written = {std::min(written.begin, touch.bytes.begin), std::max(written.end, touch.bytes.end())};
  }
  if (written.end == 0) return latest_;
  const uint32_t count = event.epoch.count;
  if (!results_.empty() && results_.back().last + 1 == count && results_.back().op == event.library_step.op_issued &&
      results_.back().op != 0) {
    Result& result = results_.back();
    result.bytes = {std::min(result.bytes.begin, written.begin), std::max(result.bytes.end, written.end)};
    result.last = count;
    result.sources.add(latest_, count, count);
    result.sources.tidy(finished);
    return latest_;
  }
  std::erase_if(results_,
                [&](const Result& old) { return old.bytes.begin >= written.begin && old.bytes.end <= written.end; });
  if (results_.size() == kMaxResults) results_.erase(results_.begin());
  results_.push_back({event.library_step.op_issued, written, count, count, latest_});
  return latest_;
}

}  // namespace ptosim::sim
