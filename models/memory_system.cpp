#include "models/memory_system.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "models/cost.hpp"

namespace ptosim::models {
namespace {

using isa::Space;

constexpr int64_t kPieceBytes = 16384;
/// The time over which a memory's load is averaged. It spans several round trips, so that one core's bursts even out.
constexpr double kLoadWindowCycles = 2000;
/// Only the low bits of a line's arrival time are kept, so an arrival that seems further ahead than this is long past.
constexpr uint32_t kMaxFetchCycles = 1 << 20;

double real(int64_t number) { return static_cast<double>(number); }

}  // namespace

Transfer::Transfer(const sim::Record& record, const isa::MoveWork& of, Cycles start)
    : move(&of), ranges(&record.action->profile.in_gm), address(record.link), bytes_left(of.bytes), time(real(start)) {}

MemorySystem::MemorySystem(const sc_core::sc_module_name& name, const Replay& replay, int rank, Listener& listener,
                           Wires& wires)
    : sc_module(name),
      replay_(replay),
      chip_(replay.chip),
      rank_(rank),
      listener_(listener),
      line_shift_(std::countr_zero(static_cast<uint64_t>(chip_.memory.line_bytes))),
      l2_rates_{chip_.bytes_per_cycle(chip_.memory.l2_read_tb_per_s),
                chip_.bytes_per_cycle(chip_.memory.l2_write_tb_per_s)},
      hbm_rates_{chip_.bytes_per_cycle(chip_.memory.hbm_read_tb_per_s),
                 chip_.bytes_per_cycle(chip_.memory.hbm_write_tb_per_s)},
      cache_(static_cast<int64_t>(chip_.memory.l2_mib * (1 << 20)) >> line_shift_),
      l2_{.busy = wires.add({{basename(), "l2_busy"}})},
      hbm_{.busy = wires.add({{basename(), "hbm_busy"}})} {}

void MemorySystem::add_burst(const Transfer& transfer, uint64_t address, int64_t bytes, bool bypasses, Load& load) {
  const Chip::Memory& memory = chip_.memory;
  const bool writes = transfer.move->to == Space::Gm;
  const uint64_t first = address >> line_shift_;
  const uint64_t last = (address + bytes - 1) >> line_shift_;
  const auto cycle = static_cast<uint32_t>(static_cast<Cycles>(transfer.time));
  int64_t missed_lines = 0;
  Cycles arrives_in = 0;
  cache_.for_each(first, last + 1, [&](L2Cache::Line& line, uint64_t number, int64_t count) {
    if (const uint32_t ahead = line.arrives_at - cycle; ahead < kMaxFetchCycles && line.arrives_at != 0)
      arrives_in = std::max<Cycles>(arrives_in, ahead);
    if ((!bypasses && cache_.touch(line, count, writes)) || writes) return;
    missed_lines += count;
    if (fetching_.empty() || fetching_.back().second != number) fetching_.emplace_back(number, number);
    fetching_.back().second += count;
  });

  const bool straddles = last - first > static_cast<uint64_t>(bytes - 1) >> line_shift_;
  const double waste = straddles ? memory.straddle_bytes : 0;
  load.l2_bytes += real(bytes) + waste;
  if (bypasses) {
    const double collision = arrives_in > 0 ? chip_.path(transfer.move->from, transfer.move->to).collision_bytes : 0;
    load.fetched_bytes += bytes;
    load.hbm_bytes += std::max({real(bytes) + waste, memory.bypass_min_bytes, collision});
    load.missed_bytes += writes ? 0 : real(bytes);
  } else if (missed_lines > 0) {
    load.fetched_bytes += missed_lines << line_shift_;
    load.hbm_bytes += real(missed_lines << line_shift_) + waste;
    load.missed_bytes += real(missed_lines << line_shift_);
  }
  if (bypasses) return;
  load.data_arrives_in = std::max(load.data_arrives_in, arrives_in);
  if (missed_lines > 0) ++load.missed_bursts;
}

MemorySystem::Load MemorySystem::next_piece(Transfer& transfer) {
  const isa::MoveWork& move = *transfer.move;
  Load load{.written_back_bytes = cache_.make_room() << line_shift_};
  fetching_.clear();
  const bool bypasses = replay_.bypass_l2.contains(sim::buffer_at(transfer.address));
  while (!transfer.ranges->empty() && load.bytes < std::min(kPieceBytes, transfer.bytes_left)) {
    const isa::StridedRange& range = (*transfer.ranges)[transfer.range];
    const uint64_t address = transfer.address + range.begin + transfer.run * range.stride + transfer.offset;
    const int64_t left = range.run - transfer.offset;
    // A run that is longer than a piece is split at the boundary of a cache line.
    const int64_t bytes =
        left <= kPieceBytes ? left : kPieceBytes - static_cast<int64_t>(address % (1U << line_shift_));
    add_burst(transfer, address, bytes, bypasses, load);
    load.bytes += bytes;
    transfer.offset = bytes == left ? 0 : transfer.offset + bytes;
    if (transfer.offset > 0 || ++transfer.run < range.count) continue;
    transfer.run = 0;
    ++transfer.range;
  }
  if (transfer.ranges->empty()) load.l2_bytes = real(load.bytes = std::min(kPieceBytes, transfer.bytes_left));
  // The recording lacks the addresses that indices pick, and the source of a copy inside GM.
  const bool reads_unknown = move.from == Space::Gm && (transfer.ranges->empty() || move.to == Space::Gm);
  if (reads_unknown && !replay_.is_warm) {
    load.fetched_bytes += load.bytes;
    load.hbm_bytes += real(load.bytes);
    load.missed_bytes += real(load.bytes);
    load.missed_bursts += isa::ceil_div(move.bursts * load.bytes, move.bytes);
  }
  transfer.bytes_left -= load.bytes;
  return load;
}

// Returns the cycles that a piece takes if no other core competes. A core has only so many requests outstanding, so
// misses slow it down even when HBM is idle.
double MemorySystem::own_cycles(const Transfer& transfer, const Load& load) const {
  const isa::MoveWork& move = *transfer.move;
  const double rate = bytes_per_cycle(chip_, move);
  const double burst_cycles = chip_.path(move.from, move.to).burst_cycles;
  const double bursts = real(move.bursts) * real(load.bytes) / real(move.bytes);
  const double hits = std::max(load.l2_bytes / rate, bursts * burst_cycles);
  const double misses = std::max(load.missed_bytes / miss_bytes_per_cycle(chip_, move),
                                 real(load.missed_bursts) * chip_.memory.miss_burst_cycles);
  const double missed_share = std::min(load.missed_bytes / load.l2_bytes, 1.0);
  return std::max(hits, hits * (1 - missed_share) + misses);
}

Traffic MemorySystem::book(bool is_hbm, double from, double cycles, int64_t bytes) {
  Server& server = is_hbm ? hbm_ : l2_;
  const double passed = std::max(from - server.loaded_at, 0.0);
  server.load = (server.load * kLoadWindowCycles + cycles) / (kLoadWindowCycles + passed);
  server.loaded_at += passed;
  if (cycles == 0) return {rank_, is_hbm, from, from};
  const double begin = std::max(server.free_at, from);
  server.free_at = begin + cycles;
  (is_hbm ? totals_.hbm_busy : totals_.l2_busy) += cycles;
  (is_hbm ? totals_.hbm_bytes : totals_.l2_bytes) += bytes;
  if (server.busy) server.busy->hold(1, static_cast<Cycles>(from), static_cast<Cycles>(std::ceil(server.free_at)));
  return {rank_, is_hbm, begin, server.free_at, bytes};
}

void MemorySystem::serve(Transfer& transfer) {
  const bool writes = transfer.move->to == Space::Gm;
  const Load load = next_piece(transfer);
  const auto [hbm_read, hbm_write] = hbm_rates_;
  const double l2_rate = l2_rates_[writes ? 1 : 0];
  const double hbm_cycles = load.hbm_bytes / (transfer.move->from == Space::Gm ? hbm_read : hbm_write) +
                            real(load.written_back_bytes) / hbm_write;
  const int64_t hbm_bytes = load.fetched_bytes + load.written_back_bytes;

  const double own = own_cycles(transfer, load);
  const double alone = transfer.time + own;
  const Traffic in_l2 = book(false, transfer.time, load.l2_bytes / l2_rate, load.bytes);
  const Traffic in_hbm = book(true, transfer.time, hbm_cycles, hbm_bytes);
  const double through_hbm = std::max(in_hbm.end, std::floor(transfer.time) + real(load.data_arrives_in));
  transfer.time = std::max({alone, in_l2.end, through_hbm});
  (through_hbm > in_l2.end ? transfer.hbm_wait : transfer.l2_wait) += transfer.time - alone;
  for (Traffic traffic : {in_l2, in_hbm}) {
    traffic.flows_until = std::clamp(traffic.begin + own, traffic.end, transfer.time);
    if (traffic.end > traffic.begin) listener_.on_traffic(traffic);
  }
  transfer.hbm_bytes += hbm_bytes;
  transfer.has_missed = transfer.has_missed || load.missed_bytes > 0 || load.data_arrives_in > 0;
  const auto arrival = static_cast<uint32_t>(static_cast<Cycles>(transfer.time));
  for (const auto& [first, end] : fetching_)
    cache_.for_each(first, end, [arrival](L2Cache::Line& line, uint64_t, int64_t) { line.arrives_at = arrival; });
}

// Pieces queue only once a memory is saturated, but the small requests of a real chip delay each other long before
// that.
Cycles MemorySystem::latency_of(const Transfer& transfer) const {
  const Chip::Memory& memory = chip_.memory;
  const auto crowding = [](const Server& server) { return std::min(server.load * server.load, 1.0); };
  const double miss = memory.miss_latency_cycles + memory.hbm_loaded_latency_cycles * crowding(hbm_);
  return std::llround(memory.l2_loaded_latency_cycles * crowding(l2_) + (transfer.has_missed ? miss : 0));
}

void MemorySystem::warm_with(Transfer transfer) {
  while (!transfer.is_done()) next_piece(transfer);
}

}  // namespace ptosim::models
