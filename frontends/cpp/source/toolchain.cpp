#include "frontends/cpp/source/toolchain.hpp"

#include <dlfcn.h>
#include <fmt/ranges.h>
#include <link.h>

#include <algorithm>
#include <sstream>

#include "frontends/cpp/source/arch_macro.hpp"
#include "frontends/cpp/source/cache.hpp"
#include "frontends/cpp/source/rewrite.hpp"
#include "sim/api/finding.hpp"
#include "sim/support/text.hpp"

namespace ptosim::cpp {
namespace {

namespace fs = std::filesystem;
using isa::CoreKind;
using Words = std::vector<std::string>;

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

/// Returns the root of the installation that this code runs from. The build tree has the same layout.
fs::path prefix() {
  Dl_info info{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&prefix), &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  const bool is_program = object == nullptr || *object->l_name == '\0';
  return fs::canonical(is_program ? "/proc/self/exe" : object->l_name).parent_path().parent_path();
}

Words macros_for(isa::Arch arch, Toolchain::Pass pass, int npu_arch) {
  const bool on_a3 = arch == isa::Arch::A3;
  Words macros{"-DPTOSIM_KEEPS_QUALIFIERS", "-D__PTOSIM__", "-D__CCE__", fmt::format("-D__NPU_ARCH__={}", npu_arch)};
  if (!pass) return macros;
  const std::string_view kind = pass == CoreKind::Cube ? "CUBE" : "VEC";
  const int family = on_a3 ? 220 : 310;
  append(macros, {fmt::format("-D__CCE_AICORE__={}", family), fmt::format("-D__DAV_{}__", kind),
                  fmt::format("-D__DAV_C{}_{}__", family, kind)});
  if (!on_a3) macros.emplace_back("-D__DAV_C310__");
  return macros;
}

/// Returns whether clang preprocessed the text, by a marker that ptosim/compiler.hpp leaves in it.
bool is_from_clang(std::string_view text) { return text.find("ptosim_compiled_by_clang") != std::string_view::npos; }

/// Returns the flags that relax the compiler. Device code is written for clang, and relies on what clang accepts.
Words lenient_flags(std::string_view text) {
  if (is_from_clang(text)) return {"-w", "-Wno-c++11-narrowing", "-Wno-missing-template-arg-list-after-template-kw"};
  return {"-w", "-fpermissive", "-Wno-narrowing", "-fdiagnostics-column-unit=byte"};
}

/// Returns the flags that keep the host's bytes out of a local variable that the kernel has not set.
Words stack_flags([[maybe_unused]] bool for_clang) {
#if defined(__x86_64__)
  // device/fresh_stack.cpp fills each frame, and so probes it too. The compiler's probes would hide its size.
  if (for_clang) return {"-pg", "-mfentry"};
  Words flags{"-pg", "-mfentry", "-fstack-reuse=none", "-fstack-clash-protection",
              "--param=stack-clash-protection-guard-size=30"};
  // g++ puts a small struct together in a register that outlasts calls, whose old bytes become the padding. With no
  // such register, it uses the frame.
  append(flags, {"-ffixed-rbx", "-ffixed-r12", "-ffixed-r13", "-ffixed-r14", "-ffixed-r15"});
  return flags;
#else
  return {"-ftrivial-auto-var-init=pattern", "-fstack-clash-protection"};
#endif
}

/// Returns the flags for device code. The thread sanitizer's callbacks show ptosim each load and store, and the
/// coverage callbacks show each block of code and each comparison. Optimising would drop loads, and would hide a loop's
/// state from the test for a hang. g++ shows a struct that is passed to or from a call only if it copies the struct
/// with a constructor.
Words device_flags(std::string_view text) {
  Words flags{"-O0",
              "-g1",
              "-fPIC",
              "-shared",
              "-pipe",
              "-fsanitize=thread",
              "-fsanitize-coverage=trace-pc,trace-cmp",
              "-fno-omit-frame-pointer",
              "-fno-builtin",
              "-fno-threadsafe-statics",
              "-fno-stack-protector",
              "-fvisibility=hidden",
              "-ffunction-sections",
              "-fdata-sections",
              "-ffp-contract=off",
              "-fwrapv",
              "-fsigned-char",
              "-nodefaultlibs",
              "-Wl,--gc-sections,-Bsymbolic,-z,norelro,-z,now,-u,ptosim_link,-u,block_idx"};
  for (const std::string_view name :
       {"memcpy", "memmove", "memset", "printf", "puts", "abort", "exit", "__assert_fail"})
    flags.push_back(fmt::format("-Wl,--wrap={}", name));
  append(flags, lenient_flags(text));
  append(flags, stack_flags(is_from_clang(text)));
  append(flags, is_from_clang(text)
                    ? Words{"-fsanitize=array-bounds", "-fsanitize-coverage=bb,no-prune",
                            "-fno-sanitize-thread-func-entry-exit", "-fno-sanitize-link-runtime", "-mllvm",
                            "-tsan-instrument-read-before-write", "-mllvm", "-tsan-distinguish-volatile"}
                    : Words{"-fsanitize=bounds", "-fno-gnu-unique", "-fno-elide-constructors",
                            "--param=tsan-instrument-func-entry-exit=0", "--param=tsan-distinguish-volatile=1"});
  return flags;
}

int count_errors(std::string_view output) {
  int count = 0;
  for (std::size_t at = 0; (at = output.find("error: ", at)) != std::string_view::npos; ++at) ++count;
  return count;
}

/// Turns the compiler's output into a finding. Its location is that of the first error or, if that is inside ptosim's
/// headers, the place where the user's code led into them.
sim::Finding diagnosis(const std::string& output, const std::string& source) {
  sim::Finding finding{
      .kind = sim::FindingKind::InvalidIr, .message = "it does not build", .locations = {{source, 1, 1}}};
  std::optional<sim::Location> users_place;
  bool has_error = false;
  std::istringstream lines(output);
  for (std::string line; !(has_error && users_place) && std::getline(lines, line);) {
    const std::size_t error = line.find("error: ");
    sim::Location at;
    for (std::size_t colon = line.find(':'); at.line == 0 && colon < error; colon = line.find(':', colon + 1)) {
      if (std::sscanf(&line[colon], ":%d:%d", &at.line, &at.column) > 0) at.file = line.substr(0, colon);
    }
    const bool is_users = at.line > 0 && !at.file.starts_with(include_dir().string()) && !is_system_header(at.file) &&
                          !line.starts_with("In file") && !line.starts_with(' ');
    if (is_users) users_place = at;
    if (error == std::string::npos || has_error) continue;
    has_error = true;
    finding.message += ": " + line.substr(error + std::string_view("error: ").size());
  }
  if (users_place) finding.locations = {*users_place};
  constexpr std::size_t kMaxShown = 8000;
  const std::size_t end = std::min(output.find('\n', kMaxShown), output.find_last_not_of('\n') + 1);
  finding.notes.push_back({finding.locations.front(), "the compiler says:\n" + output.substr(0, end)});
  return finding;
}

}  // namespace

fs::path include_dir() {
  static const fs::path dir = prefix() / "include/ptosim-kernel";
  return dir;
}

bool is_system_header(const fs::path& path) {
  const std::string plain = path.lexically_normal();
  return plain.starts_with("/usr/include/") || plain.starts_with("/usr/lib/");
}

fs::path library_dir() { return prefix() / "lib"; }

Toolchain::Toolchain(std::string source, BuildOptions options)
    : source_(std::move(source)), options_(std::move(options)) {
  const char* chosen = std::getenv("PTOSIM_CXX");
  is_default_compiler_ = chosen == nullptr || *chosen == '\0';
  compiler_ = is_default_compiler_ ? "c++" : chosen;
  for (const std::string& flag : options_.flags) {
    if (flag.starts_with("-std=")) standard_ = flag;
  }
  if (!fs::exists(include_dir() / "pto/pto-inst.hpp")) {
    throw sim::Error(
        sim::FindingKind::InvalidInput, {source_},
        fmt::format("ptosim's headers are not in {}; a copy of the program needs its include and lib folders",
                    include_dir().string()));
  }
}

std::unique_ptr<Process> Toolchain::start(Words arguments) {
  arguments.insert(arguments.begin(), compiler_);
  try {
    return std::make_unique<Process>(arguments, scratch_);
  } catch (const std::system_error& error) {
    throw sim::Error(sim::FindingKind::InvalidInput, {source_},
                     fmt::format("{}; install g++ or clang++, or name one in PTOSIM_CXX", error.what()));
  }
}

void Toolchain::await(Process& process) {
  if (process.succeeds()) return;
  scratch_.require_room();
  throw sim::Error(diagnosis(process.output(), source_));
}

/// Waits for a compilation, and retries it as C++20 if g++ refuses it as C++17. In C++17, clang accepts much of C++20
/// too, such as a call f<T>(x) of a template that only x's namespace has, and g++ does not.
void Toolchain::await_compiler(Process& process, const Job& job, Words arguments) {
  if (process.succeeds() || is_from_clang(job.text) || !standard_.ends_with("++17")) return await(process);
  append(arguments, {"-std=gnu++20", "-fno-char8_t"});
  const std::unique_ptr<Process> second = start(arguments);
  const bool is_closer = second->succeeds() || count_errors(second->output()) < count_errors(process.output());
  await(is_closer ? *second : process);
}

void Toolchain::note(const std::string& text) {
  if (notes_.insert(text).second && options_.on_note) options_.on_note(text);
}

void Toolchain::with_clang_in_reserve(const std::function<void(bool)>& work) {
  if (!is_default_compiler_) return work(false);
  const std::string first_compiler = compiler_;
  try {
    return work(false);
  } catch (const sim::Error& first) {
    if (first.finding().kind != sim::FindingKind::InvalidIr) throw;
    compiler_ = "clang++";
    is_default_compiler_ = false;
    try {
      work(true);
    } catch (const sim::Error&) {
      compiler_ = first_compiler;
      is_default_compiler_ = true;
      throw sim::Error(first.finding());
    }
    note(fmt::format("{} refuses {}, so it was built with clang++", first_compiler, source_));
  }
}

Words Toolchain::source_arguments() {
  if (options_.text) {
    const std::string text =
        fmt::format("#line 1 {}\n{}", cpp::quoted(source_), sim::without_byte_order_mark(*options_.text));
    return {"-iquote", ".", scratch_.write(".cpp", text)};
  }
  // The compiler would take a name that starts with - for an option, and one that starts with @ for a file of options.
  return {source_.starts_with('-') || source_.starts_with('@') ? "./" + source_ : source_};
}

std::vector<std::unique_ptr<Tokens>> Toolchain::preprocess(const std::vector<Pass>& passes, bool adds_builtins) {
  if (options_.arch == isa::Arch::A3) return preprocess(passes, adds_builtins, kNpuArchOfA3);
  Preprocessed chosen = preprocess_for_a5([&](int npu_arch) { return preprocess(passes, adds_builtins, npu_arch); },
                                          options_.text.value_or(""));
  if (chosen.note) note(*chosen.note);
  return std::move(chosen.passes);
}

std::vector<std::unique_ptr<Tokens>> Toolchain::preprocess(const std::vector<Pass>& passes, bool adds_builtins,
                                                           int npu_arch) {
  std::vector<std::pair<std::string, std::unique_ptr<Process>>> jobs;
  const Words source = source_arguments();
  for (const Pass& pass : passes) {
    // ptosim's headers come first, so that a path to the vendor's does no harm.
    Words arguments{"-E",       "-w",
                    standard_,  "-fsigned-char",
                    "-I",       include_dir(),
                    "-include", include_dir() / (adds_builtins ? "ptosim/builtins.hpp" : "ptosim/compiler.hpp")};
    append(arguments, macros_for(options_.arch, pass, npu_arch));
    if (adds_builtins) arguments.emplace_back("-DPTOSIM_HAS_DEVICE_CODE");
    append(arguments, options_.flags);
    if (!pass) append(arguments, options_.host_flags);
    const std::string output = scratch_.new_path(".ii");
    append(arguments, {"-o", output, "-x", "c++"});
    append(arguments, source);
    jobs.emplace_back(output, start(arguments));
  }
  std::vector<std::unique_ptr<Tokens>> results;
  for (auto& [output, process] : jobs) {
    await(*process);
    results.push_back(std::make_unique<Tokens>(contents_of(output), include_dir().string()));
    if (options_.on_read) std::ranges::for_each(results.back()->files(), options_.on_read);
  }
  return results;
}

Toolchain::Job Toolchain::job_of(Words flags, std::string text, std::vector<std::string_view> other_inputs) const {
  flags.insert(flags.begin(),
               {standard_, fmt::format("-fdebug-prefix-map={}={}", include_dir().string(), kIncludeDirAlias)});
  // The preprocessed text names the compiler's version, so the key covers that too.
  other_inputs.insert(other_inputs.end(), {compiler_, text});
  other_inputs.insert(other_inputs.end(), flags.begin(), flags.end());
  std::string key = digest_of(other_inputs);
  return {std::move(flags), std::move(text), std::move(key)};
}

std::vector<std::string> Toolchain::run(const std::vector<Job>& jobs, const Words& after_source) {
  std::vector<std::string> results(jobs.size());
  std::vector<std::unique_ptr<Process>> processes(jobs.size());
  Words outputs(jobs.size());
  std::vector<Words> commands(jobs.size());
  const auto first_like = [&](std::size_t i) -> std::size_t {
    return std::ranges::find(jobs, jobs[i].key, &Job::key) - jobs.begin();
  };
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (first_like(i) != i) continue;
    if (std::optional<std::string> known = find_in_cache(jobs[i].key)) {
      results[i] = std::move(*known);
      continue;
    }
    Words& arguments = commands[i] = jobs[i].flags;
    append(arguments, {"-o", outputs[i] = scratch_.new_path(".out"), scratch_.write(".ii", jobs[i].text)});
    append(arguments, after_source);
    processes[i] = start(arguments);
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (first_like(i) != i) results[i] = results[first_like(i)];
    if (!processes[i]) continue;
    await_compiler(*processes[i], jobs[i], commands[i]);
    add_to_cache(jobs[i].key, results[i] = contents_of(outputs[i]));
  }
  return results;
}

