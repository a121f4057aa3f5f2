#include "frontends/cpp/intrinsics/intrinsic.hpp"

#include <map>

namespace ptosim::cpp {
namespace {

const Intrinsic* find_intrinsic(std::string_view name) {
  static const std::map<std::string_view, Intrinsic> table = [] {
    std::map<std::string_view, Intrinsic> rows;
    for (const auto family : {comm_intrinsics, control_intrinsics, fifo_intrinsics, raw_intrinsics, tile_intrinsics}) {
      for (const Intrinsic& row : family()) rows.emplace(row.name, row);
    }
    return rows;
  }();
  const auto found = table.find(name);
  return found != table.end() ? &found->second : nullptr;
}

}  // namespace

uint64_t call_intrinsic(Execution& execution, const char* name, std::span<const abi::Arg> args) {
  execution.pointers.finish_store();
  execution.arrive(name);
  const Intrinsic*& intrinsic = execution.place->intrinsic;
  if (intrinsic == nullptr) intrinsic = find_intrinsic(name);
  if (intrinsic == nullptr) throw isa::invalid("ptosim lacks this intrinsic");
  if (!intrinsic->only_looks) execution.pointers.note_progress();
  // An intrinsic that is no instruction must not let a loop run for ever.
  execution.count_call();
  Invocation call(execution, args);
  const uint64_t result = intrinsic->run(call);
  call.require_all_used();
  return result;
}

}  // namespace ptosim::cpp
