#include "isa/operation.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "isa/support/fault.hpp"

namespace ptosim::isa {
namespace {

const Route& route_of(const Instruction& instruction) {
  const OpDef& op = *instruction.op;
  const Space from = instruction.space(op.leading_source());
  const Space to = instruction.space(kDst);
  for (const Route& route : op.routes) {
    if (route.from == from && route.to == to && route.archs.contains(instruction.arch)) return route;
  }
  const auto text = [&](Space source, Space target) {
    return op.leading_source() == kDst ? std::string(name_of(target))
                                       : fmt::format("{} to {}", name_of(source), name_of(target));
  };
  std::vector<std::string> supported;
  for (const Route& route : op.routes) {
    const std::string pair = text(route.from, route.to);
    if (route.archs.contains(instruction.arch) && std::ranges::count(supported, pair) == 0) supported.push_back(pair);
  }
  if (supported.empty()) throw invalid_form("{} does not have this form of the op", name_of(instruction.arch));
  throw invalid_form("{} is not supported on {}; expected {}", text(from, to), name_of(instruction.arch),
                     fmt::join(supported, " or "));
}

Plan default_plan(const Instruction& instruction, const Route& route) {
  Plan plan{.pipe = route.pipe};
  const auto& operands = instruction.op->operands;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!instruction.has(i) || !operands[i].touched_on.contains(instruction.arch)) continue;
    Plan::Use& use = plan.uses[i];
    use.role = operands[i].role;
    if (const auto* window = std::get_if<Window>(&instruction.operands[i])) use.rect = folded_shape(*window, use.fold);
    const auto* tile = std::get_if<Tile>(&instruction.operands[i]);
    if (tile == nullptr) continue;
    verify_valid_shape(*tile, operands[i].name);
    // How much of its scratch an op uses depends on the shapes, so all of it counts.
    const bool whole = use.role == Role::Scratch && !tile->is_subview();
    use.rect = whole ? Rect{tile->rows, tile->cols} : Rect{tile->valid_rows, tile->valid_cols};
  }
  return plan;
}

Access access_of(const Operand& operand, const Plan::Use& use, std::string_view name) {
  Access access{.role = use.role, .indexed = use.indexed, .is_table = use.is_table};
  if (const auto* tile = std::get_if<Tile>(&operand)) {
    access.space = tile->space;
    access.holder = tile->holder;
    access.region = Region::of(*tile, use.rect, name);
  } else {
    const auto& window = std::get<Window>(operand);
    access.space = window.base.space;
    access.buffer = window.base.buffer;
    access.region = Region::of(window, use.fold, use.rect, name);
    // With a stride of zero, few bytes hold any number of elements.
    constexpr int64_t kMaxElements = int64_t{1} << 40;
    if (!use.indexed && !use.rect.empty() && use.rect.rows > kMaxElements / use.rect.cols)
      throw invalid("{} has more than {} elements", name, kMaxElements);
  }
  access.ranges = footprint(access.region);
  return access;
}

/// Returns the cost class of an op that runs on `pipe`. OpDef::cost is for the route's own pipe, and the only other
/// pipe that a plan can choose is the scalar unit.
CostClass cost_on(Pipe pipe, const OpDef& op, const Route& route) {
  if (pipe != route.pipe) return CostClass::Scalar;
  const bool inside_ub = route.from == Space::Vec && route.to == Space::Vec;
  return op.cost == CostClass::Move && inside_ub ? CostClass::VectorUnary : op.cost;
}

/// Whether two operands have one shape, and hold their elements in one order.
bool go_in_step(const Access& access, const Access& dst) {
  const auto is_plain = [](const Access& each) {
    return each.ranges.size() == 1 && each.region.row_axis.digit_count() == 1 &&
           each.region.col_axis.digit_count() == 1;
  };
  const auto is_by_rows = [](const Region& region) {
    return region.rect.rows == 1 || region.rect.cols == 1 ||
           region.col_axis.digit(0).stride_bytes < region.row_axis.digit(0).stride_bytes;
  };
  return !leaves_garbage(access.role) && is_plain(access) && is_plain(dst) &&
         access.region.rect.rows == dst.region.rect.rows && access.region.rect.cols == dst.region.rect.cols &&
         is_by_rows(access.region) == is_by_rows(dst.region);
}

