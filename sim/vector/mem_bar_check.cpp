#include "sim/vector/mem_bar_check.hpp"

#include <algorithm>
#include <map>

#include "sim/engine/launch_state.hpp"

namespace ptosim::sim {
namespace {

using isa::scope::MemBar;
using isa::scope::Traffic;
using Access = ScopeRun::Access;

/// The check of one run. It keeps, for each cell of UB, the accesses that no later one has replaced.
class MemBarCheck {
 public:
  MemBarCheck(const ScopeRun& run, LaunchState& state) : run_(run), stream_(run.stream), state_(state) {}

  void check() {
    note_loads_behind_values();
    cells_.resize(std::ranges::max(run_.accesses, {}, &Access::end).end / kCellBytes + 1, kNoEntry);
    uint32_t next = 0;
    for (const Access& access : run_.accesses) {
      for (; next <= access.instruction; ++next) pass(next);
      for (int32_t cell = access.begin / kCellBytes; cell * kCellBytes < access.end; ++cell) {
        visit(cells_[cell], {access.instruction, std::max(access.begin, cell * kCellBytes),
                             std::min(access.end, (cell + 1) * kCellBytes)});
      }
    }
    for (const auto& [ops, race] : races_) report(race);
  }

 private:
  static constexpr int32_t kCellBytes = 256;
  static constexpr uint32_t kNoEntry = UINT32_MAX;
  static constexpr int kMaxWalk = 4096;

  /// An access in the list of one cell.
  struct Entry {
    Access access;
    uint32_t next;
  };
  /// The first race of two ops, and the number of all.
  struct Hazard {
    Access earlier;
    Access later;
    bool follows_a_later_load = false;
    int64_t count = 0;
  };

  Traffic traffic_of(const Access& access) const { return *run_.op_of(access).form.traffic; }

  /// Finds, for each instruction, one more than the number of the latest load whose value it needs.
  void note_loads_behind_values() {
    loads_behind_.resize(stream_.instructions.size());
    for (uint32_t i = 0; i < stream_.instructions.size(); ++i) {
      const Stream::Instruction& instruction = stream_.instructions[i];
      for (const ValueId source : stream_.sources_of(instruction)) {
        if (source != kUnsetValue)
          loads_behind_[i] = std::max(loads_behind_[i], loads_behind_[stream_.values[source].made_by]);
      }
      if (instruction.op->form.traffic == Traffic::VectorLoad) loads_behind_[i] = i + 1;
    }
  }

  /// Finds, for each instruction, the first store that needs its result. That store cannot finish before it does.
  void note_stores_after_values() {
    first_store_.assign(stream_.instructions.size(), UINT32_MAX);
    for (auto i = static_cast<uint32_t>(stream_.instructions.size()); i-- > 0;) {
      const Stream::Instruction& instruction = stream_.instructions[i];
      if (instruction.op->form.traffic == Traffic::VectorStore) first_store_[i] = i;
      for (const ValueId source : stream_.sources_of(instruction)) {
        uint32_t& first = first_store_[stream_.values[source].made_by];
        if (source != kUnsetValue) first = std::min(first, first_store_[i]);
      }
    }
  }

  /// Takes note of an instruction that is a mem_bar or touches UB.
  void pass(uint32_t index) {
    const isa::scope::Form& form = stream_.instructions[index].op->form;
    if (form.traffic == Traffic::VectorStore)
      loads_behind_stores_ = std::max(loads_behind_stores_, loads_behind_[index]);
    if (form.traffic) {
      // This access follows what its queue waits for, so whatever waits for this access follows that too.
      const std::size_t own = isa::index_of(*form.traffic);
      behind_latest_[own] = ordered_[own];
      if (*form.traffic == Traffic::VectorLoad && (waits_.empty() || waits_.back().second != ordered_[own]))
        waits_.emplace_back(index, ordered_[own]);
    }
    for (std::size_t later = 0; form.mem_bar && later < isa::scope::kTrafficCount; ++later) {
      for (std::size_t earlier = 0; earlier < isa::scope::kTrafficCount; ++earlier) {
        if (!orders(*form.mem_bar, static_cast<Traffic>(earlier), static_cast<Traffic>(later))) continue;
        std::ranges::transform(ordered_[later], behind_latest_[earlier], ordered_[later].begin(), std::ranges::max);
        ordered_[later][earlier] = index;
      }
    }
  }

