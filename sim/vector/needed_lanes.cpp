#include "sim/vector/needed_lanes.hpp"

#include <algorithm>

namespace ptosim::sim {
namespace {

using isa::scope::Flow;
using isa::scope::Form;

/// How many leading bits of each value, as in Type::span, later instructions need.
using Needs = isa::RecycledVector<uint16_t>;

/// Returns how much of a source an op needs, given the needs of its results.
int32_t need_of_source(const Form& form, std::size_t source, std::span<const uint16_t> results,
                       ScopeRun::Activity active) {
  const int32_t span = form.sources[source].span();
  const int32_t most = results.empty() ? 0 : std::ranges::max(results);
  const bool has_effect = results.empty() || (form.touches_ub() && is_store(*form.traffic));
  if (most == 0 && !has_effect) return 0;
  if (static_cast<int>(source) == form.merged)
    return !form.clears_inactive || active.has_gaps || most > active.span ? most : 0;
  if (form.sources[source].kind == isa::scope::Type::Kind::Align) return span;
  const bool is_mask = static_cast<int>(source) == form.mask;
  switch (form.flow) {
    case Flow::Lanewise: return is_mask ? most : std::min<int32_t>(most, active.span);
    case Flow::Spreads: return (results.size() > 1 && results[1] > 0 ? span + results[1] + 1 : results[0] + 1) / 2;
    case Flow::Packs: return 2 * most - static_cast<int32_t>(source) * span;
    case Flow::Active: break;
  }
  return is_mask ? span : active.span;
}

/// Returns the number of bits of a mask that belong to the op's widest lane.
int32_t widest_stride(const Form& form, std::size_t source) {
  return std::max(form.sources[source].stride(), form.results.empty() ? 1 : form.results.front().stride());
}

}  // namespace

std::vector<uint32_t> keep_needed_lanes(const ScopeRun& run) {
  const Stream& stream = run.stream;
  Needs needs(stream.values.size());
  std::vector<uint32_t> reads_unset;
  for (std::size_t i = stream.instructions.size(); i-- > 0;) {
    const Stream::Instruction& instruction = stream.instructions[i];
    const Form& form = instruction.op->form;
    const std::span<const uint16_t> results(needs.data() + instruction.first_result, form.results.size());
    const std::span<const ValueId> sources = stream.sources_of(instruction);
    for (std::size_t k = 0; k < sources.size(); ++k) {
      const int32_t lane = widest_stride(form, k) - 1;
      const int32_t need =
          std::clamp((need_of_source(form, k, results, run.activities[i]) + lane) & ~lane, 0, form.sources[k].span());
      needs[sources[k]] = std::max<uint16_t>(needs[sources[k]], need);
      if (sources[k] == kUnsetValue && need > 0) reads_unset.push_back(static_cast<uint32_t>(i));
    }
  }
  for (ScopeRun::Access& access : run.accesses) {
    const Stream::Instruction& instruction = run.instruction_of(access);
    const Form& form = instruction.op->form;
    if (form.traffic != isa::scope::Traffic::VectorLoad) continue;
    int32_t need = 0;
    for (std::size_t k = 0; k < form.results.size(); ++k) {
      if (form.results[k].kind != isa::scope::Type::Kind::Align)
        need = std::max<int32_t>(need, needs[instruction.first_result + k]);
    }
    const int32_t span = form.lead().span();
    if (need >= span || (need > 0 && form.flow != Flow::Lanewise)) continue;
    const int64_t bytes = isa::round_up(isa::ceil_div(int64_t{access.end - access.begin} * need, span),
                                        form.results.size() > 1 ? 2 * size_of(form.ub_dtype) : size_of(form.ub_dtype));
    access.end = static_cast<int32_t>(std::min<int64_t>(access.end, access.begin + bytes));
  }
  std::erase_if(run.accesses, [](const ScopeRun::Access& access) { return access.begin == access.end; });
  return reads_unset;
}

}  // namespace ptosim::sim
