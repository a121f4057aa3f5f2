#include "frontends/nvvm/block.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace ptosim::nvvm {
namespace {

void zeros(int64_t /*offset_bytes*/, std::span<std::byte> bytes) { std::ranges::fill(bytes, std::byte()); }

void add_variables(const Program& program, Block& block, std::deque<sim::Buffer>& storage) {
  // All shared arrays without a size start at one address.
  std::optional<isa::Pointer> dynamic;
  for (const Program::Variable& variable : program.variables) {
    const bool is_dynamic = variable.is_shared && variable.size_bytes == 0;
    const int64_t bytes = is_dynamic ? kMaxSharedBytes : variable.size_bytes;
    sim::Buffer& buffer = storage.emplace_back(variable.name, isa::DType::U8, bytes, zeros);
    const isa::Pointer start = block.memory.add(variable.name, buffer, bytes, variable.is_shared);
    if (is_dynamic && !dynamic) dynamic = start;
    block.variables.push_back(is_dynamic ? dynamic.value_or(start) : start);
  }
}

std::vector<ir::Slot> add_arguments(const Program& program, const Launch& launch, std::vector<sim::Buffer>& buffers,
                                    Block& block) {
  std::vector<ir::Slot> arguments = launch.arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    auto* pointer = std::get_if<isa::Pointer>(&arguments[i]);
    if (pointer == nullptr) continue;
    sim::Buffer& buffer = buffers[pointer->buffer];
    const bool is_shared = program.signatures[launch.function].points_to_shared[i];
    *pointer = block.memory.add("%" + program.code.functions[launch.function].parameters[i].name, buffer,
                                std::min(buffer.limit_bytes(), is_shared ? kMaxSharedBytes : INT64_MAX), is_shared);
  }
  return arguments;
}

/// Appends the findings of `more` that `findings` does not have yet.
void add_new(std::vector<sim::Finding>& findings, const std::vector<sim::Finding>& more) {
  // The two sides of a race may come in either order.
  const auto key_of = [](const sim::Finding& finding) {
    return std::pair(finding.kind, std::set(finding.locations.begin(), finding.locations.end()));
  };
  std::set<std::pair<sim::FindingKind, std::set<sim::Location>>> known;
  for (const sim::Finding& finding : findings) known.insert(key_of(finding));
  std::ranges::copy_if(more, std::back_inserter(findings),
                       [&](const sim::Finding& each) { return !known.contains(key_of(each)); });
}

Outcome run(const Program& program, const Launch& launch, std::vector<sim::Buffer>& buffers, Mbarriers::Tests tests) {
  const ir::Function& function = program.code.functions[launch.function];
  const sim::Limits& limits = program.code.limits;
  std::deque<sim::Buffer> storage;
  Block block(launch, limits, tests);
  if (int64_t{function.slot_count} * block.threads.count() > limits.ops) {
    throw sim::Error(sim::FindingKind::InvalidInput, function.site->location,
                     fmt::format("{} threads with {} values each have more than {}; {}", block.threads.count(),
                                 function.slot_count, limits.ops, how_to_raise(limits, &sim::Limits::ops)));
  }
  add_variables(program, block, storage);
  const std::vector<ir::Slot> arguments = add_arguments(program, launch, buffers, block);

  Outcome outcome;
  std::optional<sim::Finding> last;
  try {
    block.threads.run(block, [&](Thread& thread) {
      function.run(thread, arguments);
      block.warps.leave(thread);
    });
    block.mbarriers.finish();
    outcome.completed = true;
  } catch (const sim::Error& error) {
    last = error.finding();
  }
  outcome.only_if_strict = block.findings.strict.sorted();
  if (launch.strict) {
    for (const sim::Finding& finding : std::exchange(outcome.only_if_strict, {}))
      block.findings.certain.add(finding, finding.count);
  }
  outcome.findings = block.findings.certain.sorted();
  std::ranges::move(block.memory.races(), std::back_inserter(outcome.findings));
  std::ranges::stable_sort(outcome.findings, {}, [](const sim::Finding& each) { return each.locations.front(); });
  if (last) outcome.findings.push_back(*last);
  outcome.instructions = block.threads.instructions();
  outcome.entered_blocks = block.threads.entered_blocks();
  outcome.has_failed_a_test = block.mbarriers.has_failed_a_test();
  return outcome;
}

}  // namespace

Block::Block(const Launch& launch, const sim::Limits& limits, Mbarriers::Tests tests)
    : shape(launch.shape),
      threads(threads_in(shape), limits),
      warps(threads, !launch.strict),
      mbarriers(threads, memory, findings, threads.count() + CtaBarriers::kCount, tests) {}

Outcome check(const Program& program, const Launch& launch, std::vector<sim::Buffer>& buffers) {
  Outcome early = run(program, launch, buffers, Mbarriers::Tests::Early);
  if (!early.completed || !early.has_failed_a_test) return early;
  for (sim::Buffer& buffer : buffers) buffer.rewind();
  const Outcome late = run(program, launch, buffers, Mbarriers::Tests::Late);
  add_new(early.findings, late.findings);
  add_new(early.only_if_strict, late.only_if_strict);
  early.completed = late.completed;
  early.entered_blocks.resize(std::max(early.entered_blocks.size(), late.entered_blocks.size()));
  for (std::size_t i = 0; i < late.entered_blocks.size(); ++i) {
    if (late.entered_blocks[i]) early.entered_blocks[i] = true;
  }
  return early;
}

}  // namespace ptosim::nvvm