  /// Returns whether `user` needs the result of the instruction `load`. A very long search counts as a yes.
  bool needs_result_of(uint32_t user, uint32_t load) {
    if (loads_behind_[user] == load + 1) return true;
    visited_by_.resize(stream_.instructions.size());
    ++searches_;
    pending_.assign(1, user);
    for (int steps = 0; !pending_.empty(); ++steps) {
      const uint32_t at = pending_.back();
      pending_.pop_back();
      if (at == load || steps == kMaxWalk) return true;
      for (const ValueId source : stream_.sources_of(stream_.instructions[at])) {
        const uint32_t maker = stream_.values[source].made_by;
        if (source != kUnsetValue && loads_behind_[maker] > load &&
            std::exchange(visited_by_[maker], searches_) != searches_)
          pending_.push_back(maker);
      }
    }
    return false;
  }

  /// Returns whether both accesses name one register, which the hardware then keeps in order.
  bool share_a_register(const Stream::Instruction& earlier, const Stream::Instruction& later) const {
    if (earlier.op == later.op || (earlier.register_name != 0 && earlier.register_name == later.register_name))
      return true;
    const std::span<const ValueId> first = stream_.sources_of(earlier);
    const std::span<const ValueId> second = stream_.sources_of(later);
    if (earlier.op->form.traffic != Traffic::VectorStore || later.op->form.traffic != Traffic::VectorStore)
      return false;
    // A store without a source is one of AR.
    return first.empty() || second.empty() ? first.empty() == second.empty() : first.front() == second.front();
  }

  bool is_ordered(const Access& earlier, const Access& later) {
    const Traffic first = traffic_of(earlier);
    const Traffic second = traffic_of(later);
    if ((!is_store(first) && !is_store(second)) || (is_scalar(first) && is_scalar(second)) ||
        earlier.instruction < ordered_[isa::index_of(second)][isa::index_of(first)] ||
        share_a_register(run_.instruction_of(earlier), run_.instruction_of(later)))
      return true;
    // The scalar code does not show which ops use the value of its load, so all later ones are taken to.
    if (first == Traffic::ScalarLoad) return true;
    const uint32_t behind = second == Traffic::VectorStore ? loads_behind_[later.instruction] : 0;
    const bool is_load = first == Traffic::VectorLoad;
    if (is_load && behind > earlier.instruction && needs_result_of(later.instruction, earlier.instruction)) return true;
    // A store also follows all that the loads which it needs have waited for.
    Finished finished = ordered_[isa::index_of(second)];
    if (behind > 0) {
      const Finished& waited = std::prev(std::ranges::lower_bound(waits_, behind, {}, &Wait::first))->second;
      std::ranges::transform(finished, waited, finished.begin(), std::ranges::max);
    }
    if (earlier.instruction < finished[isa::index_of(first)]) return true;
    if (is_load && first_store_.empty()) note_stores_after_values();
    return is_load && first_store_[earlier.instruction] < finished[isa::index_of(Traffic::VectorStore)];
  }

  /// Checks an access against the list of its cell, and adds it in place of those that it makes needless.
  void visit(uint32_t& head, const Access& access) {
    const bool is_write = run_.stores(access);
    for (uint32_t* link = &head; *link != kNoEntry;) {
      Entry& entry = entries_[*link];
      const Access& earlier = entry.access;
      if (earlier.begin < access.end && access.begin < earlier.end && !is_ordered(earlier, access)) {
        const bool follows = !run_.stores(earlier) && traffic_of(access) == Traffic::VectorStore &&
                             loads_behind_stores_ > earlier.instruction;
        ++races_.try_emplace({&run_.op_of(earlier), &run_.op_of(access)}, Hazard{earlier, access, follows})
              .first->second.count;
      }
      const bool is_replaced = earlier.begin >= access.begin && earlier.end <= access.end &&
                               (is_write || &run_.op_of(earlier) == &run_.op_of(access));
      if (is_replaced) {
        *link = entry.next;
      } else {
        link = &entry.next;
      }
    }
    entries_.push_back({access, head});
    head = static_cast<uint32_t>(entries_.size() - 1);
  }

