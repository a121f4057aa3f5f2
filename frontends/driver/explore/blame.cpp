#include "frontends/driver/explore/blame.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "frontends/driver/explore/dry_run.hpp"
#include "frontends/support/literal.hpp"
#include "sim/analysis/run.hpp"

namespace ptosim::driver {

using sim::FindingKind;

std::string option_to_give(const Argument& argument) {
  return fmt::format("--arg {}={}", argument.name, argument.is_buffer() ? "@FILE" : "VALUE");
}

void find_causes(sim::Launch launch, Arguments& arguments, std::vector<sim::Finding>& findings) {
  std::vector<sim::Finding*> suspects;
  for (sim::Finding& finding : findings) {
    const bool lies_in_form = std::exchange(finding.arguments, 0) == 0 && finding.kind == FindingKind::InvalidIr;
    if (is_bad_access(finding) && !lies_in_form) suspects.push_back(&finding);
  }
  if (suspects.empty()) return;
  launch.probes.clear();
  launch.sync = sim::SyncMode::DryRun;
  launch.computes = launch.records = false;
  launch.schedule = sim::Schedule::Eager;
  for (std::size_t i = 0; i < arguments.list.size(); ++i) {
    const Argument kept = arguments.list[i];
    if (!kept.is_assumed_integer()) continue;
    const bool holds_ones = kept.range == IntegerRange{1, 0} || (kept.distribution && kept.distribution->first == 1);
    // A buffer that the run has used cannot get new contents, so this takes fresh copies.
    std::vector<sim::Buffer> buffers = pristine(arguments.buffers);
    for (int rank = 0; kept.is_buffer() && rank < arguments.ranks; ++rank) {
      sim::Buffer& buffer = buffers[arguments.index_of(kept, rank)];
      buffer.replace_source(constant_source(isa::Scalar::from_integer(buffer.dtype(), holds_ones ? 2 : 1)));
    }
    if (!kept.is_buffer())
      arguments.list[i].value = wrap(std::get<int64_t>(kept.value) + 1, kept.parameter.type.bit_width());
    const std::vector<sim::Finding> others = sim::run(launch, buffers).findings;
    arguments.list[i] = kept;
    for (sim::Finding* finding : suspects) {
      if (std::ranges::count(others, finding->message, &sim::Finding::message) == 0)
        finding->arguments |= sim::argument_bit(i);
    }
  }
}

void ask_instead_of_blaming(const Arguments& arguments, std::vector<sim::Finding>& findings) {
  for (sim::Finding& finding : findings) {
    std::vector<std::string> options;
    const bool is_race = finding.kind == FindingKind::Race;
    for (std::size_t i = 0; (is_race || is_bad_access(finding)) && i < arguments.list.size(); ++i) {
      const Argument& argument = arguments.list[i];
      if (!argument.is_assumed_integer() || (causes_of(finding, arguments) & sim::argument_bit(i)) == 0) continue;
      if (argument.is_buffer() && !arguments.buffers[arguments.index_of(argument, 0)].was_used()) continue;
      options.push_back(option_to_give(argument));
    }
    if (options.empty()) continue;
    if (is_race) {
      finding.notes.push_back(
          {finding.locations.front(),
           fmt::format("assumed values decide these addresses; to rule them out, give {}", fmt::join(options, " "))});
      continue;
    }
    finding.kind = FindingKind::InvalidInput;
    finding.notes.insert(finding.notes.begin(), {finding.locations.front(), finding.message});
    finding.message = fmt::format("no value that ptosim tried suits this op; give {}", fmt::join(options, " "));
  }
}

}  // namespace ptosim::driver
