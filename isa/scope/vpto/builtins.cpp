#include "isa/scope/vpto/builtins.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "isa/scope/arithmetic.hpp"
#include "isa/scope/vpto/table.hpp"

namespace ptosim::isa::scope {
namespace {

/// A builtin that does not take its row's results, and then its operands, under the row's name.
struct Spelling {
  std::string_view row;
  /// The names of the results and operands. `a/b` is both, and `=` marks the value of the call. `#` is a mode, `+` is
  /// POST_UPDATE, and the marks `*`, `@` and `!` stand for the kinds Strides, Address and Flushed.
  std::string_view arguments;
  std::string_view name;  // Empty if it is the row's.
};

// clang-format off
constexpr auto kSpellings = std::to_array<Spelling>({
    {"vlds",     "result source offset"},
    {"vlds",     "result updated_base/source offset # +"},
    {"vlds",     "result source @offset", "vld"},
    {"vldsx2",   "low high source offset #", "vlds"},
    {"vldsx2",   "low high updated_base/source offset # +", "vlds"},
    {"vldsx2",   "low high source @offset #", "vld"},
    {"vsts",     "value destination offset # mask"},
    {"vsts",     "value updated_base/destination offset # mask +"},
    {"vsts",     "value destination @offset # mask", "vst"},
    {"vstsx2",   "low high destination offset # mask", "vsts"},
    {"vstsx2",   "low high destination @offset # mask", "vst"},
    {"vsldb",    "result source *block_stride mask"},
    {"vsldb",    "result updated_base/source *block_stride mask +"},
    {"vsstb",    "value destination *block_stride mask"},
    {"vsstb",    "value updated_base/destination *block_stride mask +"},
    {"plds",     "result source offset"},
    {"plds",     "result updated_base/source offset # +"},
    {"plds",     "result source @offset", "pld"},
    {"pldi",     "result source offset"},
    {"pldi",     "result updated_base/source offset # +"},
    {"psts",     "value destination offset"},
    {"psts",     "value updated_base/destination offset # +"},
    {"psts",     "value destination @offset", "pst"},
    {"psti",     "value destination offset"},
    {"psti",     "value updated_base/destination offset # +"},
    {"vldas",    "result source"},
    {"vldas",    "result source @", "vlda"},
    {"vldus",    "result updated_align/align source"},
    {"vldus",    "result updated_align/align updated_base/source increment +"},
    {"vstus",    "align_out/align_in offset value base"},
    {"vstus",    "align_out/align_in offset value updated_base/base +"},
    {"vstur",    "align_out/align_in value base"},
    {"pstu",     "align_out/align_in value base_out/base"},
    {"vstas",    "!value destination offset"},
    {"vstas",    "!value updated_base/destination offset +"},
    {"vstas",    "!value destination @offset", "vsta"},
    {"vstar",    "!value destination"},
    {"sprsti",   "# destination offset"},
    {"sprsti",   "# updated_base/destination offset +"},
    {"sprsts",   "# destination offset"},
    {"sprsts",   "# updated_base/destination offset +"},
    {"vgatherb", "result source offsets mask"},
    {"vgatherb", "result source offsets"},
    {"vaddc",    "carry result lhs rhs mask"},
    {"vsubc",    "carry result lhs rhs mask"},
    {"vaddcs",   "carry result lhs rhs carry_in mask"},
    {"vsubcs",   "carry result lhs rhs carry_in mask"},
    {"vmula",    "result/acc lhs rhs mask"},
    {"vmadd",    "result/acc lhs rhs mask"},
    {"vaxpy",    "result/src1 src0 alpha mask"},
    {"vtrc",     "result input # mask"},
    {"vcvt",     "result input mask"},
    {"vcvt",     "result input mask", "vcvt_f162s4"},
    {"vcvt",     "result input mask", "vcvt_s162s4"},
    {"vcvt",     "result input mask", "vcvt_s42f16"},
    {"vcvt",     "result input mask", "vcvt_s42bf16"},
    {"vcvt",     "result input mask", "vcvt_s42s16"},
    {"vusqz",    "result/src mask"},
    {"vsunpack", "result src part", "vunpack"},  // An unsigned source makes it a vzunpack.
    {"dhistv2",  "result/acc source mask bin"},
    {"chistv2",  "result/acc source mask bin"},
    {"vbitcast", "result input", "vmov"},
    {"pbitcast", "result input", "pmov"},
    {"plt_b8",   "=result scalar_out/scalar +"},
    {"plt_b16",  "=result scalar_out/scalar +"},
    {"plt_b32",  "=result scalar_out/scalar +"},
});
// clang-format on

int8_t position_of(std::string_view name, const std::vector<Parameter>& parameters) {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  return found == parameters.end() ? Builtin::kNone : static_cast<int8_t>(found - parameters.begin());
}

Builtin::Argument argument_of(std::string_view word, const Row& row) {
  // The marks are in the order of the kinds.
  const std::size_t mark = std::string_view("=#+*@!").find(word.front());
  if (mark != std::string_view::npos) word.remove_prefix(1);
  const std::string_view operand = word.substr(word.find('/') + 1);
  return {operand, static_cast<Builtin::Argument::Kind>(mark == std::string_view::npos ? 0 : mark),
          position_of(word.substr(0, word.find('/')), row.results), position_of(operand, row.operands)};
}

Builtin spelled(const Spelling& spelling) {
  Builtin builtin{.name = std::string(spelling.name.empty() ? spelling.row : spelling.name),
                  .row = find_row(spelling.row),
                  .returns_first = spelling.arguments.starts_with('=')};
  for (std::string_view rest = spelling.arguments; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    builtin.arguments.push_back(argument_of(word, *builtin.row));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  return builtin;
}

Builtin in_order_of(const Row& row) {
  Builtin builtin{row.name, &row};
  for (const std::vector<Parameter>* list : {&row.results, &row.operands}) {
    for (const Parameter& parameter : *list) builtin.arguments.push_back(argument_of(parameter.name, row));
  }
  // A builtin that makes a mask from no register returns it.
  builtin.returns_first =
      !row.results.empty() && row.results.front().shape == Parameter::Shape::AnyMask &&
      std::ranges::all_of(row.operands, [](const Parameter& each) { return each.shape == Parameter::Shape::Integer; });
  return builtin;
}

std::string_view name_of_builtin(const Builtin& builtin) { return builtin.name; }

}  // namespace

std::span<const Builtin> all_builtins() {
  constexpr auto kUnspelled =
      std::to_array<std::string_view>({"init_align", "uvld", "vzunpack", kScalarLoadRow, kScalarStoreRow});
  static const std::vector<Builtin> table = [&] {
    std::vector<Builtin> builtins;
    std::ranges::transform(kSpellings, std::back_inserter(builtins), spelled);
    for (const Row& row : all_rows()) {
      if (std::ranges::count(kSpellings, row.name, &Spelling::row) + std::ranges::count(kUnspelled, row.name) > 0)
        continue;
      if (row.name != "vcmp" && row.name != "vcmps") {
        builtins.push_back(in_order_of(row));
        continue;
      }
      for (const std::string_view comparison : kNames<Comparison>) {
        Builtin& builtin = builtins.emplace_back(in_order_of(row));
        builtin.name += fmt::format("_{}", comparison);
        builtin.mode = comparison;
      }
    }
    std::ranges::stable_sort(builtins, {}, name_of_builtin);
    return builtins;
  }();
  return table;
}

std::span<const Builtin> builtins_named(std::string_view name) {
  const std::span<const Builtin> all = all_builtins();
  return {std::ranges::lower_bound(all, name, {}, name_of_builtin),
          std::ranges::upper_bound(all, name, {}, name_of_builtin)};
}

}  // namespace ptosim::isa::scope
