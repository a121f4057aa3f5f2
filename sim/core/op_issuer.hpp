// The path that an instruction takes from a front end to the queue of its pipe.
#pragma once

#include <memory>

#include "sim/core/library_checks.hpp"
#include "sim/memory/resolver.hpp"
#include "sim/sync/fences.hpp"
#include "sim/sync/unit_flags.hpp"

namespace ptosim::sim {

class AutoSync;

/// Issues the instructions of one core that touch memory. It finds the bytes of each, adds the synchronisation that
/// the op has built in, and puts it in the queue of its pipe.
class OpIssuer {
 public:
  OpIssuer(CoreContext& core, PipeSync& pipes, Fences& fences, Polling& polling, LibraryChecks& library);
  ~OpIssuer();

  /// Checks the address of a tile, at the op that gives it one.
  void place(const isa::Tile& tile, const OpInstance& origin);
  /// Issues an instruction that has passed isa::verify.
  void issue(const isa::Instruction& instruction, const OpInstance& origin, bool is_cached = true);
  /// Issues an op that reads one element, and returns that element. After a finding, it returns zero.
  isa::Scalar evaluate(const isa::Instruction& instruction, const OpInstance& origin, bool is_cached = true);
  /// Like evaluate(), for a load from GM that a loop repeats until the element changes.
  isa::Scalar poll(const isa::Instruction& instruction, const OpInstance& origin);
  /// Returns the number of the read that evaluate() has just made. A later read has a higher number.
  uint32_t latest_read() const;
  /// Orders all later ops after the read with this number. Call it before an op that uses the value of the read, as
  /// such an op cannot be issued until the read is over.
  void take_value_of(uint32_t read);
  /// Issues a vector function on pipe V. `may_read` and `may_write` bound the bytes of UB that it touches. They serve
  /// automatic synchronisation and the report's memory map, and the checkers see the exact bytes.
  void issue_function(std::shared_ptr<VectorFunction> function, std::shared_ptr<FunctionWork> work,
                      isa::ByteRange may_read, isa::ByteRange may_write, const OpInstance& origin);
  /// Copies what GM or this core's UB holds now, without an access. Bytes outside the memory are left as they are.
  void peek(isa::Pointer pointer, std::span<std::byte> bytes);

  // The rest is for FIFOs, comm ops and machine instructions, which count themselves.

  /// Issues an instruction without counting it. Returns null if a finding kept it from running.
  EventPtr execute(const isa::Instruction& instruction, const OpInstance& origin, GmPath path = GmPath::Direct,
                   bool on_engine = false);
  /// Does the same for a machine instruction, which is decoded already.
  EventPtr execute(const ResolvedPtr& resolved, const OpInstance& origin, GmPath path);
  /// Under automatic synchronisation, treats a tile that a FIFO gives or takes as if the pipe wrote it now.
  void hand_over(const isa::Tile& tile, isa::Pipe pipe, const OpInstance& origin);
  /// Treats a tile that a FIFO gives as written, if the launch may have passed over the wait for it.
  void assume_written(const isa::Tile& tile, const OpInstance& origin);

 private:
  /// Returns null if a finding keeps the instruction from running.
  ResolvedPtr resolve(const isa::Instruction& instruction, const OpInstance& origin);
  /// Returns whether the core has the operation's pipe and memories, and reports the op if it does not.
  bool reaches(const isa::Operation& operation, const OpInstance& origin);
  MemoryId memory_of(const isa::Access& access) const;
  /// Fills in the event's touches. The ranges from which indices select go to `possible` instead. Throws a Fault if a
  /// touch leaves its memory.
  void add_touches(Event& event, Resolved& resolved, ByteAccesses& possible);
  EventPtr run(ResolvedPtr resolved, const OpInstance& origin, GmPath path = GmPath::Direct, bool on_engine = false,
               Facet facet = Facet::Whole);
  /// Issues a tile op that has flags or barriers inside, and returns the event of its main stage.
  EventPtr run_in_stages(const ResolvedPtr& resolved, const OpInstance& origin);
  /// Issues an op with built-in synchronisation as several steps, and returns the event of its main step.
  EventPtr run_with_built_in_sync(ResolvedPtr resolved, const OpInstance& origin);
  void count_repeats(Event& event, const isa::Repeats& repeats);
  /// Tells the observers of an instruction that a finding kept from running.
  void skip(const isa::Instruction& instruction, const OpInstance& origin);
  isa::Scalar element_of(const EventPtr& event, const isa::Instruction& instruction);

  CoreContext& core_;
  PipeSync& pipes_;
  Fences& fences_;
  Polling& polling_;
  LibraryChecks& library_;
  UnitFlags unit_flags_;
  std::unique_ptr<AutoSync> auto_sync_;
  ByteAccesses whole_tiles_;  // The whole tiles of the instruction that is being issued, for its main step.
};

}  // namespace ptosim::sim