/// Returns where an access's region starts in its memory or, if it has one, in its kept copy.
int64_t start_in_view(const Access& access) {
  return access.region.base_bytes - (access.kept ? hull_of(access.ranges).begin : 0);
}

bool overlap(const Access& a, const Access& b) {
  return a.space == b.space && std::ranges::any_of(a.ranges, [&](const StridedRange& range) {
           return std::ranges::any_of(
               b.ranges, [&](const StridedRange& other) { return first_overlap(range, other).has_value(); });
         });
}

void fill_runs(std::byte* memory, const StridedRange& range, std::byte value) {
  for (int64_t i = 0; i < range.count; ++i) std::fill_n(memory + range.begin + i * range.stride, range.run, value);
}

void write_excess(const Operation& operation, const Call& call, bool is_after_result) {
  for (const auto& [operand, to, content, from] : operation.library->excess) {
    if ((content == Excess::Content::FirstElement) != is_after_result) continue;
    std::byte* memory = call.views[operation.accesses.front().operand].memory;
    if (content == Excess::Content::Garbage) fill_runs(memory, to, call.garbage);
    for (int64_t i = 0; content != Excess::Content::Garbage && i < to.count; ++i) {
      for (int64_t at = 0; at < to.run; at += from.run)
        std::memmove(memory + to.begin + i * to.stride + at, memory + from.begin + i * from.stride, from.run);
    }
  }
}

/// Fills the operation's scratch with garbage. Bytes that also belong to a result keep the result, which the op writes
/// last.
void spoil_scratch(const Operation& operation, const Call& call) {
  for (const Access& spoilt : operation.accesses) {
    if (!leaves_garbage(spoilt.role)) continue;
    RecycledVector<std::pair<const View*, TempMatrix>> results;
    for (const Access& result : operation.accesses) {
      const View& view = call.views[result.operand];
      if (writes(result.role) && !leaves_garbage(result.role) && overlap(result, spoilt))
        results.emplace_back(&view, view);
    }
    for (const StridedRange& range : spoilt.ranges) fill_runs(call.views[spoilt.operand].memory, range, call.garbage);
    for (const auto& [view, values] : results) copy(*view, *values);
  }
}

}  // namespace

BarrierFacts barrier_facts_of(const Operation& operation) {
  BarrierFacts barrier_facts;
  if (operation.pipe != Pipe::V || !operation.op->traits.contains(Trait::Elementwise)) return barrier_facts;
  barrier_facts.ascends = true;
  for (const Access& access : operation.accesses) {
    const bool in_step = go_in_step(access, operation.accesses.front());
    if (in_step) barrier_facts.in_step |= 1U << access.operand;
    // With gaps or a repeated source, the library may loop over the columns outside the rows.
    barrier_facts.ascends = barrier_facts.ascends && in_step && access.ranges.front().count == 1;
  }
  return barrier_facts;
}

void verify(const Instruction& instruction) {
  const OpDef& op = *instruction.op;
  const std::size_t source = op.leading_source();
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    const OperandDef& operand = op.operands[i];
    const bool wants_scalar = operand.kind == OperandDef::Kind::Scalar;
    if (!instruction.has(i)) {
      if (!operand.is_optional && operand.kind != OperandDef::Kind::Opaque)
        throw invalid("the operand {} is missing", operand.name);
    } else if (wants_scalar != std::holds_alternative<Scalar>(instruction.operands[i])) {
      throw invalid_form("{} must {}be a scalar", operand.name, wants_scalar ? "" : "not ");
    } else if (!wants_scalar && i != kDst && i != source && !operand.spaces.contains(instruction.space(i))) {
      throw invalid_form("{} must be in {}, found {}", operand.name, fmt::join(operand.spaces.names(), " or "),
                         name_of(instruction.space(i)));
    }
  }
  route_of(instruction);
  const DTypes dtypes = op.dtypes[index_of(instruction.arch)] |
                        (instruction.in_library() ? op.library_dtypes[index_of(instruction.arch)] : DTypes{});
  if (!dtypes.contains(instruction.dtype(source))) {
    throw invalid_form("{} has the element type {}; on {} it must be one of {}", op.operands[source].name,
                       name_of(instruction.dtype(source)), name_of(instruction.arch), fmt::join(dtypes.names(), ", "));
  }
  for (const Rule rule : op.rules) rule(instruction);
}

