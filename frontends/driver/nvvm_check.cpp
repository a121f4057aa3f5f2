#include "frontends/driver/nvvm_check.hpp"

#include <algorithm>

#include "frontends/driver/accept/accept.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/driver/launch/coverage.hpp"
#include "frontends/nvvm/block.hpp"

namespace ptosim::driver {
namespace {

static_assert(kMaxThreads == nvvm::kMaxThreads);

void refuse_other_options(const Request& request, const Case& launch) {
  if (request.command != Command::Check && request.command != Command::Verify) {
    throw bad_input({launch.kernel}, "this kernel is NVVM, which has no timing and no goldens; use 'ptosim check'");
  }
  const auto options = std::to_array<std::pair<std::string_view, bool>>({
      {"--arch", request.arch || launch.arch},
      {"--chip", request.chip || launch.chip},
      {"--kind", request.kind || launch.kind},
      {"--sync auto", (request.sync ? request.sync : launch.sync) == sim::SyncMode::Auto},
      {"--block-dim", request.block_dim.value_or(launch.block_dim.value_or(1)) != 1},
      {"--ranks", request.ranks.value_or(launch.ranks.value_or(1)) != 1},
      {"--schedule", request.schedule != sim::Schedule::Eager},
      {"--redundant", request.redundant},
      {"--fix", request.fix.has_value()},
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
    throw bad_input(at, "--threads contradicts the source, in which the block has {}",
                    traces::counted(count, "thread"));
  return *declared;
}

/// A pointer has no element type, and random bytes would make vast integers.
Arguments bind_with_zeros(const ir::Function& function, const Case& launch, const Request& request) {
  Arguments arguments =
      bind_arguments({{{&function, isa::CoreKind::Vector}}, function.parameters}, launch, request, 1, 1);
  for (Argument& argument : arguments.list) {
    if (argument.core_value)
      throw bad_input(argument.parameter.location, "{} is for PTO kernels; give a number", argument.value_text());
    if (!argument.is_buffer() || !argument.assumed) continue;
    arguments.buffer_of(argument).replace_source(constant_source({isa::DType::U8}));
    argument.contents = "0 in every byte";
  }
  return arguments;
}

void check_block(const Request& request, const Source& source, const nvvm::Program& program,
                 const ir::Function& function, traces::Report& report) {
  Arguments arguments = bind_with_zeros(function, source.launch, request);
  if (request.command == Command::Verify) return;

  nvvm::Launch launch{.function = static_cast<std::size_t>(&function - program.code.functions.data()),
                      .strict = request.strict};
  launch.shape = shape_of(program.signatures[launch.function], request.threads, function.site->location);
  std::ranges::transform(arguments.list, std::back_inserter(launch.arguments), &Argument::value);
  nvvm::Outcome outcome = nvvm::check(program, launch, arguments.buffers);

  report.threads = nvvm::threads_in(launch.shape);
  report.findings = std::move(outcome.findings);
  report.instructions = outcome.instructions;
  report.completed = outcome.completed;
  report.assumptions = list_arguments(arguments, true, false);
  report.given = list_arguments(arguments, false, false);
  if (outcome.completed) report.unreached = list_unreached(program.code, outcome.entered_blocks);
  for (const sim::Finding& finding : outcome.only_if_strict) {
    report.notes.push_back(fmt::format("line {} relies on what PTX does not promise; --strict reports it as a {}",
                                       finding.locations.front().line, isa::name_of(finding.kind)));
  }
  if (std::ranges::any_of(program.code.sites,
                          [](const sim::SourceOp& site) { return site.op.starts_with("nvvm.fence."); }))
    report.notes.emplace_back("its fences change nothing here, so one that is missing or misplaced is not found");
  accept_known(report, request.baseline.get());
}

}  // namespace

bool is_nvvm(const Request& request, const Source& source) {
  if (!source.is_cpp && nvvm::is_nvvm(source.text, request.threads.has_value())) return true;
  if (request.threads) throw bad_input({source.launch.kernel}, "--threads is for NVVM kernels, and this one is PTO");
  return false;
}

void check_nvvm(const Request& request, const Source& source, bool takes_each_kernel, ResultsOfFile& results) {
  traces::Report& report = results.current;
  refuse_other_options(request, source.launch);
  const std::shared_ptr<const nvvm::Program> program =
      nvvm::compile(source.text, source.launch.kernel, request.limits, source.first_line);
  report.sites = program;
  const Functions chosen =
      choose_functions(program->code, request.entries.empty() ? source.launch.entries : request.entries);
  for (const ir::Function* function : chosen) report.entry.push_back(function->name);
  if (request.command == Command::Verify && request.arguments.empty() && !is_case(request)) return;
  if (chosen.size() > 1 && (!takes_each_kernel || !request.entries.empty()))
    throw bad_input(chosen.front()->site->location, "a block runs one function; choose with --entry among {}",
                    names_of(chosen));
  results.fork(chosen.size(), [&](std::size_t i) {
    report.entry = {chosen[i]->name};
    check_block(request, source, *program, *chosen[i], report);
  });
}

}  // namespace ptosim::driver
