#include "frontends/cli/compiler.hpp"

#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "frontends/cli/device_options.hpp"
#include "frontends/driver/io/file_guard.hpp"
#include "frontends/driver/io/file_set.hpp"
#include "frontends/driver/io/request_files.hpp"
#include "frontends/toolkit/compiler_flags.hpp"
#include "traces/findings/text_report.hpp"

namespace ptosim::cli {
namespace {

namespace fs = std::filesystem;
using toolkit::CommandLine;
using Words = std::vector<std::string>;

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

/// Replaces this process with the host's compiler, for a command that builds no kernel and links nothing.
[[noreturn]] void hand_over(Words arguments) {
  arguments.insert(arguments.begin(), cpp::host_compiler());
  std::vector<char*> words(arguments.size() + 1);
  std::ranges::transform(arguments, words.begin(), [](std::string& word) { return word.data(); });
  execvp(words.front(), words.data());
  throw std::system_error(errno, std::generic_category(), "cannot run " + arguments.front());
}

}  // namespace

int run_compiler(const driver::KernelOptions& options, const Words& arguments) {
  try {
    CommandLine line = toolkit::sort_out(options, DeviceOptions::from_environment().request.kernel, arguments);
    if (line.for_host_compiler) hand_over(std::move(*line.for_host_compiler));
    build(std::move(line));
    return 0;
  } catch (const sim::Error& error) {
    traces::write_finding(std::cerr, error.finding());
    return exit_status(traces::Status::Error);
  }
}

}  // namespace ptosim::cli
