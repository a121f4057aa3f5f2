#include "frontends/cpp/intrinsics/intrinsic.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "frontends/cpp/intrinsics/binding.hpp"
#include "isa/machine/table.hpp"
#include "isa/ops/table.hpp"
#include "pto/common/intrinsics.hpp"

namespace ptosim::cpp {
const Intrinsic* find_intrinsic(std::string_view name, std::span<const abi::Arg> args) {
  static const std::vector<Intrinsic> of_conv_tiles = convolution_intrinsics();
  const auto own = std::ranges::find(of_conv_tiles, name, &Intrinsic::name);
  if (own != of_conv_tiles.end() && std::ranges::count(args, abi::Arg::Kind::Conv, &abi::Arg::kind) > 0) return &*own;
  static const std::map<std::string_view, Intrinsic> table = [] {
    std::map<std::string_view, Intrinsic> rows;
    for (const auto family : {address_intrinsics, comm_intrinsics, control_intrinsics, fifo_intrinsics,
                              layout_intrinsics, move_intrinsics, vector_intrinsics}) {
      for (const Intrinsic& each : family()) rows.emplace(each.name, each);
    }
    // Any other intrinsic is the op of the same name, with the operands in that row's order.
#define PTOSIM_NAME(name) #name,
    for (const std::string_view each : {PTOSIM_EACH_INTRINSIC(PTOSIM_NAME)}) {
      std::string op(each);
      std::ranges::transform(op, op.begin(), [](char c) { return static_cast<char>(std::tolower(c)); });
      const std::span<const isa::OpDef> forms = isa::library_forms_of(op);
      if (!forms.empty()) rows.emplace(each, row(each, {{forms.front().name}}));
    }
    return rows;
  }();
  const auto found = table.find(name);
  return found != table.end() ? &found->second : nullptr;
}

bool has_effect(std::string_view function) {
  static const std::set<std::string_view> kSynchronising{"set_flag", "get_buf", "set_intra_block", "GetValue",
                                                         "SetValue"};
  static const std::set<std::string_view> kDescribing{"TASSIGN", "TRESHAPE", "TSUBVIEW", "TGET_SCALE_ADDR", "TPipe",
                                                      "trap",    "printf",   "is_cube",  "narrowed",        "widened"};
  if (kSynchronising.contains(function)) return true;
  if (const auto builtins = isa::scope::builtins_named(function); !builtins.empty()) {
    const isa::scope::Cost cost = builtins.front().row->cost;
    if (is_load(cost) || is_store(cost) || cost == isa::scope::Cost::MemBar) return true;
  }
  // Any other function whose name starts with get_, set_ or SET only reads or writes a register.
  if (kDescribing.contains(function) || function.starts_with("get_") || function.starts_with("set_") ||
      function.starts_with("SET"))
    return false;
  return !isa::machine::forms_of(function).empty() || find_intrinsic(function, {}) != nullptr ||
         find_intrinsic("comm::" + std::string(function), {}) != nullptr;
}

uint64_t call_intrinsic(Execution& execution, const char* name, std::span<const abi::Arg> args) {
  execution.pointers.finish_store();
  execution.locate_call(name);
  const Intrinsic*& intrinsic = execution.call_site->intrinsic;
  if (intrinsic == nullptr) intrinsic = find_intrinsic(name, args);
  if (intrinsic == nullptr) throw isa::lacks("this intrinsic");
  if (!intrinsic->only_looks) execution.pointers.note_progress();
  if (execution.scopes.is_open() && !intrinsic->only_looks && has_effect(name)) execution.scopes.require_closed();
  // Every call counts, so that a loop of intrinsics that issue nothing still meets the limit on iterations.
  execution.count_call();
  Invocation call(execution, args);
  const uint64_t result = intrinsic->run(call);
  call.require_all_used();
  return result;
}

}  // namespace ptosim::cpp
