#include "isa/ops/table.hpp"

#include <algorithm>

#include "isa/ops/families.hpp"

namespace ptosim::isa {

std::span<const OpDef> all_ops() {
  static const std::vector<OpDef> table = [] {
    std::vector<OpDef> ops;
    for (const auto family :
         {arithmetic_ops::rows, bitwise_ops::rows,     broadcast_ops::rows,      compare_ops::rows,
          convert_ops::rows,    convolution_ops::rows, fused_ops::rows,          gather_ops::rows,
          generate_ops::rows,   gm_gather_ops::rows,   matmul_ops::rows,         move_ops::rows,
          partial_ops::rows,    quantise_ops::rows,    rearrange_ops::rows,      reduce_ops::rows,
          scalar_ops::rows,     sort_ops::rows,        transcendental_ops::rows, transfer_ops::rows}) {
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
