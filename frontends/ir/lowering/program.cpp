#include "frontends/ir/lowering/program.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "frontends/support/literal.hpp"

namespace ptosim::ir {
namespace {

/// Returns the upper half of a double that holds a narrower NaN. It encodes the type, and the lower half holds the
/// NaN's own bits, so that a load, a store or a bit cast keeps them.
uint64_t nan_tag(isa::DType dtype) { return 0x7FF8'0000U + 1 + static_cast<uint32_t>(dtype); }

}  // namespace

isa::Scalar scalar_of(const Slot& slot, isa::DType dtype) {
  if (!is_float(dtype)) return isa::Scalar::from_integer(dtype, std::get<int64_t>(slot));
  const auto bits = std::bit_cast<uint64_t>(std::get<double>(slot));
  if (dtype == isa::DType::F64) return {dtype, bits};
  if (bits >> 32 == nan_tag(dtype)) return {dtype, bits & UINT32_MAX};
  return isa::Scalar::from_real(dtype, std::get<double>(slot));
}

Slot slot_of(isa::Scalar scalar) {
  if (!is_float(scalar.dtype)) return wrap(scalar.bits, 8 * isa::info_of(scalar.dtype).bytes);
  // A byte of two 4-bit floats is no single number, so it keeps its bits as a NaN does.
  if (scalar.dtype == isa::DType::F64 || (!is_packed(scalar.dtype) && !std::isnan(scalar.real()))) return scalar.real();
  return std::bit_cast<double>(nan_tag(scalar.dtype) << 32 | scalar.bits);
}

Slot slot_of(const ArgumentValue& value) {
  return std::visit([](const auto& held) { return Slot(held); }, value);
}

void Frame::assign(const std::vector<int>& targets, const std::vector<int>& sources) {
  if (targets.empty()) return;
  isa::RecycledVector<Slot> values(sources.size());
  std::ranges::transform(sources, values.begin(), [&](int slot) { return slots[slot]; });
  for (std::size_t i = 0; i < targets.size(); ++i) slots[targets[i]] = std::move(values[i]);
  if (reads.empty()) return;
  isa::RecycledVector<uint32_t> origins(sources.size());
  std::ranges::transform(sources, origins.begin(), [&](int slot) { return reads[slot]; });
  for (std::size_t i = 0; i < targets.size(); ++i) reads[targets[i]] = origins[i];
}

void Frame::receive(int slot, isa::Scalar element) {
  slots[slot] = slot_of(element);
  reads.resize(slots.size());
  reads[slot] = core().ops().latest_read();
}

uint32_t Frame::latest_read(const std::vector<int>& sources) const {
  uint32_t latest = 0;
  if (reads.empty()) return latest;
  for (const int slot : sources) latest = std::max(latest, reads[slot]);
  return latest;
}

isa::Instruction& Frame::start(const isa::Instruction& prototype) {
  instruction.op = prototype.op;
  instruction.arch = prototype.arch;
  instruction.attributes = prototype.attributes;
  instruction.static_valid_rows = prototype.static_valid_rows;
  instruction.static_valid_cols = prototype.static_valid_cols;
  for (std::size_t i = 0; i < isa::kMaxOperands; ++i) {
    if (!prototype.has(i) && instruction.has(i)) instruction.operands[i] = std::monostate();
  }
  return instruction;
}

void Function::run(sim::Runner& runner, std::span<const Slot> arguments) const {
  Frame frame{runner, {arguments.begin(), arguments.end()}};
  frame.slots.resize(slot_count);
  try {
    execute(body, frame);
  } catch (const isa::Fault& fault) {
    throw sim::Error(sim::Finding::at(frame.origin, fault));
  }
}

}  // namespace ptosim::ir
