#include "frontends/toolkit/compiler_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <iostream>

#include "frontends/driver/io/cpp_files.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/request_files.hpp"

namespace ptosim::toolkit {
namespace {

using Words = std::vector<std::string>;
using Names = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view word, Names names) { return std::ranges::count(names, word) > 0; }

/// One flag, with its value if that is a word of its own.
struct Flag {
  bool starts(Names prefixes) const {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return words.front().starts_with(prefix); });
  }
  bool is(Names names) const { return is_one_of(words.front(), names); }
  std::string value_after(std::string_view name) const {
    return words.size() == 2 ? words.back() : words.front().substr(name.size());
  }
  void add_to(Words& list) const { list.insert(list.end(), words.begin(), words.end()); }

  Words words;
};

std::vector<Flag> flags_of(const Words& arguments) {
  std::vector<Flag> flags;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    Flag& flag = flags.emplace_back(Flag{{arguments[i]}});
    if (!flag.is({"-o", "-I", "-D", "-U", "-L", "-l", "-x", "-isystem", "-iquote", "-idirafter", "-include", "-MF",
                  "-MT", "-MQ", "-Xlinker", "-mllvm"}))
      continue;
    if (++i == arguments.size()) throw std::invalid_argument(flag.words.front() + " needs a value");
    flag.words.push_back(arguments[i]);
  }
  return flags;
}

/// Sorts flags into a CommandLine, one by one.
class Sorter {
 public:
  explicit Sorter(CommandLine& line) : line_(line), build_(line.build) {}

  void take(const Flag& flag) {
    if (flag.starts({"-x"})) return take_language(flag.value_after("-x"));
    if (take_vendors(flag)) return;
    if (!flag.starts({"-"})) return take_input(flag.words.front());
    flag.add_to(plain_);
    asks_host_compiler_ =
        asks_host_compiler_ || flag.is({"-E", "-M", "-MM", "--version"}) || flag.starts({"-dump", "-print-"});
    if (flag.is({"-c"})) {
      line_.only_compiles = true;
    } else if (flag.starts({"-o"})) {
      line_.output = flag.value_after("-o");
    } else if (flag.starts({"-I", "-D", "-U", "-isystem", "-iquote", "-idirafter", "-include", "-std="})) {
      flag.add_to(side_ != nullptr && !flag.starts({"-std="}) ? *side_ : build_.options.flags);
    } else if (flag.starts({"-M", "-Wp,-MD,", "-Wp,-MMD,"})) {
      take_dependency_flag(flag);
    } else if (flag.starts({"-l", "-L", "-Wl,", "-Xlinker", "-shared", "-static"})) {
      flag.add_to(line_.link);
    } else if (flag.is({"-g", "-g2", "-g3"}) || flag.starts({"-ggdb"})) {
      build_.options.flags.emplace_back("-g");
    } else if (side_ != &build_.options.core_flags && (!flag.starts({"-W"}) || flag.starts({"-Wa,", "-Wp,"}))) {
      // Kernels are built with ptosim's own flags. Warnings are off, and the host's compiler may not know clang's.
      for (Words* words : {&build_.options.host_flags, &build_.compile_flags, &line_.link}) flag.add_to(*words);
    }
  }

  void finish() {
    const bool is_only_c = line_.only_compiles && line_.sources.empty() && has_c_source_;
    if (asks_host_compiler_ || is_only_c || plain_ == Words{"-v"}) {
      line_.for_host_compiler = plain_;
      line_.for_host_compiler->push_back("-I" + cpp::include_dir().string());
    } else if (!has_input_ || (line_.only_compiles && line_.sources.empty())) {
      throw std::invalid_argument("there is no source to build");
    } else if (line_.only_compiles && (has_c_source_ || (line_.output && line_.sources.size() > 1))) {
      throw std::invalid_argument(has_c_source_ ? "-c takes C or C++ sources, and not both"
                                                : "-c with -o takes one source");
    }
  }

 private:
  void take_language(const std::string& language) {
    if (!is_one_of(language, {"cce", "asc", "c++", "c", "none"}))
      throw std::invalid_argument(fmt::format("ptosim lacks the language {}; it has cce, asc, c++ and c", language));
    language_ = language;
  }

  void take_input(const std::string& path) {
    has_input_ = true;
    const std::string extension = driver::extension_of(path);
    // The vendor's CMake files pass -xcce to the linker too, before the objects.
    const bool is_built =
        is_one_of(extension, {".o", ".a", ".so"}) || path.find(".so.") != std::string::npos || path.starts_with('@');
    const bool is_c = !is_built && (language_ == "c" || (language_ == "none" && extension == ".c"));
    const bool is_source =
        !is_built && !is_c && (language_ != "none" || extension == ".asc" || driver::is_cpp_source(path));
    has_c_source_ = has_c_source_ || is_c;
    if (is_source) line_.sources.push_back(path);
    const Flag typed{is_c || is_source ? Words{"-x", is_c ? "c" : "c++", path} : Words{"-x", "none", path}};
    typed.add_to(plain_);
    (is_c ? Flag{{"-x", "c", path, "-x", "none"}} : Flag{{path}}).add_to(line_.link);
  }

  void take_dependency_flag(const Flag& flag) {
    const std::string& word = flag.words.front();
    if (flag.starts({"-MF"})) {
      line_.dependency_file = flag.value_after("-MF");
    } else if (flag.starts({"-Wp,"})) {
      const std::size_t comma = word.find(',', 4);
      build_.options.host_flags.push_back(word.substr(4, comma - 4));
      line_.dependency_file = word.substr(comma + 1);
    } else {
      flag.add_to(build_.options.host_flags);
    }
  }