  void report(const Hazard& race) {
    const SourceOp& first = *run_.op_of(race.earlier).site;
    const SourceOp& second = *run_.op_of(race.later).site;
    // pto-isa leaves out some barriers inside its ops, and passes on boards.
    if (first.is_step_of_tile_op() && second.is_step_of_tile_op() && !state_.launch.strict) return;
    const MemBar kind = mem_bar_between(traffic_of(race.earlier), traffic_of(race.later));
    const auto verb = [&](const Access& access) { return run_.stores(access) ? "write" : "read"; };
    const std::vector<Location> locations{second.location, first.location};
    Finding finding{.kind = FindingKind::Race, .locations = locations, .count = race.count};
    if (race.follows_a_later_load) finding.severity = Severity::Warning;
    // The notes take a pass over the stream, and only those of the first race are kept.
    if (state_.findings.has(finding)) return static_cast<void>(state_.findings.add(std::move(finding), race.count));
    finding.message = fmt::format(
        "{}-after-{} race on UB bytes {} of {}, between {} and {} at {} in one vector scope", verb(race.later),
        verb(race.earlier),
        hex_range(std::max(race.earlier.begin, race.later.begin), std::min(race.earlier.end, race.later.end)),
        run_.event.core->name, second.op, first.op, first.location.seen_from(second.location));
    for (const Access* side : {&race.later, &race.earlier}) {
      const SourceOp& site = *run_.op_of(*side).site;
      finding.instances.push_back({run_.event.core->index, run_.event.record});
      finding.notes.push_back(
          {site.location, fmt::format("{} {}s bytes {}{}{}{}", site.op, verb(*side), hex_range(side->begin, side->end),
                                      stream_.on_visit(side->instruction), run_.event.origin.in_iteration(),
                                      side == &race.earlier ? ", and may still be running" : "")});
      if (std::optional<Note> note = library_note(site)) finding.notes.push_back(std::move(*note));
    }
    if (race.follows_a_later_load) {
      finding.notes.push_back({second.location,
                               "this store or an earlier one needs that load or a later one, which is enough if loads "
                               "and stores each keep their order; the vendor does not promise that"});
    }
    finding.notes.push_back(
        {second.location, fmt::format("fix: before this {}, add {}", second.op, spell_mem_bar(second, kind))});
    state_.findings.add(std::move(finding), race.count);
    state_.outcome.missing_syncs.push_back({{&first, isa::Pipe::V}, {&second, isa::Pipe::V}, false, kind});
  }

  /// By the kind of an earlier access, the number of the first instruction that need not have finished.
  using Finished = std::array<uint32_t, isa::scope::kTrafficCount>;
  using Wait = std::pair<uint32_t, Finished>;

  const ScopeRun& run_;
  const Stream& stream_;
  LaunchState& state_;
  std::array<Finished, isa::scope::kTrafficCount> ordered_{};        // For the next access of each kind.
  std::array<Finished, isa::scope::kTrafficCount> behind_latest_{};  // For the latest access of each kind.
  isa::RecycledVector<Wait> waits_;  // What the vector loads have waited for, from each instruction on.
  isa::RecycledVector<uint32_t> loads_behind_;
  uint32_t loads_behind_stores_ = 0;           // The most that any vector store so far has.
  isa::RecycledVector<uint32_t> first_store_;  // Empty until it is needed.
  isa::RecycledVector<uint32_t> cells_;        // The first entry of each list.
  isa::RecycledVector<Entry> entries_;
  isa::RecycledVector<uint32_t> visited_by_;
  isa::RecycledVector<uint32_t> pending_;
  uint32_t searches_ = 0;
  std::map<std::pair<const RegisterOp*, const RegisterOp*>, Hazard> races_;
};

}  // namespace

void check_mem_bars(const ScopeRun& run, LaunchState& state) { MemBarCheck(run, state).check(); }

}  // namespace ptosim::sim
