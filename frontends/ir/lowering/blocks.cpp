// Lowers regions of several basic blocks, and the branches that join them.
#include <algorithm>
#include <utility>

#include "frontends/ir/lowering/lowering.hpp"

namespace ptosim::ir {
namespace {

// Finding the dominators takes time that grows with the square of the number of blocks.
constexpr std::size_t kMaxBlocks = 4096;

/// For each block, the blocks that it leads to.
using Edges = std::vector<std::vector<std::size_t>>;

/// Returns the blocks that the first block reaches. Each comes before its successors, except along the back edges of
/// loops.
std::vector<std::size_t> reverse_postorder(const Edges& successors) {
  std::vector<std::size_t> order;
  std::vector<bool> seen(successors.size());
  seen[0] = true;
  for (std::vector<std::pair<std::size_t, std::size_t>> path{{0, 0}}; !path.empty();) {
    auto& [block, next] = path.back();
    if (next == successors[block].size()) {
      order.push_back(block);
      path.pop_back();
    } else if (const std::size_t target = successors[block][next++]; !seen[target]) {
      seen[target] = true;
      path.emplace_back(target, 0);
    }
  }
  std::ranges::reverse(order);
  return order;
}

/// Returns, for each block, the blocks that it immediately dominates. The method is Cooper, Harvey and Kennedy's.
Edges dominator_tree(const Edges& successors) {
  const std::vector<std::size_t> order = reverse_postorder(successors);
  const std::size_t none = successors.size();
  std::vector<std::size_t> rank(none);
  for (std::size_t i = 0; i < order.size(); ++i) rank[order[i]] = i;
  std::vector<std::size_t> dominator(none, none);
  dominator[0] = 0;
  for (bool changed = true; std::exchange(changed, false);) {
    for (const std::size_t block : order) {
      for (const std::size_t target : successors[block]) {
        std::size_t a = block;
        for (std::size_t b = dominator[target]; b != none && a != b;) {
          std::size_t& later = rank[a] > rank[b] ? a : b;
          later = dominator[later];
        }
        changed = std::exchange(dominator[target], a) != a || changed;
      }
    }
  }
  Edges children(none);
  for (const std::size_t block : std::span(order).subspan(1)) children[dominator[block]].push_back(block);
  return children;
}

}  // namespace

LoweredRegion FunctionBuilder::lower_graph(const Region& region, const std::vector<Value>& arguments,
                                           const sim::SourceOp* parent, std::string_view terminator) {
  if (region.size() > kMaxBlocks)
    fail(region.front().label.position, fmt::format("a region has at most {} blocks", kMaxBlocks));
  const auto new_value = [&](const Type& type) {
    return Value{.slot = function_.slot_count++, .type = type, .may_hold_read = file_.reads_scalars};
  };
  for (std::size_t i = 1; i < region.size(); ++i) {
    const Name& label = region[i].label;
    const auto [entry, is_new] = blocks_.try_emplace(label.text, i, std::vector<Value>());
    if (!is_new) fail(label.position, fmt::format("{} is defined twice", label.text));
    std::ranges::transform(region[i].argument_types, std::back_inserter(entry->second.second), new_value);
  }
  Edges successors(region.size());
  for (std::size_t i = 0; i < region.size(); ++i) {
    if (region[i].ops.empty()) fail(region[i].label.position, "a block must end in a branch or a return");
    for (const Name& label : region[i].ops.back().successors) {
      if (const auto found = blocks_.find(label.text); found != blocks_.end())
        successors[i].push_back(found->second.first);
    }
  }

  // A block sees the names of the blocks that dominate it. An unreachable block is left out.
  const Edges children = dominator_tree(successors);
  std::vector<std::vector<Statement>> bodies(region.size());
  std::optional<std::vector<Value>> results;
  const int first_number = static_cast<int>(file_.program.blocks.size());
  const sim::SourceOp* site =
      &new_site({.location = file_.syntax.locate(region.front().label.position), .op = "cf.br", .parent = parent});
  for (std::vector<std::pair<std::size_t, std::size_t>> pending{{0, defined_.size()}}; !pending.empty();) {
    const auto [i, names] = pending.back();
    pending.pop_back();
    forget_names_after(names);
    const std::size_t number = file_.program.blocks.size();
    LoweredRegion block =
        lower_block(region[i], i == 0 ? arguments : blocks_.at(region[i].label.text).second, parent, terminator);
    bodies[i] = std::move(block.statements);
    // No block encloses a function's body, so its first block counts as enclosing the others.
    if (i != 0 && !block_) file_.program.blocks[number].outer = first_number;
    for (auto child = children[i].rbegin(); child != children[i].rend(); ++child)
      pending.emplace_back(*child, defined_.size());
    if (!region[i].ops.back().successors.empty()) continue;
    if (!results) {
      results.emplace();
      for (const Value& value : block.yielded) results->push_back(new_value(value.type));
    }
    if (!std::ranges::equal(block.yielded, *results, &Type::matches, &Value::type, &Value::type)) {
      fail(region[i].ops.back().position, "this yields other types than the region's other exits");
    }
    for (std::size_t j = 0; j < results->size(); ++j) (*results)[j].arguments |= block.yielded[j].arguments;
    bodies[i].push_back({site, [targets = slots_of(*results), sources = slots_of(block.yielded)](Frame& frame) {
                           frame.assign(targets, sources);
                         }});
  }

  const auto run = [bodies = std::move(bodies)](Frame& frame) {
    for (std::optional<std::size_t> block = 0; block; block = std::exchange(frame.next_block, std::nullopt))
      execute(bodies[*block], frame);
  };
  return {{{site, run}}, results.value_or(std::vector<Value>())};
}

std::function<void(Frame&)> Lowering::jump_to(std::size_t successor) {
  traits().has_jumps = true;
  const Name& label = op_.successors[successor];
  const auto found = builder_.blocks_.find(label.text);
  if (found == builder_.blocks_.end())
    fail(label.position, fmt::format("{} is not a later block of this region", label.text));
  auto& [block, parameters] = found->second;
  if (passed_.empty()) {
    passed_.resize(op_.successors.size());
    for (const Use& use : op_.uses) {
      if (use.group == kSuccessorGroup) passed_.at(use.successor).push_back(builder_.scope_.at(use.name.text));
    }
  }
  const std::vector<Value>& values = passed_[successor];
  if (!std::ranges::equal(values, parameters, &Type::matches, &Value::type, &Value::type)) {
    fail(label.position, fmt::format("the values do not match the arguments of {}", label.text));
  }
  for (std::size_t i = 0; i < values.size(); ++i) parameters[i].arguments |= values[i].arguments;
  return [block = block, targets = slots_of(parameters), sources = slots_of(values)](Frame& frame) {
    frame.runner.count_trip(0, frame.origin);
    frame.runner.yield();
    frame.assign(targets, sources);
    frame.next_block = block;
  };
}

}  // namespace ptosim::ir
