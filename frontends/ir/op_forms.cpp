#include "frontends/ir/op_forms.hpp"

#include <algorithm>

namespace ptosim::ir {

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    words.push_back(text.substr(0, text.find(' ')));
    text.remove_prefix(std::min(words.back().size() + 1, text.size()));
  }
  return words;
}

std::span<const OpForm> all_forms() {
  static const std::vector<OpForm> table = [] {
    std::vector<OpForm> forms;
    for (const auto family : {comm_forms, cross_core_forms, fifo_transfer_forms, sync_forms})
      std::ranges::move(family(), std::back_inserter(forms));
    for (OpForm& form : forms) form.has_effect = true;
    for (const auto family : {arith_forms, branch_forms, control_forms, core_query_forms, debug_forms, fifo_open_forms,
                              instruction_forms, local_forms, math_forms, pointer_forms, tile_forms}) {
      std::ranges::move(family(), std::back_inserter(forms));
    }
    for (OpForm& form : forms) {
      form.items = words_of(form.syntax);
      form.has_effect = form.has_effect || !form.instructions.empty();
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
