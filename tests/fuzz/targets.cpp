#include "tests/fuzz/targets.hpp"

#include <fstream>
#include <iostream>
#include <sstream>

#include "frontends/driver/compare_command.hpp"
#include "frontends/driver/driver.hpp"
#include "frontends/driver/io/merge.hpp"
#include "frontends/driver/io/results.hpp"
#include "frontends/driver/timing/timing.hpp"
#include "frontends/support/process.hpp"
#include "traces/findings/json_report.hpp"
#include "traces/findings/junit.hpp"
#include "traces/findings/sarif.hpp"
#include "traces/findings/text_report.hpp"
#include "traces/report.hpp"

namespace ptosim::fuzz {
namespace {

namespace fs = std::filesystem;
using driver::Command;
using driver::Request;

/// Low, so that the time goes into many inputs.
constexpr sim::Limits kLimits{.ops = 20'000, .buffer_bytes = 16 << 20, .blocks = 4, .instructions = 1000};

constexpr std::string_view kCopy = R"(func.func @copy(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %v = pto.load_scalar %x[%i] : !pto.ptr<f32> -> f32
    pto.store_scalar %v, %y[%i] : !pto.ptr<f32>, f32
  }
  return
})";

fs::path folder() {
  static ScratchFolder scratch;
  static const fs::path own = fs::path(scratch.new_path("")).parent_path();
  return own;
}

std::string saved(const std::string& name, std::string_view bytes) {
  std::ofstream(folder() / name, std::ios::binary) << bytes;
  return folder() / name;
}

void require(bool holds, const traces::Report& report) {
  if (holds) return;
  write_text(std::cerr, report);
  std::abort();
}

void write_for_ci(std::span<const traces::Summary> kernels) {
  std::ostringstream out;
  write_sarif(out, kernels, "0", folder());
  write_junit(out, kernels);
}

void examine(const traces::Report& report) {
  for (const sim::Finding& finding : report.findings)
    require(!finding.message.empty() && !finding.locations.empty(), report);
  require(report.status() != traces::Status::Error || !report.findings.empty(), report);
  std::ostringstream text;
  write_text(text, report);
  write_for_ci(std::array{driver::summary_of(json_of(report))});
}

traces::Report answer_to(Request request) {
  // Random bytes must never reach a compiler, and then run.
  if (is_native(request)) return {};
  request.launch.limits = kLimits;
  traces::Report report = process(request);
  examine(report);
  return report;
}

void try_ir(const std::string& text) {
  const std::string path = saved("k.pto", text);
  for (const isa::Arch arch : {isa::Arch::A3, isa::Arch::A5}) {
    const traces::Report report = answer_to({.command = Command::Verify, .path = path, .kernel = {.arch = arch}});
    for (const sim::Finding& finding : report.findings) require(finding.locations.front().line > 0, report);
  }
}

/// A first line such as "// 37" chooses the options, a few bits for each.
Request request_for(const std::string& text) {
  uint64_t mode = text.starts_with("// ") ? std::strtoull(&text[3], nullptr, 10) : 0;
  const auto take = [&](int choices) { return static_cast<int>(std::exchange(mode, mode / choices) % choices); };
  Request request{.path = saved("k.pto", text)};
  if (take(2) == 1) request.kernel.arch = isa::Arch::A5;
  request.command = std::array{Command::Run, Command::Check, Command::Run, Command::Golden}[take(4)];
  request.launch.block_dim = std::array{1, 1, 2, 3}[take(4)];
  request.launch.schedule =
      std::array{sim::Schedule::Eager, sim::Schedule::Eager, sim::Schedule::Lazy, sim::Schedule::Random}[take(4)];
  if (take(2) == 1) request.launch.sync = sim::SyncMode::Auto;
  request.launch.strict = take(2) == 1;
  request.launch.redundant = take(2) == 1;
  request.launch.ranks = 1 + take(2);
  if (take(2) == 1 && request.command == Command::Check) {
    request.check.fix = folder() / "fixed.pto";
    request.output.overwrites = true;
  }
  if (request.command == Command::Golden) {
    request.launch.schedule = sim::Schedule::Eager;
    request.output.folder = folder() / "goldens";
    request.output.overwrites = true;
  }
  return request;
}

void try_executor(const std::string& text) {
  const traces::Report report = answer_to(request_for(text));
  // One input in eight, as these take longer than most runs.
  if (!report.timeline || text.size() % 8 != 0) return;
  for (const char* name : {"t.json", "t.vcd", "t.html"}) {
    std::ostringstream out;
    driver::timeline_writer(name, report)(out);
  }
}

void try_nvvm(const std::string& text) {
  const uint64_t threads = text.starts_with("// ") ? std::strtoull(&text[3], nullptr, 10) : 1;
  answer_to({.command = Command::Check,
             .path = saved("k.mlir", text),
             .launch = {.strict = text.size() % 2 == 0},
             .check = {.threads = static_cast<int>(std::clamp<uint64_t>(threads, 1, 65))}});
}

/// The bytes stand in turn for each kind of JSON that users give: a case, a chip and a saved result.
void try_json(const std::string& text) {
  const std::string kernel = saved("k.pto", kCopy);
  saved("x.bin", std::string(16, '\1'));
  saved("mask.bin", std::string(4, '\1'));
  const std::string path = saved("case.json", text);
  if (!is_native(Request{.path = path})) {
    answer_to({.path = path});
    examine(compare_files(
        driver::CompareRequest{.golden = folder() / "x.bin", .actual = folder() / "mask.bin", .case_file = path}));
  }
  answer_to({.path = kernel, .launch = {.chip = path}});
  try {
    const auto result = std::make_shared<driver::SavedResult>(driver::read_result(text, path));
    write_for_ci(result->kernels);
    answer_to({.path = kernel, .launch = {.baseline = result}});
    driver::merge_results({{path, text}});
  } catch (const sim::Error& error) {
    examine({.findings = {error.finding()}});
  }
}

void try_npy(const std::string& bytes) {
  const std::string path = saved("x.npy", bytes);
  answer_to({.path = saved("k.pto", kCopy), .arguments = {.values = {{"x", "@" + path}, {"n", "2"}}}});
  examine(compare_files(driver::CompareRequest{
      .golden = path, .actual = saved("y.bin", bytes.substr(std::min<std::size_t>(bytes.size(), 127)) + '\1')}));
  examine(compare_files(driver::CompareRequest{.golden = path, .actual = path}));
}

}  // namespace

std::span<const Target> targets() {
  static constexpr Target kTargets[] = {{"ir", try_ir, 0.6},
                                        {"executor", try_executor, 0.03},
                                        {"nvvm", try_nvvm, 0.1},
                                        {"case", try_json, 0.5},
                                        {"npy", try_npy, 0.7}};
  return kTargets;
}

}  // namespace ptosim::fuzz
