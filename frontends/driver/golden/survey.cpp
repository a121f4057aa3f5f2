#include "frontends/driver/golden/survey.hpp"

#include <algorithm>
#include <cmath>

#include "frontends/driver/inspect/origins.hpp"
#include "isa/ops/values.hpp"

namespace ptosim::driver {
namespace {

using Needs = isa::Domain::Kind;

/// A mask adds a number below this to a score, so that its exponential is zero.
constexpr double kMasked = -1e4;

int64_t elements_of(const isa::View& view) { return view.rows() * view.cols(); }

std::vector<int64_t> extents_for(const sim::ProbedOp& effect, const isa::View& operand) {
  const isa::View& dst = effect.call.views[isa::kDst];
  const isa::View& src = effect.call.views[1];
  switch (effect.operation.op->domain.kind) {
    case Needs::GatherIndex: return {elements_of(src), src.rows(), elements_of(operand), operand.cols()};
    case Needs::ScatterIndex: return {elements_of(dst), dst.rows(), elements_of(operand)};
    case Needs::BlockOffset: return {elements_of(src), operand.cols() * isa::kBlockBytes};
    case Needs::ShiftCount: return {8 * size_of(dst.dtype())};
    case Needs::Descending: return {effect.call.given_scalars[2] ? effect.call.scalar(2).integer() : operand.cols()};
    default: return {};
  }
}

/// A probe that fills in a Survey from the operands of each op.
class Surveyor final : public sim::Probe {
 public:
  Surveyor(const LineageTracer& tracer, Survey& survey) : tracer_(tracer), survey_(survey) {}

  void start() override { survey_ = {}; }

  void before(const sim::ProbedOp& effect) override {
    const isa::OpDef& op = *effect.operation.op;
    overflows_.before(effect);
    if (op.traits.contains(isa::Trait::GivesElement)) survey_.read_by_scalar_unit |= tracer_.sources().arguments;
    for (const isa::Access& access : effect.operation.accesses) {
      if (access.space == isa::Space::Gm && op.cost != isa::CostClass::Scalar)
        survey_.types.try_emplace(effect.memory(access).index, access.region.dtype);
      if (op.domain.covers(access.operand) && !effect.view(access).empty()) examine(effect, access);
    }
  }

  void after(const sim::ProbedOp& effect) override {
    if (const std::optional<OriginWatch::SpecialValue> origin = overflows_.after(effect))
      add_bad(use_of(effect, Needs::Any, tracer_.sources()), effect, origin->count);
  }

 private:
  Use& use_of(const sim::ProbedOp& effect, Needs kind, const Lineage& lineage) {
    const auto same = [&](const Use& use) { return use.kind == kind && use.arguments == lineage.arguments; };
    const auto known = std::ranges::find_if(survey_.uses, same);
    return known != survey_.uses.end() ? *known
                                       : survey_.uses.emplace_back(Use{kind, lineage.arguments, &effect.site()});
  }

  static void add_bad(Use& use, const sim::ProbedOp& effect, int64_t count) {
    if (use.bad == 0) use.site = &effect.site();
    use.bad += count;
  }

  void examine(const sim::ProbedOp& effect, const isa::Access& operand) {
    const Needs kind = effect.operation.op->domain.kind;
    const Lineage lineage = tracer_.of(effect, operand);
    Use& use = use_of(effect, kind, lineage);
    use.is_direct = use.is_direct || !lineage.is_computed;
    if (use.extents.empty()) use.extents = extents_for(effect, effect.view(operand));
    if (kind != Needs::Positive && kind != Needs::Divisor && kind != Needs::Exponent) return;
    for (const double value : values_of(effect.view(operand))) {
      if (kind == Needs::Exponent ? !(value > kMasked && std::abs(value) > Survey::kModest) : !(value <= 0)) continue;
      add_bad(use, effect, 1);
      if (std::isfinite(value)) use.peak = std::max(use.peak, std::abs(value));
    }
  }

  const LineageTracer& tracer_;
  Survey& survey_;
  OriginWatch overflows_{[](double value) { return !std::isfinite(value); }};
};

template <typename Count>
int64_t total(const std::vector<OutputStats>& outputs, Count count) {
  int64_t sum = 0;
  for (const OutputStats& output : outputs) sum += std::invoke(count, output);
  return sum;
}

}  // namespace

int64_t Survey::bad_values(const Use& like) const {
  const auto same = [&](const Use& use) { return use.kind == like.kind && use.arguments == like.arguments; };
  const auto found = std::ranges::find_if(uses, same);
  return found == uses.end() ? 0 : found->bad;
}

int64_t Survey::not_finite() const { return total(outputs, &OutputStats::not_finite); }

int64_t Survey::changes() const { return total(outputs, &OutputStats::changes); }

int64_t Survey::useful_outputs() const {
  return total(outputs, [](const OutputStats& output) { return output.count > 0 && !output.is_constant() ? 1 : 0; });
}

Survey survey(const sim::Launch& launch, Arguments& arguments) {
  Survey result;
  LineageTracer tracer(arguments);
  Surveyor surveyor(tracer, result);
  const sim::Outcome outcome = run_again(launch, arguments, {&tracer, &surveyor});
  result.completed = outcome.completed;
  result.faults = std::ranges::count(outcome.findings, sim::Severity::Error, &sim::Finding::severity);
  for (const Output& output : tracer.outputs(outcome.fifo_rings)) {
    result.outputs.push_back(health_of(StoredElements(output, arguments.buffers[output.buffer])));
    if (result.outputs.back().is_constant()) result.gives_constants |= output.lineage.arguments;
  }
  for (int i = 0; i < std::ssize(arguments.buffers); ++i) {
    if (arguments.buffers[i].written()) result.written |= sim::argument_bit(arguments.position_of(i));
  }
  return result;
}

}  // namespace ptosim::driver
