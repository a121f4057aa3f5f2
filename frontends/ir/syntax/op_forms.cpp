#include "frontends/ir/syntax/op_forms.hpp"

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

OpSet::OpSet(std::vector<OpForm> forms, std::string_view listing, bool has_llvm)
    : forms_(std::move(forms)), listing_(listing), has_llvm_(has_llvm) {
  for (OpForm& form : forms_) {
    form.items = words_of(form.syntax);
    form.has_effect = form.has_effect || !form.instructions.empty();
  }
  std::ranges::sort(forms_, {}, &OpForm::name);
}

const OpForm* OpSet::find(std::string_view name) const {
  const auto found =
      std::ranges::lower_bound(forms_, name, {}, [](const OpForm& f) -> std::string_view { return f.name; });
  return found != forms_.end() && found->name == name ? &*found : nullptr;
}

}  // namespace ptosim::ir
