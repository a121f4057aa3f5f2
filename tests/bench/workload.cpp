#include "tests/bench/workload.hpp"

#include "frontends/cpp/build.hpp"
#include "frontends/driver/driver.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/driver/launch/launches.hpp"
#include "frontends/ir/compile.hpp"
#include "frontends/ir/ir_kernel.hpp"
#include "models/description.hpp"
#include "sim/analysis/run.hpp"
#include "traces/report.hpp"

namespace ptosim::bench {
namespace {

std::shared_ptr<const KernelFile> file_of(const driver::Request& request) {
  if (!request.path.ends_with(".cpp"))
    return ir::kernel_file(ir::compile(driver::read_text(request.path, {}), request.path, request.kernel.arch));
  setenv("PTOSIM_CACHE", PTOSIM_BENCH_CACHE, 1);
  return cpp::build(request.path, {.arch = request.kernel.arch.value_or(isa::Arch::A3)});
}

}  // namespace

driver::Request request_for(const std::string& kernel, int64_t size, std::string_view extension) {
  return {.path = fmt::format("{}/tests/bench/kernels/{}{}", PTOSIM_SOURCE_DIR, kernel, extension),
          .arguments = {.values = {{"size", std::to_string(size)}}}};
}

Workload::Workload(const driver::Request& request)
    : kernel_(file_of(request)->only_kernel()),
      arguments_(driver::bind_arguments(*kernel_, {}, request, request.launch.block_dim.value_or(1), 1)),
      launch_(with_kernel(launch_on(models::default_chip(kernel_->arch()), request.launch), *kernel_, arguments_,
                          request.launch.block_dim.value_or(1))) {}

sim::Outcome Workload::launch(sim::SyncMode sync, bool computes, bool records) {
  launch_.sync = sync;
  launch_.computes = computes;
  launch_.records = records;
  sim::Outcome outcome = sim::run(launch_, arguments_.buffers);
  if (!outcome.findings.empty()) throw std::runtime_error(outcome.findings.front().message);
  return outcome;
}

void Workload::compute() { launch(sim::SyncMode::DryRun, true, false); }

void Workload::check() { launch(sim::SyncMode::AsWritten, false, false); }

void Workload::run() {
  simulate({launch(sim::SyncMode::AsWritten, true, true).recording, models::default_chip(kernel_->arch())},
           models::Detail::Totals);
}

models::Replay Workload::record() {
  return {launch(sim::SyncMode::AsWritten, false, true).recording, models::default_chip(kernel_->arch())};
}

void run_command(const driver::Request& request) {
  if (driver::process(request).status() != traces::Status::Ok) throw std::runtime_error(request.path + " is not clean");
}

}  // namespace ptosim::bench
