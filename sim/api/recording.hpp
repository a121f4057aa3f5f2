// The stream of primitives that each core issued: all that a timing model needs.
#pragma once

#include <deque>
#include <memory>
#include <unordered_set>
#include <vector>

#include "isa/profile.hpp"
#include "isa/support/hash.hpp"
#include "sim/api/buffer.hpp"
#include "sim/api/event.hpp"
#include "sim/support/spilling_vector.hpp"

namespace ptosim::sim {

/// What a record does. The trips of a loop share their actions, and so do all cores.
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
  std::size_t number = 0;  // Among the recording's.

  /// The op as the source spells it, or such as "wait (implied)".
  std::string name() const;
};

/// All buffers in one space, far enough apart that no access reaches from one to the next.
constexpr uint64_t gm_address(int buffer, int64_t offset_bytes) {
  return (2 * buffer + 1) * Buffer::kMaxBytes + offset_bytes;
}
constexpr int buffer_at(uint64_t address) { return static_cast<int>(address / Buffer::kMaxBytes / 2); }

struct Record {
  const Action* action = nullptr;
  uint64_t link = 0;  // A signal's number, or the gm_address() of an operation's `in_gm`.
};

class Recording {
 public:
  struct Stream {
    CoreInfo core;
    SpillingVector<Record> records;
    std::array<int64_t, isa::kPipeCount> operations{};
  };
  struct SignalUse {
    uint32_t waits : 31 = 0;
    uint32_t crosses_cores : 1 = 0;
  };

  void add_core(const CoreInfo& core) { streams.push_back({core, SpillingVector<Record>(spill_)}); }
  /// Keeps a copy of the action, unless it has one like it. Throws std::system_error if a long run fills the disk.
  void add(int core, const Action& action, uint64_t link) { append(core, keep(action), link); }
  /// The two halves of that, for a caller that issues one action many times.
  const Action& keep(const Action& action);
  void append(int core, const Action& kept, uint64_t link) {
    streams[core].records.push_back({&kept, link});
    if (kept.kind == Action::Kind::Run) ++streams[core].operations[index_of(kept.pipe)];
  }
  /// For an action that is no operation.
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
  struct Alike {
    std::size_t operator()(const Action* action) const;
    bool operator()(const Action* a, const Action* b) const;
  };
  struct Table {
    static constexpr int kRecentBits = 8;

    std::array<const Action*, 1 << kRecentBits> recent{};
    std::deque<Action> actions;
    std::unordered_set<const Action*, Alike, Alike> index;
  };

  const Action& look_up(const SourceOp* site, Action::Kind kind, isa::Pipe pipe, bool implicit);

  std::shared_ptr<Table> table_ = std::make_shared<Table>();
  std::shared_ptr<Spill> spill_ = std::make_shared<Spill>();
};

}  // namespace ptosim::sim
