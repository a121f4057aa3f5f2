// The intrinsics that give a tile its address, or reach one of its elements.

#include "isa/library/addresses.hpp"
#include "frontends/cpp/intrinsics/binding.hpp"

namespace ptosim::cpp {
namespace {

using isa::Instruction;
using Kind = Invocation::Kind;

void set_address(Invocation& call, abi::TileState& tile, uint64_t address) {
  tile.pointer_ = abi::on_chip_pointer(tile.traits_->tile_type, address);
  tile.assigned_at_ = call.origin.site;
}

void assign(Invocation& call) {
  const uint64_t address = call.address(1);
  if (call.kind(0) == Kind::Conv) {
    call.conv_state(0).pointer_ = abi::on_chip_pointer(call.conv_state(0).tile_type_, address);
    return;
  }
  set_address(call, call.tile_state(0), address);
  isa::verify_shape(library::tile_operand(declared_tile(call.tile_state(0), call.addresses(), true)));
  isa::verify_layout(call.tile(0));
}

/// Gives dst an address that is worked out from that of src.
template <uint64_t (*Address)(const Invocation&, const abi::TileState&)>
void derive_address(Invocation& call) {
  // This gives src an address if it has none, or throws.
  call.tile(1);
  set_address(call, call.tile_state(0), Address(call, call.tile_state(1)));
}

uint64_t same_address(const Invocation& call, const abi::TileState& src) {
  if (call.declared(0).tile.space != call.tile(1).space) throw isa::invalid("src and dst must be in the same memory");
  return src.pointer_;
}

uint64_t subview_address(const Invocation& call, const abi::TileState& src) {
  const isa::Tile tile = call.tile(1);
  const int64_t row = call.integer(2);
  const int64_t col = call.integer(3);
  return same_address(call, src) + library::subview_offset_bytes(tile, row, col);
}

uint64_t scales_address(const Invocation& /*call*/, const abi::TileState& src) {
  return library::mx_scales_address(static_cast<uint32_t>(src.pointer_));
}

uint64_t get_value(Invocation& call) {
  constexpr std::array<Form, 1> kForm{{{"tgetval"}}};
  const Instruction instruction = bind_form(call, kForm);
  if (instruction.space(0) != isa::Space::Vec) throw isa::invalid("the tile must be a TileType::Vec");
  return call.core.ops().evaluate(instruction, call.origin).bits;
}

}  // namespace

std::vector<Intrinsic> address_intrinsics() {
  // clang-format off
  return {
      {"TASSIGN", action(assign), true},
      {"TRESHAPE", action(derive_address<same_address>), true},
      {"TSUBVIEW", action(derive_address<subview_address>), true},
      {"TGET_SCALE_ADDR", action(derive_address<scales_address>), true},
      {"GetValue", get_value},
      row("SetValue", {{"tsetval"}}),
  };
  // clang-format on
}

}  // namespace ptosim::cpp
