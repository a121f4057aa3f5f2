#include <algorithm>

#include "isa/op.hpp"
#include "isa/ops/families.hpp"

namespace ptosim::isa {

std::span<const OpDef> all_ops() {
  static const std::vector<OpDef> table = [] {
    std::vector<OpDef> ops;
    for (const auto family : {broadcast_ops, convert_ops, elementwise_ops, matmul_ops, move_ops, reduce_ops}) {
      std::ranges::move(family(), std::back_inserter(ops));
    }
    std::ranges::sort(ops, {}, &OpDef::name);
    return ops;
  }();
  return table;
}

const OpDef* find_op(std::string_view name) {
  const std::span<const OpDef> ops = all_ops();
  const auto found = std::ranges::lower_bound(ops, name, {}, &OpDef::name);
  return found != ops.end() && found->name == name ? &*found : nullptr;
}

}  // namespace ptosim::isa
