#include "frontends/driver/driver.hpp"

#include <algorithm>

#include "frontends/driver/assume.hpp"
#include "frontends/driver/compare.hpp"
#include "frontends/driver/coverage.hpp"
#include "frontends/driver/cpp_program.hpp"
#include "frontends/driver/data.hpp"
#include "frontends/driver/files.hpp"
#include "frontends/driver/fix.hpp"
#include "frontends/driver/launches.hpp"
#include "frontends/driver/ranks.hpp"
#include "sim/redundancy.hpp"
#include "traces/perfetto.hpp"

namespace ptosim::driver {
namespace {

namespace fs = std::filesystem;
using sim::SyncMode;

/// One request, from loading to the last file written. What it learns goes into the report as it goes.
class Job {
 public:
  Job(const Request& request, traces::Report& report) : request_(request), report_(report) {}

  void run() {
    load();
    if (request_.command == Command::Verify) verify_placements();
    if (!names_a_launch()) return;
    while (!launch_to_the_end()) goldens_.clear();
  }

 private:
  struct Golden {
    const Expectation* expectation;
    int buffer;
    fs::path path;
    DataFile file;
  };

  bool launch_to_the_end() {
    try {
      bind();
      if (request_.command != Command::Verify) execute();
      return true;
    } catch (const LearntMore&) {
      return false;
    }
  }

  const std::vector<std::string>& entries() const {
    return request_.entries.empty() ? case_.entries : request_.entries;
  }
  /// A bare file is valid whichever of its functions is meant.
  bool names_a_launch() const {
    return request_.command != Command::Verify || is_case() || !request_.entries.empty() || !request_.arguments.empty();
  }
  bool is_case() const { return extension_of(request_.path) == ".json"; }
  bool is_run() const { return request_.command == Command::Run; }
  const models::Chip& chip() const { return models::default_chip(program_->arch); }

  std::string name_of(int buffer) const {
    const std::string& name = arguments_.buffers[buffer].name();
    return report_.ranks == 1 ? name
                              : fmt::format("rank{}/{}", buffer * report_.ranks / std::ssize(arguments_.buffers), name);
  }

  void load() {
    case_ = is_case() ? load_case(request_.path) : Case{request_.path, {request_.path}};
    text_ = read_text(case_.kernel, case_.kernel_location);
    const std::optional<isa::Arch> arch = request_.arch ? request_.arch : case_.arch;
    if (is_cpp_source(case_.kernel)) {
      if (request_.fix)
        throw bad_input({request_.path}, "--fix rewrites only IR; each race in C++ names the lines to add");
      std::vector<std::string> flags = case_.compiler_flags;
      std::ranges::copy(request_.compiler_flags, std::back_inserter(flags));
      program_ =
          build_cpp(case_.kernel, {arch.value_or(isa::Arch::A3), flags}, entries(), request_.kind, names_a_launch());
    } else {
      program_ = ir::compile(text_, case_.kernel, arch);
    }
    report_.sites = program_;
    report_.arch = program_->arch;
  }

