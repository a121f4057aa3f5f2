#include "frontends/ir/compile.hpp"

#include "frontends/ir/lowering/lowering.hpp"
#include "frontends/ir/ops/fifo.hpp"
#include "frontends/ir/ops/table.hpp"
#include "frontends/ir/syntax/parser.hpp"

namespace ptosim::ir {
namespace {

std::optional<isa::Arch> declared_arch(const FileSyntax& file) {
  std::optional<isa::Arch> result;
  for (const FunctionSyntax& function : file.functions) {
    const auto found = function.attributes.find("pto.target_arch");
    if (found == function.attributes.end()) continue;
    const std::string& text = found->second.text;
    const std::optional<isa::Arch> arch = isa::parse_arch(text);
    if (!arch || (result && arch != result)) {
      throw sim::Error(sim::FindingKind::InvalidIr, file.locate(found->second.position),
                       arch ? "the file names two architectures; choose one with --arch"
                            : fmt::format("the architecture {} is unknown; expected a2, a3, a2a3 or a5", text));
    }
    result = arch;
  }
  return result;
}

}  // namespace

std::shared_ptr<const Program> compile(std::string_view text, const std::string& path, std::optional<isa::Arch> arch,
                                       isa::Arch fallback, const sim::Limits& limits, int first_line) {
  const FileSyntax file = parse(text, path, limits, pto_ops(), first_line);
  const auto program = std::make_shared<Program>();
  program->path = path;
  program->limits = limits;
  program->arch = arch ? *arch : declared_arch(file).value_or(fallback);
  FileContext context{file, *program};
  context.lower_functions();
  verify_fifo_pairs(context);
  return program;
}

}  // namespace ptosim::ir
