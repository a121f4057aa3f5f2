#include "frontends/driver/driver.hpp"

#include <algorithm>

#include "frontends/driver/accept/accept.hpp"
#include "frontends/driver/accept/comments.hpp"
#include "frontends/driver/compare/expectations.hpp"
#include "frontends/driver/cpp_program.hpp"
#include "frontends/driver/explore/explorer.hpp"
#include "frontends/driver/fix.hpp"
#include "frontends/driver/golden/golden.hpp"
#include "frontends/driver/golden/harness.hpp"
#include "frontends/driver/golden/inputs.hpp"
#include "frontends/driver/inspect/nan_trap.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/request_files.hpp"
#include "frontends/driver/io/results.hpp"
#include "frontends/driver/launch/coverage.hpp"
#include "frontends/driver/launch/launches.hpp"
#include "frontends/driver/nvvm_check.hpp"
#include "frontends/driver/output_writer.hpp"
#include "frontends/driver/parts.hpp"
#include "frontends/driver/shared_steps.hpp"
#include "frontends/driver/source.hpp"
#include "frontends/driver/timing/chips.hpp"
#include "frontends/driver/timing/gate.hpp"
#include "frontends/driver/timing/timing.hpp"
#include "sim/analysis/redundancy.hpp"

namespace ptosim::driver {
namespace {

namespace fs = std::filesystem;
using sim::SyncMode;

/// One request, from loading to the last file written. What it learns goes into the report as it goes.
class Job {
 public:
  /// Without `takes_several`, the request must name one launch.
  Job(const Request& request, ResultsOfFile& results, bool takes_several)
      : request_(request), results_(results), report_(results.current), takes_several_(takes_several) {}

  void run() {
    add_files_of(request_);
    for_each_part([&] {
      if (is_nvvm(request_, source_)) return check_nvvm(request_, source_, takes_each_kernel(), results_);
      load();
      if (request_.command == Command::Verify) verify_placements();
      if (!names_a_launch()) return add_notes_on_build({});
      for_each_launch([&] {
        if (request_.command != Command::Verify) execute();
      });
    });
  }

  void blame(const std::vector<Suspect>& suspects) {
    for_each_part([&] {
      load();
      for_each_launch([&] { blame_stores(prepare_launch(), arguments_, suspects); });
    });
  }

 private:
  /// Whether the request has an option or a command whose files belong to one launch.
  bool writes_files() const {
    return request_.fix || request_.out_dir || !request_.traces.empty() || !request_.dumps.empty() || is_golden();
  }
  bool takes_each_kernel() const {
    return takes_several_ && request_.command == Command::Check && !request_.fix && !is_case(request_);
  }

  Launches wanted_launches() const {
    if (!names_a_launch()) return Launches::None;
    return takes_each_kernel() ? Launches::Each : Launches::One;
  }

  void for_each_part(const std::function<void()>& work) {
    read();
    const Source whole = source_;
    const bool is_nvvm = driver::is_nvvm(request_, whole);
    const std::vector<SourcePart> parts =
        choose_parts(parts_of(whole, is_nvvm, named_arch(), request_.limits),
                     request_.part ? request_.part : whole.launch.part, entries(), whole.launch.kernel);
    if (parts.empty()) return work();
    if (parts.size() > 1 && (!takes_several_ || writes_files())) {
      throw bad_input({whole.launch.kernel, parts[1].part.line, 1},
                      "the file has {} parts, and this takes one; choose with --part N", parts.size());
    }
    results_.fork(parts.size(), [&](std::size_t i) {
      report_.part = parts[i].part;
      source_.launch.part = parts[i].part.number;
      source_.text = parts[i].text;
      source_.first_line = parts[i].part.line;
      if (parts[i].arch) fallback_arch_ = *parts[i].arch;
      work();
    });
  }

  void for_each_launch(const std::function<void()>& work) {
    std::vector<Functions> launches = program_->is_cpp      ? cpp_launches_in(*program_)
                                      : takes_each_kernel() ? launches_in(*program_, entries())
                                                            : std::vector(1, choose_functions(*program_, entries()));
    std::erase_if(launches, [&](const Functions& functions) {
      return request_.skipped_entries.contains(functions.front()->name.substr(0, functions.front()->name.find('<')));
    });
    if (launches.empty()) return report_.notes.push_back("cases name every kernel here");
    results_.fork(launches.size(), [&](std::size_t i) {
      functions_ = launches[i];
      if (launches.size() > 1)
        std::ranges::transform(functions_, std::back_inserter(report_.entry), &ir::Function::name);
      if (program_->is_cpp) require_launchable(*program_, functions_);
      add_notes_on_build(kernel_of(functions_, kind()).names());
      with_arguments(work);
    });
  }