  /// A run meets these as findings. Without one, they make the file invalid.
  void verify_placements() {
    sim::FindingLog findings;
    for (const ir::Function& function : program_->functions) {
      if (!function.traits.is_helper) report_.entry.push_back(function.name);
      for (const auto& [tile, site] : function.traits.tiles_at_constant_addresses) {
        try {
          isa::verify_placement(tile, chip().hardware.capacities);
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
    kernel_ = select_kernel(*program_, program_->is_cpp ? std::vector<std::string>() : entries(), request_.kind);
    report_.entry = kernel_.names();
    report_.block_dim = request_.block_dim.value_or(case_.block_dim.value_or(1));
    report_.ranks = request_.ranks.value_or(case_.ranks.value_or(1));
    arguments_ = bind_arguments(kernel_, case_, request_, report_.block_dim, report_.ranks);
    if (request_.command == Command::Check) return;
    for (const Expectation& expectation : case_.expectations) {
      const std::optional<std::size_t> position = arguments_.find(expectation.name);
      if (!position || !arguments_.list[*position].is_buffer()) {
        throw bad_input(expectation.location, "{} is not one of the kernel's buffers", expectation.name);
      }
      for (int rank = 0; rank < report_.ranks; ++rank) {
        const int index = arguments_.index_of(arguments_.list[*position], rank);
        sim::Buffer& buffer = arguments_.buffers[index];
        const fs::path& path = arguments_.files.emplace_back(path_for_rank(expectation.file, rank));
        const DataFile file(path, buffer.dtype(), buffer.known_count(), expectation.location);
        // A buffer that is only filled takes its size from its golden.
        buffer.fix_size(file.size_bytes());
        goldens_.push_back({&expectation, index, path, file});
      }
    }
  }

  SyncMode choose_sync() {
    std::optional<SyncMode> asked = request_.sync ? request_.sync : case_.sync;
    if (request_.fix && request_.sync == SyncMode::Auto)
      throw bad_input({request_.path}, "--fix repairs a kernel as written, not under --sync auto");
    if (request_.fix) asked = SyncMode::AsWritten;
    const bool chooses_auto = !asked && is_run() && !kernel_.any(&ir::Traits::synchronises);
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
    refuse_to_replace_input(path);
    const Fixed fixed = fix_races(text_, *program_, kernel_, launch, arguments_);
    write(path, [&](std::ostream& out) { out << fixed.text; });
    report_.repairs = fixed.repairs;
    report_.notes.push_back(fmt::format("this is the result of checking {}, to which --fix added {} op{}",
                                        path.string(), fixed.repairs.size(), fixed.repairs.size() == 1 ? "" : "s"));
    std::ranges::copy(fixed.notes, std::back_inserter(report_.notes));
    const std::shared_ptr<const ir::Program> repaired = ir::compile(fixed.text, path, program_->arch);
    kernel_ = twin_of(kernel_, *program_, *repaired);
    report_.sites = program_ = repaired;
    launch.programs = programs_of(kernel_, arguments_);
  }

  void list_redundant(const sim::Launch& launch, bool completed) {
    if (report_.auto_sync || !completed) {
      return report_.notes.push_back(
          fmt::format("--redundant lists nothing, because {}",
                      report_.auto_sync ? "of --sync auto" : "the kernel did not reach its end"));
    }
    const sim::Redundancy redundancy = find_redundant(launch, arguments_.buffers, [&](const sim::Recording& recording) {
      return models::simulate(recording, chip(), false).cycles;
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
    const bool races = !std::ranges::all_of(outcome.gaps, &sim::Gap::needs_fence);
    if (report_.ranks > 1 && outcome.completed && !outcome.crosses_ranks) {
      report_.notes.emplace_back(
          "no rank touched another's memory; if the kernel takes a context, give --arg NAME=comm_context");
    }
    if (request_.fix && !report_.findings.empty()) {
      report_.notes.emplace_back(
          "--fix could not repair what is reported above: it only adds order, inside a core or around a signal "
          "that the kernel has, and removes or moves nothing");
    } else if (races && !report_.auto_sync && !kernel_.any(&ir::Traits::synchronises)) {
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
    ask_instead_of_blaming(arguments_, outcome.findings);
    report_.findings = std::move(outcome.findings);
    report_.instructions = outcome.instructions;
    report_.assumptions = list_arguments(arguments_, true, computed);
    for (const sim::Location& wait : outcome.assumed_waits)
      report_.assumptions.push_back(
          {fmt::format("the signal at line {}", wait.line), "notified from outside the launch"});
    report_.given = list_arguments(arguments_, false, computed);
    if (outcome.completed && !program_->is_cpp) report_.unreached = list_unreached(*program_, outcome.entered_blocks);
    if (outcome.differences) {
      report_.divergences.emplace();
      for (const auto& [buffer, elements, first] : *outcome.differences)
        report_.divergences->push_back({name_of(buffer), elements, first});
    }
    add_advice(outcome);
  }

  void execute() {
    sim::Launch launch = launch_of(kernel_, arguments_, request_, program_->arch, report_.block_dim);
    launch.sync = choose_sync();
    choose_assumed_integers(kernel_, launch, arguments_);
    if (request_.fix) repair(*request_.fix, launch);
    launch.computes = is_run() && !request_.no_data;
    launch.records = is_run();
    sim::Outcome outcome = sim::run(launch, arguments_.buffers);
    if (program_->is_cpp) find_causes(launch, arguments_, outcome.findings);
    take_findings(outcome, launch.computes);
    if (launch.computes) report_.printed = std::move(outcome.printed);
    if (request_.redundant) list_redundant(launch, outcome.completed);
    if (!is_run() || report_.status() == traces::Status::Error) return;

    report_.completed = outcome.completed;
    models::Timeline timeline = models::simulate(outcome.recording, chip(), !request_.traces.empty());
    for (const fs::path& path : request_.traces) {
      write(path, [&](std::ostream& out) { traces::write_perfetto(out, timeline); });
    }
    report_.timeline = std::move(timeline);
    if (launch.computes && outcome.completed) {
      compare_with_goldens();
      write_buffers();
    } else if (request_.out_dir || !goldens_.empty()) {
      report_.notes.push_back(fmt::format("no buffer was written out or compared, because {}",
                                          outcome.completed ? "of --no-data" : "the kernel did not reach its end"));
    }
  }

  void compare_with_goldens() {
    for (const auto& [expectation, index, path, file] : goldens_) {
      sim::Buffer* buffer = &arguments_.buffers[index];
      const std::string expected = file.read();
      traces::Comparison& comparison = report_.comparisons.emplace_back(compare(buffer->dtype(), buffer->contents(),
                                                                                std::as_bytes(std::span(expected)),
                                                                                expectation->rtol, expectation->atol));
      comparison.name = name_of(index);
      comparison.file = path;
    }
  }

  void write_buffers() {
    if (!request_.out_dir) return;
    std::vector<std::pair<fs::path, sim::Buffer*>> outputs;
    for (int i = 0; i < std::ssize(arguments_.buffers); ++i) {
      if (arguments_.buffers[i].written())
        outputs.emplace_back(*request_.out_dir / (name_of(i) + ".bin"), &arguments_.buffers[i]);
    }
    for (const auto& output : outputs) refuse_to_replace_input(output.first);
    for (const auto& [path, buffer] : outputs) {
      const std::span<const std::byte> bytes = buffer->contents();
      write(path,
            [&](std::ostream& out) { out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)); });
    }
  }

  void refuse_to_replace_input(const fs::path& path) const {
    const auto is_same = [&](const fs::path& input) {
      std::error_code missing;
      return fs::equivalent(path, input, missing);
    };
    if (is_same(request_.path) || is_same(case_.kernel) || std::ranges::any_of(arguments_.files, is_same)) {
      throw bad_input({path}, "this is an input of the run, so it is not overwritten; choose another place");
    }
  }

  void write(const fs::path& path, const std::function<void(std::ostream&)>& contents) {
    refuse_to_replace_input(path);
    write_file(path, contents);
    report_.written_files.push_back(path);
  }

  const Request& request_;
  traces::Report& report_;
  Case case_;
  std::string text_;
  std::shared_ptr<const ir::Program> program_;
  Kernel kernel_;
  Arguments arguments_;
  std::vector<Golden> goldens_;
};

}  // namespace

bool is_native(const Request& request) {
  try {
    return is_cpp_source(extension_of(request.path) == ".json" ? load_case(request.path).kernel
                                                               : fs::path(request.path));
  } catch (const sim::Error&) {
    return false;
  }
}

traces::Report process(const Request& request) {
  traces::Report report{.file = request.path,
                        .strict = request.strict,
                        .schedule = request.schedule,
                        .warnings_fail = request.warnings_fail};
  try {
    Job(request, report).run();
  } catch (const sim::Error& error) {
    report.findings.push_back(error.finding());
  } catch (const std::system_error& error) {
    report.findings.push_back(bad_input({request.path}, "{}", error.what()).finding());
  } catch (const std::bad_alloc&) {
    report.findings.push_back(bad_input({request.path}, "the run needs more memory than there is").finding());
  }
  return report;
}

}  // namespace ptosim::driver
