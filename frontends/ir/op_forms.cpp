#include "frontends/ir/op_forms.hpp"

#include <algorithm>

namespace ptosim::ir {

std::span<const OpForm> all_forms() {
  static const std::vector<OpForm> table = [] {
    std::vector<OpForm> forms;
    for (const auto family :
         {arith_forms, control_forms, descriptor_forms, fifo_forms, instruction_forms, sync_forms}) {
      std::ranges::move(family(), std::back_inserter(forms));
    }
    for (OpForm& form : forms) {
      for (std::string_view rest = form.syntax; !rest.empty();) {
        form.items.push_back(rest.substr(0, rest.find(' ')));
        rest.remove_prefix(std::min(form.items.back().size() + 1, rest.size()));
      }
    }
    std::ranges::sort(forms, {}, &OpForm::name);
    return forms;
  }();
  return table;
}

const OpForm* find_form(std::string_view name) {
  const std::span<const OpForm> forms = all_forms();
  const auto found =
      std::ranges::lower_bound(forms, name, {}, [](const OpForm& f) -> std::string_view { return f.name; });
  return found != forms.end() && found->name == name ? &*found : nullptr;
}

}  // namespace ptosim::ir