std::vector<std::string> Toolchain::build_for_device(const Words& texts, bool initialises) {
  const fs::path hooks = library_dir() / "libptosim_device.a";
  const std::string hooks_bytes = contents_of(hooks);
  // With nothing else exported, the linker drops the source's host code, and what that needs of other libraries.
  std::string script = "VERSION { { global: ptosim_link; ptosim_entries; block_idx; block_num; local: *; }; }\n";
  // The linker's own layout would keep the constructors of globals, and all that they call. The line table keeps the
  // rows of each dropped function, at addresses from 0 on, so the code that stays starts above the end of any of them.
  script += fmt::format(R"(SECTIONS {{
    . = SIZEOF_HEADERS;
    .dynsym : {{ *(.dynsym) }}
    . = 0x4000000;
    .init : {{ KEEP(*(.init)) }} .fini : {{ KEEP(*(.fini)) }} .text : {{ *(.text .text.*) }}
    .rodata : {{ *(.rodata .rodata.*) }} .eh_frame : {{ KEEP(*(.eh_frame)) }}
    . = ALIGN(CONSTANT(MAXPAGESIZE));
    .init_array : {{ {} }} .fini_array : {{ KEEP(*(.fini_array*)) }}
    .data : {{ *(.data .data.*) }} .bss : {{ *(.bss .bss.*) }}
    /DISCARD/ : {{ *(.init_array*) }}
  }})",
                        initialises ? "KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) KEEP(*(.init_array))" : "");
  const Words after_source{hooks, "-lgcc", "-T", scratch_.write(".ld", script)};
  std::vector<Job> jobs;
  for (const std::string& text : texts) jobs.push_back(job_of(device_flags(text), text, {hooks_bytes, script}));
  return run(jobs, after_source);
}

std::string Toolchain::build_for_host(std::string text, const Words& binaries, const Words& user_flags) {
  Words flags{"-c", "-fPIC", "-pipe"};
  append(flags, lenient_flags(text));
  append(flags, user_flags);
  flags.emplace_back("-fno-lto");
  Job job = job_of(flags, std::move(text), {binaries.begin(), binaries.end()});
  for (std::size_t i = 0; i < binaries.size(); ++i) {
    const std::string code =
        fmt::format(".pushsection .rodata\nptosim_binary_begin{0}:\n.incbin {1}\nptosim_binary_end{0}:\n.popsection", i,
                    cpp::quoted(scratch_.write(".so", binaries[i])));
    job.text += fmt::format("\nasm({});\n", cpp::quoted(code));
  }
  return run({job}, {}).front();
}

void Toolchain::link(const Words& arguments) { await(*start(arguments)); }

}  // namespace ptosim::cpp
