#include "isa/scope/vmi/row.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>

#include "isa/scope/vmi/families.hpp"
#include "isa/scope/vpto/table.hpp"

namespace ptosim::isa::scope::vmi {
namespace {

/// What each shape expects, for messages.
constexpr std::array kShapeWords{"a VMI vector",
                                 "a VMI mask",
                                 "a VMI vector or mask",
                                 "a scalar or a VMI vector",
                                 "a vector or mask register",
                                 "a pointer into UB",
                                 "index",
                                 "an integer or a float",
                                 "i16",
                                 "i32"};

bool fits(const Value& value, Shape shape) {
  const bool is_scalar = value.kind == Type::Kind::Scalar;
  switch (shape) {
    case Shape::Vector: return value.is_vector();
    case Shape::Mask: return value.is_mask();
    case Shape::VectorOrMask: return value.is_logical;
    case Shape::VectorOrScalar: return value.is_vector() || is_scalar;
    case Shape::Part: return !value.is_logical && value.kind <= Type::Kind::Mask;
    case Shape::Pointer: return value.kind == Type::Kind::Pointer;
    case Shape::Index: return value.kind == Type::Kind::Index;
    case Shape::Scalar: return is_scalar;
    case Shape::I16: return is_scalar && value.is_signless && value.dtype == DType::U16;
    case Shape::I32: break;
  }
  return is_scalar && value.is_signless && value.dtype == DType::U32;
}

/// Gives each value the name of its parameter. A parameter takes as many of the next values as fit it.
void match(std::string_view what, const std::vector<Parameter>& parameters, std::vector<Value>& values) {
  if (values.size() > kMaxRegisterOperands) throw lacks("ops with more than {} {}s", kMaxRegisterOperands, what);
  auto next = values.begin();
  for (const Parameter& parameter : parameters) {
    const auto first = next;
    while (next != values.end() && fits(*next, parameter.shape) &&
           (next == first || parameter.count == Parameter::Count::Many))
      (next++)->name = parameter.name;
    if (next != first || parameter.count == Parameter::Count::Optional) continue;
    if (next == values.end()) throw invalid("the {} {} is missing", what, parameter.name);
    throw invalid("{} is {}; expected {}", parameter.name, next->spelling(), kShapeWords[index_of(parameter.shape)]);
  }
  if (next != values.end()) throw invalid("it takes no {} as {} {}", next->spelling(), what, next - values.begin() + 1);
}

void check_dtype(const Value& data, DTypes dtypes) {
  if (!data.is_vector() || dtypes.contains(data.is_pair ? DType::HiF8 : data.dtype)) return;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < kNames<DType>.size(); ++i) {
    const auto dtype = static_cast<DType>(i);
    if (dtypes.contains(dtype)) names.push_back(Value{{.dtype = dtype}}.element_name());
  }
  throw invalid("it has no form for {}; expected {}{}", data.element_name(), fmt::join(names, ", "),
                data.is_signless && dtypes.contains(DType::I32) ? ", where a signless integer counts as unsigned" : "");
}

}  // namespace

DType Value::hardware_dtype() const { return is_signless ? signed_of_size(element_bytes()) : dtype; }

std::string Value::element_name() const {
  if (is_pair) return element_bytes() == 4 ? "bf16x2" : "hif8x2";
  if (is_float(dtype)) return std::string(name_of(dtype));
  return fmt::format("{}i{}", is_signless ? "" : info_of(dtype).is_signed ? "s" : "u", 8 * element_bytes());
}

std::string Value::spelling() const {
  const std::string in_layout = layout ? fmt::format(", layout<{}>", layout->to_string()) : "";
  if (kind == Kind::Vector)
    return fmt::format("{}vreg<{}x{}{}>", is_logical ? "vmi." : "", lanes, element_name(), in_layout);
  if (kind == Kind::Pointer) return fmt::format("ptr<{}, ub>", element_name());
  if (!is_mask()) return kind == Kind::Scalar ? element_name() : to_string();
  return fmt::format("vmi.mask<{}x{}{}>", lanes, granularity == 0 ? "pred" : fmt::format("b{}", 8 * granularity),
                     in_layout);
}

Binding::Binding(const Row& definition, Signature given) : row(definition), signature(std::move(given)) {
  match("operand", row.operands, signature.operands);
  match("result", row.results, signature.results);
  check_dtype(data(), row.dtypes);
  for (const Rule rule : row.rules) rule(*this);
  for (const Value& value : signature.results) {
    if (value.is_register()) form.results.push_back(static_cast<const Type&>(value));
  }
  for (std::size_t i = 0; i < signature.operands.size(); ++i) take(i);
  form.cost = row.cost;
  form.repeats = physical_parts(data());
  if (is_load(row.cost)) form.traffic = Traffic::VectorLoad;
  if (is_store(row.cost)) form.traffic = Traffic::VectorStore;
  row.bind != nullptr ? row.bind(*this) : compute_alike();
  form.op = &describe();
}