  void add_notes_on_build(const std::vector<std::string>& launched) {
    std::ranges::copy(notes_on_build(*program_, launched), std::back_inserter(report_.notes));
  }

  void with_arguments(const std::function<void()>& work) {
    for (;;) {
      try {
        bind();
        return work();
      } catch (const LearntMore&) {
        continue;
      }
    }
  }

  std::optional<KernelKind> kind() const { return request_.kind ? request_.kind : source_.launch.kind; }
  std::optional<isa::Arch> named_arch() const { return request_.arch ? request_.arch : source_.launch.arch; }
  const std::vector<std::string>& entries() const {
    return request_.entries.empty() ? source_.launch.entries : request_.entries;
  }
  /// A bare file is valid whichever of its functions is meant.
  bool names_a_launch() const {
    return request_.command != Command::Verify || is_case(request_) || !request_.entries.empty() ||
           !request_.arguments.empty();
  }
  bool is_run() const { return request_.command == Command::Run; }
  bool is_golden() const { return request_.command == Command::Golden; }
  const models::Chip& chip() const { return chosen_chip_ ? *chosen_chip_ : models::default_chip(program_->arch); }
  const std::optional<std::string>& chip_name() const { return request_.chip ? request_.chip : source_.launch.chip; }
  sim::Location chip_location() const {
    return request_.chip ? sim::Location{request_.path} : source_.launch.chip_location;
  }

  void read() {
    source_ = load_source(request_);
    report_.sources.add(source_.launch.kernel, source_.text);
    verify_comments(report_.sources);
  }

  void load() {
    const std::optional<isa::Arch> arch = named_arch();
    if (chip_name()) chosen_chip_ = load_chip(*chip_name(), chip_location()).chip();
    const isa::Arch fallback = chosen_chip_ ? chosen_chip_->arch : fallback_arch_;
    if (source_.is_cpp) {
      if (request_.fix)
        throw bad_input({request_.path}, "--fix rewrites only IR; each race in C++ names the lines to add");
      program_ = build_cpp(source_.launch.kernel,
                           {.arch = arch.value_or(fallback),
                            .flags = compiler_flags_of(source_.launch, request_),
                            .text = source_.is_file ? std::nullopt : request_.text,
                            .on_read = add_included_file},
                           entries(), kind(), wanted_launches());
    } else {
      program_ = ir::compile(source_.text, source_.launch.kernel, arch, fallback, request_.limits, source_.first_line);
    }
    report_.sites = program_;
    report_.arch = program_->arch;
    if (chip().arch != program_->arch) {
      throw bad_input(chip_location(),
                      "the kernel is for {0}, but the chip {1} is {2}; choose another, or give --arch {2}",
                      name_of(program_->arch), chip().name, name_of(chip().arch));
    }
  }

  /// A run meets these as findings. Without one, they make the file invalid.
  void verify_placements() {
    sim::FindingLog findings;
    for (const ir::Function& function : program_->functions) {
      if (!function.traits.is_helper) report_.entry.push_back(function.name);
      for (const auto& [tile, site] : function.traits.tiles_at_constant_addresses) {
        try {
          isa::verify_placement(tile, chip().hardware().capacities);
        } catch (const isa::Fault& fault) {
          findings.add(sim::Finding::at({site}, fault), 0);
          report_.refused = true;
        }
      }
    }
    report_.findings = findings.sorted();
    if (program_->functions.empty()) report_.notes.emplace_back("the file holds no function with a body");
  }

  void bind() {
    kernel_ = kernel_of(functions_, kind());
    report_.entry = kernel_.names();
    report_.block_dim = request_.block_dim.value_or(source_.launch.block_dim.value_or(1));
    require_within_block_limit(report_.block_dim, request_.limits, {request_.path});
    report_.ranks = request_.ranks.value_or(source_.launch.ranks.value_or(1));
    arguments_ = bind_arguments(kernel_, source_.launch, request_, report_.block_dim, report_.ranks);
    bypass_l2_ = buffers_named(request_.l2_bypass, arguments_, {request_.path});
    if (request_.command == Command::Check) return;
    std::vector<Expectation> expectations = source_.launch.expectations;
    // Goldens that are yet to be made tell no size.
    if (is_golden()) std::erase_if(expectations, [](const Expectation& each) { return !is_there(each.file); });
    bind_expectations(expectations, arguments_);
  }

