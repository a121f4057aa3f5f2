#include "models/chip.hpp"

#include <fmt/format.h>

#include "isa/ops/table.hpp"

namespace ptosim::models {
namespace {

using isa::Space;

/// The values that a number may have. The bounds keep every time within 64 bits, and every simulated memory within the
/// host's.
struct Range {
  double least;
  double most;
  bool is_whole = false;
};
constexpr Range kCycles{0, 1e6};
constexpr Range kWholeCycles{0, 1e6, true};
constexpr Range kSomeCycles{1, 1e6, true};
constexpr Range kRate{0.01, 1e7};
constexpr Range kBytes{0, 1e6};

/// The memories, matmul types and paths that an architecture's ops use, and that a description must therefore cover.
struct Needs {
  explicit Needs(isa::Arch arch) {
    for (const isa::OpDef& op : isa::all_ops()) {
      for (const isa::Route& route : op.routes) {
        // A load into scaling passes the verifier, and never runs.
        if (!route.archs.contains(arch) || (route.from == Space::Gm && route.to == Space::Scaling)) continue;
        spaces = spaces | isa::EnumSet{route.from, route.to};
        if (op.cost == isa::CostClass::Matmul)
          factors = factors | op.dtypes[index_of(arch)] | op.library_dtypes[index_of(arch)];
        if (op.cost == isa::CostClass::Move && (route.from != Space::Vec || route.to != Space::Vec))
          paths[index_of(route.from)] = paths[index_of(route.from)] | isa::EnumSet{route.to};
      }
    }
  }

  isa::EnumSet<Space> spaces;
  isa::DTypes factors;
  std::array<isa::EnumSet<Space>, isa::kSpaceCount> paths;
};

/// Collects a chip's numbers, section by section. `add` is for a required number, and `allow` for an optional one.
class Lister {
 public:
  void enter(std::string section) { section_ = std::move(section) + "."; }
  void add(std::string_view key, double& value, Range range, bool is_required = true) {
    numbers.push_back({section_ + std::string(key), &value, range.least, range.most, range.is_whole, is_required});
  }
  void allow(std::string_view key, double& value, Range range) { add(key, value, range, false); }

  std::vector<Number> numbers;

