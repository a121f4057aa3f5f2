#include "frontends/driver/driver.hpp"

#include <algorithm>

#include "frontends/driver/assume.hpp"
#include "frontends/driver/compare.hpp"
#include "frontends/driver/data.hpp"
#include "frontends/driver/files.hpp"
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
    // A bare file is valid whichever of its functions is meant.
    const bool names_a_launch = is_case() || !request_.entries.empty() || !request_.arguments.empty();
    if (request_.command == Command::Verify && !names_a_launch) return;
    bind();
    if (request_.command != Command::Verify) execute();
  }

 private:
  struct Golden {
    const Expectation* expectation;
    sim::Buffer* buffer;
    DataFile file;
  };

  bool is_case() const { return extension_of(request_.path) == ".json"; }
  bool is_run() const { return request_.command == Command::Run; }
  const models::Chip& chip() const { return models::default_chip(program_->arch); }

  void load() {
    case_ = is_case() ? load_case(request_.path) : Case{request_.path, {request_.path}};
    if (extension_of(case_.kernel) == ".cpp") throw bad_input(case_.kernel_location, "C++ kernels are not supported");
    program_ = ir::compile(read_text(case_.kernel, case_.kernel_location), case_.kernel,
                           request_.arch ? request_.arch : case_.arch);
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
    kernel_ = select_kernel(*program_, request_.entries.empty() ? case_.entries : request_.entries, request_.kind);
    report_.entry = kernel_.names();
    report_.block_dim = request_.block_dim.value_or(case_.block_dim.value_or(1));
    arguments_ = bind_arguments(kernel_, case_, request_, report_.block_dim);
    if (request_.command == Command::Check) return;
    for (const Expectation& expectation : case_.expectations) {
      const std::optional<std::size_t> position = arguments_.find(expectation.name);
      if (!position || !arguments_.list[*position].is_buffer()) {
        throw bad_input(expectation.location, "{} is not one of the kernel's buffers", expectation.name);
      }
      sim::Buffer& buffer = arguments_.buffer_of(arguments_.list[*position]);
      const DataFile file(expectation.file, buffer.dtype(), buffer.known_count(), expectation.location);
      // A buffer that is only filled takes its size from its golden.
      buffer.fix_size(file.size_bytes());
      goldens_.push_back({&expectation, &buffer, file});
      arguments_.files.push_back(expectation.file);
    }
  }

  SyncMode choose_sync() {
    const std::optional<SyncMode> asked = request_.sync ? request_.sync : case_.sync;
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

  void execute() {
    const sim::Launch launch{.arch = program_->arch,
                             .hardware = chip().hardware,
                             .programs = programs_of(kernel_, arguments_),
                             .block_dim = report_.block_dim,
                             .sync = choose_sync(),
                             .computes = is_run() && !request_.no_data,
                             .records = is_run(),
                             .max_instructions = request_.max_instructions};
    choose_assumed_integers(kernel_, launch, arguments_);
    sim::Outcome outcome = sim::run(launch, arguments_.buffers);
    ask_instead_of_blaming(arguments_, outcome.findings);
    report_.findings = std::move(outcome.findings);
    report_.instructions = outcome.instructions;
    report_.assumptions = list_assumptions(arguments_, launch.computes);
    if (launch.computes) report_.printed = std::move(outcome.printed);
    const bool races = std::ranges::count(report_.findings, sim::FindingKind::Race, &sim::Finding::kind) > 0;
    if (races && !report_.auto_sync && !kernel_.any(&ir::Traits::synchronises)) {
      report_.notes.emplace_back(
          "the kernel has no flag or barrier; if the compiler is yet to add them, use --sync auto");
    }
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
    for (const auto& [expectation, buffer, file] : goldens_) {
      const std::string expected = file.read();
      traces::Comparison& comparison = report_.comparisons.emplace_back(compare(buffer->dtype(), buffer->contents(),
                                                                                std::as_bytes(std::span(expected)),
                                                                                expectation->rtol, expectation->atol));
      comparison.name = buffer->name();
      comparison.file = expectation->file;
    }
  }

  void write_buffers() {
    if (!request_.out_dir) return;
    std::vector<std::pair<fs::path, sim::Buffer*>> outputs;
    for (sim::Buffer& buffer : arguments_.buffers) {
      if (buffer.written()) outputs.emplace_back(*request_.out_dir / (buffer.name() + ".bin"), &buffer);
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
  std::shared_ptr<const ir::Program> program_;
  Kernel kernel_;
  Arguments arguments_;
  std::vector<Golden> goldens_;
};

}  // namespace

traces::Report process(const Request& request) {
  traces::Report report{.file = request.path};
  try {
    Job(request, report).run();
  } catch (const sim::Error& error) {
    report.findings.push_back(error.finding());
  } catch (const std::bad_alloc&) {
    report.findings.push_back(bad_input({request.path}, "the run needs more memory than there is").finding());
  }
  return report;
}

}  // namespace ptosim::driver
