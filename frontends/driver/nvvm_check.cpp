#include "frontends/driver/nvvm_check.hpp"

#include <algorithm>

#include "frontends/driver/accept/accept.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/driver/launch/coverage.hpp"
#include "frontends/ir/ir_kernel.hpp"
#include "frontends/kernel/pairing.hpp"
#include "frontends/nvvm/block.hpp"
#include "sim/support/text.hpp"

namespace ptosim::driver {
namespace {

static_assert(kMaxThreads == nvvm::kMaxThreads);

void refuse_other_options(const Request& request, const Case& launch) {
  if (request.command != Command::Check && request.command != Command::Verify) {
    throw bad_input({launch.kernel}, "this kernel is NVVM, which has no timing and no goldens; use 'ptosim check'");
  }
  const auto options = std::to_array<std::pair<std::string_view, bool>>({
      {"--arch", request.kernel.arch || launch.arch},
      {"--chip", request.launch.chip || launch.chip},
      {"--kind", request.kernel.kind || launch.kind},
      {"--sync auto", (request.launch.sync ? request.launch.sync : launch.sync) == sim::SyncMode::Auto},
      {"--block-dim", request.launch.block_dim.value_or(launch.block_dim.value_or(1)) != 1},
      {"--ranks", request.launch.ranks.value_or(launch.ranks.value_or(1)) != 1},
      {"--schedule", request.launch.schedule != sim::Schedule::Eager},
      {"--redundant", request.launch.redundant},
      {"--fix", request.check.fix.has_value()},
  });
  for (const auto& [option, is_given] : options) {
    if (is_given) throw bad_input({launch.kernel}, "{} is for PTO kernels, and this one is NVVM", option);
  }
}

nvvm::Shape shape_of(const nvvm::Program::Signature& signature, std::optional<int> threads, const sim::Location& at) {
  const std::optional<nvvm::Shape>& declared = signature.shape;
  if (!declared) {
    if (!threads) throw bad_input(at, "this kernel is NVVM; give the size of its block with --threads N");
    if (*threads < 1 || *threads > signature.most_threads)
      throw bad_input(at, "a block of this kernel has 1 to {} threads", signature.most_threads);
    return {*threads, 1, 1};
  }
  const int count = nvvm::threads_in(*declared);
  if (threads.value_or(count) != count)
    throw bad_input(at, "--threads contradicts the source, in which the block has {}", sim::counted(count, "thread"));
  return *declared;
}

/// Binds the arguments, and fills the assumed buffers with zeros. An NVVM pointer has no element type, and random bytes
/// would make huge integers.
Arguments bind_with_zeros(const Kernel& kernel, const Case& launch, const Request& request) {
  Arguments arguments = bind_arguments(kernel, launch, request, 1, 1);
  for (Argument& argument : arguments.list) {
    if (argument.core_value)
      throw bad_input(argument.parameter.location, "{} is for PTO kernels; give a number", argument.value_text());
    if (!argument.is_buffer() || !argument.assumed) continue;
    arguments.buffer_of(argument).replace_source(constant_source({isa::DType::U8}));
    argument.contents = "0 in every byte";
  }
  return arguments;
}

void check_block(const Request& request, const Source& source, const nvvm::Program& program, const ir::IrKernel& kernel,
                 traces::Report& report) {
  Arguments arguments = bind_with_zeros(kernel, source.launch, request);
  if (request.command == Command::Verify) return;

  nvvm::Launch launch{.function = kernel.parts().front().function, .strict = request.launch.strict};
  launch.shape = shape_of(program.signatures[launch.function], request.check.threads, kernel.location());
  for (const Argument& argument : arguments.list) launch.arguments.push_back(ir::slot_of(argument.value));
  nvvm::Outcome outcome = nvvm::check(program, launch, arguments.buffers);

  report.threads = nvvm::threads_in(launch.shape);
  report.findings = std::move(outcome.findings);
  report.instructions = outcome.instructions;
  report.completed = outcome.completed;
  report.assumptions = list_arguments(arguments, true, false);
  report.given = list_arguments(arguments, false, false);
  if (outcome.completed) report.unreached = kernel.unreached(outcome.entered_blocks);
  for (const sim::Finding& finding : outcome.only_if_strict) {
    report.notes.push_back(fmt::format("line {} relies on what PTX does not promise; --strict reports it as a {}",
                                       finding.locations.front().line, isa::name_of(finding.kind)));
  }
  if (std::ranges::any_of(program.code.sites,
                          [](const sim::SourceOp& site) { return site.op.starts_with("nvvm.fence."); }))
    report.notes.emplace_back("its fences change nothing here, so one that is missing or misplaced is not found");
  accept_known(report, request.launch.baseline.get());
}

}  // namespace

bool is_nvvm(const Request& request, const Source& source) {
  if (!source.is_cpp && nvvm::is_nvvm(source.text, request.check.threads.has_value())) return true;
  if (request.check.threads)
    throw bad_input({source.launch.kernel}, "--threads is for NVVM kernels, and this one is PTO");
  return false;
}

void check_nvvm(const Request& request, const Source& source, bool takes_each_kernel, ResultsOfFile& results) {
  traces::Report& report = results.current;
  refuse_other_options(request, source.launch);
  const std::shared_ptr<const nvvm::Program> program =
      nvvm::compile(source.text, source.launch.kernel, request.launch.limits, source.first_line);
  report.sites = program;
  const ir::Functions chosen =
      choose_functions(program->code, request.kernel.entries.empty() ? source.launch.entries : request.kernel.entries);
  for (const ir::Function* function : chosen) report.entry.push_back(function->name);
  if (request.command == Command::Verify && request.arguments.values.empty() && !is_case(request)) return;
  if (chosen.size() > 1 && (!takes_each_kernel || !request.kernel.entries.empty()))
    throw bad_input(chosen.front()->site->location, "a block runs one function; choose with --entry among {}",
                    first_names(names_of(chosen)));
  results.fork(chosen.size(), [&](std::size_t i) {
    report.entry = {chosen[i]->name};
    const auto kernel = std::make_shared<ir::IrKernel>(std::shared_ptr<const ir::Program>(program, &program->code),
                                                       ir::Functions{chosen[i]}, KernelKind::Vector);
    check_block(request, source, *program, *kernel, report);
  });
}

}  // namespace ptosim::driver