 private:
  std::string section_;
};

void list_control(Chip::Control& control, Lister& list) {
  list.enter("control");
  list.add("queue_depth", control.queue_depth, kSomeCycles);
  list.add("issue_cycles", control.issue_cycles, kSomeCycles);
  list.add("sync_cycles", control.sync_cycles, kSomeCycles);
  list.add("flag_latency_cycles", control.flag_latency_cycles, kWholeCycles);
  list.add("cross_core_latency_cycles", control.cross_core_latency_cycles, kWholeCycles);
  list.add("scalar_access_cycles", control.scalar_access_cycles, kCycles);
}

void list_memory(Chip::Memory& memory, Lister& list) {
  list.enter("memory");
  list.add("l2_mib", memory.l2_mib, {1, 4096});
  list.add("line_bytes", memory.line_bytes, {32, 4096, true});
  list.add("l2_read_tb_per_s", memory.l2_read_tb_per_s, kRate);
  list.add("l2_write_tb_per_s", memory.l2_write_tb_per_s, kRate);
  list.add("hbm_read_tb_per_s", memory.hbm_read_tb_per_s, kRate);
  list.add("hbm_write_tb_per_s", memory.hbm_write_tb_per_s, kRate);
  list.add("l2_loaded_latency_cycles", memory.l2_loaded_latency_cycles, kCycles);
  list.add("hbm_loaded_latency_cycles", memory.hbm_loaded_latency_cycles, kCycles);
  list.add("miss_latency_cycles", memory.miss_latency_cycles, kCycles);
  list.add("miss_burst_cycles", memory.miss_burst_cycles, kCycles);
  list.add("straddle_bytes", memory.straddle_bytes, kBytes);
  list.add("bypass_min_bytes", memory.bypass_min_bytes, kBytes);
}

void list_vector(Chip::Vector& vector, isa::Arch arch, Lister& list) {
  constexpr Range kPerRepeat{0.01, 1e6};
  list.enter("vector");
  list.add("min_cycles", vector.min_cycles, kCycles);
  if (arch == isa::Arch::A3) {
    list.allow("mask_cycles", vector.mask_cycles, kCycles);
  } else {
    list.allow("row_cycles", vector.row_cycles, kCycles);
    list.allow("chain_cycles", vector.chain_cycles, kCycles);
  }
  for (std::size_t i = 0; i < vector.rates.size(); ++i) {
    Chip::VectorRate& rate = vector.rates[i];
    list.enter(fmt::format("vector.{}", isa::kNames<isa::CostClass>[i]));
    list.add("startup_cycles", rate.startup_cycles, kCycles);
    list.allow("extra_cycles", rate.extra_cycles, kCycles);
    list.add("per_repeat", rate.per_repeat[1], kPerRepeat);
    list.allow("per_repeat_16bit", rate.per_repeat[0], kPerRepeat);
    if (arch == isa::Arch::A3) {
      list.allow("per_staggered_repeat", rate.per_staggered_repeat, kPerRepeat);
    } else {
      list.allow("per_repeat_in_rows", rate.per_repeat_in_rows[1], kPerRepeat);
      list.allow("per_repeat_in_rows_16bit", rate.per_repeat_in_rows[0], kPerRepeat);
    }
  }
}

void list_scope(Chip::Scope& scope, Lister& list) {
  constexpr Range kFew{1, 1000, true};
  constexpr Range kFewOrNone{0, 1000, true};
  list.enter("scope");
  list.allow("startup_cycles", scope.startup_cycles, kCycles);
  list.allow("drain_cycles", scope.drain_cycles, kCycles);
  list.allow("dispatch_width", scope.dispatch_width, kFew);
  list.allow("queue_depth", scope.queue_depth, kFew);
  list.allow("memory_ports", scope.memory_ports, kFew);
  list.allow("store_ports", scope.store_ports, kFew);
  list.allow("execution_ports", scope.execution_ports, kFew);
  list.allow("forwarding_cycles", scope.forwarding_cycles, kFewOrNone);
  list.allow("store_forwarding_cycles", scope.store_forwarding_cycles, kFewOrNone);
  for (std::size_t i = 0; i < scope.rates.size(); ++i) {
    Chip::Scope::Rate& rate = scope.rates[i];
    list.enter(fmt::format("scope.{}", isa::kNames<isa::scope::Cost>[i]));
    list.allow("latency_cycles", rate.latency_cycles[1], kFew);
    list.allow("latency_cycles_16bit", rate.latency_cycles[0], kFew);
    list.allow("interval_cycles", rate.interval_cycles[1], kFew);
    list.allow("interval_cycles_16bit", rate.interval_cycles[0], kFew);
  }
}

void list_simt(Chip::Simt& simt, Lister& list) {
  list.enter("simt");
  list.allow("startup_cycles", simt.startup_cycles, kCycles);
  for (std::size_t i = 0; i < simt.rates.size(); ++i) {
    list.enter(fmt::format("simt.{}", isa::kNames<isa::simt::Unit>[i]));
    list.allow("interval_cycles", simt.rates[i].interval_cycles, kCycles);
    list.allow("latency_cycles", simt.rates[i].latency_cycles, kCycles);
  }
}

void list_path(Chip::Path& path, bool is_needed, bool reads_gm, Lister& list) {
  list.add("bytes_per_cycle", path.bytes_per_cycle, kRate, is_needed);
  list.allow("converting_bytes_per_cycle", path.converting_bytes_per_cycle, kRate);
  if (reads_gm) list.allow("miss_bytes_per_cycle", path.miss_bytes_per_cycle, kRate);
  list.add("startup_cycles", path.startup_cycles, kCycles, is_needed);
  list.allow("extra_cycles", path.extra_cycles, kCycles);
  list.allow("min_cycles", path.min_cycles, kCycles);
  list.allow("burst_cycles", path.burst_cycles, kCycles);
  if (reads_gm) list.allow("collision_bytes", path.collision_bytes, kBytes);
}

}  // namespace

sim::Hardware Chip::hardware() const {
  sim::Hardware result{.cube_cores = static_cast<int>(cube_cores), .vector_cores = 2 * static_cast<int>(cube_cores)};
  for (std::size_t i = 0; i < capacity_kib.size(); ++i)
    result.capacities[i] = static_cast<int64_t>(capacity_kib[i]) << 10;
  result.capacities[index_of(Space::Spr)] = isa::kSprBytes;
  result.reserved_ub_bytes = static_cast<int64_t>(reserved_ub_kib) << 10;
  return result;
}

std::vector<Number> numbers_of(Chip& chip) {
  const Needs needs(chip.arch);
  constexpr auto& kSpaces = isa::kNames<Space>;
  Lister list;
  list.add("clock_mhz", chip.clock_mhz, {1, 1e5});
  list.add("cube_cores", chip.cube_cores, {1, 256, true});
  list.add("launch_us", chip.launch_us, {0, 1e6});
  list.enter("capacity_kib");
  for (std::size_t i = index_of(Space::Vec); i < index_of(Space::Spr); ++i)
    list.add(kSpaces[i], chip.capacity_kib[i], {1, 16384, true}, needs.spaces.contains(static_cast<Space>(i)));
  list.enter("reserved_kib");
  list.allow(name_of(Space::Vec), chip.reserved_ub_kib, {0, 16384, true});
  list_control(chip.control, list);
  list_memory(chip.memory, list);
  list_vector(chip.vector, chip.arch, list);
  if (chip.arch == isa::Arch::A5) list_scope(chip.scope, list);
  if (chip.arch == isa::Arch::A5) list_simt(chip.simt, list);
  list.enter("cube");
  list.add("startup_cycles", chip.cube.startup_cycles, kCycles);
  list.allow("extra_cycles", chip.cube.extra_cycles, kCycles);
  list.enter("cube.macs_per_cycle");
  for (std::size_t i = 0; i < chip.cube.macs_per_cycle.size(); ++i) {
    list.add(isa::kNames<isa::DType>[i], chip.cube.macs_per_cycle[i], {1, 1e9},
             needs.factors.contains(static_cast<isa::DType>(i)));
  }
  for (std::size_t from = 0; from < kSpaces.size(); ++from) {
    for (std::size_t to = 0; to < kSpaces.size(); ++to) {
      const bool is_needed = needs.paths[from].contains(static_cast<Space>(to));
      // The hardware has paths from and to GM that no tile op takes, and there are measurements of some.
      if (!is_needed && from != index_of(Space::Gm) && to != index_of(Space::Gm)) continue;
      list.enter(fmt::format("paths.{}_to_{}", kSpaces[from], kSpaces[to]));
      list_path(chip.paths[from][to], is_needed, from == index_of(Space::Gm), list);
    }
  }
  return list.numbers;
}

}  // namespace ptosim::models
