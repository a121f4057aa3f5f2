#include "frontends/driver/driver.hpp"

#include <algorithm>

#include "frontends/cpp/build.hpp"
#include "frontends/driver/accept/comments.hpp"
#include "frontends/driver/commands.hpp"
#include "frontends/driver/io/request_files.hpp"
#include "frontends/driver/nvvm_check.hpp"
#include "frontends/driver/parts.hpp"
#include "frontends/driver/timing/chips.hpp"
#include "frontends/ir/compile.hpp"
#include "frontends/ir/ir_kernel.hpp"

namespace ptosim::driver {
namespace {

/// The work on one request. It reads the file, compiles each of its parts, and hands each kernel to the command.
class Job {
 public:
  /// Without `takes_several`, the request must name one launch.
  Job(const Request& request, ResultsOfFile& results, bool takes_several)
      : request_(request), results_(results), report_(results.current), takes_several_(takes_several) {}

  void run() {
    add_files_of(request_);
    for_each_part([&] {
      if (is_nvvm(request_, source_)) return check_nvvm(request_, source_, takes_each_kernel(), results_);
      const auto [session, file] = load();
      if (request_.command == Command::Verify) verify(*file, session);
      if (names_a_launch()) return for_each_kernel(*file, session, run_command);
      std::ranges::copy(file->notes_on_build(), std::back_inserter(report_.notes));
    });
  }

  void blame(const std::vector<WrongBuffer>& wrong_buffers) {
    for_each_part([&] {
      const auto [session, file] = load();
      for_each_kernel(*file, session, [&](const KernelJob& job) { blame_stores(job, wrong_buffers); });
    });
  }

 private:
  static void run_command(const KernelJob& job) {
    switch (job.request.command) {
      case Command::Verify: bind(job); return;
      case Command::Check: return check_kernel(job);
      case Command::Run: return run_kernel(job);
      case Command::Golden: return make_goldens(job);
    }
  }

  /// Whether the request has an option or a command whose files belong to one launch.
  bool writes_files() const {
    return request_.check.fix || request_.output.folder || !request_.run.traces.empty() ||
           !request_.run.dumps.empty() || request_.command == Command::Golden;
  }

  bool takes_each_kernel() const {
    return takes_several_ && request_.command == Command::Check && !request_.check.fix && !is_case(request_);
  }

  /// Whether the request means a particular launch. A bare `verify` does not: it checks the file as a whole.
  bool names_a_launch() const {
    return request_.command != Command::Verify || is_case(request_) || !request_.kernel.entries.empty() ||
           !request_.arguments.values.empty();
  }

  std::optional<isa::Arch> named_arch() const {
    return request_.kernel.arch ? request_.kernel.arch : source_.launch.arch;
  }

  const std::vector<std::string>& entries() const {
    return request_.kernel.entries.empty() ? source_.launch.entries : request_.kernel.entries;
  }

  KernelChoice choice() const {
    using enum KernelChoice::Launches;
    return {entries(), request_.kernel.kind ? request_.kernel.kind : source_.launch.kind,
            !names_a_launch()     ? None
            : takes_each_kernel() ? Each
                                  : One};
  }

  void for_each_part(const std::function<void()>& work) {
    source_ = load_source(request_);
    report_.sources.add(source_.launch.kernel, source_.text);
    verify_comments(report_.sources);
    const Source whole = source_;
    const bool is_nvvm = driver::is_nvvm(request_, whole);
    const std::vector<SourcePart> parts =
        choose_parts(parts_of(whole, is_nvvm, named_arch(), request_.launch.limits),
                     request_.kernel.part ? request_.kernel.part : whole.launch.part, entries(), whole.launch.kernel);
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

  std::shared_ptr<const KernelFile> compile(isa::Arch fallback) const {
    const std::string path = source_.launch.kernel;
    if (!source_.is_cpp) {
      return ir::kernel_file(
          ir::compile(source_.text, path, named_arch(), fallback, request_.launch.limits, source_.first_line),
          choice());
    }
    if (request_.check.fix)
      throw bad_input({request_.path}, "--fix rewrites only IR; each race in C++ names the lines to add");
    return cpp::build(path,
                      {.arch = named_arch().value_or(fallback),
                       .flags = compiler_flags_of(source_.launch, request_),
                       .text = source_.is_file ? std::nullopt : request_.text,
                       .on_read = add_included_file},
                      choice());
  }

  /// Chooses the chip, and compiles the current part.
  std::pair<Session, std::shared_ptr<const KernelFile>> load() {
    const std::optional<std::string>& name = request_.launch.chip ? request_.launch.chip : source_.launch.chip;
    const sim::Location named_at = request_.launch.chip ? sim::Location{request_.path} : source_.launch.chip_location;
    const std::optional<models::Chip> chip = name ? std::optional(load_chip(*name, named_at).chip()) : std::nullopt;
    const std::shared_ptr<const KernelFile> file = compile(chip ? chip->arch : fallback_arch_);
    report_.sites = file;
    report_.arch = file->arch();
    report_.library = {file->pto_isa(), source_.is_cpp};
    if (chip && chip->arch != file->arch()) {
      throw bad_input(named_at, "the kernel is for {0}, but the chip {1} is {2}; choose another, or give --arch {2}",
                      name_of(file->arch()), chip->name, name_of(chip->arch));
    }
    return {Session(request_.launch, chip), file};
  }

  /// Verifies the file without running it. A misplaced tile, which a run would report as a finding, makes it invalid.
  void verify(const KernelFile& file, const Session& session) {
    KernelFile::Verification verification = file.verify(session.chip(file.arch()).hardware().capacities);
    report_.entry = std::move(verification.entries);
    report_.findings = std::move(verification.findings);
    report_.refused = !report_.findings.empty();
    if (!verification.has_functions) report_.notes.emplace_back("the file holds no function with a body");
  }

  void for_each_kernel(const KernelFile& file, const Session& session,
                       const std::function<void(const KernelJob&)>& work) {
    std::vector<FunctionGroup> launches = file.launches();
    std::erase_if(launches, [&](const FunctionGroup& group) {
      const std::string& name = group.names.front();
      return request_.kernel.skipped_entries.contains(name.substr(0, name.find('<')));
    });
    if (launches.empty()) return report_.notes.push_back("cases name every kernel here");
    results_.fork(launches.size(), [&](std::size_t i) {
      if (launches.size() > 1) report_.entry = launches[i].names;
      const std::shared_ptr<Kernel> kernel = file.kernel(launches[i]);
      std::ranges::copy(kernel->notes_on_build(), std::back_inserter(report_.notes));
      work({request_, source_, session, kernel, report_});
    });
  }

  const Request& request_;
  ResultsOfFile& results_;
  traces::Report& report_;  // The report of the current part and kernel.
  bool takes_several_;
  Source source_;
  isa::Arch fallback_arch_ = isa::Arch::A3;
};

std::vector<traces::Report> results_of(const Request& request, bool takes_several) {
  ResultsOfFile results(new_report(request.path, request.launch));
  report_failure(results.current, [&] { Job(request, results, takes_several).run(); });
  std::vector<traces::Report> reports = results.take();
  drop_notes_on_comments_of_others(reports);
  return reports;
}

}  // namespace

traces::Report process(const Request& request) { return std::move(results_of(request, false).front()); }

std::vector<traces::Report> process_each(const Request& request) { return results_of(request, true); }

void blame_in_case(const std::string& path, const std::vector<WrongBuffer>& wrong_buffers) {
  ResultsOfFile unused({});
  const Request request{.path = path};
  Job(request, unused, false).blame(wrong_buffers);
}

}  // namespace ptosim::driver
