#include "frontends/ir/lowering/spin.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "frontends/ir/syntax/op_forms.hpp"

namespace ptosim::ir {
namespace {

bool is_load(const Op& op) {
  return op.form->name == "pto.load_scalar" || op.form->name == "pto.load" || op.form->name == "pto.ldg" ||
         op.form->name == "pto.ld_dev";
}

bool only_looks(const Op& op) {
  constexpr auto kHarmless = std::to_array<std::string_view>(
      {"scf.if", "scf.yield", "scf.condition", "pto.dcci", "pto.dsb", "pto.comm.ttest", "pto.cmo.cacheinvalid",
       "pto.fence.barrier_all", "pto.barrier", "pto.addptr", "pto.make_tensor_view", "pto.partition_view",
       "pto.get_block_idx", "pto.get_block_num", "pto.get_subblock_idx", "pto.get_subblock_num"});
  const std::string& name = op.form->name;
  return is_load(op) || name.starts_with("arith.") || name.starts_with("math.") ||
         std::ranges::count(kHarmless, name) > 0;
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
  if (is_load(op)) loads.push_back(&op);
  for (const Region& region : op.regions) {
    for (const Op& inner : region.front().ops) add_sources(inner, names, loads);
  }
}

/// Returns the positions of the block's arguments that these names are computed from, and adds the loads on the way to
/// `loads`.
std::vector<std::size_t> arguments_behind(const Block& block, std::set<std::string> names,
                                          std::vector<const Op*>& loads) {
  const auto is_source = [&](const Name& name) { return names.contains(name.text); };
  for (auto op = block.ops.rbegin(); op != block.ops.rend(); ++op) {
    if (std::ranges::any_of(op->results, is_source)) add_sources(*op, names, loads);
  }
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < block.arguments.size(); ++i) {
    if (is_source(block.arguments[i])) positions.push_back(i);
  }
  return positions;
}

}  // namespace

Spin spin_of(const Op& loop) {
  if (!regions_only_look(loop)) return {};
  const Block& head = loop.regions.front().front();
  const Block& body = loop.regions.back().front();
  if (head.ops.empty() || head.ops.back().uses.empty() || body.ops.empty()) return {};
  Spin spin{true};
  spin.deciding = arguments_behind(head, {head.ops.back().uses.front().name.text}, spin.polls);
  // The body may load what the next trip tests.
  const std::vector<Use>& yielded = body.ops.back().uses;
  std::set<std::string> tested;
  for (const std::size_t i : spin.deciding) tested.insert(i < yielded.size() ? yielded[i].name.text : "");
  if (arguments_behind(body, tested, spin.polls).empty()) return spin;
  spin.polls.clear();
  spin.deciding.resize(head.arguments.size());
  std::iota(spin.deciding.begin(), spin.deciding.end(), 0);
  return spin;
}

}  // namespace ptosim::ir
