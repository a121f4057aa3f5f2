#include "frontends/ir/spin.hpp"

#include <algorithm>
#include <set>

#include "frontends/ir/op_forms.hpp"

namespace ptosim::ir {
namespace {

constexpr std::string_view kLoad = "pto.load_scalar";

bool only_looks(const Op& op) {
  constexpr auto kHarmless = std::to_array<std::string_view>(
      {"scf.if", "scf.yield", "scf.condition", kLoad, "pto.comm.ttest", "pto.cmo.cacheinvalid", "pto.fence.barrier_all",
       "pto.barrier", "pto.addptr", "pto.make_tensor_view", "pto.partition_view", "pto.get_block_idx",
       "pto.get_block_num", "pto.get_subblock_idx", "pto.get_subblock_num"});
  const std::string& name = op.form->name;
  return name.starts_with("arith.") || name.starts_with("math.") || std::ranges::count(kHarmless, name) > 0;
}

bool regions_only_look(const Op& op) {
  return std::ranges::all_of(op.regions, [](const Region& region) {
    return region.size() == 1 && std::ranges::all_of(region.front().ops, [](const Op& inner) {
             return only_looks(inner) && regions_only_look(inner);
           });
  });
}

/// Adds the names that an op uses, in its regions too, and the loads among all those ops.
void add_sources(const Op& op, std::set<std::string>& names, std::vector<const Op*>& loads) {
  for (const Use& use : op.uses) names.insert(use.name.text);
  if (op.form->name == kLoad) loads.push_back(&op);
  for (const Region& region : op.regions) {
    for (const Op& inner : region.front().ops) add_sources(inner, names, loads);
  }
}

}  // namespace

Spin spin_of(const Op& loop) {
  Spin spin{regions_only_look(loop)};
  const Block& head = loop.regions.front().front();
  if (!spin.only_looks || head.ops.empty()) return spin;
  std::set<std::string> sources;
  for (const Use& use : head.ops.back().uses) {
    if (use.group == "condition") sources.insert(use.name.text);
  }
  const auto is_source = [&](const Name& name) { return sources.contains(name.text); };
  for (auto op = head.ops.rbegin(); op != head.ops.rend(); ++op) {
    if (std::ranges::any_of(op->results, is_source)) add_sources(*op, sources, spin.polls);
  }
  spin.ignores_trips = std::ranges::none_of(head.arguments, is_source);
  if (!spin.ignores_trips) spin.polls.clear();
  return spin;
}

}  // namespace ptosim::ir
