#include "frontends/cpp/source/toolchain.hpp"

#include <dlfcn.h>
#include <fmt/ranges.h>
#include <link.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "frontends/cpp/source/arch_macro.hpp"
#include "frontends/cpp/source/cache.hpp"
#include "frontends/cpp/source/machine_builtins.hpp"
#include "frontends/cpp/source/pto_isa.hpp"
#include "frontends/cpp/source/rewrite.hpp"
#include "frontends/support/bad_input.hpp"
#include "sim/api/finding.hpp"
#include "sim/support/text.hpp"

namespace ptosim::cpp {
namespace {

namespace fs = std::filesystem;
using isa::CoreKind;
using Words = std::vector<std::string>;

/// A precompiled header takes about 30 MB, and one build needs up to three.
constexpr const char* kHeaderKeyPrefix = "header-";
constexpr std::size_t kHeadersKept = 18;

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
Words device_flags(std::string_view text, bool is_for_debugger) {
  Words flags{"-O0",
              is_for_debugger ? "-g" : "-g1",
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
  // With this g++ folds 0.0 / 0.0 as clang does, to a NaN without a sign.
  flags.emplace_back("-fno-trapping-math");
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

/// Returns the flags that make a precompiled header for the compilations that have these.
Words precompiling_flags(Words flags, bool for_clang) {
  std::erase_if(flags, [](const std::string& flag) { return flag.starts_with("-Wl,") || flag == "-shared"; });
  append(flags, {"-x", "c++-header"});
  // clang reads a header's source for its diagnostics, and that file will be gone.
  append(flags, for_clang ? Words{"-Xclang", "-fmodules-embed-all-files"} : Words{"-fpreprocessed"});
  return flags;
}

/// Returns the flags without those that add one of these folders, which ptosim puts first itself. The compiler would
/// search such a folder last if it were a system folder too, and might name its files by the other path.
Words without_folders(const Words& flags, const std::vector<fs::path>& folders) {
  Words kept;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string_view option = flags[i].starts_with("-I")           ? "-I"
                                    : flags[i].starts_with("-idirafter") ? "-idirafter"
                                                                         : "-isystem";
    const bool has_own_word = flags[i] == option && i + 1 < flags.size();
    const auto is_named = [&](const fs::path& folder) {
      std::error_code ignored;
      return fs::equivalent(has_own_word ? flags[i + 1] : flags[i].substr(option.size()), folder, ignored);
    };
    if (!flags[i].starts_with(option) || std::ranges::none_of(folders, is_named)) {
      kept.push_back(flags[i]);
    } else if (has_own_word) {
      ++i;
    }
  }
  return kept;
}

int count_errors(std::string_view output) {
  int count = 0;
  for (std::size_t at = 0; (at = output.find("error: ", at)) != std::string_view::npos; ++at) ++count;
  return count;
}

/// Turns the compiler's output into a finding. Its location is that of the first error or, if that is inside ptosim's
/// headers or the library's, the place where the user's code led into them.
sim::Finding diagnosis(const std::string& output, const std::string& source, const Tokens::FileFilter& is_users_file) {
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
    const bool is_users = at.line > 0 && is_users_file(at.file) && !is_system_header(at.file) &&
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

std::string host_compiler() {
  const char* chosen = std::getenv("PTOSIM_CXX");
  return chosen == nullptr || *chosen == '\0' ? "c++" : chosen;
}

Toolchain::Toolchain(std::string source, BuildOptions options)
    : source_(std::move(source)), options_(std::move(options)), compiler_(host_compiler()) {
  const char* chosen = std::getenv("PTOSIM_CXX");
  is_default_compiler_ = chosen == nullptr || *chosen == '\0';
  debugs_host_ = std::erase(options_.flags, "-g") > 0;
  debugs_kernels_alone_ = std::erase(options_.flags, "--debug") > 0;
  for (const std::string& flag : options_.flags) {
    if (flag.starts_with("-std=")) standard_ = flag;
    if (flag.starts_with(kPtoIsaFlag)) pto_isa_ = flag.substr(kPtoIsaFlag.size());
  }
  std::erase_if(options_.flags, [](const std::string& flag) { return flag.starts_with(kPtoIsaFlag); });
  if (pto_isa_) pto_isa_ = include_folder_of_pto_isa(*pto_isa_, source_);
  options_.flags = without_folders(options_.flags, {include_dir(), pto_isa_.value_or(include_dir())});
  for (const std::string& hint : hints_on_other_versions(options_.flags, pto_isa_)) note(hint);
  if (!fs::exists(include_dir() / "pto/pto-inst.hpp")) {
    throw sim::Error(
        sim::FindingKind::InvalidInput, {source_},
        fmt::format("ptosim's headers are not in {}; a copy of the program needs its include and lib folders",
                    include_dir().string()));
  }
}

bool Toolchain::is_users(std::string_view file) const {
  return !file.starts_with(include_dir().string()) && !(pto_isa_ && file.starts_with((*pto_isa_ / "").string()));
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
  throw sim::Error(diagnosis(process.output(), source_, [this](std::string_view file) { return is_users(file); }));
}

/// Waits for a compilation, and retries it as C++20 if g++ refuses it as C++17. In C++17, clang accepts much of C++20
/// too, such as a call f<T>(x) of a template that only x's namespace has, and g++ does not.
void Toolchain::await_compiler(Process& process, const Job& job, Words arguments) {
  if (process.succeeds() || is_from_clang(job.text) || !job.flags.front().ends_with("++17")) return await(process);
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
  // Only the outermost call changes the compiler, since all of its work must then be done again.
  is_default_compiler_ = false;
  try {
    work(false);
    is_default_compiler_ = true;
  } catch (const sim::Error& first) {
    is_default_compiler_ = first.finding().kind != sim::FindingKind::InvalidIr;
    if (is_default_compiler_) throw;
    compiler_ = "clang++";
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
    Words arguments{"-E", "-w", standard_, "-fsigned-char"};
    // The library that is asked for comes first, so that a path to another does no harm.
    if (pto_isa_) append(arguments, {"-I", *pto_isa_});
    const char* prelude = !adds_builtins ? "compiler.hpp" : pto_isa_ ? "pto_isa.hpp" : "builtins.hpp";
    append(arguments, {"-I", include_dir(), "-include", include_dir() / "ptosim" / prelude});
    append(arguments, macros_for(options_.arch, pass, npu_arch));
    if (adds_builtins) arguments.emplace_back("-DPTOSIM_HAS_DEVICE_CODE");
    append(arguments, options_.flags);
    append(arguments, pass ? options_.core_flags : options_.host_flags);
    const std::string output = scratch_.new_path(".ii");
    append(arguments, {"-o", output, "-x", "c++"});
    append(arguments, source);
    jobs.emplace_back(output, start(arguments));
  }
  std::vector<std::unique_ptr<Tokens>> results;
  for (auto& [output, process] : jobs) {
    await(*process);
    std::string text = contents_of(output);
    const std::set<std::string> with_kernels = pto_isa_ ? headers_with_kernels(text) : std::set<std::string>();
    results.push_back(std::make_unique<Tokens>(std::move(text), [&](std::string_view file) {
      return is_users(file) || with_kernels.contains(fs::path(file).filename());
    }));
    if (pto_isa_ && std::ranges::count(results.back()->files(), (include_dir() / "pto/pto-inst.hpp").string()) > 0) {
      throw bad_input(
          {source_},
          "the compiler passes over {}, as it takes that for a system folder; remove it from CPLUS_INCLUDE_PATH",
          pto_isa_->string());
    }
    if (options_.on_read) std::ranges::for_each(results.back()->files(), options_.on_read);
  }
  return results;
}

std::string Toolchain::complete(std::string text, const Tokens& tokens, bool is_for_core) const {
  // A precompiled header must serve every source, so it has all the instructions.
  declare_machine_builtins(text, options_.arch, pto_isa_ ? nullptr : &tokens);
  if (!pto_isa_) return text;
  text = rewrite_pto_isa(std::move(text), *pto_isa_, is_for_core);
  if (!is_for_core) return text;
  return text +
         fmt::format("\nextern \"C\" __attribute__((visibility(\"default\"))) const char ptosim_pto_isa[] = {};\n",
                     cpp::quoted(pto_isa_->string()));
}

Toolchain::Job Toolchain::job_of(Words flags, std::string text, std::vector<std::string_view> other_inputs) const {
  flags.insert(flags.begin(),
               {standard_, fmt::format("-fdebug-prefix-map={}={}", include_dir().string(), kIncludeDirAlias)});
  // What ptosim adds to the user's pto-isa is C++20.
  if (pto_isa_ && standard_.ends_with("++17") && text.find("HeldArgument held(") != std::string::npos) {
    flags.front() = "-std=gnu++20";
    flags.emplace_back("-fno-char8_t");
  }
  // The preprocessed text names the compiler's version, so the key covers that too.
  other_inputs.insert(other_inputs.end(), {compiler_, text});
  other_inputs.insert(other_inputs.end(), flags.begin(), flags.end());
  std::string key = digest_of(other_inputs);
  return {std::move(flags), std::move(text), std::move(key)};
}

std::vector<std::string> Toolchain::run(const std::vector<Job>& jobs, const Words& after_source) {
  std::map<std::string, std::string> products;
  std::vector<Job> missing;
  for (const Job& job : jobs) {
    const auto [product, is_new] = products.try_emplace(job.key);
    if (!is_new) continue;
    std::optional<std::string> known = find_in_cache(job.key);
    if (known) product->second = std::move(*known);
    if (!known) missing.push_back(job);
  }
  if (pto_isa_) precompile_library(missing);
  std::vector<std::string> made = compile(missing, after_source);
  for (std::size_t i = 0; i < missing.size(); ++i) products[missing[i].key] = std::move(made[i]);
  std::vector<std::string> results;
  results.reserve(jobs.size());
  for (const Job& job : jobs) results.push_back(products[job.key]);
  return results;
}

std::vector<std::string> Toolchain::compile(const std::vector<Job>& jobs, const Words& after_source) {
  std::vector<std::unique_ptr<Process>> processes;
  Words outputs;
  std::vector<Words> commands;
  for (const Job& job : jobs) {
    Words& arguments = commands.emplace_back(job.flags);
    append(arguments, {"-o", outputs.emplace_back(scratch_.new_path(".out")), scratch_.write(".ii", job.text)});
    append(arguments, after_source);
    processes.push_back(start(arguments));
  }
  std::vector<std::string> results;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (std::optional<Job> mended = mend(jobs[i], *processes[i])) {
      results.push_back(compile({std::move(*mended)}, after_source).front());
      continue;
    }
    await_compiler(*processes[i], jobs[i], commands[i]);
    add_to_cache(jobs[i].key, results.emplace_back(contents_of(outputs[i])));
  }
  return results;
}

std::optional<Toolchain::Job> Toolchain::mend(const Job& job, Process& compiler) const {
  if (!pto_isa_ || compiler.succeeds()) return std::nullopt;
  std::optional<std::string> text = without_broken_assertions(job.text, compiler.output(), *pto_isa_);
  return text ? std::optional(Job{job.flags, std::move(*text), job.key}) : std::nullopt;
}

void Toolchain::precompile_library(std::vector<Job>& jobs) {
  std::vector<Job> headers;
  std::vector<Job*> users;
  for (Job& job : jobs) {
    std::optional<SplitText> split = split_after_pto_isa(job.text);
    if (!split) continue;
    Words flags = precompiling_flags(job.flags, is_from_clang(job.text));
    std::vector<std::string_view> inputs{compiler_, split->head};
    inputs.insert(inputs.end(), flags.begin(), flags.end());
    std::string key = kHeaderKeyPrefix + digest_of(inputs);
    headers.push_back({std::move(flags), std::move(split->head), std::move(key)});
    job.text = std::move(split->tail);
    users.push_back(&job);
  }
  if (headers.empty()) return;
  const std::vector<std::string> made = run(headers, {});
  trim_cache(kHeaderKeyPrefix, kHeadersKept);
  for (std::size_t i = 0; i < users.size(); ++i) {
    const std::string header = scratch_.write(".gch", made[i]);
    if (is_from_clang(headers[i].text)) {
      append(users[i]->flags, {"-Xclang", "-include-pch", "-Xclang", header, "-Xclang", "-fno-validate-pch"});
    } else {
      users[i]->text.insert(0, fmt::format("#pragma GCC pch_preprocess {}\n", cpp::quoted(header)));
    }
  }
}

std::vector<std::string> Toolchain::build_for_device(const Words& texts, bool initialises) {
  const fs::path hooks = library_dir() / "libptosim_device.a";
  const std::string hooks_bytes = contents_of(hooks);
  // With nothing else exported, the linker drops the source's host code, and what that needs of other libraries.
  std::string script =
      "VERSION { { global: ptosim_link; ptosim_entries; ptosim_pto_isa; ptosim_is_automatic; block_idx; block_num; "
      "local: *; }; }\n";
  // The linker's own layout would keep the constructors of globals, and all that they call. The line table keeps the
  // rows of each dropped function, at addresses from 0 on, so the code that stays starts above the end of any of them.
  script += fmt::format(R"(SECTIONS {{
    . = SIZEOF_HEADERS;
    .dynsym : {{ *(.dynsym) }}
    . = 0x4000000;
    .init : {{ KEEP(*(.init)) }} .fini : {{ KEEP(*(.fini)) }} .text : {{ *(.text .text.*) }}
    .ptosim_sketches : {{ KEEP(*(.rodata.*ptosim_sketch*)) }}
  .rodata : {{ *(.rodata .rodata.*) }} .eh_frame : {{ KEEP(*(.eh_frame)) }}
    . = ALIGN(CONSTANT(MAXPAGESIZE));
    .init_array : {{ {} }} .fini_array : {{ KEEP(*(.fini_array*)) }}
    .data : {{ *(.data .data.*) }} .bss : {{ *(.bss .bss.*) }}
    /DISCARD/ : {{ *(.init_array*) }}
  }})",
                        initialises ? "KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) KEEP(*(.init_array))" : "");
  const Words after_source{hooks, "-lgcc", "-T", scratch_.write(".ld", script)};
  std::vector<Job> jobs;
  for (const std::string& text : texts)
    jobs.push_back(job_of(device_flags(text, debugs_host_ || debugs_kernels_alone_), text, {hooks_bytes, script}));
  return run(jobs, after_source);
}

std::string Toolchain::build_for_host(std::string text, const Words& binaries, const Words& user_flags) {
  // The line table lets a finding name the line that called the runtime. With it, a debugger would also move a
  // breakpoint in a kernel to the next line of the host's code.
  const char* debug_flag = debugs_kernels_alone_ && !binaries.empty() ? "-g0" : debugs_host_ ? "-g" : "-g1";
  Words flags{"-c", "-fPIC", "-pipe", debug_flag};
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
