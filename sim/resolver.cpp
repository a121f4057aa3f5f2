#include "sim/resolver.hpp"

#include <algorithm>
#include <bit>

#include "isa/fault.hpp"
#include "isa/hash.hpp"

namespace ptosim::sim {
namespace {

using isa::Window;

/// Up to eight fields of one byte each.
template <typename... Fields>
int64_t packed(Fields... fields) {
  uint64_t word = 0;
  ((word = word << 8 | static_cast<uint8_t>(fields)), ...);
  return static_cast<int64_t>(word);
}

int64_t paired(uint32_t high, uint32_t low) { return static_cast<int64_t>(uint64_t{high} << 32 | low); }

/// How much of a dimension lies inside the view.
int64_t room_in(const Window::Dim& dim) { return std::min(dim.size, dim.view_size - dim.start); }

/// Whether none of its offsets is negative, or anywhere near an overflow.
bool is_movable(const Window& window) {
  constexpr uint64_t kMaxCount = uint64_t{1} << 31;
  const auto is_modest = [](const Window::Dim& dim) {
    return static_cast<uint64_t>(dim.size | dim.stride | dim.start) < kMaxCount && dim.start <= dim.view_size &&
           (dim.start + dim.size) * dim.stride < Buffer::kMaxBytes;
  };
  return window.base.space == isa::Space::Gm && std::abs(window.base.offset_bytes / Buffer::kMaxBytes) < (1 << 16) &&
         std::all_of(window.dims.begin(), window.dims.begin() + window.rank, is_modest);
}

/// Each window at the start of a view that holds no more than it.
isa::Instruction at_origin(isa::Instruction instruction) {
  for (isa::Operand& operand : instruction.operands) {
    auto* window = std::get_if<Window>(&operand);
    if (window == nullptr) continue;
    window->base = {};
    for (Window::Dim& dim : std::span(window->dims).first(window->rank)) dim = {dim.size, dim.stride, 0, room_in(dim)};
  }
  return instruction;
}

}  // namespace

void move_to(isa::Access& access, const isa::Pointer& base) {
  for (isa::Stripe& stripe : access.stripes) stripe.begin += base.offset_bytes - access.region.base_bytes;
  access.region.base_bytes = base.offset_bytes;
  access.buffer = base.buffer;
}

// The bindings name every member, so that one which is added cannot be left out of the key.
bool Resolver::describe(const isa::Instruction& instruction, const Site& site) {
  int64_t* end = key_.data();
  const auto put = [&end](auto... words) { ((*end++ = static_cast<int64_t>(words)), ...); };
  uint64_t hash = site.number;
  const auto stir = [&hash](auto... words) { ((hash = std::rotl(hash, 13) + static_cast<uint64_t>(words)), ...); };

  const auto& [op, arch, operands, attributes, unknown_scalars, is_from_library, control] = instruction;
  static_assert(isa::kMaxAttributes == 6);
  put(std::bit_cast<intptr_t>(&site), std::bit_cast<intptr_t>(op), packed(arch, unknown_scalars, is_from_library),
      control, paired(attributes[0], attributes[1]), paired(attributes[2], attributes[3]),
      paired(attributes[4], attributes[5]));
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (const auto* tile = std::get_if<isa::Tile>(&operands[i])) {
      const auto& [space, dtype, rows, cols, valid_rows, valid_cols, address, order, boxing, fractal_bytes, pad, holder,
                   compact, auto_placed, parent_rows, parent_cols, pad_bits] = *tile;
      put(packed(i, operands[i].index()), packed(space, dtype, order, boxing, pad, holder, compact, auto_placed), rows,
          cols, valid_rows, valid_cols, address, paired(fractal_bytes, pad_bits), paired(parent_rows, parent_cols));
      stir(address, valid_rows, valid_cols);
    } else if (const auto* window = std::get_if<Window>(&operands[i])) {
      if (!is_movable(*window)) return false;
      const auto& [dtype, base, rank, dims, layout] = *window;
      put(packed(dtype, rank, layout, i, operands[i].index()));
      for (const Window::Dim& dim : std::span(dims).first(rank)) {
        put(dim.size, dim.stride, room_in(dim));
        stir(dim.size);
      }
    } else if (const auto* scalar = std::get_if<isa::Scalar>(&operands[i])) {
      put(packed(scalar->dtype, i, operands[i].index()), scalar->bits);
      stir(scalar->bits);
    }
  }
  key_words_ = end - key_.data();
  slot_ = &slots_[isa::slot_of_hash(hash, kSlotBits)];
  return true;
}

bool Resolver::holds_key(const Entry& entry) const {
  return entry.key.size() == key_words_ && std::equal(entry.key.begin(), entry.key.end(), key_.begin());
}

ResolvedPtr Resolver::place(Entry& entry, const isa::Instruction& instruction) {
  if (!entry.uses_gm) return entry.resolved;
  // An earlier trip may still wait in its pipe's queue.
  if (!entry.resolved.is_only_owner()) entry.resolved = isa::Shared<Resolved>::make(*entry.resolved);
  for (isa::Access& access : entry.resolved->operation.accesses) {
    if (access.space != isa::Space::Gm) continue;
    isa::Pointer base = instruction.window(access.operand).corner();
    base.offset_bytes = access.stripes.empty() ? 0 : base.offset_bytes + entry.from_corner[access.operand];
    move_to(access, base);
  }
  return entry.resolved;
}

ResolvedPtr Resolver::find(const isa::Instruction& instruction, const Site& site) {
  if (!describe(instruction, site)) slot_ = nullptr;
  Entry* entry = slot_ != nullptr ? slot_->get() : nullptr;
  if (entry == nullptr || !holds_key(*entry)) return nullptr;
  if (entry->resolved) return place(*entry, instruction);
  slot_ = nullptr;
  return nullptr;
}

ResolvedPtr Resolver::add(const isa::Instruction& instruction) {
  if (slot_ == nullptr) return resolved_from(isa::resolve(instruction));
  if (!*slot_) *slot_ = isa::Shared<Entry>::make();
  Entry& entry = **slot_;
  entry.key.assign(key_.begin(), key_.begin() + key_words_);
  entry.resolved = nullptr;
  const bool has_windows = std::ranges::any_of(
      instruction.operands, [](const isa::Operand& operand) { return std::holds_alternative<Window>(operand); });
  try {
    entry.resolved = resolved_from(has_windows ? isa::resolve(at_origin(instruction)) : isa::resolve(instruction));
  } catch (const isa::Fault&) {
    // The real view may hold what the narrow one does not, and a message must name the real one.
    return resolved_from(isa::resolve(instruction));
  }
  entry.uses_gm = has_windows;
  for (const isa::Access& access : entry.resolved->operation.accesses)
    entry.from_corner[access.operand] = access.region.base_bytes;
  return place(entry, instruction);
}

}  // namespace ptosim::sim
