#include "frontends/driver/golden/lineage.hpp"

#include <algorithm>
#include <boost/icl/interval_map.hpp>
#include <boost/icl/interval_set.hpp>

#include "frontends/driver/compare/stores.hpp"
#include "frontends/driver/inspect/origins.hpp"

namespace ptosim::driver {
namespace {

namespace icl = boost::icl;
using isa::Access;
using isa::DType;
using isa::Trait;
using Interval = icl::right_open_interval<int64_t>;

template <typename Visit>
void for_each_run(const isa::StridedRanges& ranges, Visit visit) {
  for (const isa::StridedRange& range : ranges) {
    for (int64_t i = 0, begin = range.begin; i < range.count; ++i, begin += range.stride)
      visit(Interval(begin, begin + range.run));
  }
}

bool converts(const isa::Operation& operation) {
  return operation.op->traits.contains(Trait::Converts) || operation.unit.from == isa::Space::Acc;
}

int64_t significant_bits(DType dtype) {
  return is_float(dtype) ? info_of(dtype).mantissa_bits + 1 : is_packed(dtype) ? 4 : 8 * size_of(dtype);
}

}  // namespace

Inexactness inexactness_of(const isa::Operation& operation, const Access& result) {
  const isa::OpDef& op = *operation.op;
  const DType dtype = result.region.dtype;
  if (!is_float(dtype) || !does_arithmetic(operation)) return {};
  if (result.role == isa::Role::Atomic) return {1, true};
  if (converts(operation)) return {significant_bits(dtype) < significant_bits(operation.unit.dtype) ? 1 : 0};
  const isa::Region& source = std::ranges::find(operation.accesses, op.leading_source(), &Access::operand)->region;
  if (op.cost == isa::CostClass::Matmul) return {source.rect.cols * (is_packed(source.dtype) ? 2 : 1), true};
  const isa::Rect& rect = result.region.rect;
  if (op.traits.contains(Trait::Reduces)) return {source.rect.rows * source.rect.cols / (rect.rows * rect.cols), true};
  return {op.traits.contains(Trait::RoundsTwice) ? 2 : 1, false, op.tolerance};
}

bool Lineage::is_exact() const { return std::ranges::max(depths) == 0; }

Lineage& Lineage::operator+=(const Lineage& other) {
  arguments |= other.arguments;
  is_computed |= other.is_computed;
  has_float_data |= other.has_float_data;
  varies_by_board |= other.varies_by_board;
  is_rounded_float |= other.is_rounded_float;
  approximations.insert(other.approximations.begin(), other.approximations.end());
  for (std::size_t i = 0; i < depths.size(); ++i) depths[i] = std::max(depths[i], other.depths[i]);
  return *this;
}

struct LineageTracer::Memory {
  icl::interval_map<int64_t, Lineage, icl::partial_enricher, std::less, icl::inplace_plus, icl::inter_section, Interval>
      written;
  sim::Location first_store;
  std::optional<int64_t> row_pitch;
};

LineageTracer::LineageTracer(const Arguments& arguments) : arguments_(arguments) {}

LineageTracer::~LineageTracer() = default;

void LineageTracer::start() {
  memories_.clear();
  elements_read_.clear();
  read_by_core_.clear();
  everything_ = {};
}

Lineage LineageTracer::of(const sim::ProbedOp& effect, const Access& source) const {
  const sim::MemoryId id = effect.memory(source);
  const auto memory = memories_.find(id);
  Lineage lineage;
  bool reads_input = memory == memories_.end();
  if (!reads_input) {
    const auto& written = memory->second->written;
    for_each_run(effect.ranges(source), [&](const Interval& run) {
      auto bytes = static_cast<int64_t>(icl::length(run));
      for (auto [part, end] = written.equal_range(run); part != end; ++part) {
        lineage += part->second;
        bytes -= static_cast<int64_t>(icl::length(part->first & run));
      }
      reads_input = reads_input || bytes > 0;
    });
  }
  if (reads_input && id.space == isa::Space::Gm) {
    lineage += {.arguments = sim::argument_bit(arguments_.position_of(id.index)),
                .has_float_data = is_float(source.region.dtype) || is_float(arguments_.buffers[id.index].dtype())};
  }
  return lineage;
}

Lineage LineageTracer::of_scalars(const sim::ProbedOp& effect) const {
  const isa::OpDef& op = *effect.operation.op;
  const bool sets_element = op.traits.contains(Trait::SetsElement);
  Lineage lineage;
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    const std::optional<isa::Scalar>& scalar = effect.call.given_scalars[i];
    if (!scalar || (sets_element ? i + 1 != op.operands.size() : !is_float(scalar->dtype))) continue;
    if (const auto known = elements_read_.find(scalar->bits); known != elements_read_.end()) {
      lineage += known->second;
    } else if (sets_element && read_by_core_.contains(effect.event.core->index)) {
      lineage += read_by_core_.at(effect.event.core->index);
      lineage.is_computed = true;
      // A scalar store in C++ shows only bits, so for GM the type comes from the buffer.
      const sim::MemoryId memory = effect.event.memories.front();
      const DType dtype = memory.space == isa::Space::Gm ? arguments_.buffers[memory.index].dtype() : scalar->dtype;
      if (is_float(dtype) && lineage.has_float_data) ++lineage.depths[index_of(dtype)];
    }
  }
  return lineage;
}

