#include "isa/operation.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "isa/fault.hpp"

namespace ptosim::isa {
namespace {

/// The operand whose memory and type select the route and the arithmetic.
std::size_t leading_source(const OpDef& op) {
  const auto found = std::ranges::find(op.operands, Role::Read, &OperandDef::role);
  return found == op.operands.end() ? kDst : found - op.operands.begin();
}

const Route& route_of(const Instruction& instruction) {
  const OpDef& op = *instruction.op;
  const Space from = instruction.space(leading_source(op));
  const Space to = instruction.space(kDst);
  for (const Route& route : op.routes) {
    if (route.from == from && route.to == to && route.archs.contains(instruction.arch)) return route;
  }
  std::vector<std::string> supported;
  for (const Route& route : op.routes) {
    if (route.archs.contains(instruction.arch)) {
      supported.push_back(fmt::format("{} to {}", name_of(route.from), name_of(route.to)));
    }
  }
  throw invalid("{} to {} is not supported on {}; expected {}", name_of(from), name_of(to), name_of(instruction.arch),
                fmt::join(supported, " or "));
}

Plan default_plan(const Instruction& instruction) {
  Plan plan;
  const auto& operands = instruction.op->operands;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!instruction.has(i) || !operands[i].touched_on.contains(instruction.arch)) continue;
    Plan::Use& use = plan.uses[i];
    use.role = operands[i].role;
    const auto* tile = std::get_if<Tile>(&instruction.operands[i]);
    if (tile == nullptr) continue;
    verify_valid_shape(*tile, operands[i].name);
    // How much of its scratch an op uses depends on the shapes, so all of it counts.
    use.rect = use.role == Role::Scratch ? Rect{tile->rows, tile->cols} : Rect{tile->valid_rows, tile->valid_cols};
  }
  return plan;
}

Access access_of(const Operand& operand, const Plan::Use& use, std::string_view name) {
  Access access{.role = use.role};
  if (const auto* tile = std::get_if<Tile>(&operand)) {
    access.space = tile->space;
    access.holder = tile->holder;
    access.region = Region::of(*tile, use.rect, name);
  } else {
    const auto& window = std::get<Window>(operand);
    access.buffer = window.base.buffer;
    access.region = Region::of(window, use.fold, use.rect, name);
  }
  access.stripes = footprint(access.region);
  return access;
}

int64_t amount_of_work(const Operation& operation) {
  if (operation.accesses.empty()) return 0;
  const Region& dst = operation.accesses.front().region;
  if (operation.work.cost == CostClass::Move) return dst.rect.rows * dst.rect.cols * size_of(dst.dtype);
  if (operation.work.cost == CostClass::Matmul) {
    // The cube unit works on whole fractals.
    const Region& left = operation.accesses[1].region;
    return round_up(dst.rect.rows, kFractalRows) * round_up(dst.rect.cols, kFractalRows) *
           round_up(left.rect.cols, kBlockBytes / size_of(left.dtype));
  }
  int64_t most = 0;
  for (const Access& access : operation.accesses) {
    if (access.role == Role::Scratch || access.role == Role::Hidden) continue;
    int64_t repeats = 0;
    for (const Stripe& stripe : access.stripes) repeats += stripe.count * ceil_div(stripe.run, kRepeatBytes);
    most = std::max(most, repeats);
  }
  return most;
}

}  // namespace

Space Instruction::space(std::size_t i) const {
  return std::holds_alternative<Tile>(operands[i]) ? tile(i).space : Space::Gm;
}

DType Instruction::dtype(std::size_t i) const {
  if (std::holds_alternative<Tile>(operands[i])) return tile(i).dtype;
  return std::holds_alternative<Window>(operands[i]) ? window(i).dtype : scalar(i).dtype;
}

void verify(const Instruction& instruction) {
  const OpDef& op = *instruction.op;
  const std::size_t source = leading_source(op);
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    const OperandDef& operand = op.operands[i];
    if (!instruction.has(i)) {
      if (!operand.is_optional) throw invalid("the operand {} is missing", operand.name);
    } else if (operand.is_scalar != std::holds_alternative<Scalar>(instruction.operands[i])) {
      throw invalid("{} must {}be a scalar", operand.name, operand.is_scalar ? "" : "not ");
    } else if (!operand.is_scalar && i != kDst && i != source && instruction.space(i) == Space::Gm) {
      throw invalid("{} must be a tile", operand.name);
    }
  }
  route_of(instruction);
  const DTypes dtypes = op.dtypes[index_of(instruction.arch)];
  if (!dtypes.contains(instruction.dtype(source))) {
    throw invalid("{} has the element type {}; on {} it must be one of {}", op.operands[source].name,
                  name_of(instruction.dtype(source)), name_of(instruction.arch), fmt::join(dtypes.names(), ", "));
  }
  for (const Rule rule : op.rules) rule(instruction);
}

Operation resolve(const Instruction& instruction) {
  const OpDef& op = *instruction.op;
  const Route& route = route_of(instruction);
  Plan plan = default_plan(instruction);
  if (op.plan != nullptr) op.plan(instruction, plan);

  Operation operation{.op = &op, .arch = instruction.arch, .pipe = route.pipe, .attributes = instruction.attributes};
  if (!plan.uses[kDst].rect.empty()) {
    operation.accesses.reserve(op.operands.size());
    for (std::size_t i = 0; i < kMaxOperands; ++i) {
      const Plan::Use& use = plan.uses[i];
      const Operand& operand = instruction.has(i) ? instruction.operands[i] : use.implied;
      if (const auto* value = std::get_if<Scalar>(&operand)) operation.scalars[i] = *value;
      if (use.role == Role::None) continue;
      operation.accesses.push_back(access_of(operand, use, op.operands[i].name));
      operation.accesses.back().operand = static_cast<uint8_t>(i);
    }
  }
  // A move inside UB is the vector unit's work.
  const CostClass cost = op.cost == CostClass::Move && route.pipe == Pipe::V ? CostClass::VectorUnary : op.cost;
  operation.work = {.cost = cost, .dtype = instruction.dtype(leading_source(op)), .from = route.from, .to = route.to};
  operation.work.amount = amount_of_work(operation);
  return operation;
}

void compute(const Operation& operation, std::span<std::byte* const> memories) {
  if (operation.accesses.empty()) return;
  Call call{.arch = operation.arch, .attributes = operation.attributes, .scalars = operation.scalars};
  for (std::size_t i = 0; i < operation.accesses.size(); ++i) {
    call.views[operation.accesses[i].operand] = {memories[i], operation.accesses[i].region};
  }
  operation.op->compute(call);
}

}  // namespace ptosim::isa
