// The VMI ops that make masks, and the logic on masks.
#include "isa/scope/vmi/masks.hpp"

#include <charconv>
#include <functional>

namespace ptosim::isa::scope::vmi::masks {
namespace {

// The positions in Form::modes.
constexpr std::size_t kGroupLanes = 0;
constexpr std::size_t kActiveLanes = 1;

int32_t words_of(const Type& type) { return static_cast<int32_t>(ceil_div(type.lanes, 64)); }

void fill_groups(const Call& call, int64_t active) {
  const Type& type = call.form.results.front();
  const int32_t size = call.form.modes[kGroupLanes];
  if (size == type.lanes || active >= size)
    return fill_mask(call.results[0], type, 0, active >= size ? type.lanes : active);
  fill_mask(call.results[0], type, 0, 0);
  for (int32_t first = 0; first < type.lanes; first += size) {
    for (int32_t i = 0; i < active; ++i) set_bit(call.results[0], first + i);
  }
}

void counts_lanes(Binding& binding) {
  require_groups_divide(binding.result(), binding.groups());
  binding.form.modes[kGroupLanes] = binding.result().lanes / binding.groups();
  binding.form.compute = [](const Call& call) { fill_groups(call, call.scalars[0]); };
}

void counts_down(Binding& binding) {
  counts_lanes(binding);
  binding.form.advance = [](const Form& form, Scalars& scalars) {
    return std::max<int64_t>(scalars[0] - form.results.front().lanes, 0);
  };
}

void has_fixed_lanes(Binding& binding, int32_t active) {
  counts_lanes(binding);
  binding.form.modes[kActiveLanes] = active;
  binding.form.compute = [](const Call& call) { fill_groups(call, call.form.modes[kActiveLanes]); };
}

void has_all_lanes(Binding& binding) {
  binding.signature.numbers.clear();  // Groups make no difference to it.
  has_fixed_lanes(binding, binding.result().lanes);
}

void has_leading_lanes(Binding& binding) {
  constexpr std::string_view kPrefix = "PAT_VL";
  const std::string_view pattern = binding.word("pattern");
  const std::string_view digits = pattern.substr(pattern.starts_with(kPrefix) ? kPrefix.size() : pattern.size());
  int32_t active = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), active);
  if (error != std::errc() || end != digits.end() || active < 1 || active > binding.result().lanes)
    throw invalid("pattern = {} is not supported; expected PAT_VL1 to PAT_VL{}", pattern, binding.result().lanes);
  has_fixed_lanes(binding, active);
}

void has_listed_lanes(Binding& binding) {
  binding.form.table.assign(binding.signature.list.begin(), binding.signature.list.end());
  binding.form.compute = [](const Call& call) {
    fill_mask(call.results[0], call.form.results.front(), 0, 0);
    for (std::size_t i = 0; i < call.form.table.size(); ++i) {
      if (call.form.table[i] != 0) set_bit(call.results[0], static_cast<int64_t>(i));
    }
  };
}

void groups_fill_result(const Binding& binding) {
  require_lanes(binding.result(), int64_t{binding.groups()} * binding.signature.numbers.at("group_size"));
}

void concrete_result_has_layout(const Binding& binding) {
  const Value& result = binding.result();
  require(result.granularity == 0 || result.layout.has_value(), result, "pred, or else a layout");
}

template <typename Apply>
void combine_words(const Call& call) {
  const std::byte* second = call.sources[call.form.sources.size() - 1];
  for (int32_t i = 0; i < words_of(call.form.results.front()); ++i)
    set_lane(call.results[0], i, Apply{}(lane_at<uint64_t>(call.sources[0], i), lane_at<uint64_t>(second, i)));
}

template <Function Applied>
Row logic(std::string_view name, std::string_view summary) {
  return {.name = name,
          .summary = summary,
          .results = {mask("result")},
          .operands = Applied == Function::Not ? std::vector{mask("source")} : std::vector{mask("lhs"), mask("rhs")},
          .rules = {same_masks},
          .bind = [](Binding& binding) { compute_logic(binding.form, Applied); }};
}

Row maker(Row row) {
  if (row.results.empty()) row.results = {mask("result")};
  row.cost = Cost::Predicate;
  return row;
}

}  // namespace

void compute_logic(Form& form, Function function) {
  using Complement = decltype([](uint64_t word, uint64_t /*same*/) { return ~word; });
  form.compute = function == Function::And   ? combine_words<std::bit_and<>>
                 : function == Function::Or  ? combine_words<std::bit_or<>>
                 : function == Function::Xor ? combine_words<std::bit_xor<>>
                                             : combine_words<Complement>;
  form.cost = Cost::Predicate;
  form.flow = Flow::Lanewise;
}

std::vector<Row> rows() {
  using enum Setting::Kind;
  // clang-format off
  return {
      maker({.name = "create_mask", .summary = "a mask whose first active_lanes lanes are active",
             .operands = {index("active_lanes")}, .bind = counts_lanes, .is_covered = true}),
      maker({.name = "create_group_mask", .summary = "a mask in which the first lanes of each group are active",
             .operands = {index("active_elems_per_group")}, .settings = {num_groups(), number("group_size").required()},
             .rules = {groups_fill_result}, .bind = counts_lanes, .is_covered = true}),
      maker({.name = "pset", .summary = "a mask whose lanes are all active",
             .settings = {{"pattern", LeadingWord, {"PAT_ALL"}, true}, number("group")},
             .rules = {concrete_result_has_layout}, .bind = has_all_lanes, .is_covered = true}),
      maker({.name = "pge", .summary = "a mask in which the first n lanes of each group are active, for PAT_VLn",
             .settings = {{"pattern", LeadingWord, {}, true}, number("group")},
             .rules = {concrete_result_has_layout}, .bind = has_leading_lanes}),
      maker({.name = "plt", .summary = "a mask of the first lanes of those that remain, and how many remain after them",
             .results = {mask("result"), {"scalar_out", Shape::I32}}, .operands = {{"scalar", Shape::I32}},
             .rules = {concrete_result_has_layout}, .bind = counts_down}),
      maker({.name = "constant_mask", .summary = "a mask with the lanes that its value lists",
             .settings = {{"value", Dense, {}, true}}, .bind = has_listed_lanes, .is_covered = true}),
      logic<Function::And>("mask_and", "the lanes that are active in both masks"),
      logic<Function::Or>("mask_or", "the lanes that are active in either mask"),
      logic<Function::Xor>("mask_xor", "the lanes that are active in just one of two masks"),
      logic<Function::Not>("mask_not", "the lanes that are inactive in a mask"),
  };
  // clang-format on
}

}  // namespace ptosim::isa::scope::vmi::masks