  SyncMode choose_sync() {
    std::optional<SyncMode> asked = request_.sync ? request_.sync : source_.launch.sync;
    if (request_.fix && request_.sync == SyncMode::Auto)
      throw bad_input({request_.path}, "--fix repairs a kernel as written, not under --sync auto");
    if (request_.fix) asked = SyncMode::AsWritten;
    const bool chooses_auto = !asked && (is_run() || is_golden()) && !kernel_.any(&ir::Traits::synchronises);
    if (chooses_auto) report_.notes.emplace_back("the kernel has no flag or barrier, so it ran with --sync auto");
    report_.auto_sync = chooses_auto || asked == SyncMode::Auto;
    if (!report_.auto_sync && kernel_.parts.front().kind == isa::CoreKind::Fused) {
      throw bad_input(kernel_.parts.front().function->site->location,
                      "this function mixes cube and vector tiles without sections, so no core can run it as written; "
                      "use --sync auto, or name its core with --kind");
    }
    return report_.auto_sync ? SyncMode::Auto : SyncMode::AsWritten;
  }

  /// Goes on with the repaired kernel in place of the given one.
  void repair(const fs::path& path, sim::Launch& launch) {
    const Fixed fixed = fix_races(source_.text, *program_, kernel_, launch, arguments_, *explorer_);
    output_writer().write_repair(path, fixed.text);
    report_.repairs = fixed.repairs;
    report_.sources = {};
    report_.sources.add(path, fixed.text);
    report_.notes.push_back(fmt::format("this is the result of checking {}, to which --fix added {} op{}",
                                        path.string(), fixed.repairs.size(), fixed.repairs.size() == 1 ? "" : "s"));
    std::ranges::copy(fixed.notes, std::back_inserter(report_.notes));
    const std::shared_ptr<const ir::Program> repaired =
        ir::compile(fixed.text, path, program_->arch, program_->arch, request_.limits);
    kernel_ = twin_of(kernel_, *program_, *repaired);
    report_.sites = program_ = repaired;
    launch.programs = programs_of(kernel_, arguments_);
  }

  models::Replay replay_of(sim::Recording recording) const {
    return {std::move(recording), chip(), request_.warm_l2, bypass_l2_};
  }

  void list_redundant(const sim::Launch& launch, bool completed) {
    if (report_.auto_sync || !completed) {
      return report_.notes.push_back(
          fmt::format("--redundant lists nothing, because {}",
                      report_.auto_sync ? "of --sync auto" : "the kernel did not reach its end"));
    }
    const sim::Redundancy redundancy = find_redundant(launch, arguments_.buffers, [&](const sim::Recording& recording) {
      return simulate(replay_of(recording), models::Detail::None).cycles;
    });
    std::ranges::copy(redundancy.findings, std::back_inserter(report_.findings));
    report_.redundant_cycles = redundancy.cycles_before - redundancy.cycles_after;
    report_.notes.push_back(
        redundancy.findings.empty()
            ? "no flag or barrier was found redundant"
            : fmt::format("without the redundant flags and barriers, it takes {} cycles instead of {}",
                          redundancy.cycles_after, redundancy.cycles_before));
    if (redundancy.untried > 0)
      report_.notes.push_back(
          fmt::format("{} were not tried; raise --max-instructions, which all trials share", redundancy.untried));
  }

  void add_advice(const sim::Outcome& outcome) {
    const bool races = !std::ranges::all_of(outcome.missing_syncs, &sim::MissingSync::needs_fence);
    if (report_.ranks > 1 && outcome.completed && !outcome.crosses_ranks) {
      report_.notes.emplace_back(
          "no rank touched another's memory; if the kernel takes a context, give --arg NAME=comm_context");
    }
    if (races && !request_.fix && !report_.auto_sync && !kernel_.any(&ir::Traits::synchronises)) {
      report_.notes.emplace_back(
          "the kernel has no flag or barrier; if the compiler is yet to add them, use --sync auto");
    }
    const auto lacks_ffts = [](const Kernel::Part& part) {
      return part.function->traits.needs_ffts && !part.function->traits.sets_ffts;
    };
    if (std::ranges::any_of(kernel_.parts, lacks_ffts))
      report_.notes.emplace_back("on a3, ptoas refuses a function with sync.set or sync.wait but no pto.set_ffts");
  }

