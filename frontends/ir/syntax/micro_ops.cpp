#include "frontends/ir/syntax/micro_ops.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontends/ir/syntax/op_forms.hpp"

namespace ptosim::ir {

std::optional<std::string> describe_micro_op(std::string_view name) {
  // The prefixes of VPTO's op names. Any name that starts with v counts too.
  static const std::vector<std::string_view> stems = words_of(
      "absf align atomic ceil chistv2 convert copy_ cos create_ dcci dhistv2 dsb exp floor fma fmin get_clock get_ctrl "
      "get_lane "
      "get_tid get_vms4 get_block_dim get_block_idx_ get_grid get_veccore init_align keep ld load log mad mask mem_bar "
      "mte_ mul pand pbitcast pdintlv pge pintlv pld plt pnot por pow ppack "
      "prmt psel pset pst punpack pxor raw_ redux resume rint round sbitset set_atomic set_ctrl set_loop set_mov "
      "shuffle simt sin spr sqrt st syncthreads "
      "tensor_view_addr threadfence uvld");
  if (!name.starts_with("pto.")) return std::nullopt;
  const std::string_view rest = name.substr(4);
  if (!rest.starts_with('v') &&
      std::ranges::none_of(stems, [&](std::string_view stem) { return rest.starts_with(stem); }))
    return std::nullopt;
  return fmt::format("{} is no part of the tile-level IR that ptosim runs; it looks like {} micro-op code", name,
                     rest.starts_with("vmi") ? "VMI" : "VPTO");
}

}  // namespace ptosim::ir
