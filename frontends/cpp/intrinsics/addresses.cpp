// The intrinsics that give a tile its address, or reach one of its elements.
#include <algorithm>

#include "frontends/cpp/intrinsics/binding.hpp"
#include "pto/common/constants.hpp"

namespace ptosim::cpp {
namespace {

using isa::Instruction;
using Kind = Invocation::Kind;

void point(Invocation& call, abi::TileState& tile, uint64_t address) {
  tile.pointer_ = abi::on_chip_pointer(tile.traits_->tile_type, address);
  tile.assigned_at_ = call.origin.site;
}

void assign(Invocation& call) {
  const uint64_t address = call.address(1);
  if (call.kind(0) == Kind::Conv) {
    call.conv_state(0).pointer_ = abi::on_chip_pointer(call.conv_state(0).tile_type_, address);
    return;
  }
  point(call, call.tile_state(0), address);
  isa::verify_shape(tile_of(call.tile_state(0), call.addresses(), true));
  isa::verify_layout(call.tile(0));
}

template <uint64_t (*Address)(const Invocation&, const abi::TileState&)>
void derive(Invocation& call) {
  if (call.tile_state(1).pointer_ == 0) throw isa::invalid("src has no address yet");
  point(call, call.tile_state(0), Address(call, call.tile_state(1)));
}

uint64_t same_bytes(const Invocation& call, const abi::TileState& src) {
  if (call.tile(0).space != call.tile(1).space) throw isa::invalid("src and dst must be in the same memory");
  return src.pointer_;
}

uint64_t part_of(const Invocation& call, const abi::TileState& src) {
  const isa::Tile tile = call.tile(1);
  const int64_t row = call.integer(2);
  const int64_t col = call.integer(3);
  return same_bytes(call, src) +
         (tile.order == isa::Order::RowMajor ? row * tile.cols + col : col * tile.rows + row) * size_of(tile.dtype);
}

uint64_t scales_of(const Invocation& /*call*/, const abi::TileState& src) {
  return static_cast<uint32_t>(src.pointer_) >> pto::SHIFT_MX_ADDR;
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
      {"TRESHAPE", action(derive<same_bytes>), true},
      {"TSUBVIEW", action(derive<part_of>), true},
      {"TGET_SCALE_ADDR", action(derive<scales_of>), true},
      {"GetValue", get_value},
      row("SetValue", {{"tsetval"}}),
  };
  // clang-format on
}

}  // namespace ptosim::cpp