  /// All but the timing and the data.
  void take_findings(sim::Outcome& outcome, bool computed) {
    report_.findings = std::move(outcome.findings);
    report_.instructions = outcome.instructions;
    report_.completed = outcome.completed;
    report_.assumptions = list_arguments(arguments_, true, computed);
    for (const sim::Location& wait : outcome.assumed_waits)
      report_.assumptions.push_back(
          {"the signal at " + wait.seen_from({source_.launch.kernel}), "notified from outside the launch"});
    report_.given = list_arguments(arguments_, false, computed);
    if (request_.command == Command::Check && report_.unreached && !report_.unreached->empty())
      std::ranges::copy(explorer_->notes_on_dead_ends(), std::back_inserter(report_.notes));
    if (outcome.differences) {
      report_.divergences.emplace();
      for (const auto& [buffer, elements, first] : *outcome.differences)
        report_.divergences->push_back({arguments_.name_of(buffer), elements, first});
    }
    add_advice(outcome);
  }

  sim::Launch prepare_launch() {
    sim::Launch launch = launch_of(kernel_, arguments_, request_, program_->arch, report_.block_dim);
    launch.hardware = chip().hardware();
    launch.sync = choose_sync();
    explorer_.emplace(program_, kernel_, launch, arguments_);
    return launch;
  }

  sim::Outcome run_each_path(const sim::Launch& launch, std::vector<sim::Buffer>& buffers) {
    sim::Outcome outcome = sim::run(launch, buffers);
    explorer_->excuse_kernel(launch, outcome.findings);
    if (request_.command == Command::Check) report_.other_paths = explorer_->check_other_paths(launch, outcome);
    if (outcome.completed) report_.unreached = list_unreached(*program_, kernel_, outcome.entered_blocks);
    return outcome;
  }

  /// The run that gives the findings.
  sim::Outcome check(const sim::Launch& launch) {
    sim::Outcome outcome = run_each_path(launch, arguments_.buffers);
    take_findings(outcome, launch.computes);
    if (launch.computes) report_.printed = std::move(outcome.printed);
    return outcome;
  }

  sim::Outcome pass_over(sim::Launch launch, const std::set<sim::Location>& places) {
    launch.passes_over = places;
    launch.computes = launch.records = false;
    launch.schedule = sim::Schedule::Eager;
    std::vector<sim::Buffer> buffers = pristine(arguments_.buffers);
    return run_each_path(launch, buffers);
  }

  /// A result is never ok only because the assumed values left nothing to check.
  void require_work() {
    if (report_.unreached && report_.status() == traces::Status::Ok)
      explorer_->require_work(*report_.unreached, !request_.block_dim && !source_.launch.block_dim);
  }

  void execute() {
    output_writer().look_ahead(*program_, kernel_);
    sim::Launch launch = prepare_launch();
    if (is_golden()) return make_goldens(launch);
    if (request_.fix) repair(*request_.fix, launch);
    launch.computes = is_run() && !request_.no_data;
    launch.records = is_run();
    Dumps dumps(request_.dumps, source_.launch.kernel);
    NanTrap nan_trap;
    if (!request_.dumps.empty()) launch.probes.push_back(&dumps);
    if (request_.traps_nan) launch.probes.push_back(&nan_trap);
    sim::Outcome outcome = check(launch);
    launch.probes.clear();
    if (request_.redundant) list_redundant(launch, outcome.completed);
    accept_known(report_, request_.baseline.get(), [&](const auto& places) { return pass_over(launch, places); });
    require_work();
    if (request_.fix && std::ranges::any_of(report_.findings, [](const sim::Finding& each) {
          return each.severity != sim::Severity::Note;
        })) {
      report_.notes.emplace_back(
          "--fix could not repair what is reported above: it only adds order, inside a core or around a signal "
          "that the kernel has, and removes or moves nothing");
    }
    if (!is_run() || report_.status() == traces::Status::Error) return;
    if (!request_.dumps.empty()) output_writer().write_dumps(dumps, outcome.completed);
    if (const std::optional<sim::Location>& store = nan_trap.passed_on_at(); store && outcome.completed) {
      report_.notes.push_back(
          fmt::format("no op made a NaN, but {} stores one: it comes from an input, a constant, the scalar code "
                      "or unwritten memory",
                      store->seen_from({source_.launch.kernel})));
    }

    time_run(replay_of(std::move(outcome.recording)), report_);
    read_sources(report_);
    enforce_cycle_limits(request_, report_);
    if (launch.computes && outcome.completed) {
      report_.comparisons = compare_buffers(source_.launch.expectations, launch, arguments_);
      output_writer().write_buffers();
      if (request_.keeps_data) output_writer().keep_buffers();
    } else if (request_.out_dir || !source_.launch.expectations.empty()) {
      report_.notes.push_back(fmt::format("no buffer was written out or compared, because {}",
                                          outcome.completed ? "of --no-data" : "the kernel did not reach its end"));
    }
    output_writer().write_timelines();
  }

