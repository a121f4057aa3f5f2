// The instructions that write the registers of A5's moves.
#include "isa/machine/families.hpp"

namespace ptosim::isa::machine::move_registers {
namespace {

void set_word(Arguments& arguments, Registers& registers) {
  registers.moves.set(static_cast<MoveRegister>(arguments.row.attributes[0]), arguments["config"]);
}

Row setter(MoveRegister which, std::string summary, std::string_view note = {}) {
  return {.name = std::string(name_of(which)),
          .summary = std::move(summary),
          .parameters = {field("config", 64)},
          .archs = kOnlyA5,
          .set = set_word,
          .attributes = {static_cast<int32_t>(which)},
          .note = note};
}

}  // namespace

std::vector<Row> rows() {
  using enum MoveRegister;
  // clang-format off
  std::vector<Row> rows{
      setter(PadValOutToL1, "sets the value with which a copy into L1 pads, which starts as zero"),
      setter(Mte2NzPara, "sets the number of matrices that a copy makes NZ fractals of, and their strides in L1",
             "config has four fields of 16 bits: the number of matrices, and the blocks from one row to the next, from "
             "one column of fractals to the next, and from one matrix to the next."),
      setter(Loop3Para, "sets the number and the strides of the matrices that the fixpipe stores as rows or columns",
             "config has the number in its bits 0 to 15. The stride of src counts rows of 16 elements, from bit 16, "
             "and that of dst counts elements, from bit 32."),
      setter(ChannelPara, "sets the stride between the rows that the fixpipe reads for nz2dn, from bit 48"),
      setter(ReluAlpha, "sets the slope of the fixpipe's leaky ReLU, as the bits of an f32"),
      setter(FixClipRelu, "sets the greatest value of the fixpipe's clipped ReLU, as the bits of an element of dst"),
  };
  // clang-format on
  for (const auto& [sizes, copies] :
       {std::pair(LoopSizeOutToUb, "from GM to UB"), std::pair(LoopSizeUbToOut, "from UB to GM"),
        std::pair(LoopSizeOutToL1, "from GM to L1")}) {
    rows.push_back(setter(sizes, fmt::format("sets the trips of the two loops around each copy {}", copies),
                          "config has the trips of loop 1 in its bits 0 to 20, and those of loop 2, the outer one, "
                          "from bit 21. Both start as 1."));
    for (const std::size_t loop : {1, 2}) {
      rows.push_back(
          setter(static_cast<MoveRegister>(index_of(sizes) + loop),
                 fmt::format("sets the strides of loop {} around each copy {}", loop, copies),
                 "Both count bytes. That in GM has the bits 0 to 39 of config, and the other starts at bit 40."));
    }
  }
  return rows;
}

}  // namespace ptosim::isa::machine::move_registers
