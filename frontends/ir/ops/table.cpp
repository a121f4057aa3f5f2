#include "frontends/ir/ops/table.hpp"

#include <algorithm>

#include "frontends/ir/simt/forms.hpp"
#include "frontends/ir/vmi/forms.hpp"

#include "frontends/ir/moves/forms.hpp"

namespace ptosim::ir {

const OpSet& pto_ops() {
  static const OpSet ops = [] {
    std::vector<OpForm> forms;
    for (const auto family : {comm_forms, cross_core_forms, fifo_transfer_forms, sync_forms})
      std::ranges::move(family(), std::back_inserter(forms));
    for (OpForm& form : forms) form.has_effect = true;
    for (const auto family :
         {arith_forms, branch_forms, control_forms, core_query_forms, debug_forms, fifo_open_forms, instruction_forms,
          local_forms, machine_forms, math_forms, memref_forms, pointer_forms, register_forms, tile_forms}) {
      std::ranges::move(family(), std::back_inserter(forms));
    }
    std::ranges::move(vmi::forms(), std::back_inserter(forms));
    std::ranges::move(moves::forms(), std::back_inserter(forms));
    for (const auto family : {llvm_forms, simt_launch_forms, simt_memory_forms, simt_value_forms})
      std::ranges::move(family(), std::back_inserter(forms));
    return OpSet(std::move(forms), "'ptosim ops' lists the PTO ops", false);
  }();
  return ops;
}

}  // namespace ptosim::ir
