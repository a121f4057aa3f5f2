#include "frontends/cpp/run/execution.hpp"

#include <sys/time.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <utility>

#include "frontends/cpp/run/machine_call.hpp"
#include "frontends/cpp/run/stack_trial.hpp"
#include "isa/support/fault.hpp"
#include "sim/api/path_tracer.hpp"
#include "sim/support/fiber.hpp"

namespace ptosim::cpp {
namespace {

constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGVTALRM};
/// g++ does not count the blocks of an empty loop, so a timer checks whether the count stands still.
constexpr timeval kTimerPeriod{.tv_usec = 200'000};
/// The kernel calls ptosim after this many basic blocks without an intrinsic or an access. That tick counts as a
/// quarter as many loop iterations.
constexpr uint32_t kBlocksPerTick = 4096;
constexpr int kTripsPerTick = kBlocksPerTick / 4;

/// The execution whose kernel code is running now. It is null while ptosim's own code runs.
Execution* running = nullptr;
/// The value of blocks_until_tick when the timer last fired, or 0 if that count has been reset since.
volatile uint32_t blocks_at_timer = 0;

uintptr_t program_counter(const void* context) {
  const mcontext_t& registers = static_cast<const ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  return registers.gregs[REG_RIP];
#else
  return registers.pc;
#endif
}

}  // namespace

/// Installs the signal handlers and the timer that catch crashes and endless loops, while any core is in a kernel.
class Execution::CrashHandler {
 public:
  CrashHandler() {
    if (count++ > 0) return;
    // The handler needs a stack of its own, since the kernel may have overflowed its stack.
    alignas(std::max_align_t) static std::array<std::byte, 1 << 16> spare;
    const stack_t stack{.ss_sp = spare.data(), .ss_size = spare.size()};
    sigaltstack(&stack, &earlier_stack);
    struct sigaction action {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &action, &earlier[i]);
    const itimerval timer{kTimerPeriod, kTimerPeriod};
    setitimer(ITIMER_VIRTUAL, &timer, &earlier_timer);
  }
  ~CrashHandler() {
    if (--count > 0) return;
    uninstall();
    sigaltstack(&earlier_stack, nullptr);
    release_backing();
  }
  CrashHandler(const CrashHandler&) = delete;
  CrashHandler& operator=(const CrashHandler&) = delete;

  static void uninstall() {
    setitimer(ITIMER_VIRTUAL, &earlier_timer, nullptr);
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &earlier[i], nullptr);
  }

 private:
  static inline int count = 0;
  static inline stack_t earlier_stack;
  static inline itimerval earlier_timer;
  static inline std::array<struct sigaction, kSignals.size()> earlier;
};

void Execution::on_signal(int number, siginfo_t* info, void* context) {
  if (number == SIGVTALRM) {
    Execution* current = running;
    if (current == nullptr || !current->image.contains(program_counter(context))) return;
    const uint32_t blocks = current->image.link().blocks_until_tick;
    if (blocks != blocks_at_timer || blocks == 0) {
      blocks_at_timer = blocks;
      return;
    }
  }
  Execution* self = std::exchange(running, nullptr);
  if (self == nullptr) {
    CrashHandler::uninstall();
    raise(number);
    return;
  }
  self->signal_ = number;
  self->faulting_code_ = program_counter(context);
  self->faulting_address_ = reinterpret_cast<uintptr_t>(info->si_addr);
  siglongjmp(self->exit_, 1);
}

sim::Error Execution::crash() const {
  constexpr uintptr_t kNearTheStack = 2 * sim::Fiber::kStackBytes;
  std::string cause = strsignal(signal_);
  if (signal_ == SIGFPE) cause = "an integer division by zero, or one that overflows";
  if (signal_ == SIGSEGV && stack_end_ - faulting_address_ < kNearTheStack)
    cause = "it ran out of stack, of which a core has " + sim::size_text(sim::Fiber::kStackBytes);
  const std::optional<sim::Location> at = image.contains(faulting_code_) ? image.locate(faulting_code_) : std::nullopt;
  sim::Finding finding =
      sim::Finding::at(*origin.site, sim::FindingKind::Trap,
                       fmt::format("the kernel crashed{}: {}", at || call_site == nullptr ? "" : " after this", cause));
  if (signal_ == SIGVTALRM) {
    finding.kind = sim::FindingKind::InvalidInput;
    finding.message = "the kernel stays in an endless loop that does nothing";
  }
  if (at) finding.locations = {*at};
  finding.arguments = ~sim::ArgumentMask{0};
  return sim::Error(finding);
}

Execution::Execution(sim::Core& own_core, Image& own_image, const LaunchContext& shared)
    : core(own_core),
      image(own_image),
      launch(shared),
      origin{shared.entry},
      own_statics_(own_image.initial_statics()) {}

Execution::Execution(ThreadContext& context)
    : core(context.launcher.core),
      image(context.launcher.image),
      launch(context.launcher.launch),
      origin(context.launch),
      in_thread(&context),
      statics_(context.launcher.statics_) {}

