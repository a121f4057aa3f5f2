#include "frontends/cpp/run/scope_recorder.hpp"

#include "frontends/cpp/run/execution.hpp"
#include "frontends/cpp/run/stack_trial.hpp"
#include "frontends/cpp/run/thread_ops.hpp"
#include "isa/scope/vpto/table.hpp"
#include "isa/support/hash.hpp"

namespace ptosim::cpp {
namespace {

namespace scope = isa::scope;
using Handle = sim::VectorScopes::Handle;

/// Returns the op that a scope keeps for a site, and makes it with `make` if there is none yet.
template <typename Make>
const RegisterCall& kept_in(CallSite& scope, const sim::SourceOp& site, std::size_t variant, Make make) {
  std::unique_ptr<RegisterCall>& kept = scope.register_calls[{&site, variant}];
  if (!kept) kept = std::make_unique<RegisterCall>(make());
  return *kept;
}

/// Returns an op that the source does not spell, and that has no arguments of its own.
RegisterCall implied_call(std::string_view row, scope::Signature signature, const sim::SourceOp& site) {
  signature.dialect = isa::Dialect::Library;
  return {.op = {scope::bind(*scope::find_row(row), signature), &site}};
}

/// Names the registers and the pointer of a call as its source spells them, in the order of Form::op.
void name_operands(CallSite& site, const scope::Builtin& builtin, RegisterCall& call) {
  const auto name_of = [&](int8_t argument) -> sim::SourceOp::Operand {
    if (argument == RegisterCall::kNone) return {"", site.site.location};
    const int spelled = argument - (builtin.returns_first ? 1 : 0);
    const bool is_spelled = !site.site.in_library && spelled >= 0 && spelled < std::ssize(site.arguments);
    return {is_spelled ? site.arguments[spelled] : std::string(builtin.arguments[argument].name), site.site.location};
  };
  std::vector<sim::SourceOp::Operand>& names = site.site.operands;
  names.clear();
  for (const int8_t argument : call.results) names.push_back(name_of(argument));
  for (const int8_t argument : call.sources) names.push_back(name_of(argument));
  names.resize(std::max(names.size(), call.op.form.op->operands.size()));
  if (call.op.form.touches_ub()) names.back() = name_of(call.pointer);
}

}  // namespace

void ScopeRecorder::begin(const void* frame) {
  execution_.pointers.finish_store();
  if (execution_.in_thread != nullptr) admit_call_by_thread(execution_, "__VEC_SCOPE__");
  execution_.locate_call("__VEC_SCOPE__");
  execution_.count_call();
  execution_.core.scopes().begin(execution_.origin);
  scope_ = execution_.call_site;
  scope_frame_ = *static_cast<const void* const*>(frame);
  scope_origin_ = execution_.origin;
  recent_.resize(std::size_t{1} << kRecentBits);
}

void ScopeRecorder::end() {
  execution_.pointers.finish_store();
  execution_.pointers.note_progress();
  scope_ = nullptr;
  execution_.origin = scope_origin_;
  execution_.core.scopes().end();
}

void ScopeRecorder::require_closed() const {
  if (is_open())
    throw isa::invalid("it stands inside the vector scope at {}, where only register ops and scalar code can",
                       scope_->site.location.seen_from(execution_.origin.location()));
}

const RegisterCall& ScopeRecorder::locate(const BuiltinCall& given) {
  execution_.locate_call(given.name);
  if (!is_open()) throw isa::invalid("a register op must stand inside a __VEC_SCOPE__ or a __simd_vf__ function");
  CallSite& site = *execution_.call_site;
  return kept_in(*scope_, site.site, 0, [&] {
    const std::span<const scope::Builtin> forms = scope::builtins_named(given.name);
    if (given.form >= std::ssize(forms)) throw isa::lacks("this builtin");
    RegisterCall call = bind_register_call(forms[given.form], given.arguments);
    call.op.site = &site.site;
    name_operands(site, forms[given.form], call);
    if (!call.op.form.touches_ub()) return call;
    sim::SourceOp::Operand& pointer = site.site.operands.back();
    if (const sim::LibraryOp* within = execution_.library_op()) {
      const sim::LibraryOp::Tile* tile =
          within->tile_at(isa::Space::Vec, scope::lane_at<int32_t>(given.places[call.pointer], 0));
      pointer.name = tile != nullptr ? tile->name : "UB";
    }
    call.op.join(scope_->site, pointer);
    return call;
  });
}

inline const RegisterCall& ScopeRecorder::find(const void* frame, const BuiltinCall& given) {
  if (!is_open()) return locate(given);
  // The hook returns into the builtin, which its caller's address tells as well.
  const auto* record = *static_cast<const uintptr_t* const*>(frame);
  std::array<uintptr_t, kMaxRecentDepth> chain{};
  auto hash = reinterpret_cast<uintptr_t>(scope_);
  for (std::size_t depth = 0; record < scope_frame_; ++depth) {
    if (depth == kMaxRecentDepth) return locate(given);
    hash = std::rotl(hash, 11) + (chain[depth] = record[1]);
    record = reinterpret_cast<const uintptr_t*>(record[0]);  // NOLINT(performance-no-int-to-ptr)
  }
  const std::size_t slot = isa::slot_of_hash(hash, kRecentBits);
  for (const std::size_t place : {slot, slot ^ 1}) {
    const Recent& recent = recent_[place];
    uintptr_t difference = recent.scope == scope_ ? 0 : 1;
    for (std::size_t i = 0; i < kMaxRecentDepth; ++i) difference |= recent.chain[i] ^ chain[i];
    if (difference == 0) return *recent.call;
  }
  const RegisterCall& call = locate(given);
  recent_[slot ^ 1] = std::exchange(recent_[slot], {scope_, &call, chain});
  return call;
}

sim::ValueId ScopeRecorder::default_for(const RegisterCall& call, std::size_t source) {
  const scope::Type& type = call.op.form.sources[source];
  const bool is_align = type.kind == scope::Type::Kind::Align;
  if (!is_align && call.sources[source] != RegisterCall::kNone) return sim::kUnsetValue;
  const RegisterCall& maker = kept_in(*scope_, *call.op.site, 1, [&] {
    return is_align ? implied_call("init_align", {.results = {type}}, *call.op.site)
                    : implied_call("pset_b8", {.results = {type}, .modes = {"PAT_ALL"}}, *call.op.site);
  });
  return execution_.core.scopes().stream().append(maker.op, {});
}

inline void ScopeRecorder::append(const RegisterCall& call, std::byte* const* places) {
  sim::VectorScopes& scopes = execution_.core.scopes();
  sim::Stream& stream = scopes.stream();
  const scope::Form& form = call.op.form;
  const auto variable = [&](int8_t argument) {
    if (!execution_.owns(places[argument])) throw isa::invalid("a register cannot lie in UB or in GM");
    return places[argument];
  };
  scope::Scalars scalars{};
  if (!call.scalars.empty()) {
    scalars = call.scalars_from(places);
    StackTrial::see_words(*call.op.site, scalars);
  } else if (call.reads_vector_mask) {
    const isa::VectorMask& mask = execution_.core.registers().vector_mask;
    scalars = {static_cast<int64_t>(mask.low), static_cast<int64_t>(mask.high)};
  }
  const int64_t advanced = form.advance != nullptr ? form.advance(form, scalars) : 0;
  std::array<sim::ValueId, decltype(call.sources)::static_capacity> values;
  for (std::size_t i = 0; i < call.sources.size(); ++i) {
    const int8_t argument = call.sources[i];
    const Handle handle = argument != RegisterCall::kNone ? scope::lane_at<Handle>(variable(argument), 0) : 0;
    values[i] = handle != 0 ? scopes.value_of(handle) : default_for(call, i);
  }
  for (std::size_t i = 0; i < call.sources.size(); ++i) stream.add_source(values[i]);
  const auto name = call.named != RegisterCall::kNone ? reinterpret_cast<uintptr_t>(places[call.named]) | 1 : 0;
  Handle handle = scopes.handle_of(stream.append(call.op, scalars, static_cast<uint32_t>(name)));
  for (const int8_t argument : call.results) scope::set_lane(variable(argument), 0, handle++);
  if (call.flushed != RegisterCall::kNone) scope::set_lane(variable(call.flushed), 0, Handle{0});
  if (call.updated.argument == RegisterCall::kNone) return;
  variable(call.updated.argument);
  call.update(places, advanced);
}

void ScopeRecorder::record(const void* frame, const BuiltinCall& given) {
  execution_.pointers.finish_store();
  const RegisterCall& call = find(frame, given);
  try {
    append(call, given.places);
  } catch (const isa::Fault&) {
    execution_.locate_call(given.name);
    throw;
  }
}

uint64_t ScopeRecorder::access(int64_t address, std::size_t bytes, std::optional<uint64_t> stored) {
  const sim::SourceOp& site = *execution_.origin.site;
  const RegisterCall& call = kept_in(*scope_, site, bytes, [&] {
    const scope::Type pointer{scope::Type::Kind::Pointer, isa::unsigned_of_size(static_cast<int64_t>(bytes))};
    RegisterCall made =
        stored ? implied_call(scope::kScalarStoreRow, {.operands = {pointer, {scope::Type::Kind::Index}}}, site)
               : implied_call(scope::kScalarLoadRow, {{scope::Type::vector(isa::DType::U8)}, {pointer}}, site);
    made.op.join(scope_->site, {"UB", site.location});
    return made;
  });
  sim::VectorScopes& scopes = execution_.core.scopes();
  scopes.stream().append(call.op, {address, static_cast<int64_t>(stored.value_or(0))});
  return stored ? 0 : scopes.latest_value();
}

}  // namespace ptosim::cpp
