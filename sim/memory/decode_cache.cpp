#include "sim/memory/decode_cache.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "isa/support/hash.hpp"

namespace ptosim::sim {
namespace {

using isa::machine::Instruction;
using isa::machine::Parameter;

/// Returns the position of a row's pointer into GM, which is one of its first two parameters, if it has one.
std::optional<std::size_t> pointer_into_gm(const isa::machine::Row& row) {
  for (std::size_t i = 0; row.pipe != isa::Pipe::V && i < std::min<std::size_t>(row.parameters.size(), 2); ++i) {
    if (row.parameters[i].kind == Parameter::Kind::Pointer && row.parameters[i].space == isa::Space::Gm) return i;
  }
  return std::nullopt;
}

isa::Access* gm_access_of(Resolved& resolved) {
  const auto found = std::ranges::find(resolved.operation.accesses, isa::Space::Gm, &isa::Access::space);
  return found != resolved.operation.accesses.end() ? &*found : nullptr;
}

uint64_t hash_of(const Instruction& instruction, const isa::Configuration& registers, const SourceOp& site) {
  uint64_t hash = isa::slot_of_hash(site.number, 63) + registers.vector_mask.low + registers.address_lists[0][0];
  // Pointers come first, and tell most of the instructions of one site apart.
  for (const int64_t argument : std::span(instruction.arguments).first<4>()) hash = std::rotl(hash, 19) + argument;
  return hash;
}

}  // namespace

DecodeCache::Entry& DecodeCache::entry_for(const Instruction& instruction, const isa::Configuration& registers,
                                           const isa::Capacities& capacities, const SourceOp& site) {
  if (slots_.empty()) slots_.resize(std::size_t{1} << kSlotBits);
  isa::Shared<Entry>& slot = slots_[isa::slot_of_hash(hash_of(instruction, registers, site), kSlotBits)];
  if (slot && slot->site == &site && slot->instruction == instruction && slot->registers == registers) return *slot;
  slot =
      isa::make_counted<Entry>(&site, instruction, registers, isa::machine::decode(instruction, registers, capacities));
  slot->resolved = resolved_from(std::move(slot->decoded.operation));
  if (const isa::Access* access = gm_access_of(*slot->resolved)) slot->from_pointer = access->region.base_bytes;
  return *slot;
}

const DecodeCache::Entry& DecodeCache::decode(const Instruction& issued, const isa::Configuration& registers,
                                              const isa::Capacities& capacities, const SourceOp& site) {
  const std::optional<std::size_t> pointer = pointer_into_gm(*issued.row);
  if (!pointer) return entry_for(issued, registers, capacities, site);
  Instruction at_origin = issued;
  at_origin.arguments[*pointer] = at_origin.buffer = 0;
  Entry& entry = entry_for(at_origin, registers, capacities, site);
  // An earlier trip may still wait in its pipe's queue.
  if (entry.resolved->use_count() > 1) entry.resolved = isa::make_counted<Resolved>(*entry.resolved);
  if (isa::Access* access = gm_access_of(*entry.resolved))
    move_to(*access, {issued.buffer, issued.arguments[*pointer] + entry.from_pointer});
  return entry;
}

}  // namespace ptosim::sim
