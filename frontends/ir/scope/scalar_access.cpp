#include "frontends/ir/scope/scalar_access.hpp"

#include "frontends/ir/lowering/vector_scope.hpp"
#include "isa/scope/unit.hpp"
#include "isa/scope/vpto/table.hpp"

namespace ptosim::ir {
namespace {

/// Returns a function that appends the access, with these bits for a store, to the stream of the open scope.
auto element_recorder(Lowering& lowering, const Value& base, bool stores) {
  namespace scope = isa::scope;
  const isa::DType dtype = base.type.dtype;
  scope::Signature signature{.operands = {{scope::Type::Kind::Pointer, dtype}}};
  if (stores) signature.operands.push_back({scope::Type::Kind::Index});
  if (!stores) signature.results = {scope::Type::vector(dtype)};
  const scope::Row& row = *scope::find_row(stores ? scope::kScalarStoreRow : scope::kScalarLoadRow);
  const auto op = std::make_shared<sim::RegisterOp>(sim::RegisterOp{bind(row, signature), &lowering.site()});
  const sim::SourceOp::Operand name{base.name.text, lowering.file().locate(base.name.position)};
  lowering.site().operands.assign(row.op.operands.size(), name);
  lowering.vector_scope()->site.arguments |= lowering.site().arguments;
  op->join(lowering.vector_scope()->site, name);
  return [op, base = base.slot, offset = lowering.operand("offset", {Type::Kind::Index}).slot](Frame& frame,
                                                                                               uint64_t bits) {
    const int64_t address =
        scope::offset_by(frame.get<isa::Pointer>(base).offset_bytes, frame.integer(offset), size_of(op->form.ub_dtype));
    frame.core().scopes().stream().append(*op, {address, static_cast<int64_t>(bits)});
  };
}

}  // namespace

void lower_load_in_scope(Lowering& lowering, const Value& base) {
  Value element = lowering.new_value(lowering.op().result_types.front());
  element.arguments |= lowering.integer_buffers();
  element.may_hold_read = false;
  lowering.emit([record = element_recorder(lowering, base, false), dtype = base.type.dtype,
                 result = lowering.define_result(element)](Frame& frame) {
    record(frame, 0);
    frame.slots[result] = slot_of(isa::Scalar{dtype, frame.core().scopes().latest_value()});
  });
}

void lower_store_in_scope(Lowering& lowering, const Value& base, const Value& value) {
  lowering.emit([record = element_recorder(lowering, base, true), slot = value.slot,
                 dtype = value.type.dtype](Frame& frame) { record(frame, scalar_of(frame.slots[slot], dtype).bits); });
}

}  // namespace ptosim::ir
