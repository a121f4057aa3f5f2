// Runs the host's C++ compiler, with the flags that make its output a kernel for ptosim.
#pragma once

#include <functional>
#include <memory>
#include <set>

#include "frontends/cpp/source/tokens.hpp"
#include "frontends/support/process.hpp"
#include "isa/types/arch.hpp"

namespace ptosim::cpp {

/// The settings for building one C++ source.
struct BuildOptions {
  isa::Arch arch = isa::Arch::A3;
  std::vector<std::string> flags;       // The user's -I, -D, --pto-isa= and the like.
  std::vector<std::string> host_flags;  // Flags for preprocessing the host's code alone, such as -MF.
  std::optional<std::string> text;      // The source's text, if it is not in a file.
  std::vector<std::string> core_flags;  // Flags for preprocessing the cores' code alone.
  /// Called with each file that the preprocessor has read, before anything is compiled. It may throw.
  std::function<void(const std::string& path)> on_read;
  /// Called once with each note on a choice that ptosim has made for the user.
  std::function<void(const std::string& note)> on_note;
};

/// These two return the folders of ptosim's kernel headers and libraries, beside the program or the library that this
/// code is part of.
std::filesystem::path include_dir();
std::filesystem::path library_dir();
/// Returns the compiler that PTOSIM_CXX names, or else c++.
std::string host_compiler();
bool is_system_header(const std::filesystem::path& path);
/// What a built kernel's line table calls include_dir().
inline constexpr std::string_view kIncludeDirAlias = "/ptosim-include";

/// Preprocesses, compiles and links one source, and caches what it compiles. Any failure throws a sim::Error that holds
/// the compiler's message.
class Toolchain {
 public:
  /// The target of one translation of a source: a kind of core, or the host if it is empty.
  using Pass = std::optional<isa::CoreKind>;

  Toolchain(std::string source, BuildOptions options);

  const std::string& source() const { return source_; }
  isa::Arch arch() const { return options_.arch; }
  /// The include folder of the user's pto-isa, or nothing if the source is built on ptosim's own tile headers.
  const std::optional<std::filesystem::path>& pto_isa() const { return pto_isa_; }

  /// Preprocesses the source once for each pass, in parallel.
  std::vector<std::unique_ptr<Tokens>> preprocess(const std::vector<Pass>& passes, bool adds_builtins);
  /// Adds to a source's rewritten text what its tokens leave out: the machine instructions, and the changes to the
  /// user's pto-isa.
  std::string complete(std::string text, const Tokens& tokens, bool is_for_core) const;
  /// Compiles the completed texts in parallel, and returns the bytes of a shared library for each. Without
  /// `initialises`, no constructor of a global runs.
  std::vector<std::string> build_for_device(const std::vector<std::string>& texts, bool initialises);
  /// Compiles the host's code, and returns the bytes of an object file. That file holds the `binaries` under the labels
  /// ptosim_binary_begin0, ptosim_binary_end0, and so on.
  std::string build_for_host(std::string text, const std::vector<std::string>& binaries,
                             const std::vector<std::string>& flags);
  void link(const std::vector<std::string>& arguments);
  ScratchFolder& scratch() { return scratch_; }
  void note(const std::string& text);
  /// Runs `work` and, if the default compiler refuses the source, runs it again with clang++, from preprocessing on. If
  /// clang++ fails too, or is not installed, the first failure is thrown.
  void with_clang_in_reserve(const std::function<void(bool is_second_try)>& work);

 private:
  /// One compilation, with its key in the cache.
  struct Job {
    std::vector<std::string> flags;
    std::string text;
    std::string key;
  };

  std::vector<std::string> source_arguments();
  std::vector<std::unique_ptr<Tokens>> preprocess(const std::vector<Pass>& passes, bool adds_builtins, int npu_arch);
  Job job_of(std::vector<std::string> flags, std::string text, std::vector<std::string_view> other_inputs) const;
  /// Returns the product of each job, from the cache or from the compiler.
  std::vector<std::string> run(const std::vector<Job>& jobs, const std::vector<std::string>& after_source);
  /// Makes each job that includes the user's pto-isa start from a precompiled header, which comes from the cache.
  void precompile_library(std::vector<Job>& jobs);
  std::vector<std::string> compile(const std::vector<Job>& jobs, const std::vector<std::string>& after_source);
  /// Returns a job to try again, under the same key, if assertions of the user's pto-isa have made the compiler fail.
  std::optional<Job> mend(const Job& job, Process& compiler) const;
  bool is_users(std::string_view file) const;
  std::unique_ptr<Process> start(std::vector<std::string> arguments);
  void await(Process& process);
  void await_compiler(Process& process, const Job& job, std::vector<std::string> arguments);

  std::string source_;
  BuildOptions options_;
  std::optional<std::filesystem::path> pto_isa_;
  std::string compiler_;
  bool is_default_compiler_ = false;
  // These are -g and --debug. With either, kernels get the names of their variables too, and not only their lines.
  bool debugs_host_ = false;
  bool debugs_kernels_alone_ = false;
  std::set<std::string> notes_;
  std::string standard_ = "-std=gnu++17";
  ScratchFolder scratch_;
};

}  // namespace ptosim::cpp
