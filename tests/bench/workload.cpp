#include "tests/bench/workload.hpp"

#include "frontends/driver/io/files.hpp"
#include "frontends/driver/launch/launches.hpp"
#include "models/description.hpp"

namespace ptosim::bench {

driver::Request request_for(const std::string& kernel, int64_t size) {
  return {.path = PTOSIM_SOURCE_DIR "/tests/bench/kernels/" + kernel + ".pto",
          .arguments = {{"size", std::to_string(size)}}};
}

Workload::Workload(const driver::Request& request)
    : program_(ir::compile(driver::read_text(request.path, {}), request.path, request.arch)),
      kernel_(driver::select_kernel(*program_, {}, {})),
      arguments_(bind_arguments(kernel_, {}, request, request.block_dim.value_or(1), 1)),
      launch_(launch_of(kernel_, arguments_, request, program_->arch, request.block_dim.value_or(1))) {}

sim::Outcome Workload::launch(sim::SyncMode sync, bool computes, bool records) {
  launch_.sync = sync;
  launch_.computes = computes;
  launch_.records = records;
  sim::Outcome outcome = sim::run(launch_, arguments_.buffers);
  if (!outcome.findings.empty()) throw std::runtime_error(outcome.findings.front().message);
  return outcome;
}

void Workload::compute() { launch(sim::SyncMode::Ignored, true, false); }

void Workload::check() { launch(sim::SyncMode::AsWritten, false, false); }

void Workload::run() {
  simulate({launch(sim::SyncMode::AsWritten, true, true).recording, models::default_chip(program_->arch)},
           models::Detail::Totals);
}

models::Replay Workload::record() {
  return {launch(sim::SyncMode::AsWritten, false, true).recording, models::default_chip(program_->arch)};
}

void run_command(const driver::Request& request) {
  if (driver::process(request).status() != traces::Status::Ok) throw std::runtime_error(request.path + " is not clean");
}

}  // namespace ptosim::bench