Execution* Execution::current() { return running; }

void Execution::resume() {
  restore_statics();
  image.link().stack_end = stack_end_;
  image.link().thread_loop = in_thread != nullptr ? in_thread->loop : nullptr;
  image.link().blocks_until_tick = kBlocksPerTick;
  blocks_at_timer = 0;
  running = this;
}

/// No exception may pass through the kernel's frames, whose destructors would call ptosim again.
template <typename Work>
uint64_t Execution::enter(void* frame, Work work) {
  Execution& self = *std::exchange(running, nullptr);
  self.frame_ = frame;
  try {
    if (ThreadContext* context = self.in_thread) {
      context->loop = self.image.link().thread_loop;
      context->thread.enter(ThreadContext::kOwnCode, kBlocksPerTick - self.image.link().blocks_until_tick);
    }
    const uint64_t result = work(self);
    self.resume();
    return result;
  } catch (...) {
    self.thrown_ = std::current_exception();
  }
  siglongjmp(self.exit_, 1);
}

void Execution::locate_call(const char* name) {
  constexpr std::size_t kMaxDepth = 32;
  chain_.assign(1, reinterpret_cast<uintptr_t>(name));
  // On both x86-64 and AArch64 a frame record is the caller's record and then the return address.
  for (auto* record = static_cast<uintptr_t*>(frame_); image.contains(record[1]) && chain_.size() <= kMaxDepth;) {
    chain_.push_back(record[1] - 1);
    if (record[0] <= reinterpret_cast<uintptr_t>(record) || record[0] >= stack_end_) break;
    record = reinterpret_cast<uintptr_t*>(record[0]);  // NOLINT(performance-no-int-to-ptr)
  }
  // A thread's chain ends at its function, so the launch tells its sites apart, and locates those in a library.
  const sim::SourceOp& outer = in_thread != nullptr ? *in_thread->launch.site : *launch.entry;
  if (in_thread != nullptr) chain_.front() += static_cast<uintptr_t>(outer.number) << 48;
  call_site = &launch.call_sites->at(image, chain_, name, outer.location);
  const std::size_t number = call_site->site.number;
  if (number >= visits_.size()) visits_.resize(2 * number);
  const int64_t visit = visits_[number]++;
  if (visit == 0) core.enter(call_site->site.block);
  origin.site = &call_site->site;
  origin.enter(origin.site, visit, visit);
  if (in_thread != nullptr) {
    if (visit == 0 && call_site->site.in_library && outer.in_library) call_site->site.op = outer.op;
    return;
  }
  abi::TileOp* tile_op = image.link().tile_op;
  if (tile_op != nullptr && tile_op->number == 0) tile_op->number = core.next_place();
  core.library_step.op_issued = tile_op != nullptr ? tile_op->number : 0;
}

const sim::LibraryOp* Execution::library_op() {
  const abi::TileOp* running_op = image.link().tile_op;
  if (running_op == nullptr) return nullptr;
  held_tiles_.clear();
  for (std::size_t i = 0; i < running_op->count; ++i) {
    const abi::HeldArgument& held = running_op->arguments[i];
    if (held.kind != abi::HeldArgument::Kind::Tile) continue;
    const int64_t address = static_cast<int32_t>(*held.pointer);
    held_tiles_.push_back({space_of(held.tile_type),
                           {address, address + held.bytes},
                           i < call_site->arguments.size() ? std::string_view(call_site->arguments[i]) : "a tile"});
  }
  library_op_ = {running_op->number, held_tiles_};
  return &library_op_;
}

std::array<std::span<const std::byte>, 2> Execution::state() const {
  const auto* frame = static_cast<const std::byte*>(frame_);
  return {std::span(frame, stack_end_ - reinterpret_cast<uintptr_t>(frame)), image.current_statics()};
}

void Execution::count_call() {
  constexpr uint32_t kCallsPerTrip = 4;
  if (++calls_ % kCallsPerTrip == 0) core.count_trip(0, origin);
}

void Execution::call_kernel(const Body& body, const void* arguments) {
  if (sigsetjmp(exit_, 0) != 0) return;
  resume();
  try {
    body(arguments);
  } catch (...) {
    thrown_ = std::make_exception_ptr(
        sim::Error(sim::FindingKind::Trap, launch.entry->location, "an exception leaves the kernel"));
  }
  running = nullptr;
}

void Execution::run_to_end(const Body& body, const void* arguments) {
  try {
    call_kernel(body, arguments);
    if (signal_ != 0) throw crash();
    if (thrown_) std::rethrow_exception(thrown_);
    pointers.finish_store();
  } catch (const isa::Fault& fault) {
    throw sim::Error(sim::Finding::at(origin, in_thread != nullptr ? in_thread->thread.naming_itself(fault) : fault));
  } catch (const BlockEnded&) {
    return;
  }
}