  /// Takes a flag that only the vendor's compiler has, and returns whether it is one.
  bool take_vendors(const Flag& flag) {
    const std::string& word = flag.words.front();
    const std::string value = word.substr(word.find('=') + 1);
    if (flag.starts({"--cce-aicore-arch=", "--npu-arch="})) {
      take_target(value);
    } else if (flag.starts({"--cce-soc-version=", "--npu-soc="})) {
      take_soc(value);
    } else if (flag.starts({"--cce-soc-core-type="})) {
      take_core_type(value);
    } else if (flag.is({"-cce-enable-mix", "--cce-enable-mix"})) {
      build_.kinds = cpp::kMixed;
    } else if (flag.is({"--cce-pto-auto-enable"})) {
      build_.options.flags.emplace_back("-D__PTO_AUTO__");
    } else if (flag.is({"--asc-aicore-lang"})) {
      language_ = "asc";
    } else if (flag.is({"-Xhost-start", "-Xaicore-start"})) {
      side_ = flag.is({"-Xhost-start"}) ? &build_.options.host_flags : &build_.options.core_flags;
    } else if (flag.is({"-Xhost-end", "-Xaicore-end"})) {
      side_ = nullptr;
    } else if (!is_for_code_generator(flag)) {
      if (!flag.starts({"--cce-", "-cce-", "--npu-", "--asc-"})) return false;
      throw std::invalid_argument(fmt::format("ptosim lacks the vendor compiler's option {}", word));
    }
    return true;
  }

  /// Whether the flag only steers the vendor's code generator or linker, or turns on what ptosim always has.
  static bool is_for_code_generator(const Flag& flag) {
    return flag.is({"-mllvm", "--cce-fatobj-link", "--cce-pto-enable", "--cce-enable-pto-passes", "--cce-enable-print",
                    "--cce-aicore-only", "--aicore-only"}) ||
           flag.starts({"--cce-simd-vf-fusion"});
  }

  void take_target(std::string_view target) {
    const bool is_a3 = target.starts_with("dav-c220") || target == "dav-2201";
    if (!is_a3 && !target.starts_with("dav-c310") && target != "dav-3510" && target != "dav-3101") {
      throw std::invalid_argument(
          fmt::format("the target {} is unknown; expected dav-c220, dav-c310, dav-2201 or dav-3510", target));
    }
    build_.options.arch = is_a3 ? isa::Arch::A3 : isa::Arch::A5;
    has_target_ = true;
    // With a target such as dav-2201, the vendor's compiler works out each kernel's kind from its code.
    if (!target.starts_with("dav-c")) return;
    build_.kinds = cpp::kinds_of(target.ends_with("-vec")    ? KernelKind::Vector
                                 : target.ends_with("-cube") ? KernelKind::Cube
                                                             : KernelKind::Mixed);
  }

  void take_soc(const std::string& name) {
    const std::string soc = boost::to_lower_copy(name);
    const bool is_a3 = soc.starts_with("ascend910b") || soc.starts_with("ascend910_93");
    if (!is_a3 && !soc.starts_with("ascend950") && !soc.starts_with("ascend910_95"))
      throw std::invalid_argument(fmt::format("the chip {} is unknown; expected an Ascend910B, 910_93 or 950", name));
    if (!has_target_) build_.options.arch = is_a3 ? isa::Arch::A3 : isa::Arch::A5;
  }

  void take_core_type(const std::string& type) {
    if (!is_one_of(type, {"CubeCore", "VecCore", "VectorCore", "AICore", "AiCore"}))
      throw std::invalid_argument(
          fmt::format("the core type {} is unknown; expected CubeCore, VecCore or AICore", type));
    if (!type.starts_with('A'))
      build_.kinds = cpp::kinds_of(type == "CubeCore" ? KernelKind::Cube : KernelKind::Vector);
  }

  CommandLine& line_;
  cpp::HostBuild& build_;
  Words plain_;            // The arguments that the host's compiler understands.
  Words* side_ = nullptr;  // The flags of the one pass that -Xhost-start or -Xaicore-start has chosen.
  std::string language_ = "none";
  bool has_target_ = false;
  bool has_input_ = false;
  bool has_c_source_ = false;
  bool asks_host_compiler_ = false;
};

}  // namespace

CommandLine sort_out(const driver::KernelOptions& options, const driver::KernelOptions& device,
                     const Words& arguments) {
  CommandLine line{.build = {.options = {options.arch.value_or(device.arch.value_or(isa::Arch::A3))}}};
  cpp::BuildOptions& build = line.build.options;
  build.on_read = driver::add_included_file;
  build.on_note = [](const std::string& note) { std::cerr << "ptosim: note: " << note << '\n'; };
  if (options.kind) line.build.kinds = cpp::kinds_of(*options.kind);
  Sorter sorter(line);
  for (const std::string& flag : options.compiler_flags) {
    if (flag.starts_with("-I") || flag.starts_with("-D") || flag.starts_with("-std=")) sorter.take({{flag}});
  }
  for (const Flag& flag : flags_of(arguments)) sorter.take(flag);
  sorter.finish();
  // The device's options override a project's build files, and the --pto-isa of this command overrides theirs.
  std::ranges::copy(device.compiler_flags, std::back_inserter(build.flags));
  std::ranges::copy_if(options.compiler_flags, std::back_inserter(build.flags),
                       [](const std::string& flag) { return flag.starts_with("--"); });
  if (device.kind && !options.kind) line.build.kinds = cpp::kinds_of(*device.kind);
  return line;
}

}  // namespace ptosim::toolkit
