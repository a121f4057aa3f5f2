// What `kernel<<<blocks, nullptr, stream>>>(arguments)` does in a host program.
#include <chrono>
#include <iostream>
#include <sstream>
#include <utility>

#include "frontends/cpp/intrinsics/intrinsic.hpp"
#include "frontends/cpp/run/execution.hpp"
#include "frontends/driver/failure.hpp"
#include "frontends/driver/inspect/nan_trap.hpp"
#include "frontends/driver/launch/launches.hpp"
#include "frontends/driver/timing/gate.hpp"
#include "frontends/driver/timing/timing.hpp"
#include "frontends/host/launch_files.hpp"
#include "frontends/host/launch_memory.hpp"
#include "frontends/host/runtime_call.hpp"
#include "sim/support/progress.hpp"

namespace ptosim {
namespace {

using host::HeldCall;
using isa::CoreKind;

/// This thread's held call. It is never destroyed, so that it can be checked as the program exits.
thread_local std::optional<HeldCall>& held = *new std::optional<HeldCall>;

[[noreturn]] void refuse(const std::string& cause) {
  std::cerr << cause << '\n';
  std::fflush(nullptr);
  std::_Exit(exit_status(traces::Status::Error));
}

void require_none_held() {
  if (!held) return;
  const abi::Global function = std::exchange(held, std::nullopt)->function;
  refuse(
      fmt::format("{}:{}:1: error: the host calls {} as a plain function; launch it with <<<blocks, nullptr, stream>>>",
                  function.file, function.line, function.name));
}

/// Finds a kernel function in the device's image. Its symbol is cut from the mangled name of a type that is local to
/// it, which is Z, the function's encoding, E and the type's own name.
void* find_function(const cpp::Image& image, const abi::Global& function) {
  const std::string_view type = function.local_type;
  const std::string symbol = fmt::format("_{}", type.substr(0, type.rfind("E11PtosimLocal")));
  void* address = image.find(symbol);
  if (address == nullptr) address = image.find(function.name);
  if (address == nullptr)
    throw bad_input({function.file, function.line, 1}, "the device's pass over this source does not define {}",
                    function.name);
  return address;
}

/// Returns the site of a kernel as a whole. It lasts, since the accesses of a launch outlive it.
const sim::SourceOp& site_of(const abi::Global& function) {
  static auto& sites = *new std::map<std::pair<sim::Location, std::string>, sim::SourceOp>;
  const sim::Location at{function.file, function.line, 1};
  return sites.try_emplace({at, function.name}, sim::SourceOp{.location = at, .op = function.name, .is_in_cpp = true})
      .first->second;
}

/// Ends a launch that has passed its --timeout. It is no sim::Error, which a trial would take for its result.
struct TimedOut : std::exception {};

/// One launch of a host program, on the memory that the program has allocated.
class HostLaunch final : public driver::Launcher {
 public:
  HostLaunch(host::Device& device, const HeldCall& call, const host::Caller& caller, host::Stream& stream,
             traces::Report& report)
      : device_(device),
        call_(call),
        stream_(stream),
        report_(report),
        arch_(static_cast<isa::Arch>(call.function.binary->arch)),
        site_(site_of(call.function)),
        work_(device.start_work("the launch of " + site_.op, caller, &stream)),
        memory_(device.memory, call),
        files_(device.options, report),
        context_{cpp::call_intrinsic, memory_.addresses(), &device.places, &site_,
                 [this](int buffer, sim::BufferUse use) {
                   if (use != sim::BufferUse::ReadAsRank && !signal_buffers_.contains(buffer))
                     throw sim::Restart::new_buffer_use(buffer, use);
                 }} {}

  void run(int64_t blocks) {
    const driver::Session& session = device_.session;
    driver::require_within_block_limit(blocks, session.options().limits, work_->caller.location());
    if (const models::Chip& chip = session.chip(arch_); chip.arch != arch_) {
      throw bad_input(site_.location, "the kernel is built for {}, but the chip {} is {}", name_of(arch_), chip.name,
                      name_of(chip.arch));
    }
    report_.block_dim = static_cast<int>(blocks);
    const std::optional<double> limit = device_.options.timeout_seconds;
    const auto start = std::chrono::steady_clock::now();
    std::optional<sim::ProgressWatcher> watcher;
    if (limit) {
      watcher.emplace([&](const sim::Progress& /*progress*/) {
        if (std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() > *limit) throw TimedOut();
      });
    }
    try {
      session.launch(arch_, *this, report_);
    } catch (const TimedOut&) {
      throw bad_input(site_.location, "the launch of {} was stopped after {} s; --timeout raises that limit", site_.op,
                      limit.value_or(0));
    }
  }

