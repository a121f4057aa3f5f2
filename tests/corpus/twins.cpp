// Runs each C++ file that ptoas emitted beside the IR that it came from, with the same inputs, and compares the
// output bytes, the kinds of the findings and the cycles. The files of corpus/lit/emitted only have to build,
// unless refused_cpp.tsv lists them.
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>
#include <regex>

#include "frontends/cpp/build.hpp"
#include "frontends/driver/explore/climb.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/driver/launch/launches.hpp"
#include "frontends/ir/compile.hpp"
#include "frontends/ir/ir_kernel.hpp"
#include "models/description.hpp"
#include "sim/analysis/run.hpp"

namespace ptosim {
namespace {

namespace fs = std::filesystem;

struct Result {
  std::vector<std::string> entries;
  std::set<std::string_view> kinds;
  std::vector<sim::Buffer> buffers;
  models::Cycles cycles = 0;
  std::string first_message;
};

struct Tally {
  int twins = 0;
  int miscompiled = 0;
  int same_cycles = 0;
  int built = 0;
  int refused = 0;
  int failures = 0;
  models::Cycles most_cycles_apart = 0;
};

Result run(const Kernel& kernel, const driver::Arguments& arguments, isa::Arch arch, bool must_finish = false) {
  sim::Launch launch = with_kernel(driver::launch_on(models::default_chip(arch)), kernel, arguments);
  for (sim::Program& program : launch.programs)
    program.is_called_by_runtime = program.is_called_by_runtime || must_finish;
  launch.computes = launch.records = true;
  Result result{kernel.names(), {}, pristine(arguments.buffers)};
  const sim::Outcome outcome = sim::run(launch, result.buffers);
  for (const sim::Finding& finding : outcome.findings) result.kinds.insert(isa::name_of(finding.kind));
  if (!outcome.findings.empty())
    result.first_message =
        fmt::format("{}: {}", outcome.findings[0].locations[0].to_string(), outcome.findings[0].message);
  result.cycles = simulate({outcome.recording, models::default_chip(arch)}, models::Detail::None).cycles;
  return result;
}

Result run_native(const fs::path& source, const driver::Arguments& arguments, isa::Arch arch) {
  const std::shared_ptr<Kernel> kernel = cpp::build(source, {arch})->only_kernel();
  return with_learning(*kernel, [&] { return run(*kernel, arguments, arch); });
}

/// Empty if they agree.
std::string difference_of(Result& found, Result& wanted) {
  if (found.entries != wanted.entries) return fmt::format("it runs {}, and the IR {}", found.entries, wanted.entries);
  if (found.kinds != wanted.kinds)
    return fmt::format("it finds {}, and the IR {}; {}", found.kinds, wanted.kinds, found.first_message);
  for (std::size_t i = 0; i < wanted.buffers.size(); ++i) {
    sim::Buffer& own = found.buffers[i];
    if (own.written() != wanted.buffers[i].written() ||
        (own.written() && !std::ranges::equal(own.contents(), wanted.buffers[i].contents())))
      return fmt::format("the bytes of {} differ", own.name());
  }
  return "";
}

/// ptoas 0.60 writes `base + row * stride + col < 0 ? 0 : col`, which drops the row (hw-native-sys/PTOAS#1322).
std::string with_parentheses(const std::string& text) {
  static const std::regex kBareMaximum(R"(\+ ((v\d+) < (v\d+) \? \3 : \2))");
  return std::regex_replace(text, kBareMaximum, "+ ($1)");
}

std::string compare_twins(const fs::path& source, const fs::path& twin, isa::Arch arch, Tally& tally) {
  const std::shared_ptr<const ir::Program> program = ir::compile(driver::read_text(twin, {twin}), twin, arch);
  const std::shared_ptr<const Kernel> kernel = ir::kernel_file(program)->only_kernel();
  driver::Arguments arguments = driver::bind_arguments(*kernel, {}, {}, 1, 1);
  choose_assumed_integers(*kernel, with_kernel(driver::launch_on(models::default_chip(arch)), *kernel, arguments),
                          arguments);
  // In these two modes ptoas adds no last barrier, and only the C++ says that a runtime calls the entry.
  const fs::path mode = source.stem().extension();
  Result wanted = run(*kernel, arguments, arch, mode == ".bufid" || mode == ".graph");
  Result found = run_native(source, arguments, arch);
  ++tally.twins;
  // Such a file is not its twin's equal, on a board either. It must become so once the compiler's slip is mended.
  if (const std::string cause = difference_of(found, wanted); !cause.empty()) {
    const std::string mended = with_parentheses(driver::read_text(source, {source}));
    found = run_native(ScratchFolder().write(".cpp", mended), arguments, arch);
    if (!difference_of(found, wanted).empty()) return difference_of(found, wanted);
    fmt::print("{}: {}, until its conditional expressions get their parentheses\n", source.string(), cause);
    ++tally.miscompiled;
  }
  const auto [fewer, more] = std::minmax(found.cycles, wanted.cycles);
  tally.same_cycles += fewer == more ? 1 : 0;
  tally.most_cycles_apart = std::max(tally.most_cycles_apart, more - fewer);
  if (fewer != more) fmt::print("{}: {} cycles, and {} as IR\n", source.string(), found.cycles, wanted.cycles);
  return "";
}

/// Returns the reason for which a file does not build, or nothing if it should.
std::string refusal_of(const fs::path& source) {
  const std::string start = fmt::format("{}/{}\t", source.parent_path().filename().string(), source.stem().string());
  std::ifstream table(PTOSIM_SOURCE_DIR "/tests/corpus/refused_cpp.tsv");
  for (std::string row; std::getline(table, row);) {
    if (row.starts_with(start)) return row.substr(start.size());
  }
  return "";
}

void try_file(const fs::path& corpus, const fs::path& source, Tally& tally) {
  const std::string folder = source.parent_path().filename();
  const isa::Arch arch = folder.ends_with('5') ? isa::Arch::A5 : isa::Arch::A3;
  std::string difference;
  try {
    if (source.parent_path().parent_path() == corpus / "emitted") {
      difference =
          compare_twins(source, corpus / "synced" / folder / source.filename().replace_extension(".pto"), arch, tally);
    } else {
      cpp::build(source, {arch}, {.launches = KernelChoice::Launches::None});
      ++tally.built;
    }
  } catch (const sim::Error& error) {
    difference = fmt::format("{}: {}", error.finding().locations.front().to_string(), error.what());
  }
  if (const std::string refusal = refusal_of(source); !refusal.empty()) {
    const bool is_refused = difference.find(refusal) != std::string::npos;
    tally.refused += is_refused ? 1 : 0;
    difference = is_refused ? "" : fmt::format("expected \"{}\", found \"{}\"", refusal, difference);
  }
  if (difference.empty()) return;
  ++tally.failures;
  fmt::print("{}: FAILED: {}\n", source.string(), difference);
  std::fflush(stdout);
}

int run_all(int argc, char** argv) {
  CLI::App app("Compares the emitted C++ of a corpus with its IR");
  std::string corpus;
  std::string filter;
  std::size_t every = 1;
  app.add_option("CORPUS", corpus, "The folder with emitted, synced and lit")
      ->required()
      ->check(CLI::ExistingDirectory);
  app.add_option("--every", every, "Take one file in so many")->check(CLI::PositiveNumber);
  app.add_option("--only", filter, "Take the files whose path holds this");
  CLI11_PARSE(app, argc, argv);
  std::vector<fs::path> sources;
  for (const std::string_view folder : {"emitted", "lit/emitted"}) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(fs::path(corpus) / folder)) {
      const fs::path& file = entry.path();
      if (file.extension() == ".cpp" && file.string().find(filter) != std::string::npos) sources.push_back(file);
    }
  }
  std::ranges::sort(sources);
  Tally tally;
  for (std::size_t i = 0; i < sources.size(); i += every) try_file(corpus, sources[i], tally);
  fmt::print(
      "{} twins ran, of which {} agree only once mended. {} take the same cycles, and the others differ by at most "
      "{}.\n"
      "{} more files built, and {} were rightly refused. {} failed.\n",
      tally.twins, tally.miscompiled, tally.same_cycles, tally.most_cycles_apart, tally.built, tally.refused,
      tally.failures);
  constexpr int kMostCyclesApart = 8;
  return tally.failures == 0 && tally.most_cycles_apart <= kMostCyclesApart && tally.twins + tally.built > 0 ? 0 : 1;
}

}  // namespace
}  // namespace ptosim

int main(int argc, char** argv) {
  try {
    return ptosim::run_all(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
