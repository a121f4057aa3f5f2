// The llvm dialect: addresses, loads and stores. Its other ops are those of arith, cf and func under other names.
#include <algorithm>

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

/// Accepts and ignores the attributes that only tell the optimiser what it may assume.
void ignore_hints(Lowering& lowering) {
  static const std::vector<std::string_view> hints = ir::words_of(
      "flags fastmathFlags isExact isDisjoint nonNeg inbounds noWrapFlags CConv TailCallKind op_bundle_sizes "
      "convergent no_unwind will_return memory_effects arg_attrs res_attrs loop_annotation branch_weights alignment "
      "volatile_ nontemporal invariant invariantGroup tbaa alias_scopes noalias_scopes access_groups");
  for (const std::string_view name : hints) lowering.optional_attribute(name);
}

void twin(Lowering& lowering) {
  ignore_hints(lowering);
  ir::find_form(std::ranges::find(kOpAliases, lowering.op().form->name, &OpAlias::name)->of)->lower(lowering);
}

/// Lowers llvm.mlir.constant. Its literal may have a type of its own, from which an integer is sign-extended.
void constant(Lowering& lowering) {
  const ir::Attribute* own = lowering.optional_attribute("value_type");
  const ir::Attribute& value = lowering.attribute("value");
  const int bits = lowering.result_type(kNumbers | Lowering::kIntegers).bit_width();
  if (own != nullptr && own->signature[0][0].is_integer()) {
    const ir::Type& type = own->signature[0][0];
    if (type.bit_width() < bits && parse_integer(value.text, type.bit_width()) != parse_integer(value.text, bits))
      lowering.fail(value.position,
                    fmt::format("{} is another number as {}; give it the result's type", value.text, type.to_string()));
  }
  ir::find_form("arith.constant")->lower(lowering);
}

/// Lowers llvm.mlir.zero, and also undef and poison, for which zero is as good a value as any.
void zero(Lowering& lowering) {
  const ir::Type& type = lowering.result_type(kNumbers | Lowering::kIntegers);
  lowering.emit([is_float = type.kind == Kind::Float, result = lowering.define_result(type)](Frame& frame) {
    frame.slots[result] = is_float ? ir::Slot(0.0) : ir::Slot(int64_t{0});
  });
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

void element_address(Lowering& lowering) {
  ignore_hints(lowering);
  const Value base = lowering.operand("base", kPointers);
  if (!lowering.result_type(kPointers).matches(base.type)) lowering.fail("the result must have the type of the base");
  const std::vector<Value> values = lowering.operands("rawConstantIndices", Lowering::kIntegers);
  const std::vector<int64_t> indices = lowering.integer_list("rawConstantIndices");
  ir::Type element = lowering.attribute("elem_type").signature[0][0];
  if (std::ranges::count(indices, ir::kDynamicIndex) != std::ssize(values) || indices.size() > element.shape.size() + 1)
    lowering.fail(fmt::format("the indices do not fit {}", element.to_string()));
  uint64_t fixed = 0;
  std::vector<std::pair<int, uint64_t>> terms;
  for (const int64_t index : indices) {
    const uint64_t stride = size_in_memory(element);
    if (index == ir::kDynamicIndex) terms.emplace_back(values[terms.size()].slot, stride);
    if (index != ir::kDynamicIndex) fixed += index * stride;
    if (!element.shape.empty()) element.shape.erase(element.shape.begin());
  }
  lowering.emit([base = base.slot, fixed, terms, result = lowering.define_result(base.type)](Frame& frame) {
    isa::Pointer pointer = frame.get<isa::Pointer>(base);
    uint64_t offset = pointer.offset_bytes + fixed;
    for (const auto& [slot, stride] : terms) offset += frame.integer(slot) * stride;
    pointer.offset_bytes = static_cast<int64_t>(offset);
    frame.slots[result] = pointer;
  });
}

/// Verifies a load or a store, and returns the alignment that it needs. That may be less than its size, in which case
/// the compiler splits the access.
int64_t verify_access(Lowering& lowering, const ir::Type& type) {
  ignore_hints(lowering);
  if (lowering.integer_attribute("ordering", 0, INT32_MAX, 0) != 0) lowering.fail("an atomic access is not supported");
  const int64_t bytes = size_in_memory(type);
  return std::min(bytes, lowering.integer_attribute("alignment", 1, INT64_MAX, bytes));
}

void load(Lowering& lowering) {
  const ir::Type& type = lowering.result_type(kNumbers);
  lowering.emit([address = lowering.operand("address", kPointers).slot, alignment = verify_access(lowering, type),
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
  lowering.emit([address = lowering.operand("address", kPointers).slot, alignment = verify_access(lowering, value.type),
                 dtype = value.type.dtype, value = value.slot](Frame& frame) {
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

int64_t size_in_memory(const ir::Type& type) {
  if ((!kNumbers.contains(type.kind) && type.kind != Kind::LlvmArray) || is_packed(type.dtype))
    throw isa::invalid("memory holds integers of 8 to 64 bits, floats and arrays of them, not {}", type.to_string());
  int64_t bytes = size_of(type.dtype);
  for (const int64_t side : type.shape) {
    if (__builtin_mul_overflow(bytes, side, &bytes) || bytes > sim::Buffer::kMaxBytes)
      throw isa::invalid("{} is larger than {}", type.to_string(), sim::size_text(sim::Buffer::kMaxBytes));
  }
  return bytes;
}

std::vector<ir::OpForm> llvm_forms() {
  // clang-format off
  std::vector<ir::OpForm> forms{
      {"llvm.mlir.global", "",
       "~ $sym_name ( (? #llvm.undef ?) (? #llvm.poison ?) (? #llvm.zero ?) (? $value (? : ! ?) ?) ) {} : =global_type "
       "(? ^{} ?)",
       [](Lowering& lowering) { lowering.fail("it can only stand in a module"); }},
      {"llvm.mlir.constant", "", "( $value (? : =value_type ?) ) {} : !", constant},
      {"llvm.mlir.addressof", "", "$global_name {} : !", address_of},
      {"llvm.mlir.zero", "", "{} : !", zero},
      {"llvm.mlir.undef", "", "{} : !", zero},
      {"llvm.mlir.poison", "", "{} : !", zero},
      {"llvm.addrspacecast", "", "%in {} : !in to !", cast_address},
      {.name = "llvm.getelementptr",
       .syntax = "(? inbounds ?) (? nusw ?) (? | ?) (? nuw ?) %base [ &rawConstantIndices (* , &rawConstantIndices *) ] "
                 "{} : ( !base (? , !rawConstantIndices* ?) ) -> ! , =elem_type",
       .lower = element_address, .generic_order = "base rawConstantIndices*"},
      {.name = "llvm.load", .syntax = "(? volatile ?) %address (? invariant ?) (? invariant_group ?) {} : !address -> !", .lower = load,
       .has_effect = true},
      {.name = "llvm.store", .syntax = "(? volatile ?) %value , %address (? invariant_group ?) {} : !value , !address", .lower = store,
       .has_effect = true},
  };
  // clang-format on
  for (const OpAlias& row : kOpAliases) {
    const std::string_view syntax = row.syntax.empty() ? ir::find_form(row.of)->syntax : row.syntax;
    forms.push_back({std::string(row.name), "", syntax, twin});
  }
  return forms;
}

}  // namespace ptosim::nvvm
