#include "sim/vector/stream.hpp"

#include <algorithm>

#include "isa/support/fault.hpp"

namespace ptosim::sim {

void RegisterOp::join(SourceOp& scope, SourceOp::Operand pointer) {
  // The last place stands for all the ops that find no room, and so names none of them.
  constexpr std::size_t kLast = UINT8_MAX;
  operand = static_cast<uint8_t>(std::min(scope.operands.size(), kLast));
  pointer.accessed_by = site;
  if (scope.operands.size() <= kLast) scope.operands.push_back(operand < kLast ? pointer : SourceOp::Operand{"UB"});
}

void Stream::clear() {
  instructions.clear();
  sources.clear();
  values.assign(1, {});
  may_read = may_write = {INT64_MAX, 0};
  shape_ = 0;
}

std::string Stream::on_visit(uint32_t instruction) const {
  const SourceOp* site = instructions[instruction].op->site;
  const auto is_same = [&](const Instruction& other) { return other.op->site == site; };
  if (std::ranges::count_if(instructions, is_same) == 1) return "";
  return fmt::format(", on visit {} in its scope",
                     std::count_if(instructions.begin(), instructions.begin() + instruction, is_same));
}

FunctionWork Stream::work() const {
  FunctionWork work;
  work.steps.reserve(instructions.size());
  for (uint32_t i = 0; i < instructions.size(); ++i) {
    const RegisterOp& op = *instructions[i].op;
    const isa::scope::Form& form = op.form;
    FunctionWork::Step& step = work.steps.emplace_back(
        FunctionWork::Step{.site = op.site, .repeats = static_cast<uint16_t>(form.repeats), .cost = form.cost});
    for (std::size_t k = 0; const ValueId source : sources_of(instructions[i])) {
      if (source == kUnsetValue) continue;
      // Of more sources than there are places, the latest are kept.
      uint32_t& place = k < step.distances.size() ? step.distances[k++] : *std::ranges::max_element(step.distances);
      const uint32_t distance = i - values[source].made_by;
      place = place == 0 ? distance : std::min(place, distance);
    }
    if (!is_arithmetic(form.cost) || form.sources.empty()) continue;
    const isa::scope::Type& source = form.sources.front();
    step.is_wide = std::max(source.element_bytes(), form.lead().element_bytes()) >= 4;
    if (form.op->traits.contains(isa::Trait::KeepsValues) || form.op->traits.contains(isa::Trait::Converts)) continue;
    work.flops += source.lanes;
    work.dtype = source.dtype;
  }
  return work;
}

void Stream::refuse_more() { throw isa::invalid("a vector scope can run at most {} register ops", kMaxInstructions); }

}  // namespace ptosim::sim
