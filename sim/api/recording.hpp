// The recording of a launch: the primitives that each core issued, which are all that a timing model needs.
#pragma once

#include <deque>
#include <memory>
#include <unordered_set>
#include <vector>

#include "isa/profile.hpp"
#include "isa/support/hash.hpp"
#include "sim/api/buffer.hpp"
#include "sim/api/event.hpp"
#include "sim/api/vector_function.hpp"
#include "sim/support/spilling_vector.hpp"

namespace ptosim::sim {

/// The description of one primitive that a core issues, such as an operation or a wait. Records refer to actions, so
/// that the trips of a loop, and all cores, can share them.
struct Action {
  enum class Kind : uint8_t {
    Run,      // An operation.
    Signal,   // Fires once the pipe's earlier work has finished.
    Wait,     // Holds the pipe until its signal has fired. On S it holds the scalar unit.
    Barrier,  // Holds the pipe until its earlier work has finished.
    Drain,    // Holds the scalar unit until every pipe has finished.
  };

  const SourceOp* site = nullptr;
  Kind kind = Kind::Run;
  isa::Pipe pipe = isa::Pipe::S;
  bool implicit = false;  // Added by ptosim, so it takes no time to issue.
  isa::Profile profile;
  std::shared_ptr<FunctionWork> function;  // Null unless it runs a vector function.
  std::size_t number = 0;                  // Its index in Recording::actions().

  /// Returns the op's name in the source or, for a step of an op, a name such as "wait (implied)" or "vadd in TADD".
  std::string name() const;
};

/// Returns an address in a single space for all GM buffers, which lie so far apart that no access spans two.
constexpr uint64_t gm_address(int buffer, int64_t offset_bytes) {
  return (2 * buffer + 1) * Buffer::kMaxBytes + offset_bytes;
}
constexpr int buffer_at(uint64_t address) { return static_cast<int>(address / Buffer::kMaxBytes / 2); }

/// One entry of a core's stream: an action, and the signal or the address that it used this time.
struct Record {
  const Action* action = nullptr;
  uint64_t link = 0;  // A signal's number, or the gm_address() of an operation's `in_gm`.
};

/// The records of every core in a launch, and the table of the actions that they refer to.
class Recording {
 public:
  /// The records of one core in program order, and the number of operations on each of its pipes.
  struct Stream {
    CoreInfo core;
    SpillingVector<Record> records;
    std::array<int64_t, isa::kPipeCount> operations{};
  };
  /// How many waits a signal has, and whether it joins two cores.
  struct SignalUse {
    uint32_t waits : 31 = 0;
    uint32_t crosses_cores : 1 = 0;
  };

  void add_core(const CoreInfo& core) { streams.push_back({core, SpillingVector<Record>(spill_)}); }
  /// Appends a record to a core's stream. Throws std::system_error if a long run fills the disk.
  void add(int core, const Action& action, uint64_t link) { append(core, keep(action), link); }
  /// Returns the table's copy of an action, which it adds if there is none. A caller that issues one action many times
  /// can call keep() once and then append(), in place of add().
  const Action& keep(const Action& action);
  void append(int core, const Action& kept, uint64_t link) {
    streams[core].records.push_back({&kept, link});
    if (kept.kind == Action::Kind::Run) ++streams[core].operations[index_of(kept.pipe)];
  }
  /// Returns the table's action for a signal, a wait, a barrier or a drain.
  const Action& keep(const SourceOp* site, Action::Kind kind, isa::Pipe pipe, bool implicit) {
    const uint64_t key = std::hash<const SourceOp*>()(site) << 8 | isa::index_of(kind) << 4 | index_of(pipe);
    const Action*& recent = table_->recent[isa::slot_of_hash(key, Table::kRecentBits)];
    if (recent == nullptr || recent->site != site || recent->kind != kind || recent->pipe != pipe ||
        recent->implicit != implicit)
      recent = &look_up(site, kind, pipe, implicit);
    return *recent;
  }
  const std::deque<Action>& actions() const { return table_->actions; }
  int64_t size() const;

  std::vector<Stream> streams;
  std::vector<SignalUse> signals;  // By number.

 private:
  /// The hash and the equality of actions by their contents.
  struct Alike {
    std::size_t operator()(const Action* action) const;
    bool operator()(const Action* a, const Action* b) const;
  };
  /// The distinct actions, with an index by contents and a small cache of recent look-ups.
  struct Table {
    static constexpr int kRecentBits = 8;

    std::array<const Action*, 1 << kRecentBits> recent{};
    std::deque<Action> actions;
    std::unordered_set<const Action*, Alike, Alike> index;
  };

  const Action& look_up(const SourceOp* site, Action::Kind kind, isa::Pipe pipe, bool implicit);

  std::shared_ptr<Table> table_ = std::make_shared<Table>();
  std::shared_ptr<SpillStore> spill_ = std::make_shared<SpillStore>();
};

}  // namespace ptosim::sim
