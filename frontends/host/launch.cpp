// What `kernel<<<blocks, nullptr, stream>>>(arguments)` does in a host program.
#include <iostream>
#include <sstream>
#include <utility>

#include "frontends/cpp/intrinsics/intrinsic.hpp"
#include "frontends/cpp/run/execution.hpp"
#include "frontends/driver/failure.hpp"
#include "frontends/driver/io/file_guard.hpp"
#include "frontends/driver/io/file_set.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/request_files.hpp"
#include "frontends/driver/launch/launches.hpp"
#include "frontends/driver/timing/timing.hpp"
#include "frontends/host/device.hpp"

namespace ptosim {
namespace {

using isa::CoreKind;

/// A call of a __global__ function, with its arguments, that is held until its <<<...>>> launches it.
struct HeldCall {
  abi::Global function;
  std::vector<uint64_t> addresses;
  std::vector<std::byte> closure;
  void (*run)(const void* closure, void* device_function);
};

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

sim::SourceOp site_of(const abi::Global& function) {
  sim::SourceOp site{.is_in_cpp = true};
  site.location = {function.file, function.line, 1};
  site.op = function.name;
  return site;
}

/// One launch of a host program, on the memory that the program has allocated.
class HostLaunch final : public driver::Launcher {
 public:
  HostLaunch(host::Device& device, const HeldCall& call, traces::Report& report)
      : device_(device),
        call_(call),
        report_(report),
        arch_(static_cast<isa::Arch>(call.function.binary->arch)),
        site_(site_of(call.function)),
        context_{cpp::call_intrinsic, device.memory.addresses(), &device.places, &site_,
                 [this](int buffer, sim::BufferUse use) {
                   if (use != sim::BufferUse::ReadAsRank && !signal_buffers_.contains(buffer))
                     throw sim::Restart::new_buffer_use(buffer, use);
                 }} {}

  void run(int64_t blocks) {
    const driver::Session& session = device_.session;
    report_.arch = arch_;
    driver::require_within_block_limit(blocks, session.options().limits, site_.location);
    if (device_.trace_dir) {
      driver::add_inputs_of_options(session.options());
      trace_ = *device_.trace_dir / fmt::format("{}-{}.json", device_.launches, site_.op);
      driver::FileGuard::add_output(trace_, driver::OutputKind::Report);
    }
    if (const models::Chip& chip = session.chip(arch_); chip.arch != arch_) {
      throw bad_input(site_.location, "the kernel is built for {}, but the chip {} is {}", name_of(arch_), chip.name,
                      name_of(chip.arch));
    }
    report_.block_dim = static_cast<int>(blocks);
    session.launch(arch_, *this, report_);
  }

 private:
  /// The device's memory stays as it is until finish(), and the buffers take what the launch writes.
  std::vector<sim::Buffer>& prepare(sim::Launch& launch) override {
    launch.programs = programs();
    launch.sync =
        device_.session.options().sync.value_or(is_automatic_ ? sim::SyncMode::Auto : sim::SyncMode::AsWritten);
    report_.auto_sync = launch.sync == sim::SyncMode::Auto;
    launch.block_dim = report_.block_dim;
    launch.signal_buffers = signal_buffers_;
    launch.computes = true;
    launch.records = device_.keeps_time || device_.is_verbose || device_.trace_dir;
    return buffers_ = device_.memory.buffers(buffer_names());
  }

  void learn(const sim::Restart& restart) override { signal_buffers_.insert(restart.buffer); }

  void finish(const sim::Launch& launch, sim::Outcome& outcome) override {
    device_.memory.write_back(buffers_);
    if (!launch.records) return;
    driver::time_run(device_.session.replay_of(arch_, std::move(outcome.recording)), report_);
    device_.time_us += report_.time_us();
    if (!device_.trace_dir) return;
    driver::write_file(trace_, driver::timeline_writer(trace_, report_));
    report_.written_files.push_back(trace_);
  }

  std::vector<sim::Program> programs() {
    std::vector<sim::Program> programs;
    const abi::Binary* binary = call_.function.binary;
    for (const int kind : {0, 1}) {
      if ((call_.function.kinds >> kind & 1) == 0) continue;
      std::unique_ptr<cpp::Image>& image = device_.images[{binary, kind}];
      if (!image)
        image = std::make_unique<cpp::Image>(std::string_view(binary->begin[kind], binary->end[kind]), binary->source);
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

  /// Names each buffer after the first parameter that points into it.
  std::map<int, std::string> buffer_names() const {
    std::map<int, std::string> names;
    std::istringstream parameters(call_.function.parameters);
    std::string name;
    for (const uint64_t address : call_.addresses) {
      parameters >> name;
      if (device_.memory.is_device_address(address)) names.emplace(context_.addresses.find(address).buffer, name);
    }
    return names;
  }

  host::Device& device_;
  const HeldCall& call_;
  traces::Report& report_;
  isa::Arch arch_;
  sim::SourceOp site_;
  std::set<int> signal_buffers_;
  std::vector<sim::Buffer> buffers_;
  bool is_automatic_ = false;
  cpp::LaunchContext context_;
  std::filesystem::path trace_;
};

}  // namespace

void abi::announce(int arch) {
  host::Device::get().arch = static_cast<isa::Arch>(arch);
  std::atexit(require_none_held);
}

void abi::hold(const Global& function, const uint64_t* addresses, size_t count, const void* closure,
               size_t closure_bytes, void (*run)(const void*, void*)) {
  require_none_held();
  const auto* bytes = static_cast<const std::byte*>(closure);
  held = {function, {addresses, addresses + count}, {bytes, bytes + closure_bytes}, run};
}

void abi::launch_held(int64_t blocks, void* stream) {
  if (!held) refuse("ptosim: error: only a __global__ function can be launched with <<<...>>>");
  const HeldCall call = *std::exchange(held, std::nullopt);
  host::Device& device = host::Device::get();
  const std::scoped_lock lock(device.mutex);
  ++device.launches;
  traces::Report report = driver::new_report(call.function.file, device.session.options());
  report.entry = {call.function.name};
  HostLaunch launch(device, call, report);
  driver::report_failure(report, [&] { launch.run(blocks); });
  device.record(report, stream);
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
  refuse(fmt::format("ptosim: error: the host calls {}, which only a launched kernel can", name));
}

uint64_t abi::issue(const char* name, Element /*dst*/, Element /*src*/, int /*count*/, ...) {
  return ptosim_call(name, nullptr, 0);
}

}  // namespace ptosim
