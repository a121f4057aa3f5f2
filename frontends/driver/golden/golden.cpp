#include "frontends/driver/golden/golden.hpp"

#include <algorithm>
#include <cmath>

#include "frontends/cpp/run/stack_trial.hpp"
#include "frontends/driver/io/cpp_files.hpp"
#include "frontends/driver/io/ranks.hpp"
#include "sim/analysis/garbage.hpp"
#include "sim/support/text.hpp"

namespace ptosim::driver {
namespace {

sim::Finding warning(const sim::Location& at, std::string message) {
  return {sim::FindingKind::WeakGolden, sim::Severity::Warning, std::move(message), {at}};
}

}  // namespace

GoldenMaker::GoldenMaker(const Request& request, const Case& from_case, const Kernel& kernel, Arguments& arguments)
    : request_(request),
      case_(from_case),
      kernel_(kernel),
      arguments_(arguments),
      tracer_(arguments),
      watch_([](double value) { return !std::isfinite(value); }) {}

void GoldenMaker::start() {
  tracer_.start();
  not_finite_origins_.clear();
  read_ = 0;
}

void GoldenMaker::before(const sim::ProbedOp& effect) {
  tracer_.before(effect);
  watch_.before(effect);
  read_ |= tracer_.sources().arguments;
}

void GoldenMaker::after(const sim::ProbedOp& effect) {
  tracer_.after(effect);
  const sim::ArgumentMask mask = tracer_.sources().arguments;
  if (std::ranges::count(not_finite_origins_, mask, [](const auto& known) { return known.first; }) > 0) return;
  if (const std::optional<OriginWatch::SpecialValue> origin = watch_.after(effect)) {
    const std::string place = effect.site().location.seen_from({case_.kernel});
    not_finite_origins_.emplace_back(
        mask, fmt::format("{} at {} makes {}{}", effect.site().op, place, origin->value, origin->sources));
  }
}

bool GoldenMaker::is_expected(std::size_t position) const {
  return std::ranges::any_of(case_.expectations,
                             [&](const Expectation& each) { return arguments_.find(each.name) == position; });
}

/// Fixes the size of each buffer, which ends at the last element that any rank touches. It also decides which buffers
/// get an input file.
void GoldenMaker::fix_sizes() {
  for (std::size_t i = 0; i < arguments_.list.size(); ++i) {
    const Argument& argument = arguments_.list[i];
    if (!argument.is_buffer()) continue;
    const sim::Buffer& first = arguments_.buffer_of(argument);
    const bool has_file = request_.golden.harness ? first.known_count().has_value()
                                                  : request_.golden.layout == FolderLayout::Ptoas ||
                                                        !argument.is_free() || (read_ & sim::argument_bit(i)) != 0;
    with_files_ |= has_file ? sim::argument_bit(i) : 0;
    // A host cannot allocate a buffer of no bytes.
    int64_t bytes = first.known_count() ? 0 : size_of(first.dtype());
    for (int rank = 0; rank < arguments_.ranks; ++rank)
      bytes = std::max(bytes, arguments_.buffer_of(argument, rank).size_bytes());
    for (int rank = 0; rank < arguments_.ranks; ++rank) {
      sim::Buffer& buffer = arguments_.buffer_of(argument, rank);
      if (buffer.known_count() && buffer.size_bytes() != bytes)
        throw bad_input(argument.parameter.location,
                        "a case has one count for {}, but its size differs from rank to rank", argument.name);
      buffer.fix_size(bytes);
      if (!has_file) buffer.replace_source(constant_source({buffer.dtype()}));
    }
  }
}

void GoldenMaker::collect(const sim::GmRanges& fifo_rings) {
  const std::vector<Output> stored = tracer_.outputs(fifo_rings);
  const std::vector<Output> with_rings = tracer_.outputs({});
  for (int buffer = 0; buffer < std::ssize(arguments_.buffers); ++buffer) {
    const std::size_t position = arguments_.position_of(buffer);
    const auto is_sibling = [&](const Output& output) { return arguments_.position_of(output.buffer) == position; };
    if (!is_expected(position) && std::ranges::none_of(stored, is_sibling)) continue;
    Output output{.buffer = buffer, .first_store = arguments_.list[position].parameter.location};
    if (const auto own = std::ranges::find(stored, buffer, &Output::buffer); own != stored.end()) output = *own;
    if (const auto all = std::ranges::find(with_rings, buffer, &Output::buffer); all != with_rings.end())
      output.ranges = all->ranges;
    Golden& golden = goldens_.emplace_back(Golden{output, StoredElements(output, arguments_.buffers[buffer])});
    for (const auto& [begin, end] : output.ranges) {
      for (int64_t at = begin; at < end; at += size_of(golden.stored.dtype()))
        golden.dont_care.push_back(sim::lies_in(fifo_rings, buffer, at));
    }
  }
}

std::optional<int> GoldenMaker::mark_changed_elements() {
  std::optional<int> first_buffer;
  for (Golden& golden : goldens_) {
    const StoredElements other(golden.output, arguments_.buffers[golden.output.buffer]);
    for (int64_t i = 0; i < other.count(); ++i) {
      if (other.equals(golden.stored, i)) continue;
      golden.dont_care[i] = true;
      first_buffer = first_buffer.value_or(golden.output.buffer);
    }
  }
  return first_buffer;
}

void GoldenMaker::find_dont_cares(const sim::Launch& launch, bool is_suspected) {
  for (const std::byte garbage : sim::kOtherGarbage) {
    run_again(launch, arguments_, {}, {.value = garbage, .is_everywhere = true});
    is_suspected = mark_changed_elements() || is_suspected;
    if (!is_suspected) return;
  }
}

void GoldenMaker::follow_unset_locals(const sim::Launch& launch, traces::Report& report) {
  const sim::SourceOp& entry = *kernel_.parts().front().site;
  if (!entry.is_in_cpp || !report.completed) return;
  const auto run_with = [&](cpp::StackTrial& trial) {
    const cpp::StackTrial::Active active(trial);
    return run_again(launch, arguments_, {}).completed;
  };
  std::optional<int> reached;
  std::optional<std::byte> telling_garbage;
  bool completes = true;
  for (const std::byte garbage : sim::kOtherGarbage) {
    cpp::StackTrial trial(garbage, false);
    const bool completed = run_with(trial);
    completes = completes && completed;
    if (const std::optional<int> changed = completed ? mark_changed_elements() : std::nullopt) {
      reached = changed;
      telling_garbage = garbage;
    }
  }
  const auto add_finding = [&](const sim::SourceOp& site, std::string message) {
    report.findings.push_back(sim::Finding::at(site, sim::FindingKind::UninitializedRead, std::move(message)));
    report.findings.back().severity = sim::Severity::Warning;
  };
  if (!completes)
    return add_finding(entry, "a local variable that nothing has set decides whether the kernel reaches its end");
  if (!reached || !telling_garbage) return;
  cpp::StackTrial usual(isa::kGarbage, true);
  cpp::StackTrial other(*telling_garbage, true);
  run_with(usual);
  run_with(other);
  const std::string name = arguments_.name_of(*reached);
  if (const sim::SourceOp* site = usual.first_difference(other))
    return add_finding(
        *site, fmt::format("{} takes its value from a local variable that nothing has set, and {} depends on one",
                           site->op, name));
  report.notes.push_back(fmt::format(
      "some elements of {} depend on padding or on a local variable that nothing has set, so they are don't-care",
      name));
}

std::optional<std::string> GoldenMaker::weakness_of(const Golden& golden) const {
  const OutputStats health = health_of(golden.stored, golden.dont_care);
  const sim::ArgumentMask sources = golden.output.lineage.arguments;
  if (golden.stored.count() == 0) return "is never written with these arguments";
  if (health.not_finite > 0) {
    const auto reaches = [&](const auto& origin) { return (origin.first & ~sources) == 0; };
    const auto origin = std::ranges::find_if(not_finite_origins_, reaches);
    return fmt::format("has {} that {} not finite: {}", sim::counted(health.not_finite, "element"),
                       health.not_finite == 1 ? "is" : "are",
                       origin != not_finite_origins_.end()
                           ? origin->second
                           : "no op makes one, so a constant, a padding or an input has it");
  }
  if (health.count == 0) return "has no element that is defined";
  if (!health.is_constant()) {
    if (!golden.stored.repeats_input(golden.output, arguments_.buffers[golden.output.buffer])) return std::nullopt;
    return "gets the values that it already holds, so a launch that does nothing would pass";
  }
  return fmt::format("is {} wherever it is written, {}",
                     health.first.real() == 0 ? "all zero" : health.first.to_string(),
                     sources == 0 ? "as no input buffer reaches this store" : "with these inputs");
}

void GoldenMaker::warn(traces::Report& report) const {
  const sim::Location& kernel = kernel_.location();
  std::set<std::size_t> outputs;
  std::set<std::size_t> written;
  for (const Golden& golden : goldens_) {
    outputs.insert(arguments_.position_of(golden.output.buffer));
    if (golden.stored.count() > 0) written.insert(arguments_.position_of(golden.output.buffer));
  }
  for (const Golden& golden : goldens_) {
    const std::size_t position = arguments_.position_of(golden.output.buffer);
    const std::string name = arguments_.name_of(golden.output.buffer);
    const auto add = [&](const std::string& text) {
      report.findings.push_back(warning(golden.output.first_store, fmt::format("{} {}", name, text)));
    };
    // One rank may gather what the others send, so the others need not write their copies.
    if (golden.stored.count() == 0 && written.contains(position)) continue;
    if (const std::optional<std::string> weakness = weakness_of(golden)) add(*weakness);
    if (golden.unstable > 0) {
      add(
          fmt::format("may differ on a correct board in {} of its elements, which small errors move a long way, as at "
                      "a tie; another --seed may help",
                      golden.unstable));
    }
    if (request_.golden.harness && !is_expected(position))
      report.notes.push_back(fmt::format("the kernel writes {}, which the harness does not list in outputs.txt", name));
    if (request_.golden.harness && is_expected(position) && std::ranges::count(golden.dont_care, true) > 0)
      add("has don't-care elements, which the harness's compare.py does not skip; use ptosim compare");
  }
  for (std::size_t i = 0; i < arguments_.list.size(); ++i) {
    const Argument& argument = arguments_.list[i];
    const bool may_be_output = (kernel_.traits().stores & ~read_ & sim::argument_bit(i)) != 0;
    if (may_be_output && argument.is_buffer() && !outputs.contains(i) && !arguments_.buffer_of(argument).written())
      report.findings.push_back(
          warning(argument.parameter.location, argument.name + " is never written with these arguments"));
    if (argument.contents == kContextValue)
      report.notes.push_back(argument.name + " holds ptosim's addresses; on a board, pass the runtime's own context");
  }
  if (goldens_.empty())
    report.findings.push_back(warning(kernel, "the kernel writes no buffer, so there is nothing to compare"));
}

void GoldenMaker::examine(const sim::Launch& launch, const sim::Outcome& outcome, traces::Report& report) {
  collect(outcome.fifo_rings);
  fix_sizes();
  const bool reads_garbage =
      std::ranges::count(report.findings, sim::FindingKind::UninitializedRead, &sim::Finding::kind) > 0;
  if (!goldens_.empty()) follow_unset_locals(launch, report);
  if (!goldens_.empty()) find_dont_cares(launch, reads_garbage);
  choose_tolerances(launch, arguments_, tracer_.everything(), goldens_);
  warn(report);
  report.goldens.emplace();
  for (const Golden& golden : goldens_) {
    const sim::Buffer& buffer = arguments_.buffers[golden.output.buffer];
    report.goldens->push_back({arguments_.name_of(golden.output.buffer), buffer.dtype(),
                               buffer.known_count().value_or(0), golden.stored.count(),
                               std::ranges::count(golden.dont_care, true), golden.tolerance, golden.reason});
  }
}

std::vector<FolderFile> GoldenMaker::files(const traces::Report& report) {
  Case launch{.kernel = case_.kernel,
              .kernel_location = case_.kernel_location,
              .part = case_.part,
              .entries = report.entry,
              .arch = report.arch,
              .block_dim = report.block_dim,
              .sync = report.auto_sync ? sim::SyncMode::Auto : sim::SyncMode::AsWritten,
              .kind = request_.kernel.kind ? request_.kernel.kind : case_.kind,
              .chip = request_.launch.chip ? request_.launch.chip : case_.chip};
  if (report.ranks > 1) launch.ranks = report.ranks;
  if (is_cpp_source(case_.kernel)) launch.compiler_flags = compiler_flags_of(case_, request_);
  return plan_folder(request_, launch, arguments_, goldens_, with_files_);
}

}  // namespace ptosim::driver
