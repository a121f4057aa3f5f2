// Runs the streams of one core's vector scopes, in a tight loop with no event for each op.
#pragma once

#include <map>

#include "sim/vector/scope_run.hpp"

namespace ptosim::sim {

struct LaunchState;

/// The vector unit of one core during one block, with its registers.
class ScopeExecutor final : private isa::scope::Unit {
 public:
  explicit ScopeExecutor(LaunchState& state) : state_(state) {}

  /// Runs a scope that is still being recorded as far as it has come, and returns the first bytes of its latest value.
  uint64_t run_so_far(const Stream& stream, uint64_t ctrl, const Event& event);
  /// Runs the rest of a scope, checks it, and adds the bytes that it has touched to its event.
  void finish(const Stream& stream, uint64_t ctrl, Event& event);

 private:
  /// The storage of one register. A logical vector takes several in a row.
  struct alignas(64) Register {
    std::array<std::byte, isa::scope::kRegisterBytes> bytes;
  };

  void report(const isa::Fault& fault) override;
  bool extend_to(int64_t end) override;

  /// Runs the instructions that have not run yet. Unless `is_complete`, later ones may still need any value.
  void run(const Stream& stream, uint64_t ctrl, const Event& event, bool is_complete);
  void compute(const isa::scope::Call& call);
  /// Computes an op in a launch that has probes or other garbage, both of which need to see each op.
  void compute_watched(const isa::scope::Call& call);
  uint32_t take(int32_t count);
  void give_back(uint32_t place, int32_t count);
  /// Returns an event at the site of one instruction, with these accesses.
  isa::Shared<Event> event_for(uint32_t instruction, std::span<const Access> accesses) const;
  /// Adds the merged accesses of each op to the event, and returns whether a store shares bytes with another access.
  bool add_touches(const ScopeRun& run, Event& event) const;
  void check_unwritten(const ScopeRun& run);
  void note_unset_registers(const std::vector<uint32_t>& instructions);

  LaunchState& state_;
  const Stream* stream_ = nullptr;  // Null between two scopes.
  const Event* event_ = nullptr;
  std::vector<Register> registers_;
  std::vector<uint32_t> free_;                          // The free places of one register.
  std::map<int32_t, std::vector<uint32_t>> free_rows_;  // Those of several, by their number.
  std::vector<uint32_t> places_;                        // By value.
  std::vector<ScopeRun::Activity> activities_;          // By instruction.
  std::vector<const RegisterOp*> faulted_;              // The ops of this scope that have been reported.
  bool has_inactive_lanes_ = false;
};

}  // namespace ptosim::sim