void verify_route(const Instruction& instruction) { route_of(instruction); }

Operation resolve(const Instruction& instruction) {
  const OpDef& op = *instruction.op;
  const Route& route = route_of(instruction);
  Plan plan = default_plan(instruction, route);
  if (op.plan != nullptr) op.plan(instruction, plan);

  Operation operation{.op = &op,
                      .arch = instruction.arch,
                      .pipe = plan.pipe,
                      .attributes = instruction.attributes,
                      .built_in_sync = plan.built_in_sync,
                      .phase = plan.phase};
  if (!plan.uses[kDst].rect.empty()) {
    operation.accesses.reserve(op.operands.size());
    for (std::size_t i = 0; i < kMaxOperands; ++i) {
      const Plan::Use& use = plan.uses[i];
      const Operand& operand =
          std::holds_alternative<std::monostate>(use.seen_as) ? instruction.operands[i] : use.seen_as;
      if (const auto* value = std::get_if<Scalar>(&operand)) operation.scalars[i] = *value;
      if (use.role == Role::None) continue;
      operation.accesses.push_back(access_of(operand, use, instruction.name(i)));
      operation.has_scratch = operation.has_scratch || leaves_garbage(use.role);
      operation.accesses.back().operand = static_cast<uint8_t>(i);
    }
  }
  operation.unit = {.cost = cost_on(plan.pipe, op, route),
                    .dtype = instruction.dtype(op.leading_source()),
                    .from = route.from,
                    .to = route.to};
  operation.barrier_facts = barrier_facts_of(operation);
  operation.barrier_facts.result_fractals = plan.result_fractals;
  return operation;
}

void set_up(Call& call, const Operation& operation, std::span<std::byte* const> memories) {
  call.arch = operation.arch;
  call.attributes = operation.attributes;
  call.given_scalars = operation.scalars;
  if (operation.pieces) call.constants = operation.pieces->constants;
  call.from = operation.unit.from;
  for (View& view : call.views) view.region.rect = {};
  auto memory = memories.begin();
  for (const Access& access : operation.accesses) {
    View& view = call.views[access.operand];
    view.memory = *memory++;
    view.region = access.region;
    view.region.base_bytes = start_in_view(access);
  }
}

void select_piece(Call& call, const Operation& operation, std::size_t piece) {
  if (!operation.pieces || operation.pieces->each.empty()) return;
  for (View& view : call.views) view.region.rect = {};
  for (const auto& [operand, region] : operation.pieces->each[piece]) {
    Region& own = call.views[operand].region = region;
    own.base_bytes += start_in_view(*std::ranges::find(operation.accesses, operand, &Access::operand));
  }
}

void compute(const Operation& operation, const Call& call) {
  if (operation.accesses.empty()) return;
  const LibraryEffects* library = operation.library.get();
  const bool has_excess = library != nullptr && !library->excess.empty();
  if (has_excess) write_excess(operation, call, false);
  if (operation.op->compute != nullptr && (library == nullptr || library->has_result)) operation.op->compute(call);
  if (has_excess) write_excess(operation, call, true);
  if (operation.has_scratch) spoil_scratch(operation, call);
}

StridedRanges locate(const Operation& operation, Call& call) {
  Region region = std::ranges::find(operation.accesses, true, &Access::indexed)->region;
  StridedRanges ranges;
  for (std::size_t piece = 0; piece < operation.piece_count(); ++piece) {
    select_piece(call, operation, piece);
    for (const Rect& part : operation.op->locate(call)) {
      region.rect = part;
      std::ranges::copy(footprint(region), std::back_inserter(ranges));
    }
  }
  return ranges;
}

}  // namespace ptosim::isa