 private:
  std::vector<sim::Buffer>& prepare(sim::Launch& launch) override {
    const cli::DeviceOptions& options = device_.options;
    launch.programs = programs();
    launch.sync =
        device_.session.options().sync.value_or(is_automatic_ ? sim::SyncMode::Auto : sim::SyncMode::AsWritten);
    report_.auto_sync = launch.sync == sim::SyncMode::Auto;
    launch.block_dim = report_.block_dim;
    launch.signal_buffers = signal_buffers_;
    launch.computes = true;
    launch.records = device_.keeps_time || device_.results.wants_time() || files_.has_timeline() ||
                     options.request.run.max_cycles || options.limits_slowdown;
    files_.add_probes(launch);
    if (options.request.run.traps_nan) launch.probes.push_back(&nan_trap_);
    return memory_.fresh_buffers();
  }

  void learn(const sim::Restart& restart) override {
    signal_buffers_.insert(restart.buffer);
    if (restart.use != sim::BufferUse::Reached) return;
    memory_.take_all_blocks();
    context_.addresses = memory_.addresses();
    signal_buffers_.clear();
  }

  /// The limit on blocks is a rule for mixed kernels, and a launch past it suggests that this one is none.
  void review(const sim::Launch& /*launch*/, sim::Outcome& outcome) override {
    const auto is_about_blocks = [](const sim::Finding& each) { return each.kind == sim::FindingKind::TooManyBlocks; };
    if ((call_.function.kinds & abi::kIsGuessedMixed) != 0 && std::erase_if(outcome.findings, is_about_blocks) > 0)
      report_.notes.emplace_back(
          "it ran as a mixed kernel by a guess, but has the blocks of a vector kernel; give --kind");
  }

  void describe(sim::Launch& launch, const sim::Outcome& outcome) override {
    for (sim::Finding& finding : report_.findings) memory_.explain_stray_pointers(finding, work_->caller.location());
    std::ranges::move(memory_.check(device_, outcome.gm_summary, work_, stream_), std::back_inserter(report_.findings));
    // The probes have seen the main run, and must not see the trials that follow.
    launch.probes.clear();
  }

  void finish(const sim::Launch& launch, sim::Outcome& outcome) override {
    memory_.commit(outcome.gm_summary);
    if (launch.records) {
      driver::time_run(device_.session.replay_of(arch_, std::move(outcome.recording)), report_);
      device_.streams.spend(stream_, report_.time_us());
      const cli::DeviceOptions& options = device_.options;
      driver::enforce_cycle_limits(options.request.run,
                                   options.limits_slowdown ? options.request.launch.baseline.get() : nullptr, report_);
    }
    files_.write(report_);
  }

  /// A library from an earlier build would otherwise leave --pto-isa without effect.
  void require_asked_library(const cpp::Image& image) const {
    const std::optional<std::filesystem::path>& asked = device_.options.pto_isa;
    if (asked && image.pto_isa() != *asked)
      throw bad_input(site_.location, "{} was built without this --pto-isa; build it again with that option", site_.op);
  }

  std::vector<sim::Program> programs() {
    std::vector<sim::Program> programs;
    const abi::Binary* binary = call_.function.binary;
    for (const int kind : {0, 1}) {
      if ((call_.function.kinds >> kind & 1) == 0) continue;
      std::unique_ptr<cpp::Image>& image = device_.images[{binary, kind}];
      if (!image)
        image = std::make_unique<cpp::Image>(std::string_view(binary->begin[kind], binary->end[kind]), binary->source);
      require_asked_library(*image);
      report_.library = {image->pto_isa(), true};
      is_automatic_ = image->is_automatic();
      const auto body = [this, function = find_function(*image, call_.function)](const void* closure) {
        call_.run(closure, function);
      };
      programs.push_back({static_cast<CoreKind>(kind), &site_, [this, &own = *image, body](sim::Core& core) {
                            cpp::Execution::run(core, own, context_, call_.closure, body);
                          }});
    }
    if (programs.empty()) throw bad_input(site_.location, "no core's pass over this source defines {}", site_.op);
    return programs;
  }

