#include "frontends/ir/program.hpp"

#include "frontends/ir/lowering.hpp"
#include "frontends/ir/parser.hpp"

namespace ptosim::ir {
namespace {

isa::Arch declared_arch(const FileSyntax& file) {
  std::optional<isa::Arch> result;
  for (const FunctionSyntax& function : file.functions) {
    const auto found = function.attributes.find("pto.target_arch");
    if (found == function.attributes.end()) continue;
    const auto& [text, position] = found->second;
    const std::optional<isa::Arch> arch = isa::parse_arch(text);
    if (!arch || (result && arch != result)) {
      throw sim::Error(sim::FindingKind::InvalidIr, file.locate(position),
                       arch ? "the file names two architectures; choose one with --arch"
                            : fmt::format("the architecture {} is unknown; expected a2, a3, a2a3 or a5", text));
    }
    result = arch;
  }
  return result.value_or(isa::Arch::A3);
}

}  // namespace

void Function::run(sim::Core& core, std::span<const Slot> arguments) const {
  Frame frame{core, {arguments.begin(), arguments.end()}};
  frame.slots.resize(slot_count);
  try {
    execute(body, frame);
  } catch (const isa::Fault& fault) {
    throw sim::Error(sim::Finding::at(frame.origin, fault));
  }
}

std::shared_ptr<const Program> compile(std::string_view text, const std::string& path, std::optional<isa::Arch> arch) {
  const FileSyntax file = parse(text, path);
  const auto program = std::make_shared<Program>();
  program->arch = arch ? *arch : declared_arch(file);
  FileContext context{file, *program};
  for (const FunctionSyntax& function : file.functions) {
    if (function.body) program->functions.push_back(FunctionBuilder(context, function).build());
  }
  if (program->functions.empty()) {
    throw sim::Error(sim::FindingKind::InvalidIr, {path, 1, 1}, "the file holds no function with a body");
  }
  for (Function& function : program->functions) {
    function.traits.is_helper = function.traits.is_helper || context.called.contains(function.name);
  }
  return program;
}

}  // namespace ptosim::ir
