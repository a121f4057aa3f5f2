#include "frontends/cli/help.hpp"

#include <fmt/format.h>

namespace ptosim::cli {
namespace {

/// One command line that the help shows.
struct Example {
  std::string_view command;
  std::string_view arguments;
  bool is_on_first_page = false;
};

// A test runs these in the folder of the manual's examples, in this order.
constexpr Example kExamples[] = {
    {"run", "double_buffer.pto", true},
    {"run", "double_buffer.cpp --arg in=0.5 --out results"},
    {"run", "matmul.pto --chip 910B --trace timeline.json --report page.html"},
    {"check", "double_buffer_broken.pto", true},
    {"check", "double_buffer_broken.pto --fix fixed.pto"},
    {"check", "findings --sarif findings.sarif --junit findings.xml", true},
    {"check", "findings --shard 1/2 --json > shard1.json"},
    {"check", "findings --shard 2/2 --json > shard2.json"},
    {"check", "nvvm/pipeline_broken.mlir --threads 256"},
    {"verify", "matmul.pto --arch a5"},
    {"verify", "- < matmul.pto"},
    {"golden", "matmul.pto --out goldens", true},
    {"exec", "--chip 910B4 --sarif launches.sarif bisheng --version"},
    {"compare", "goldens/golden_v3.bin goldens/v3.bin --dtype f32 --rtol 1e-3"},
    {"merge", "shard1.json shard2.json --junit all.xml > all.json"},
    {"diff", "double_buffer.pto fixed.pto"},
    {"ops", "--json"},
    {"chips", "910B > my_chip.json"},
    {"calibrate", "measurements"},
    {"c++", "-c double_buffer.cpp -o kernel.o"},
};

std::string examples_for(std::string_view command) {
  std::string text = "Examples:\n";
  for (const Example& example : kExamples) {
    if (command.empty() ? example.is_on_first_page : example.command == command)
      text += fmt::format("  ptosim {} {}\n", example.command, example.arguments);
  }
  return text;
}

}  // namespace

void add_examples(CLI::App& app) {
  for (CLI::App* command : app.get_subcommands({})) {
    const std::string own = command->get_footer();
    command->footer(own + (own.empty() ? "" : "\n") + examples_for(command->get_name()));
  }
  app.footer(examples_for("") +
             "\nptosim COMMAND --help lists a command's options.\n"
             "Exit status: 0 clean, 1 a finding or a mismatch, 2 bad input or usage.\n");
}

}  // namespace ptosim::cli
