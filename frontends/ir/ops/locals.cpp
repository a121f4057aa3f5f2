// The ops for arrays and structs on the scalar unit's stack. An element that was never set holds garbage.
#include <functional>
#include <numeric>

#include "frontends/ir/lowering/lowering.hpp"
#include "frontends/ir/ops/table.hpp"

namespace ptosim::ir {
namespace {

using Kind = Type::Kind;

template <Kind Declared>
void declare(Lowering& lowering) {
  Value value = lowering.new_value(lowering.result_type({Declared}));
  value.is_declared_struct = Declared == Kind::Struct;
  const std::vector<int64_t>& shape = value.type.shape;
  const int64_t count = Declared == Kind::Struct
                            ? shape.front()
                            : std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
  lowering.emit([count, result = lowering.define_result(value)](Frame& frame) {
    frame.slots[result] = std::make_shared<std::vector<uint64_t>>(count, ~uint64_t{0});
  });
}

/// One scalar in an array or a struct.
struct Place {
  Value owner;
  Type type;
  std::function<uint64_t*(Frame&)> find;  // Returns null after it has reported an index out of bounds.
};

template <Kind Owner>
Place element(Lowering& lowering) {
  const Value array = lowering.operand("owner", {Owner});
  const std::vector<int> indices = slots_of(lowering.operands("indices", {Kind::Index}));
  if (indices.size() != array.type.shape.size()) {
    lowering.fail(fmt::format("{} has {} dimensions, but there are {} indices", array.name.text,
                              array.type.shape.size(), indices.size()));
  }
  return {array, array.type.fields.front(),
          [slot = array.slot, shape = array.type.shape, indices](Frame& frame) -> uint64_t* {
            frame.core().note_bounds_check(frame.origin);
            int64_t position = 0;
            for (std::size_t dim = 0; dim < shape.size(); ++dim) {
              const int64_t index = frame.integer(indices[dim]);
              if (index < 0 || index >= shape[dim]) {
                frame.core().report(isa::out_of_bounds("the index {} leaves dimension {} of the array, which has {}",
                                                       index, dim, shape[dim]),
                                    frame.origin);
                return nullptr;
              }
              position = position * shape[dim] + index;
            }
            return &(*frame.get<Cells>(slot))[position];
          }};
}

Place field(Lowering& lowering) {
  const Value record = lowering.operand("owner", {Kind::Struct});
  const Type* type = &record.type;
  int64_t position = 0;
  for (const int64_t index : lowering.integer_list("path")) {
    if (index < 0 || index >= std::ssize(type->fields)) {
      lowering.fail(fmt::format("the path's index {} leaves {}, which has {} fields", index, type->to_string(),
                                type->fields.size()));
    }
    for (const Type& earlier : std::span(type->fields).first(index))
      position += earlier.kind == Kind::Struct ? earlier.shape.front() : 1;
    type = &type->fields[index];
  }
  if (type->kind == Kind::Struct)
    lowering.fail(fmt::format("the path must end at a scalar, but ends at {}", type->to_string()));
  return {record, *type, [slot = record.slot, position](Frame& frame) { return &(*frame.get<Cells>(slot))[position]; }};
}

void require_type(Lowering& lowering, const Type& given, const Place& place) {
  if (!given.matches(place.type))
    lowering.fail(fmt::format("the value is {}, but {} holds {} there", given.to_string(), place.owner.name.text,
                              place.type.to_string()));
}

template <Place (*Locate)(Lowering&)>
void get(Lowering& lowering) {
  const Place place = Locate(lowering);
  for (const Type& type : lowering.op().result_types) require_type(lowering, type, place);
  lowering.emit([find = place.find, dtype = place.type.dtype,
                 result = lowering.define_result(place.type)](Frame& frame) {
    const uint64_t* cell = find(frame);
    frame.slots[result] = slot_of(cell != nullptr ? isa::Scalar::load(dtype, reinterpret_cast<const std::byte*>(cell))
                                                  : isa::Scalar{dtype});
  });
}

template <Place (*Locate)(Lowering&)>
void set(Lowering& lowering) {
  const Place place = Locate(lowering);
  const Value value = lowering.operand("value", Lowering::Kinds::all());
  require_type(lowering, value.type, place);
  lowering.mark_changed(place.owner);
  lowering.emit([find = place.find, value = value.slot, dtype = place.type.dtype](Frame& frame) {
    if (uint64_t* cell = find(frame)) *cell = scalar_of(frame.slots[value], dtype).bits;
  });
}

}  // namespace

std::vector<OpForm> local_forms() {
  // clang-format off
  return {
      {"pto.declare_local_array", "an array of scalars", "{} -> !", declare<Kind::Array>},
      {"pto.local_array_get", "an element of a local array", "%owner [ %indices* ] {} : !owner -> !",
       get<element<Kind::Array>>},
      {"pto.local_array_set", "sets an element of a local array", "%owner [ %indices* ] , %value {} : !owner , !value",
       set<element<Kind::Array>>},
      {"pto.declare_eventid_array", "an array of event ids", "{} -> !", declare<Kind::EventArray>},
      {"pto.eventid_array_get", "an element of an array of event ids", "%owner [ %indices ] {} : !owner",
       get<element<Kind::EventArray>>},
      {"pto.eventid_array_set", "sets an element of an array of event ids", "%owner [ %indices ] , %value {} : !owner",
       set<element<Kind::EventArray>>},
      {"pto.declare_struct", "a struct of scalars", "{} -> !", declare<Kind::Struct>},
      {"pto.struct_get", "a field of a struct", "%owner $path {} : !owner -> !", get<field>},
      {"pto.struct_set", "sets a field of a struct", "%owner $path , %value {} : !owner , !value", set<field>},
  };
  // clang-format on
}

}  // namespace ptosim::ir
