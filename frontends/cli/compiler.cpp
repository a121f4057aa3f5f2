#include "frontends/cli/compiler.hpp"

#include <algorithm>
#include <iostream>

#include "frontends/cpp/source/host_build.hpp"
#include "frontends/driver/cpp_program.hpp"
#include "frontends/driver/files.hpp"

namespace ptosim::cli {
namespace {

namespace fs = std::filesystem;
using driver::KernelKind;
using Words = std::vector<std::string>;

struct CommandLine {
  cpp::HostBuild build;
  Words link;  // In their order, with the sources among them.
  Words sources;
  std::optional<std::string> output;
  bool only_compiles = false;
};

/// Such as dav-c220-vec.
void take_vendor_target(std::string_view target, cpp::HostBuild& build) {
  if (!target.starts_with("dav-c220") && !target.starts_with("dav-c310"))
    throw std::invalid_argument(fmt::format("the target {} is unknown; expected dav-c220 or dav-c310", target));
  build.options.arch = target.starts_with("dav-c220") ? isa::Arch::A3 : isa::Arch::A5;
  build.kinds = kinds_of(target.ends_with("-vec")    ? KernelKind::Vector
                         : target.ends_with("-cube") ? KernelKind::Cube
                                                     : KernelKind::Mixed);
}

CommandLine sort_out(const driver::Request& request, const Words& arguments) {
  CommandLine line{.build = {.options = {request.arch.value_or(isa::Arch::A3), request.compiler_flags}}};
  if (request.kind) line.build.kinds = kinds_of(*request.kind);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    const auto starts = [&](std::initializer_list<std::string_view> prefixes) {
      return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); });
    };
    Words flag{word};
    for (const std::string_view name :
         {"-o", "-I", "-D", "-U", "-L", "-l", "-isystem", "-iquote", "-include", "-MF", "-MT", "-Xlinker"}) {
      if (word == name && ++i == arguments.size()) throw std::invalid_argument(word + " needs a value");
      if (word == name) flag.push_back(arguments[i]);
    }
    const auto add_to = [&](Words& words) { words.insert(words.end(), flag.begin(), flag.end()); };
    if (word == "-c") {
      line.only_compiles = true;
    } else if (starts({"-o"})) {
      line.output = flag.size() == 2 ? flag.back() : word.substr(2);
    } else if (starts({"--cce-aicore-arch="})) {
      take_vendor_target(word.substr(word.find('=') + 1), line.build);
    } else if (starts({"-I", "-D", "-U", "-isystem", "-iquote", "-include", "-std="})) {
      add_to(line.build.options.flags);
    } else if (starts({"-M"})) {
      add_to(line.build.options.host_flags);
    } else if (!starts({"-"}) || starts({"-l", "-L", "-Wl,", "-Xlinker", "-shared", "-static"})) {
      if (!starts({"-"}) && driver::is_cpp_source(word)) line.sources.push_back(word);
      add_to(line.link);
    } else if (!starts({"-xcce", "--cce-fatobj-link"})) {
      for (Words* words : {&line.build.options.host_flags, &line.build.compile_flags, &line.link}) add_to(*words);
    }
  }
  if (line.link.empty() || (line.only_compiles && line.sources.empty()))
    throw std::invalid_argument("there is no source to build");
  if (line.only_compiles && line.output && line.sources.size() > 1)
    throw std::invalid_argument("-c with -o takes one source");
  return line;
}

void write_output(const CommandLine& line, const fs::path& path, const std::string& contents) {
  for (const std::string& input : line.link) {
    if (driver::is_same_file(path, input))
      throw driver::bad_input({path}, "this is an input of the build, so it is not overwritten; choose another place");
  }
  driver::write_file(path, [&](std::ostream& out) { out << contents; });
}

void build(const CommandLine& line) {
  const fs::path program = line.output.value_or("a.out");
  cpp::Toolchain linker(program, {});
  Words link = line.link;
  for (const std::string& source : line.sources) {
    driver::size_of_file(source, {source});
    const std::string object = cpp::compile_for_host(source, line.build);
    if (line.only_compiles)
      write_output(line, line.output.value_or(fs::path(source).filename().replace_extension(".o")), object);
    std::ranges::replace(link, source, linker.scratch().write(".o", object));
  }
  if (line.only_compiles) return;
  const std::string draft = linker.scratch().new_path("");
  std::ranges::copy(cpp::host_link_flags(), std::back_inserter(link));
  link.insert(link.end(), {"-o", draft});
  linker.link(link);
  write_output(line, program, cpp::contents_of(draft));
  if (fs::is_regular_file(program)) fs::permissions(program, fs::status(draft).permissions());
}

}  // namespace

int run_compiler(const driver::Request& request, const Words& arguments) {
  try {
    build(sort_out(request, arguments));
    return 0;
  } catch (const sim::Error& error) {
    traces::write_finding(std::cerr, error.finding());
    return exit_status(traces::Status::Error);
  }
}

}  // namespace ptosim::cli
