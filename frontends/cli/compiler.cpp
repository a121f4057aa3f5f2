#include "frontends/cli/compiler.hpp"

#include <algorithm>
#include <iostream>

#include "frontends/cpp/host_build.hpp"
#include "frontends/driver/io/cpp_files.hpp"
#include "frontends/driver/io/file_guard.hpp"
#include "frontends/driver/io/file_set.hpp"
#include "frontends/driver/io/request_files.hpp"
#include "traces/findings/text_report.hpp"

namespace ptosim::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// A compiler's command line, sorted by the step of the build that needs each word.
struct CommandLine {
  cpp::HostBuild build;
  Words link;  // The linker's arguments in their order, with the sources among them.
  Words sources;
  std::optional<std::string> output;
  std::optional<std::string> dependency_file;
  bool only_compiles = false;
};

/// Sets the architecture and the kinds of core from a target of the vendor's compiler, such as dav-c220-vec.
void take_vendor_target(std::string_view target, cpp::HostBuild& build) {
  if (!target.starts_with("dav-c220") && !target.starts_with("dav-c310"))
    throw std::invalid_argument(fmt::format("the target {} is unknown; expected dav-c220 or dav-c310", target));
  build.options.arch = target.starts_with("dav-c220") ? isa::Arch::A3 : isa::Arch::A5;
  build.kinds = cpp::kinds_of(target.ends_with("-vec")    ? KernelKind::Vector
                              : target.ends_with("-cube") ? KernelKind::Cube
                                                          : KernelKind::Mixed);
}

CommandLine sort_out(const driver::Request& request, const Words& arguments) {
  CommandLine line{.build = {.options = {request.kernel.arch.value_or(isa::Arch::A3), request.kernel.compiler_flags}}};
  line.build.options.on_read = driver::add_included_file;
  line.build.options.on_note = [](const std::string& note) { std::cerr << "ptosim: note: " << note << '\n'; };
  if (request.kernel.kind) line.build.kinds = cpp::kinds_of(*request.kernel.kind);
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
    } else if (word == "--cce-pto-auto-enable") {
      line.build.options.flags.emplace_back("-D__PTO_AUTO__");
    } else if (starts({"-I", "-D", "-U", "-isystem", "-iquote", "-include", "-std="})) {
      add_to(line.build.options.flags);
    } else if (starts({"-MF"})) {
      line.dependency_file = flag.size() == 2 ? flag.back() : word.substr(3);
    } else if (starts({"-Wp,-MD,", "-Wp,-MMD,"})) {
      const std::size_t comma = word.find(',', 4);
      line.build.options.host_flags.push_back(word.substr(4, comma - 4));
      line.dependency_file = word.substr(comma + 1);
    } else if (starts({"-M"})) {
      add_to(line.build.options.host_flags);
    } else if (!starts({"-"}) || starts({"-l", "-L", "-Wl,", "-Xlinker", "-shared", "-static"})) {
      if (!starts({"-"}) && driver::is_cpp_source(word)) line.sources.push_back(word);
      add_to(line.link);
    } else if (!starts({"-xcce", "--cce-fatobj-link", "--cce-pto-enable"})) {
      for (Words* words : {&line.build.options.host_flags, &line.build.compile_flags, &line.link}) add_to(*words);
    }
  }
  if (line.link.empty() || (line.only_compiles && line.sources.empty()))
    throw std::invalid_argument("there is no source to build");
  if (line.only_compiles && line.output && line.sources.size() > 1)
    throw std::invalid_argument("-c with -o takes one source");
  return line;
}

/// Tells the FileGuard of the build's inputs: sources, objects, linker scripts, and libraries in the folders of -L.
void add_inputs(const Words& link) {
  const auto values_of = [&](std::string_view option) {
    Words values;
    for (std::size_t i = 0; i < link.size(); ++i) {
      if (link[i].starts_with(option))
        values.push_back(link[i] == option ? link.at(++i) : link[i].substr(option.size()));
    }
    return values;
  };
  Words files;
  for (const std::string& word : link) {
    files.push_back(word.substr(word.starts_with('@') ? 1 : 0));
    if (word.starts_with("-Wl,-T,") || word.starts_with("-Wl,--script") || word.starts_with("-Wl,--version-script"))
      files.push_back(word.substr(word.find_last_of(",=") + 1));
  }
  for (const fs::path folder : values_of("-L")) {
    for (const std::string& name : values_of("-l")) {
      if (name.starts_with(':')) files.push_back(folder / name.substr(1));
      for (const char* extension : {".so", ".a"}) files.push_back(folder / fmt::format("lib{}{}", name, extension));
    }
  }
  for (const std::string& file : files) {
    if (driver::is_there(file)) driver::FileGuard::add_input(file);
  }
}

/// Returns the files that the build makes: with -c the object of each source, and otherwise the program.
Words products_of(const CommandLine& line) {
  if (line.output || !line.only_compiles) return {line.output.value_or("a.out")};
  Words objects;
  for (const fs::path source : line.sources) objects.push_back(source.filename().replace_extension(".o"));
  return objects;
}

void build(CommandLine line) {
  const driver::FileGuard guard;
  add_inputs(line.link);
  const Words products = products_of(line);
  for (const std::string& product : products) driver::FileGuard::add_output(product, driver::OutputKind::Product);
  cpp::Toolchain linker(line.output.value_or("a.out"), {});
  // The dependency file goes to a scratch path first, as the compiler writes it before it tells which headers it reads.
  const std::string dependencies = linker.scratch().new_path(".d");
  if (line.dependency_file) {
    driver::FileGuard::add_output(*line.dependency_file, driver::OutputKind::Product);
    line.build.options.host_flags.insert(line.build.options.host_flags.end(), {"-MF", dependencies});
  }
  Words made;
  for (const std::string& source : line.sources) {
    driver::size_of_file(source, {source});
    made.push_back(linker.scratch().write(".o", cpp::compile_for_host(source, line.build)));
  }
  if (!line.only_compiles) {
    for (std::size_t i = 0; i < made.size(); ++i) std::ranges::replace(line.link, line.sources[i], made[i]);
    made = {linker.scratch().new_path("")};
    std::ranges::copy(cpp::host_link_flags(), std::back_inserter(line.link));
    line.link.insert(line.link.end(), {"-o", made.front()});
    linker.link(line.link);
  }
  driver::FileSet files;
  const auto copy = [&](const std::string& from, const std::string& to, bool is_program) {
    files.add(
        to, [&](std::ostream& out) { out << contents_of(from); }, is_program);
  };
  if (line.dependency_file && driver::is_there(dependencies)) copy(dependencies, *line.dependency_file, false);
  for (std::size_t i = 0; i < products.size(); ++i) copy(made[i], products[i], !line.only_compiles);
  files.commit();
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
