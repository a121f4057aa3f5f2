// What a user calls from a debugger that has stopped in a kernel.
#include "frontends/cpp/intrinsics/invocation.hpp"
#include "frontends/cpp/run/execution.hpp"
#include "isa/ops/table.hpp"

namespace ptosim::host {
namespace {

/// It issues no op, so looking at a tile changes no finding and no time.
std::string text_of_tile(cpp::Execution& execution, const abi::TileState& state) {
  if (!execution.image.pto_isa().empty())
    return "ptosim knows the tiles of its own headers only; leave out --pto-isa\n";
  isa::Tile tile = isa::library::tile_operand(cpp::declared_tile(state, execution.launch.addresses));
  isa::library::compact_if_oversized(tile, execution.core.hardware().capacities);
  if (tile.address == isa::kDynamic) return "this tile has no address yet\n";
  const isa::Region region = isa::Region::of(tile, {tile.valid_rows, tile.valid_cols}, "the tile");
  std::vector<std::byte> memory(execution.core.hardware().capacities[index_of(tile.space)]);
  if (!region.rect.empty() && (tile.address < 0 || hull_of(footprint(region)).end > std::ssize(memory)))
    return "this tile leaves its memory\n";
  execution.core.ops().peek({0, 0, tile.space}, memory);
  std::string text;
  isa::Call call{.from = tile.space, .output = &text};
  call.views[isa::kDst] = {memory.data(), region};
  isa::find_op("tprint")->compute(call);
  return text;
}

}  // namespace

/// Returns the index of the block that has stopped, or -1 outside a kernel's own code.
extern "C" int ptosim_block() {
  const cpp::Execution* execution = cpp::Execution::current();
  return execution != nullptr ? static_cast<int>(execution->core.block_index()) : -1;
}

/// Returns what a pto::Tile holds now on the core that has stopped, as TPRINT would print it.
extern "C" const char* ptosim_tile(const abi::TileState* tile) {
  static auto& text = *new std::string;
  try {
    cpp::Execution* execution = cpp::Execution::current();
    text =
        execution != nullptr ? text_of_tile(*execution, *tile) : "the program has not stopped in a kernel's own code\n";
  } catch (const std::exception& error) {
    text = fmt::format("{}\n", error.what());
  }
  return text.c_str();
}

}  // namespace ptosim::host