  host::Device& device_;
  const HeldCall& call_;
  host::Stream& stream_;
  traces::Report& report_;
  isa::Arch arch_;
  const sim::SourceOp& site_;
  std::shared_ptr<host::Work> work_;
  host::LaunchMemory memory_;
  host::LaunchFiles files_;
  driver::NanTrap nan_trap_;
  std::set<int> signal_buffers_;
  bool is_automatic_ = false;
  cpp::LaunchContext context_;
};

void launch_on_stream(host::RuntimeCall& runtime, const HeldCall& call, int64_t blocks, void* handle) {
  host::Device& device = runtime.device;
  host::Stream& stream = runtime.stream(handle);
  traces::Report report = driver::new_report(call.function.file, device.session.options());
  report.entry = {call.function.name};
  report.arch = static_cast<isa::Arch>(call.function.binary->arch);
  report.is_one_of_many = true;
  if (runtime.caller.script) report.notes.push_back("launched from " + runtime.caller.script->to_string());
  try {
    driver::report_failure(report, [&] { HostLaunch(device, call, runtime.caller, stream, report).run(blocks); });
  } catch (const std::exception& error) {
    // No exception may reach the program, which may be an interpreter that has other tests to run.
    report.findings.push_back(
        bad_input({report.file}, "a fault in ptosim itself stopped the launch: {}", error.what()).finding());
  }
  device.results.add(report);
  if (report.status() == traces::Status::Ok) return;
  stream.has_failed = true;
  const sim::Finding& gravest = *std::ranges::min_element(report.findings, {}, &sim::Finding::severity);
  device.last_error = fmt::format("{}: {}", gravest.locations.front().to_string(), gravest.message);
}

}  // namespace

void abi::announce(const Binary& binary) {
  host::Device& device = host::Device::get();
  const std::scoped_lock lock(device.mutex);
  device.arch = static_cast<isa::Arch>(binary.arch);
  // A library may lie where an unloaded one did. The call sites of the old images are known by their addresses.
  for (const int kind : {0, 1}) {
    if (auto image = device.images.extract({&binary, kind}))
      device.unloaded_images.push_back(std::move(image.mapped()));
  }
  static const int once = std::atexit(require_none_held);
  static_cast<void>(once);
}

void abi::hold(const Global& function, const uint64_t* addresses, size_t count, const void* closure,
               size_t closure_bytes, void (*run)(const void*, void*)) {
  require_none_held();
  const auto* bytes = static_cast<const std::byte*>(closure);
  held = {function, {}, {bytes, bytes + closure_bytes}, run};
  std::istringstream parameters(function.parameters);
  // The arguments of a pack share its name.
  for (std::string name; const uint64_t address : std::span(addresses, count)) {
    parameters >> name;
    held->arguments.push_back({name, address});
  }
}

void abi::launch_held(const LaunchPlace& place, int64_t blocks, void* stream) {
  if (!held)
    refuse(fmt::format("{}:{}:{}: error: only a __global__ function can be launched with <<<...>>>", place.file,
                       place.line, place.column));
  const HeldCall call = *std::exchange(held, std::nullopt);
  host::Caller caller = host::Caller::at(nullptr);
  caller.source = {place.file, place.line, place.column};
  host::RuntimeCall::run(call.function.name, std::move(caller),
                         [&](host::RuntimeCall& runtime) { launch_on_stream(runtime, call, blocks, stream); });
}

void abi::refuse_on_host(const char* function) {
  refuse(fmt::format("ptosim: error: the host calls {}, which only a launched kernel can", function));
}

/// The host's copy of device code calls this for an intrinsic. Only conversions of floats work outside a launch.
uint64_t abi::ptosim_call(const char* name, const Arg* args, size_t /*count*/) {
  const std::string_view intrinsic = name;
  if (intrinsic == "narrowed")
    return isa::Scalar::from_real(static_cast<isa::DType>(args[0].bits),
                                  isa::Scalar{isa::DType::F32, args[1].bits}.real())
        .bits;
  if (intrinsic == "widened")
    return isa::Scalar{static_cast<isa::DType>(args[0].bits), args[1].bits}.as(isa::DType::F32).bits;
  refuse_on_host(name);
}

void abi::record(const char* name, int /*form*/, const RegisterArgument* /*arguments*/,
                 const volatile void* const* /*places*/) {
  ptosim_call(name, nullptr, 0);
}

int64_t abi::offset_in_loops(const uint32_t* /*strides*/, size_t /*count*/) {
  return static_cast<int64_t>(ptosim_call("vag", nullptr, 0));
}

abi::VectorScope::VectorScope() : outer_loop(nullptr) { ptosim_call("__VEC_SCOPE__", nullptr, 0); }
// NOLINTNEXTLINE(modernize-use-equals-default): the cores have a destructor that does work.
abi::VectorScope::~VectorScope() {}

uint64_t abi::issue(const char* name, Element /*dst*/, Element /*src*/, int /*count*/, ...) {
  return ptosim_call(name, nullptr, 0);
}

}  // namespace ptosim
