// The llvm dialect: addresses, loads and stores. Its other ops are those of arith, cf and func under other names.
#include <algorithm>

#include "frontends/ir/ops/llvm.hpp"
#include "frontends/ir/ops/table.hpp"
#include "frontends/nvvm/ops.hpp"

namespace ptosim::nvvm {
namespace {

using ir::Frame;
using ir::Lowering;
using ir::Value;
using Kind = ir::Type::Kind;

constexpr Lowering::Kinds kPointers{Kind::LlvmPointer};
constexpr Lowering::Kinds kNumbers{Kind::Integer, Kind::Float};

/// An llvm op that is lowered as the op `of`, from another dialect.
struct OpAlias {
  std::string_view name;
  std::string_view of;
  std::string_view syntax;  // Empty if the op has the syntax of `of`.
};

constexpr std::string_view kExact = "(? exact ?) (? disjoint ?) %in , %in {} : !in";
constexpr std::string_view kCast = "(? nneg ?) %in {} : !in to !";
constexpr auto kOpAliases = std::to_array<OpAlias>({
    {"llvm.add", "arith.addi"},
    {"llvm.sub", "arith.subi"},
    {"llvm.mul", "arith.muli"},
    {"llvm.sdiv", "arith.divsi", kExact},
    {"llvm.udiv", "arith.divui", kExact},
    {"llvm.srem", "arith.remsi"},
    {"llvm.urem", "arith.remui"},
    {"llvm.and", "arith.andi"},
    {"llvm.or", "arith.ori", kExact},
    {"llvm.xor", "arith.xori"},
    {"llvm.shl", "arith.shli"},
    {"llvm.lshr", "arith.shrui", kExact},
    {"llvm.ashr", "arith.shrsi", kExact},
    {"llvm.icmp", "arith.cmpi", "$predicate %in , %in {} : !in"},
    {"llvm.select", "arith.select", "%condition , %in , %in {} : !condition , !in"},
    {"llvm.fadd", "arith.addf"},
    {"llvm.fsub", "arith.subf"},
    {"llvm.fmul", "arith.mulf"},
    {"llvm.fdiv", "arith.divf"},
    {"llvm.fneg", "arith.negf"},
    {"llvm.fcmp", "arith.cmpf", "$predicate %in , %in {} : !in"},
    {"llvm.sext", "arith.extsi"},
    {"llvm.zext", "arith.extui", kCast},
    {"llvm.trunc", "arith.trunci"},
    {"llvm.sitofp", "arith.sitofp"},
    {"llvm.uitofp", "arith.uitofp", kCast},
    {"llvm.fptosi", "arith.fptosi"},
    {"llvm.fptoui", "arith.fptoui"},
    {"llvm.fpext", "arith.extf"},
    {"llvm.fptrunc", "arith.truncf"},
    {"llvm.bitcast", "arith.bitcast"},
    {"llvm.br", "cf.br"},
    {"llvm.cond_br", "cf.cond_br", "%condition (? weights ( $branch_weights ) ?) , ^> , ^> {}"},
    {"llvm.call", "func.call", "~ $callee ( %arguments* ) {} : ( !arguments* ) -> !*"},
    {"llvm.return", "func.return"},
    {"gpu.return", "func.return"},
    {"llvm.intr.trap", "pto.trap"},
    {"llvm.unreachable", "pto.trap"},
});

void twin(Lowering& lowering) {
  ignore_llvm_hints(lowering);
  ir::find_form(std::ranges::find(kOpAliases, lowering.op().form->name, &OpAlias::name)->of)->lower(lowering);
}

void address_of(Lowering& lowering) {
  const ir::Attribute& name = lowering.attribute("global_name");
  const auto& globals = lowering.file().globals_by_module_and_name;
  const auto found = globals.find({lowering.function().module, name.text});
  if (found == globals.end())
    lowering.fail(name.position, fmt::format("@{} is not a global of this module", name.text));
  const ir::Type& type = lowering.result_type(kPointers);
  if (const int64_t space = address_space_of(lowering.file().globals[found->second]); space != address_space_of(type))
    lowering.fail(fmt::format("@{} is in address space {}, but the result is {}", name.text, space, type.to_string()));
  lowering.emit([index = found->second, result = lowering.define_result(type)](Frame& frame) {
    frame.slots[result] = thread_of(frame).block.variables[index];
  });
}

void cast_address(Lowering& lowering) {
  lowering.emit([in = lowering.operand("in", kPointers).slot,
                 result = lowering.define_result(lowering.result_type(kPointers))](Frame& frame) {
    frame.slots[result] = frame.slots[in];
  });
}

void load(Lowering& lowering) {
  const ir::Type& type = lowering.result_type(kNumbers);
  lowering.emit([address = lowering.operand("base", kPointers).slot, alignment = verify_llvm_access(lowering, type),
                 dtype = type.dtype, result = lowering.define_result(type)](Frame& frame) {
    Thread& thread = thread_of(frame);
    thread.begin(frame.origin);
    const isa::Pointer pointer = frame.get<isa::Pointer>(address);
    thread.block.memory.verify(thread.party, pointer, size_of(dtype), alignment);
    const std::byte* bytes = thread.block.memory.read(thread.party, pointer, size_of(dtype));
    frame.slots[result] = ir::slot_of(isa::Scalar::load(dtype, bytes));
  });
}

void store(Lowering& lowering) {
  const Value value = lowering.operand("value", kNumbers);
  lowering.emit([address = lowering.operand("base", kPointers).slot,
                 alignment = verify_llvm_access(lowering, value.type), dtype = value.type.dtype,
                 value = value.slot](Frame& frame) {
    Thread& thread = thread_of(frame);
    thread.begin(frame.origin);
    const isa::Pointer pointer = frame.get<isa::Pointer>(address);
    thread.block.memory.verify(thread.party, pointer, size_of(dtype), alignment);
    std::byte* bytes = thread.block.memory.write(thread.party, pointer, size_of(dtype), thread.party.clock.now());
    ir::scalar_of(frame.slots[value], dtype).store(bytes);
  });
}

}  // namespace

int64_t address_space_of(const ir::Op& global) {
  const auto given = global.attributes.find("addr_space");
  const std::string text = given == global.attributes.end() ? "0" : given->second.text;
  const int64_t space = parse_integer(text, 32).value_or(-1);
  if (space != kGeneric && space != kGlobal && space != kShared)
    throw isa::invalid("addr_space = {} is not supported; expected 0, 1 or 3", text);
  return space;
}

std::vector<ir::OpForm> llvm_forms() {
  // clang-format off
  std::vector<ir::OpForm> forms{
      {"llvm.mlir.global", "",
       "~ $sym_name ( (? #llvm.undef ?) (? #llvm.poison ?) (? #llvm.zero ?) (? $value (? : ! ?) ?) ) {} : =global_type "
       "(? ^{} ?)",
       [](Lowering& lowering) { lowering.fail("it can only stand in a module"); }},
      {"llvm.mlir.addressof", "", "$global_name {} : !", address_of},
      {"llvm.addrspacecast", "", "%in {} : !in to !", cast_address},
      {.name = "llvm.load", .syntax = ir::kLlvmLoadSyntax, .lower = load, .has_effect = true},
      {.name = "llvm.store", .syntax = ir::kLlvmStoreSyntax, .lower = store, .has_effect = true},
  };
  // clang-format on
  std::ranges::move(ir::common_llvm_forms(), std::back_inserter(forms));
  for (const OpAlias& row : kOpAliases) {
    const std::string_view syntax = row.syntax.empty() ? ir::find_form(row.of)->syntax : row.syntax;
    forms.push_back({std::string(row.name), "", syntax, twin});
  }
  return forms;
}

}  // namespace ptosim::nvvm
