#include "sim/memory/resolver.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "isa/library/rows/table.hpp"
#include "isa/support/fault.hpp"
#include "isa/support/hash.hpp"

namespace ptosim::sim {
namespace {

using isa::Window;

/// Returns the dimension moved to the start of a view that is no larger than the window.
Window::Dim at_origin(const Window::Dim& dim) {
  return {dim.size, dim.stride, 0, std::min(dim.size, dim.view_size - dim.start)};
}

/// Returns whether the window can be moved safely: none of its offsets is negative, or anywhere near an overflow.
bool is_movable(const Window& window) {
  constexpr uint64_t kMaxCount = uint64_t{1} << 31;
  const auto is_modest = [](const Window::Dim& dim) {
    return static_cast<uint64_t>(dim.size | dim.stride | dim.start) < kMaxCount && dim.start <= dim.view_size &&
           (dim.start + dim.size) * dim.stride < Buffer::kMaxBytes;
  };
  return window.base.space == isa::Space::Gm && std::abs(window.base.offset_bytes / Buffer::kMaxBytes) < (1 << 16) &&
         std::all_of(window.dims.begin(), window.dims.begin() + window.rank, is_modest);
}

/// Moves each window of the instruction to the origin, and returns whether there were any.
bool move_windows_to_origin(isa::Instruction& instruction) {
  bool has_any = false;
  for (isa::Operand& operand : instruction.operands) {
    auto* window = std::get_if<Window>(&operand);
    if (window == nullptr) continue;
    has_any = true;
    window->base = {};
    for (Window::Dim& dim : std::span(window->dims).first(window->rank)) dim = at_origin(dim);
  }
  return has_any;
}

// The structured bindings here and below name every member, so that a new member cannot be left out unnoticed.
bool is_moved(const Window& window, const Window& origin) {
  const auto& [dtype, base, rank, dims, layout] = window;
  const auto is_same = [](const Window::Dim& dim, const Window::Dim& other) { return at_origin(dim) == other; };
  return dtype == origin.dtype && rank == origin.rank && layout == origin.layout &&
         std::equal(dims.begin(), dims.begin() + rank, origin.dims.begin(), is_same);
}

/// Hashes an instruction without its windows. Returns nothing if it has a window that cannot be moved safely.
std::optional<uint64_t> hash_of(const isa::Instruction& instruction, const SourceOp& site) {
  uint64_t hash = isa::slot_of_hash(site.number, 63);
  const auto stir = [&hash](uint64_t word) { hash = std::rotl(hash, 13) + word; };
  for (const isa::Operand& operand : instruction.operands) {
    if (const auto* tile = std::get_if<isa::Tile>(&operand)) {
      stir(tile->address + (static_cast<uint64_t>(tile->valid_rows) << 24) +
           (static_cast<uint64_t>(tile->valid_cols) << 40));
    } else if (const auto* scalar = std::get_if<isa::Scalar>(&operand)) {
      stir(scalar->bits);
    } else if (const auto* window = std::get_if<Window>(&operand); window != nullptr && !is_movable(*window)) {
      return std::nullopt;
    }
  }
  return hash;
}

}  // namespace

void move_to(isa::Access& access, const isa::Pointer& base) {
  for (isa::StridedRange& range : access.ranges) range.begin += base.offset_bytes - access.region.base_bytes;
  access.region.base_bytes = base.offset_bytes;
  access.buffer = base.buffer;
}

bool Resolver::Entry::is_for(const isa::Instruction& issued) const {
  const auto& [op, arch, operands, attributes, unknown_scalars, dialect, control, static_rows, static_cols, k_aligned] =
      issued;
  if (op != instruction.op || arch != instruction.arch || unknown_scalars != instruction.unknown_scalars ||
      dialect != instruction.dialect || control != instruction.control ||
      static_rows != instruction.static_valid_rows || static_cols != instruction.static_valid_cols ||
      k_aligned != instruction.k_aligned || std::memcmp(&attributes, &instruction.attributes, sizeof(attributes)) != 0)
    return false;
  const auto is_same = [](const isa::Operand& operand, const isa::Operand& own) {
    if (operand.index() != own.index()) return false;
    if (const auto* tile = std::get_if<isa::Tile>(&operand)) return *tile == std::get<isa::Tile>(own);
    if (const auto* window = std::get_if<Window>(&operand)) return is_moved(*window, std::get<Window>(own));
    const auto* scalar = std::get_if<isa::Scalar>(&operand);
    return scalar == nullptr || *scalar == std::get<isa::Scalar>(own);
  };
  return std::equal(operands.begin(), operands.end(), instruction.operands.begin(), is_same);
}

ResolvedPtr Resolver::place(Entry& entry, const isa::Instruction& instruction) {
  if (!entry.uses_gm) return entry.resolved;
  // An earlier trip may still wait in its pipe's queue.
  if (entry.resolved->use_count() > 1) entry.resolved = isa::make_counted<Resolved>(*entry.resolved);
  for (isa::Access& access : entry.resolved->operation.accesses) {
    if (access.space != isa::Space::Gm) continue;
    isa::Pointer base = instruction.window(access.operand).corner();
    base.offset_bytes = access.ranges.empty() ? 0 : base.offset_bytes + entry.from_corner[access.operand];
    move_to(access, base);
  }
  return entry.resolved;
}

ResolvedPtr Resolver::find(const isa::Instruction& instruction, const SourceOp& site) {
  const std::optional<uint64_t> hash = hash_of(instruction, site);
  slot_ = hash ? &slots_[isa::slot_of_hash(*hash, kSlotBits)] : nullptr;
  Entry* entry = slot_ != nullptr ? slot_->get() : nullptr;
  if (entry == nullptr || entry->site != &site || !entry->is_for(instruction)) return nullptr;
  if (entry->resolved) return place(*entry, instruction);
  slot_ = nullptr;
  return nullptr;
}

ResolvedPtr Resolver::add(const isa::Instruction& instruction, const SourceOp& site) {
  if (slot_ == nullptr) return resolved_from(isa::library::resolve(instruction));
  if (!*slot_) *slot_ = isa::make_counted<Entry>();
  Entry& entry = **slot_;
  entry.site = &site;
  entry.instruction = instruction;
  entry.resolved = nullptr;
  entry.uses_gm = move_windows_to_origin(entry.instruction);
  try {
    entry.resolved = resolved_from(isa::library::resolve(entry.instruction));
  } catch (const isa::Fault&) {
    // The real view may hold what the narrow one does not, and a message must name the real one.
    return resolved_from(isa::library::resolve(instruction));
  }
  for (const isa::Access& access : entry.resolved->operation.accesses)
    entry.from_corner[access.operand] = access.region.base_bytes;
  return place(entry, instruction);
}

}  // namespace ptosim::sim
