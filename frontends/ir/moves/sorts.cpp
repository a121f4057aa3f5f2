// The sort and the merge, which work from UB to UB and so stand outside vector scopes.
#include "frontends/ir/moves/builtin.hpp"
#include "frontends/ir/moves/forms.hpp"

namespace ptosim::ir::moves {
namespace {

constexpr std::size_t kLists = 4;

void require_outside_scope(Lowering& lowering) {
  if (lowering.vector_scope() != nullptr) lowering.fail("it cannot stand inside a vector scope");
}

void sort_runs(Lowering& lowering) {
  require_outside_scope(lowering);
  if (size_of(elements_of(lowering, "indices")) != size_of(isa::DType::U32))
    lowering.fail("the indices must have 32 bits");
  lowering.emit([arguments = Inputs(lowering, any("dst"), any("src"), any("indices"),
                                    Demand("repeat_times", Demand::Kind::Index)),
                 sort = Builtin(lowering, "vbitsort", 4, {"dst", "src", "indices"}, elements_of(lowering, "src"))](
                    Frame& frame) { sort(frame, arguments(frame)); });
}

void merge_lists(Lowering& lowering) {
  require_outside_scope(lowering);
  const Value dst = lowering.operand("dst", {Type::Kind::Pointer});
  const std::vector<Value> lists = lowering.operands("lists", {Type::Kind::Pointer});
  for (const Value& list : lists) {
    if (!list.type.matches(dst.type))
      lowering.fail(
          fmt::format("{} is {}, but dst is {}", list.name.text, list.type.to_string(), dst.type.to_string()));
  }
  lowering.emit([inputs = Inputs(lowering, any("dst"), "count", "config"), slots = slots_of(lists),
                 merge = Builtin(lowering, "vmrgsort4", 4, {"dst"})](Frame& frame) {
    const auto [to, lengths, config] = inputs(frame);
    Builtin listed = merge;
    for (std::size_t i = 0; i < kLists; ++i) {
      const int64_t address = frame.get<isa::Pointer>(slots[i]).offset_bytes;
      listed.prototype().listed[i] = static_cast<int32_t>(std::clamp<int64_t>(address, INT32_MIN, INT32_MAX));
    }
    listed(frame, {to, 0, lengths, config});
  });
}

void read_merged_counts(Lowering& lowering) {
  const Type count = Type::of(isa::DType::I16);
  const std::vector<Type>& types = lowering.op().result_types;
  if (types.size() != kLists || !std::ranges::all_of(types, [&](const Type& type) { return type.matches(count); }))
    lowering.fail("it has four results of i16");
  std::array<int, kLists> results{};
  for (int& slot : results) slot = lowering.define_result(count);
  lowering.emit([results, read = Builtin(lowering, "get_vms4_sr", 0)](Frame& frame) {
    const auto word = static_cast<uint64_t>(read(frame));
    for (std::size_t i = 0; i < kLists; ++i) frame.slots[results[i]] = int64_t{static_cast<int16_t>(word >> 16 * i)};
  });
}

}  // namespace

std::vector<OpForm> sort_forms() {
  using isa::kEveryArch;
  return {
      {"pto.vbitsort",
       "sorts each 32 values, with their indices, into records",
       "%dst , %src , %indices , %repeat_times {} : !%",
       sort_runs,
       kEveryArch,
       {isa::Pipe::V}},
      {"pto.vmrgsort4",
       "merges two to four sorted lists of records",
       "%dst , %lists , %lists , %lists , %lists , %count , %config {} : !%",
       merge_lists,
       kEveryArch,
       {isa::Pipe::V}},
      {"pto.get_vms4_sr", "how many records vmrgsort4 took from each list", "{} : !,", read_merged_counts},
  };
}

}  // namespace ptosim::ir::moves
