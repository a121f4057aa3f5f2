#include "sim/memory/decode_cache.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "isa/support/hash.hpp"

namespace ptosim::sim {
namespace {

using isa::machine::Instruction;
using isa::machine::Parameter;

/// Returns the instruction's pointer into GM, if it has one, and puts 0 in its place.
isa::Pointer take_pointer_into_gm(Instruction& instruction) {
  const std::vector<Parameter>& parameters = instruction.row->parameters;
  // Pointers stand among the first two parameters of each instruction that reaches GM.
  for (std::size_t i = 0; i < std::min<std::size_t>(parameters.size(), 2); ++i) {
    if (parameters[i].kind == Parameter::Kind::Pointer && parameters[i].space == isa::Space::Gm)
      return {std::exchange(instruction.buffer, 0), std::exchange(instruction.arguments[i], 0)};
  }
  return {};
}

uint64_t hash_of(const Instruction& instruction, const isa::Configuration& registers, const SourceOp& site) {
  uint64_t hash = isa::slot_of_hash(site.number, 63) + registers.vector_mask.low + registers.address_lists[0][0];
  // Pointers come first, and tell most of the instructions of one site apart.
  for (const int64_t argument : std::span(instruction.arguments).first<4>()) hash = std::rotl(hash, 19) + argument;
  return hash;
}

}  // namespace

const DecodeCache::Entry& DecodeCache::decode(Instruction instruction, const isa::Configuration& registers,
                                              const isa::Capacities& capacities, const SourceOp& site) {
  const isa::Pointer in_gm = take_pointer_into_gm(instruction);
  if (slots_.empty()) slots_.resize(std::size_t{1} << kSlotBits);
  isa::Shared<Entry>& slot = slots_[isa::slot_of_hash(hash_of(instruction, registers, site), kSlotBits)];
  const auto gm_access_of = [](const ResolvedPtr& resolved) -> isa::Access* {
    const auto found = std::ranges::find(resolved->operation.accesses, isa::Space::Gm, &isa::Access::space);
    return found != resolved->operation.accesses.end() ? &*found : nullptr;
  };
  if (!slot || slot->site != &site || slot->instruction != instruction || slot->registers != registers) {
    slot = isa::make_counted<Entry>(&site, instruction, registers,
                                    isa::machine::decode(instruction, registers, capacities));
    slot->resolved = resolved_from(std::move(slot->decoded.operation));
    if (const isa::Access* access = gm_access_of(slot->resolved)) slot->from_pointer = access->region.base_bytes;
  }
  if (gm_access_of(slot->resolved) == nullptr) return *slot;
  // An earlier trip may still wait in its pipe's queue.
  if (slot->resolved->use_count() > 1) slot->resolved = isa::make_counted<Resolved>(*slot->resolved);
  move_to(*gm_access_of(slot->resolved), {in_gm.buffer, in_gm.offset_bytes + slot->from_pointer});
  return *slot;
}

}  // namespace ptosim::sim
