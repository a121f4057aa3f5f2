#include "isa/machine/families.hpp"

#include "isa/machine/repeats.hpp"
#include "isa/ops/lanes.hpp"
#include "isa/ops/table.hpp"

namespace ptosim::isa::machine {

std::vector<Types> alike(std::initializer_list<DType> dtypes) {
  std::vector<Types> pairs;
  for (const DType dtype : dtypes) pairs.push_back({dtype, dtype});
  return pairs;
}

const OpDef& tile_op(std::string_view name) { return library_forms_of(name).front(); }

OpDef arithmetic_of(std::string_view name) {
  const OpDef& op = tile_op(name);
  OpDef own{.compute = op.compute, .cost = op.cost, .tolerance = op.tolerance, .domain = op.domain};
  for (const Trait trait : {Trait::KeepsValues, Trait::Converts, Trait::RoundsTwice, Trait::Reduces}) {
    if (op.traits.contains(trait)) own.traits = own.traits | EnumSet{trait};
  }
  return own;
}

void require_bounded_work(std::initializer_list<int64_t> factors) {
  constexpr int64_t kMaxBytes = int64_t{64} << 20;
  int64_t room = kMaxBytes;
  for (const int64_t factor : factors) room /= factor;
  if (room == 0)
    throw out_of_bounds("it moves more than {} MiB, far more than an on-chip memory holds", kMaxBytes >> 20);
}

void decode_lanewise(Decoder& decoder) {
  const ActiveLanes active =
      active_lanes(decoder, std::min(lanes_of(decoder.dst_type()), lanes_of(decoder.src_type())));
  if (active.count == 0) return;
  RecycledVector<VectorOperand> operands;
  for (const Parameter& each : decoder.row.parameters) {
    if (each.kind != Parameter::Kind::Pointer) continue;
    operands.push_back(
        vector_operand(decoder, each.name, each.operand == kDst ? decoder.dst_type() : decoder.src_type(), active));
  }
  add_lanewise(decoder, active, operands);
}

std::optional<DType> take_atomic_mode(Decoder& decoder) {
  decoder.modes = {Mode::Atomic};
  const std::optional<AtomicMode> mode = decoder.registers.atomic_mode();
  if (!mode) return std::nullopt;
  decoder.set_role(kDst, Role::Atomic);
  decoder.operation.attributes[kAtomicOp] = static_cast<int32_t>(index_of(mode->op)) + 1;
  return mode->dtype;
}

void store_atomically(const Call& call, const View& dst, const View& values) {
  constexpr std::array<void (*)(const View&, const View&, const View&), 3> kCombine{
      combine_views<Add>, combine_views<Maximum>, combine_views<Minimum>};
  if (call.attributes[kAtomicOp] == 0) return copy(dst, values);
  kCombine[call.attributes[kAtomicOp] - 1](dst, dst, values);
}

}  // namespace ptosim::isa::machine