const Value* Binding::find(std::string_view name) const {
  for (const std::vector<Value>* values : {&signature.operands, &signature.results}) {
    if (const auto found = std::ranges::find(*values, name, &Value::name); found != values->end()) return &*found;
  }
  return nullptr;
}

const Value& Binding::data() const {
  const auto found = std::ranges::find_if(signature.operands, [](const Value& value) {
    return value.is_vector() && value.name != "indices" && value.name != "offsets";
  });
  return found != signature.operands.end() ? *found : result();
}

std::vector<const Value*> Binding::all(Type::Kind kind) const {
  std::vector<const Value*> found;
  for (const std::vector<Value>* values : {&signature.operands, &signature.results}) {
    for (const Value& value : *values) {
      if (value.is_logical && value.kind == kind) found.push_back(&value);
    }
  }
  return found;
}

std::string_view Binding::word(std::string_view setting) const {
  const auto found = signature.words.find(setting);
  return found == signature.words.end() ? std::string_view() : found->second;
}

int32_t Binding::groups() const {
  for (const std::string_view name : {"group", "num_groups"}) {
    if (const auto found = signature.numbers.find(name); found != signature.numbers.end()) return found->second;
  }
  return 1;
}

void Binding::take(std::size_t position) {
  const Value& value = signature.operands[position];
  taken.push_back(position);
  if (value.name == "mask") form.mask = static_cast<int8_t>(form.sources.size());
  if (value.is_register()) form.sources.push_back(static_cast<const Type&>(value));
  if (value.kind == Type::Kind::Pointer) form.ub_dtype = value.dtype;
}

void Binding::take_operands(std::initializer_list<std::string_view> names) {
  taken.clear();
  form.sources.clear();
  form.mask = Form::kNone;
  for (const std::string_view name : names) take(find(name) - signature.operands.data());
}

void Binding::compute_alike(std::string_view mode) {
  const scope::Row& alike = *find_row(row.like);
  scope::Signature types{.results = {form.results.begin(), form.results.end()}, .modes = {std::string(mode)}};
  for (const std::size_t position : taken)
    types.operands.push_back(static_cast<const Type&>(signature.operands[position]));
  scope::Binding shared(alike, types);
  shared.type.dtype = form.lead().dtype;
  form.cost = alike.cost;
  form.flow = alike.flow;
  form.clears_inactive = alike.clears_inactive;
  shared.form = form;
  alike.bind(shared);
  form = shared.form;
  if (merges() && form.clears_inactive) keep_inactive_lanes_of(find("acc") != nullptr ? "acc" : data().name);
}

void Binding::keep_inactive_lanes_of(std::string_view name) {
  if (form.mask == Form::kNone) return;
  form.clears_inactive = true;
  form.merged = static_cast<int8_t>(form.sources.size());
  take(find(name) - signature.operands.data());
}

// Probes expect an op to name just the registers that its form has, so a row has an OpDef for each set of them.
const OpDef& Binding::describe() const {
  using Names = std::vector<std::string_view>;
  static std::mutex mutex;
  static std::map<std::tuple<const Row*, Names, Names>, OpDef> described;
  Names results;
  Names sources;
  for (const Value& value : signature.results) {
    if (value.is_register()) results.push_back(value.name);
  }
  for (const std::size_t position : taken) {
    if (signature.operands[position].is_register()) sources.push_back(signature.operands[position].name);
  }
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = described.try_emplace({&row, results, sources});
  OpDef& op = entry->second;
  if (!is_new) return op;
  op = {.name = row.name, .summary = row.summary, .traits = row.traits};
  if (!row.like.empty()) {
    const OpDef& alike = find_row(row.like)->op;
    op.tolerance = alike.tolerance;
    op.traits = op.traits | alike.traits;
    op.domain = alike.domain;
  }
  describe_for_probes(op, results, sources, form.cost);
  return op;
}

std::span<const Row> all_rows() {
  static const std::vector<Row> table = [] {
    std::vector<Row> rows;
    for (const auto family :
         {conversions::rows, lanewise::rows, masks::rows, memory::rows, rearrangements::rows, reductions::rows})
      std::ranges::move(family(), std::back_inserter(rows));
    return rows;
  }();
  return table;
}

}  // namespace ptosim::isa::scope::vmi
