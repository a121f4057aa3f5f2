#include "frontends/ir/moves/forms.hpp"

#include <algorithm>

namespace ptosim::ir::moves {

std::vector<OpForm> forms() {
  std::vector<OpForm> all;
  for (const auto family : {accumulator_store_forms, burst_forms, cube_load_forms, product_forms, sort_forms})
    std::ranges::move(family(), std::back_inserter(all));
  for (OpForm& form : all) form.has_effect = true;
  std::ranges::move(raw_forms(), std::back_inserter(all));
  return all;
}

}  // namespace ptosim::ir::moves
