#include "frontends/driver/fix.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "frontends/driver/launch/coverage.hpp"
#include "frontends/ir/compile.hpp"
#include "frontends/ir/rewrite.hpp"
#include "sim/analysis/trial.hpp"

namespace ptosim::driver {
namespace {

using sim::FindingKind;
using sim::Insertion;

// A round repairs only the latest of several accesses to the same bytes, which can bring another race to light.
constexpr int kMaxRounds = 8;

bool is_sync_fault(const sim::Finding& finding) {
  return finding.kind == FindingKind::Deadlock || finding.kind == FindingKind::FlagLeak ||
         finding.kind == FindingKind::FlagOverflow || finding.kind == FindingKind::WrongCore;
}

sim::Outcome check(const sim::Launch& launch, const Arguments& arguments, const sim::TrialOptions& options) {
  std::vector<sim::Buffer> buffers = pristine(arguments.buffers);
  return run_trial(launch, options, buffers).outcome;
}

/// Adds the synchronisation that the other control paths lack to the outcome. The user did not choose the assumed
/// values, so the repair should hold for other values too.
void add_missing_syncs_of_other_paths(Explorer& explorer, const sim::Launch& launch, const Arguments& arguments,
                                      const sim::TrialOptions& options, sim::Outcome& outcome) {
  explorer.for_each_other_path([&] {
    const sim::Outcome other = check(launch, arguments, options);
    std::ranges::copy(other.missing_syncs, std::back_inserter(outcome.missing_syncs));
    outcome.flags_in_use.add(other.flags_in_use);
    add_entered(outcome.entered_blocks, other.entered_blocks);
  });
}

template <typename Visit>
void for_each_site(const ir::IrKernel& kernel, Visit visit) {
  const ir::Program& program = kernel.program();
  for (std::size_t position = 0; position < program.functions.size(); ++position) {
    if (std::ranges::count(kernel.parts(), position, &Kernel::Part::function) == 0) continue;
    const ir::Function& function = program.functions[position];
    for (int i = function.site->number; i <= function.site->last_inside; ++i) {
      if (program.ops[i].span.end > 0) visit(program.sites[i]);
    }
  }
}

/// Leaves out, for this round, the barriers between loads that a flag may make unnecessary. A load that lacks the flag
/// from the last use of its tile also races with the load before that use. The flag mends both races, so the next round
/// adds the barrier only if it is still missing.
void postpone_barriers_between_loads(std::vector<sim::MissingSync>& missing_syncs) {
  std::set<const sim::SourceOp*> gets_flag;
  std::map<std::pair<int, int>, int> flag_between_blocks;  // The number of one op that sets such a flag.
  for (const sim::MissingSync& missing : missing_syncs) {
    if (missing.from.pipe == missing.to.pipe) continue;
    gets_flag.insert(missing.to.site);
    flag_between_blocks[{missing.from.site->block, missing.to.site->block}] = missing.from.site->number;
  }
  std::erase_if(missing_syncs, [&](const sim::MissingSync& missing) {
    const sim::SourceOp& first = *missing.from.site;
    const sim::SourceOp& second = *missing.to.site;
    // A flag in a loop or a branch between the loads may not run, so the next round must not rely on it.
    const auto is_elsewhere = [&](int block) { return block != first.block && block != second.block; };
    const auto may_be_skipped = [&](const auto& flag) {
      const auto& [blocks, position] = flag;
      return is_elsewhere(blocks.first) && is_elsewhere(blocks.second) && first.number < position &&
             position < second.number;
    };
    return missing.from.pipe == isa::Pipe::MTE2 && missing.to.pipe == isa::Pipe::MTE2 && gets_flag.contains(&second) &&
           std::ranges::none_of(flag_between_blocks, may_be_skipped);
  });
}

std::vector<Insertion> plan(const ir::IrKernel& kernel, sim::Outcome outcome) {
  std::set<sim::Location> seen;
  std::set<sim::Location> repeated;
  for_each_site(kernel, [&](const sim::SourceOp& site) {
    if (!seen.insert(site.location).second) repeated.insert(site.location);
  });
  outcome.flags_in_use.add(kernel.program().flags);
  return plan_repair(outcome.missing_syncs, outcome.flags_in_use, repeated);
}

/// Adds the barriers that a kernel without any flags needs beyond the races that were seen, and returns how many ops
/// never ran. ptoas leaves a function with flags alone, so the repair must do all the work of its sync pass. Code that
/// never ran gets a barrier around each op, which is slow but safe, and the function gets its final barrier.
int64_t complete(const ir::IrKernel& kernel, const sim::Outcome& outcome, std::vector<Insertion>& insertions) {
  std::set<std::pair<sim::Location, bool>> barriers;
  const auto add_barrier = [&](const sim::SourceOp& site, bool after) {
    if (barriers.emplace(site.location, after).second)
      insertions.push_back({&site, after, Insertion::Kind::BarrierAll});
  };
  std::map<int, const sim::SourceOp*> last_in_block;
  int64_t unreached = 0;
  for_each_site(kernel, [&](const sim::SourceOp& site) {
    if (site.op == "func.return" && site.parent == nullptr) add_barrier(site, false);
    const bool ran = site.block < std::ssize(outcome.entered_blocks) && outcome.entered_blocks[site.block];
    if (ran || !outcome.completed || !kernel.program().ops[site.number].has_effect) return;
    ++unreached;
    add_barrier(site, false);
    last_in_block[site.block] = &site;
  });
  for (const auto& entry : last_in_block) add_barrier(*entry.second, true);
  return unreached;
}

bool could_be_added(const sim::SourceOp& site) {
  return site.op == "set_flag" || site.op == "wait_flag" || site.op == "barrier" || site.op == "fence.barrier_all";
}

/// Returns, for each site, how many earlier sites are ops that a repair never adds. Repairs do not change that number,
/// so it identifies the site in the original kernel.
std::vector<std::size_t> ranks_in(const ir::Program& program) {
  std::vector<std::size_t> ranks;
  std::size_t count = 0;
  for (const sim::SourceOp& site : program.sites) ranks.push_back(could_be_added(site) ? count : count++);
  return ranks;
}

}  // namespace

Fixed fix_races(std::string text, const ir::IrKernel& original_kernel, sim::Launch launch, Arguments& arguments,
                Explorer& explorer) {
  Fixed fixed{std::move(text)};
  const ir::Program& original = original_kernel.program();
  std::shared_ptr<const ir::IrKernel> latest;
  sim::TrialOptions options{.pairs = sim::RacePairs::Latest};
  options.checks_whole_tiles = awaits_sync_pass(original_kernel);
  options.jumps = original_kernel.traits().has_jumps;
  sim::Outcome outcome = check(launch, arguments, options);
  std::vector<sim::Location> origins;
  for (const sim::SourceOp& site : original.sites) {
    if (!could_be_added(site)) origins.push_back(site.location);
  }
  for (int round = 0; round < kMaxRounds; ++round) {
    const ir::IrKernel& kernel = latest ? *latest : original_kernel;
    const ir::Program& program = kernel.program();
    add_missing_syncs_of_other_paths(explorer, launch, arguments, options, outcome);
    // The synchronisation that other arguments would need is found only in this round, so none can be postponed.
    if (!options.checks_whole_tiles) postpone_barriers_between_loads(outcome.missing_syncs);
    std::vector<Insertion> insertions = plan(kernel, outcome);
    const int64_t unreached =
        std::exchange(options.checks_whole_tiles, false) ? complete(kernel, outcome, insertions) : 0;
    if (insertions.empty()) break;
    if (unreached > 0)
      fixed.notes.push_back(fmt::format(
          "ops that ran with no argument that was tried, and so stand between barriers on all pipes: {}", unreached));
    std::string next_text = with_insertions(fixed.text, program, insertions);
    std::shared_ptr<const ir::IrKernel> next =
        kernel.twin_in(ir::compile(next_text, original.path, original.arch, original.arch, original.limits));
    launch.programs = programs_of(*next, arguments);
    sim::Outcome next_outcome = check(launch, arguments, options);
    if (std::ranges::count_if(next_outcome.findings, is_sync_fault) >
        std::ranges::count_if(outcome.findings, is_sync_fault)) {
      fixed.notes.emplace_back(
          "the flags that these races need would clash with the kernel's own, so they were left out");
      break;
    }
    const std::vector<std::size_t> rank_of = ranks_in(program);
    for (const Insertion& insertion : insertions)
      fixed.repairs.push_back({origins[rank_of[insertion.site->number]], insertion.after, insertion.to_string()});
    fixed.text = std::move(next_text);
    outcome = std::move(next_outcome);
    latest = std::move(next);
  }
  std::ranges::stable_sort(fixed.repairs, {},
                           [](const traces::Repair& repair) { return std::pair(repair.location, repair.after); });
  if (original.places_tiles && !fixed.repairs.empty()) {
    fixed.notes.emplace_back(
        "some tiles have no address, and the repair takes them to be apart; it does not hold if ptoas "
        "then lets them share memory");
  }
  return fixed;
}

}  // namespace ptosim::driver