  void make_goldens(sim::Launch launch) {
    choose_inputs(kernel_, launch, arguments_);
    GoldenMaker maker(request_, source_.launch, kernel_, arguments_);
    launch.computes = true;
    launch.probes = {&maker};
    const sim::Outcome outcome = check(launch);
    if (request_.harness && report_.status() != traces::Status::Ok)
      std::ranges::copy(find_short_buffers(source_.launch, kernel_, launch, arguments_),
                        std::back_inserter(report_.findings));
    require_work();
    if (may_make_goldens()) {
      maker.examine(launch, outcome, report_);
      if (may_make_goldens()) output_writer().write_folder(maker.files(report_));
    }
    accept_for_goldens(report_);
  }

  /// No comment excuses a launch that ended early, or that left out an op.
  static void accept_for_goldens(traces::Report& report) {
    if (report.completed && std::ranges::none_of(report.findings, may_skip_op)) accept_known(report, nullptr);
  }

  bool may_make_goldens() {
    // The goldens need the accepted findings too.
    traces::Report judged = report_;
    accept_for_goldens(judged);
    if (judged.status() == traces::Status::Ok || judged.status() == traces::Status::Error)
      return judged.status() == traces::Status::Ok;
    if (!request_.ignores_findings)
      report_.notes.emplace_back("no file was written, because of the findings; --force writes them anyway");
    return request_.ignores_findings;
  }

  OutputWriter output_writer() { return {request_, arguments_, report_}; }

  const Request& request_;
  ResultsOfFile& results_;
  traces::Report& report_;  // The current one.
  bool takes_several_;
  Source source_;
  isa::Arch fallback_arch_ = isa::Arch::A3;
  std::shared_ptr<const ir::Program> program_;
  Functions functions_;
  Kernel kernel_;
  Arguments arguments_;
  std::optional<Explorer> explorer_;
  std::optional<models::Chip> chosen_chip_;
  std::set<int> bypass_l2_;
};

std::vector<traces::Report> results_of(const Request& request, bool takes_several) {
  ResultsOfFile results({.file = request.path,
                         .strict = request.strict,
                         .schedule = request.schedule,
                         .warnings_fail = request.warnings_fail});
  report_failure(results.current, [&] { Job(request, results, takes_several).run(); });
  std::vector<traces::Report> reports = results.take();
  drop_notes_on_comments_of_others(reports);
  return reports;
}

}  // namespace

traces::Report process(const Request& request) { return std::move(results_of(request, false).front()); }

std::vector<traces::Report> process_each(const Request& request) { return results_of(request, true); }

void blame_in_case(const std::string& path, const std::vector<Suspect>& suspects) {
  ResultsOfFile unused({});
  const Request request{.path = path};
  Job(request, unused, false).blame(suspects);
}

void report_failure(traces::Report& report, const std::function<void()>& work) {
  const FileGuard guard;
  try {
    work();
  } catch (const sim::Error& error) {
    report.findings.push_back(error.finding());
  } catch (const std::system_error& error) {
    report.findings.push_back(bad_input({report.file}, "{}", error.what()).finding());
  } catch (const std::invalid_argument& error) {
    report.findings.push_back(bad_input({report.file}, "{}", error.what()).finding());
  } catch (const std::bad_alloc&) {
    report.findings.push_back(bad_input({report.file}, "{}", kOutOfMemory).finding());
  }
  read_sources_of_problems(report);
  report.inputs = guard.inputs();
}

}  // namespace ptosim::driver
