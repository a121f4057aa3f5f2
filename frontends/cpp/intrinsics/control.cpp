// The intrinsics for flags, barriers, the data cache and the core's registers.
#include <algorithm>

#include "frontends/cpp/intrinsics/intrinsic.hpp"
#include "frontends/cpp/intrinsics/signals.hpp"
#include "pto/common/constants.hpp"

namespace ptosim::cpp {
namespace {

using isa::CoreKind;

static_assert((isa::kCtrlShortensFactors | isa::kCtrlTiesAway) ==
              (uint64_t{1} << pto::MAD_MODE_BIT | uint64_t{1} << pto::MAD_ROUND_MODE_BIT));

sim::Flag flag_of(const Invocation& call) { return {call.pipe(0), call.pipe(1), call.integer(2)}; }

void barrier(Invocation& call) {
  if (call.integer(0) == PIPE_ALL) return call.core.pipes().barrier_all(call.origin);
  call.core.pipes().barrier(call.pipe(0), call.origin);
}

template <bool Gets>
void buffer_op(Invocation& call) {
  const int64_t id = call.integer(1);
  if (call.core.arch() == isa::Arch::A3) throw isa::invalid("a3 has no buffer ids");
  if (Gets) return call.core.pipes().get_buffer(call.pipe(0), id, call.integer(2) == 0, call.origin);
  call.core.pipes().release_buffer(call.pipe(0), id, call.origin);
}

/// Sends a cross-core message, which has its mode in bits 4 and 5 and its flag in bits 8 to 11.
template <void (sim::CrossCore::*Send)(isa::Pipe, sim::SyncScope, int64_t, const sim::OpInstance&)>
void send(Invocation& call, isa::Pipe pipe, uint64_t message) {
  const uint64_t mode = message >> 4 & 3;
  if (mode > isa::index_of(sim::SyncScope::CubeAndPair))
    throw isa::invalid("the message has the mode {}; expected 0 to 2", mode);
  (call.core.cross_core().*Send)(pipe, static_cast<sim::SyncScope>(mode), static_cast<int64_t>(message >> 8 & 15),
                                 call.origin);
}

void sync_all(Invocation& call) {
  const isa::EnumSet<CoreKind> kinds =
      sim::kMeetingKinds[call.option("SyncCoreType").value_or(0) % sim::kMeetingKinds.size()];
  if (call.option("SyncAllMode").value_or(0) == 0) return call.core.cross_core().sync_all(kinds, call.origin);
  const isa::Pointer counter = signal_at(call, 0, sim::BufferUse::Notified).base;
  call.core.cross_core().sync_all(kinds, counter, call.size() > 1 ? call.integer(1) : 0, call.origin);
}

void wait_for_cores(Invocation& call) {
  if (call.pipe(0) != isa::Pipe::S) throw isa::lacks("its form that holds a pipe other than PIPE_S");
  call.core.cross_core().wait(call.integer(1), call.origin);
}

void flush(Invocation& call) {
  if (call.integer(2) != CACHELINE_OUT && call.integer(2) != CACHELINE_ALL)
    throw isa::lacks("its levels other than CACHELINE_OUT and CACHELINE_ALL");
  const bool is_all = call.integer(1) == ENTIRE_DATA_CACHE;
  const isa::Pointer line = call.pointer(0);
  if (!is_all && (line.space != isa::Space::Gm || line.buffer < 0)) return call.core.count_instruction(call.origin);
  call.core.fences().flush_cache(is_all ? std::nullopt : std::optional(line), call.origin);
}

void data_barrier(Invocation& call) {
  using Memories = isa::EnumSet<isa::Space>;
  const int64_t scope = call.integer(0);
  call.core.fences().dsb((scope == DSB_ALL || scope == DSB_DDR ? Memories{isa::Space::Gm} : Memories{}) |
                             (scope == DSB_ALL || scope == DSB_UB ? Memories{isa::Space::Vec} : Memories{}),
                         call.origin);
}

/// Returns the word in GM that an ld_dev or an st_dev names by a pointer and an offset.
isa::Pointer device_word(const Invocation& call) {
  const isa::Pointer word = call.addresses().find(call.address(0) + call.integer(1));
  if (word.space != isa::Space::Gm) throw isa::invalid("the pointer must be into GM");
  return word;
}

uint64_t load_past_cache(Invocation& call) {
  const bool polls = call.execution.image.link().polling_loops > 0;
  call.execution.pointers.before_gm_read(call.address(0), polls);
  return call.execution.pointers.load(device_word(call), call.integer(2), polls, false);
}

/// Runs an st_dev. A store to the FFTS base address is a cross-core message.
void store_past_cache(Invocation& call) {
  if (call.address(0) == call.core.registers().ffts_address)
    return send<&sim::CrossCore::post>(call, isa::Pipe::S, call.scalar(3).bits);
  call.execution.pointers.store(device_word(call), call.integer(2), call.scalar(3).bits, false);
}

/// Returns the core's number on the chip. Die by die, the cube cores come first and then the vector cores.
uint64_t core_id(Invocation& call) {
  const int cubes = call.core.hardware().cube_cores;
  const int per_die = call.core.arch() == isa::Arch::A5 ? std::max(cubes / 2, 1) : cubes;
  const int cluster = call.core.cluster();
  const int first = cluster / per_die * 3 * per_die;
  if (call.core.kind() == CoreKind::Cube) return first + cluster % per_die;
  const int half = call.core.subblock_count() == 2 ? call.core.subblock_index() : call.core.block_index() % 2;
  return first + per_die + 2 * (cluster % per_die) + half;
}

void trap(Invocation& call) {
  sim::Finding finding = sim::Finding::at(
      *call.origin.site, sim::FindingKind::Trap,
      fmt::format("the kernel traps{}{}", call.size() > 0 ? ": " : "", call.size() > 0 ? call.text(0) : ""));
  finding.arguments = call.origin.site->arguments;
  // Only trap() can return. A call with a text comes from an assertion, abort or exit, and no code follows those.
  if (call.size() > 0) throw sim::Error(finding);
  call.core.trap(std::move(finding));
}

/// Takes (message, condition). A board's build leaves the assertion out, so the kernel goes on.
void report_assertion(Invocation& call) {
  sim::Finding finding = sim::Finding::at(*call.origin.site, sim::FindingKind::LibraryAssertion,
                                          fmt::format("{} breaks the assertion {}{}: {}", call.origin.site->op,
                                                      call.text(1), call.origin.in_iteration(), call.text(0)));
  // Some of the library's own tests break its assertions, and pass on boards.
  finding.severity = sim::Severity::Warning;
  call.core.report(std::move(finding));
}

/// Reports an index outside a C++ array. Native code cannot skip the access, so the launch stops.
void report_array_overrun(Invocation& call) {
  throw isa::out_of_bounds("the index {} leaves an array of type {}", call.integer(0), call.text(1));
}

template <int (sim::CoreContext::*Ask)() const>
Intrinsic query(std::string_view name) {
  return {name, [](Invocation& call) -> uint64_t { return (call.core.*Ask)(); }, true};
}

}  // namespace

std::vector<Intrinsic> control_intrinsics() {
  using sim::Core;
  using Call = Invocation&;
  // clang-format off
  return {
      {"set_flag", action([](Call call) { call.core.pipes().set_flag(flag_of(call), call.origin); })},
      {"wait_flag", action([](Call call) { call.core.pipes().wait_flag(flag_of(call), call.origin); })},
      {"pipe_barrier", action(barrier), true},
      {"get_buf", action(buffer_op<true>)},
      {"rls_buf", action(buffer_op<false>)},
      {"set_ffts_base_addr", action([](Call call) {
         call.core.registers().ffts_address = call.address(0);
         call.core.count_instruction(call.origin);
       })},
      {"ffts_cross_core_sync", action([](Call call) { send<&sim::CrossCore::set>(call, call.pipe(0), call.address(1)); })},
      {"wait_flag_dev", action(wait_for_cores)},
      {"set_intra_block", action([](Call call) { call.core.cross_core().set_intra_block(call.pipe(0), call.integer(1), call.origin); })},
      {"wait_intra_block", action([](Call call) { call.core.cross_core().wait_intra_block(call.pipe(0), call.integer(1), call.origin); })},
      {"SYNCALL", action(sync_all)},
      {"dcci", action(flush), true},
      {"dsb", action(data_barrier), true},
      {"ld_dev", load_past_cache, true},
      {"st_dev", action(store_past_cache)},
      {"trap", action(trap)},
      {"vag", action([](Call /*call*/) {
         throw isa::invalid("it needs one stride for each `for` loop around it in its vector scope");
       }), true},
      {"PTO_ASSERT", action(report_assertion), true},
      {"array access", action(report_array_overrun)},
      {"printf", action([](Call call) { call.core.print(call.text(0), call.origin); })},
      query<&Core::block_index>("get_block_idx"),
      query<&Core::block_count>("get_block_num"),
      query<&Core::subblock_index>("get_subblockid"),
      query<&Core::subblock_count>("get_subblockdim"),
      query<&Core::cluster>("TSYNC_CVID"),
      {"is_cube", [](Call call) -> uint64_t { return call.core.kind() == CoreKind::Cube ? 1 : 0; }, true},
      {"get_coreid", core_id, true},
      {"get_sys_cnt", [](Call call) { return ++call.core.registers().system_counter; }, true},
      {"narrowed", [](Call call) { return isa::Scalar::from_real(call.element_option(), call.scalar(0).real()).bits; }, true},
      {"widened", [](Call call) { return isa::Scalar{call.element_option(), call.address(0)}.as(isa::DType::F32).bits; }, true},
  };
  // clang-format on
}

}  // namespace ptosim::cpp