void LineageTracer::before(const sim::ProbedOp& effect) {
  sources_ = of_scalars(effect);
  for (const Access* source : effect.sources()) sources_ += of(effect, *source);
  if (!effect.operation.op->traits.contains(Trait::GivesElement) || effect.operation.accesses.empty()) return;
  read_by_core_[effect.event.core->index] += sources_;
  if (sources_.has_float_data) elements_read_[effect.call.views[isa::kDst].get(0, 0).bits] = sources_;
}

Lineage LineageTracer::result_of(const sim::ProbedOp& effect, const Access& result) const {
  const isa::Operation& operation = effect.operation;
  const isa::OpDef& op = *operation.op;
  const DType dtype = result.region.dtype;
  const Inexactness own = inexactness_of(operation, result);
  Lineage lineage = sources_;
  lineage.depths[index_of(dtype)] += own.roundings;
  lineage.varies_by_board |= own.in_any_order || own.approximation > 0;
  if (own.approximation > 0) lineage.approximations.try_emplace(op.name, own.approximation);
  const bool moves =
      !does_arithmetic(operation) && (op.cost == isa::CostClass::Move || op.cost == isa::CostClass::Scalar);
  if (moves) return lineage;
  lineage.is_computed = true;
  if (is_float(dtype) || is_float(operation.unit.dtype)) {
    lineage.is_rounded_float = !is_float(dtype) && does_arithmetic(operation);
  } else if (does_arithmetic(operation) && !converts(operation)) {
    lineage.is_rounded_float = false;
  }
  return lineage;
}

void LineageTracer::after(const sim::ProbedOp& effect) {
  for (const Access* result : effect.results()) {
    const sim::MemoryId id = effect.memory(*result);
    std::unique_ptr<Memory>& memory = memories_[id];
    if (!memory) memory = std::make_unique<Memory>(Memory{.first_store = effect.site().location});
    if (id.space == isa::Space::Gm && !memory->row_pitch)
      memory->row_pitch = row_pitch_of(result->region, arguments_.buffers[id.index].dtype());
    const Lineage lineage = result_of(effect, *result);
    everything_ += lineage;
    for_each_run(effect.ranges(*result), [&](const Interval& run) { memory->written.set({run, lineage}); });
  }
}

std::vector<Output> LineageTracer::outputs(const sim::GmRanges& fifo_rings) const {
  std::vector<Output> outputs;
  for (const auto& [id, memory] : memories_) {
    if (id.space != isa::Space::Gm) continue;
    auto written = memory->written;
    for (const auto& [start, end] : fifo_rings) {
      if (start.first == id.index) written.erase(Interval(start.second, end));
    }
    Output output{.buffer = id.index, .first_store = memory->first_store, .row_pitch = memory->row_pitch};
    const int64_t element = size_of(arguments_.buffers[id.index].dtype());
    icl::interval_set<int64_t, std::less, Interval> elements;
    for (const auto& [bytes, lineage] : written) {
      output.lineage += lineage;
      elements.add(Interval(bytes.lower() / element * element, isa::round_up(bytes.upper(), element)));
    }
    for (const Interval& bytes : elements) output.ranges.push_back({bytes.lower(), bytes.upper()});
    if (!output.ranges.empty()) outputs.push_back(std::move(output));
  }
  return outputs;
}

}  // namespace ptosim::driver
