#include <algorithm>

#include "isa/op.hpp"
#include "isa/ops/families.hpp"

namespace ptosim::isa {

std::span<const OpDef> all_ops() {
  static const std::vector<OpDef> table = [] {
    std::vector<OpDef> ops;
    for (const auto family :
         {arithmetic_ops, bitwise_ops,  broadcast_ops, compare_ops, convert_ops,        convolution_ops, fused_ops,
          gather_ops,     generate_ops, gm_gather_ops, matmul_ops,  move_ops,           partial_ops,     quantise_ops,
          rearrange_ops,  reduce_ops,   scalar_ops,    sort_ops,    transcendental_ops, transfer_ops}) {
      std::ranges::move(family(), std::back_inserter(ops));
    }
    std::ranges::stable_sort(ops, {}, [](const OpDef& op) { return std::pair(op.name, is_library_only(op)); });
    return ops;
  }();
  return table;
}

std::span<const OpDef> library_forms_of(std::string_view name) {
  const std::span<const OpDef> ops = all_ops();
  return {std::ranges::lower_bound(ops, name, {}, &OpDef::name), std::ranges::upper_bound(ops, name, {}, &OpDef::name)};
}

std::span<const OpDef> forms_of(std::string_view name) {
  const std::span<const OpDef> forms = library_forms_of(name);
  return {forms.begin(), std::ranges::find_if(forms, is_library_only)};
}

const OpDef* find_op(std::string_view name) {
  const std::span<const OpDef> forms = forms_of(name);
  return forms.empty() ? nullptr : &forms.front();
}

}  // namespace ptosim::isa
