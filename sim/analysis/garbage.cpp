#include "sim/analysis/garbage.hpp"

#include <span>

#include "sim/memory/memories.hpp"

namespace ptosim::sim {
namespace {

// Past this many runs, the reads that are not yet told apart share a finding.
constexpr int kMaxRuns = 24;

/// A bisection of the pending reads, which finds those whose garbage changes the result of the launch.
class GarbageBisection {
 public:
  GarbageBisection(const Launch& launch, const Trial& first, std::vector<Buffer>& outputs, const std::string& printed)
      : launch_(launch), first_(first), outputs_(outputs), printed_(printed) {}

  /// Adds a finding for each of the suspects that matters, or one shared finding for those that it cannot tell apart.
  void narrow(std::span<const PendingUninitRead> suspects) {
    const std::optional<std::string> effect = effect_of(suspects);
    if (!effect) return;
    if (suspects.size() > 1 && runs_ < kMaxRuns) {
      const std::size_t known = findings.size();
      narrow(suspects.first(suspects.size() / 2));
      narrow(suspects.subspan(suspects.size() / 2));
      if (findings.size() > known) return;
    }
    Finding& finding = findings.emplace_back(suspects.front().finding);
    for (const PendingUninitRead& other : suspects.subspan(1)) {
      finding.locations.push_back(other.site->location);
      finding.notes.push_back({other.site->location, "or from here: " + other.finding.message});
    }
    finding.notes.insert(finding.notes.begin(), {finding.locations.front(), *effect});
  }

  std::vector<Finding> findings;

 private:
  /// Runs with other garbage at the suspects' sites, and describes what changed, if anything did.
  std::optional<std::string> effect_of(std::span<const PendingUninitRead> suspects) {
    TrialOptions options{.checks = false};
    for (const PendingUninitRead& suspect : suspects) options.garbage.sites.insert(suspect.site);
    for (const std::byte value : kOtherGarbage) {
      ++runs_;
      options.garbage.value = value;
      std::vector<Buffer> buffers = pristine(outputs_);
      const Outcome outcome = run_trial(launch_, options, buffers).outcome;
      if (!outcome.completed) return "those bytes decide whether the kernel reaches its end";
      const std::vector<Difference> differences = compare_outputs(outputs_, buffers, first_.outcome.fifo_rings);
      if (!differences.empty()) {
        const Difference& first = differences.front();
        // A host's allocation has no element type.
        const bool is_untyped = buffers[first.buffer].allocation() != nullptr;
        return fmt::format("those bytes reach {}, where they decide {} of its {} {}",
                           Memories(buffers, launch_.ranks, {}).describe_buffer(first.buffer), first.elements,
                           is_untyped ? "bytes, from offset" : "elements, from index", first.first_element);
      }
      if (outcome.printed != printed_) return "those bytes reach what the kernel prints";
    }
    return std::nullopt;
  }

  const Launch& launch_;
  const Trial& first_;
  std::vector<Buffer>& outputs_;
  const std::string& printed_;
  int runs_ = 0;
};

}  // namespace

std::vector<Finding> follow_garbage(Launch launch, const Trial& first, std::vector<Buffer>& buffers) {
  if (first.pending_reads.empty()) return {};
  launch.computes = true;
  launch.records = false;
  launch.observers.clear();
  launch.probes.clear();
  // Garbage in a loop's bound must not make the search slow.
  launch.max_instructions = 2 * std::max(first.outcome.instructions, first.loop_trips);
  std::vector<Buffer> own = pristine(buffers);
  const std::string printed =
      first.computed ? first.outcome.printed : run_trial(launch, {.checks = false}, own).outcome.printed;
  GarbageBisection search(launch, first, first.computed ? buffers : own, printed);
  search.narrow(first.pending_reads);
  return search.findings;
}

}  // namespace ptosim::sim