/// Unoptimised code lies in the order of its source, so return addresses tell which of two lanes is behind. A loop's
/// object lies in the frame of its function.
void Execution::append_position(sim::simt::Position& position) const {
  const abi::ThreadLoop* loop = in_thread->loop;
  for (const auto* record = static_cast<const uintptr_t*>(frame_); image.contains(record[1]);) {
    position.push_back(static_cast<int64_t>(record[1]));
    for (; loop != nullptr && reinterpret_cast<uintptr_t>(loop) < record[0]; loop = loop->outer) {
      position.push_back(loop->steps);
      position.push_back(reinterpret_cast<int64_t>(loop->code));
    }
    if (record[0] <= reinterpret_cast<uintptr_t>(record) || record[0] >= stack_end_) break;
    record = reinterpret_cast<const uintptr_t*>(record[0]);  // NOLINT(performance-no-int-to-ptr)
  }
  std::ranges::reverse(position);
}

void Execution::run_thread(ThreadContext& context, std::span<const std::byte> arguments, void (*body)(const void*)) {
  Execution self(context);
  constexpr std::size_t kAlignmentBits = 512;
  auto* copy = static_cast<std::byte*>(__builtin_alloca_with_align(arguments.size() + 1, kAlignmentBits));
  std::ranges::copy(arguments, copy);
  self.stack_end_ = reinterpret_cast<uintptr_t>(copy + arguments.size());
  context.thread.locate = [&self](sim::simt::Position& position) { self.append_position(position); };
  self.run_to_end(body, copy);
}

void Execution::run(sim::Core& core, Image& image, const LaunchContext& launch, std::span<const std::byte> arguments,
                    const Body& body) {
  if (arguments.size() > sim::Fiber::kStackBytes / 2) {
    throw sim::Error(sim::FindingKind::InvalidInput, launch.entry->location,
                     fmt::format("the arguments take more than {}", sim::size_text(sim::Fiber::kStackBytes / 2)));
  }
  const CrashHandler crash_handler;
  Execution self(core, image, launch);
  // The arguments are copied to the core's stack, where the kernel may read them.
  auto* copy = static_cast<std::byte*>(__builtin_alloca(arguments.size() + 1));
  std::ranges::copy(arguments, copy);
  // ptoas clears this bit for its kernels. A core starts with it set.
  if (core.arch() == isa::Arch::A5) core.registers().control |= isa::kCtrlSaturationIsGlobal;
  self.restore_statics();
  *image.block_index = core.block_index();
  *image.block_count = core.block_count();
  abi::Link& link = image.link();
  self.stack_end_ = reinterpret_cast<uintptr_t>(copy + arguments.size());
  std::memset(&link.stack_garbage, static_cast<int>(StackTrial::garbage()), sizeof link.stack_garbage);
  link.call = [](void* frame, const char* name, const abi::Arg* args, std::size_t count) {
    return enter(frame, [&](Execution& own) {
      if (own.in_thread != nullptr) admit_call_by_thread(own, name);
      const uint64_t result = own.launch.call_intrinsic(own, name, {args, count});
      StackTrial::see_call(own.call_site->site, {args, count});
      return result;
    });
  };
  link.issue = [](void* frame, const char* name, abi::Element dst, abi::Element src, const int64_t* words,
                  std::size_t count) {
    return enter(frame, [&](Execution& own) {
      if (own.in_thread != nullptr) admit_call_by_thread(own, name);
      return issue_machine_call(own, {name, {dst, src}, {words, count}});
    });
  };
  link.thread_op = [](void* frame, const abi::ThreadOp& op) {
    return enter(frame, [&](Execution& own) { return run_thread_op(own, op); });
  };
  link.record = [](void* frame, const char* name, int form, const abi::RegisterArgument* types,
                   const volatile void* const* places) {
    const BuiltinCall call{name, form, types, reinterpret_cast<std::byte* const*>(const_cast<void* const*>(places))};
    enter(frame, [&](Execution& own) { return own.scopes.record(frame, call), 0; });
  };
  link.scope = [](void* frame, bool begins) {
    enter(frame, [&](Execution& own) { return begins ? own.scopes.begin(frame) : own.scopes.end(), 0; });
  };
  link.access = [](void* frame, uintptr_t address, std::size_t bytes, abi::Access access) {
    enter(frame, [&](Execution& own) { return own.pointers.prepare(address, bytes, access), 0; });
  };
  link.tick = [](void* frame) {
    enter(frame, [](Execution& own) {
      own.pointers.finish_store();
      own.locate_call("loop");
      for (int trip = 0; trip < kTripsPerTick; ++trip) own.core.count_trip(0, own.origin);
      return 0;
    });
  };
  const auto compare = [](uint64_t place, int64_t left, int64_t right) {
    if (running != nullptr && running->in_thread == nullptr) running->core.tracer->on_comparison(place, left, right);
  };
  link.compare = core.tracer != nullptr ? +compare : nullptr;
  self.run_to_end(body, copy);
  // The threads that are still to run need this execution.
  core.simt().finish_launches({launch.entry});
}

}  // namespace ptosim::cpp
