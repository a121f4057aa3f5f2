// The ops that reserve a FIFO's slots and open its ends.
#include <fmt/ranges.h>

#include <algorithm>

#include "frontends/ir/ops/fifo.hpp"
#include "frontends/ir/ops/table.hpp"

namespace ptosim::ir {
namespace {

using isa::CoreKind;
using isa::Space;
using Kind = Type::Kind;
using Scale = sim::PushEpilogue::Scale;

constexpr int64_t kMaxNumber = std::numeric_limits<int32_t>::max();
constexpr int64_t kMaxSlots = 1 << 16;

// ---- Reserved buffers

/// Returns the bytes that a reserve_buffer op reserves, as a tile. It reads the attributes straight from `op`, since a
/// peer's reservation may not have been lowered yet.
isa::Tile reserved_bytes(Lowering& lowering, const Op& op) {
  const auto text = [&](std::string_view name) {
    const auto found = op.attributes.find(name);
    return found == op.attributes.end() ? std::string() : found->second.text;
  };
  isa::Tile bytes{.space = text("location") == "mat" ? Space::Mat : Space::Vec,
                  .dtype = isa::DType::U8,
                  .rows = 1,
                  .cols = std::max<int64_t>(parse_integer(text("size"), 32).value_or(1), 1),
                  .address = parse_integer(text("base"), 32).value_or(isa::kDynamic)};
  if (bytes.address != isa::kDynamic) return bytes;
  bytes.auto_placed = true;
  const auto [entry, is_new] = lowering.context().reserved_addresses.try_emplace(&op);
  if (is_new) entry->second = lowering.context().place(bytes.space, bytes.cols);
  bytes.address = entry->second;
  return bytes;
}

void define_address(Lowering& lowering, const Op& reservation) {
  Value value = lowering.new_value(lowering.result_type({Kind::Integer}));
  value.reservation = &reservation;
  lowering.emit([address = reserved_bytes(lowering, reservation).address,
                 result = lowering.define_result(value)](Frame& frame) { frame.slots[result] = address; });
}

void reserve_buffer(Lowering& lowering) {
  constexpr std::array<std::string_view, 2> kMemories{"vec", "mat"};
  lowering.attribute("name");
  lowering.choice_attribute("location", kMemories);
  lowering.integer_attribute("size", 1, kMaxNumber);
  lowering.integer_attribute("base", 0, kMaxNumber,
                             lowering.flag_attribute("auto") ? std::optional<int64_t>(0) : std::nullopt);
  const isa::Tile bytes = reserved_bytes(lowering, lowering.op());
  lowering.traits().tiles_at_constant_addresses.emplace_back(bytes, &lowering.site());
  lowering.emit([bytes](Frame& frame) { frame.core().ops().place(bytes, frame.origin); });
  define_address(lowering, lowering.op());
}

void collect_reservations(const Region& region, std::map<std::string, const Op*>& reservations) {
  for (const Block& block : region) {
    for (const Op& op : block.ops) {
      const auto name = op.attributes.find("name");
      if (op.form->name == "pto.reserve_buffer" && name != op.attributes.end())
        reservations.try_emplace(name->second.text, &op);
      for (const Region& inner : op.regions) collect_reservations(inner, reservations);
    }
  }
}

void import_reserved_buffer(Lowering& lowering) {
  const std::string& name = lowering.attribute("name").text;
  const std::string& peer_name = lowering.attribute("peer_func").text;
  const FunctionSyntax* peer = lowering.file().find(peer_name, lowering.function());
  if (peer == nullptr || !peer->body)
    lowering.fail(
        fmt::format("@{} is neither in this module nor the one public function of that name in another", peer_name));
  std::map<std::string, const Op*>& reservations = lowering.context().reservations[peer];
  if (reservations.empty()) collect_reservations(*peer->body, reservations);
  const Op* reservation = reservations[name];
  if (reservation == nullptr) lowering.fail(fmt::format("@{} reserves no buffer \"{}\"", peer_name, name));
  define_address(lowering, *reservation);
}

// ---- The fixpipe's epilogue

using enum isa::DType;
constexpr isa::DTypes kSums{I32, U32};
constexpr auto kQuantisations = std::to_array<Quantisation>({
    {"no_convert", kSums | isa::DTypes{F32}, kSums | isa::DTypes{F32}, Scale::None},
    {"f32_f16", {F32}, {F16}, Scale::None},
    {"f32_bf16", {F32}, {BF16}, Scale::None},
    {"req8_scalar", kSums, {I8, U8}, Scale::Scalar},
    {"req8_vec", kSums, {I8}, Scale::Vector},
    {"deqf16_scalar", kSums, {F16}, Scale::Scalar},
    {"deqf16_vec", kSums, {F16}, Scale::Vector},
    {"qf322b8_pre_scalar", {F32}, {I8, U8}, Scale::Scalar},
    {"qf322b8_pre_vec", {F32}, {I8}, Scale::Vector},
    {"qf322f16_pre_scalar", {F32}, {F16}, Scale::Scalar},
    {"qf322bf16_pre_scalar", {F32}, {BF16}, Scale::Scalar},
    {"qs322bf16_pre_scalar", kSums, {BF16}, Scale::Scalar},
    {"qs322bf16_pre_vec", kSums, {BF16}, Scale::Vector},
    {"qf322hif8_pre_scalar", {F32}, {HiF8}, Scale::Scalar},
    {"qf322fp8_pre_scalar", {F32}, {F8E4M3FN, F8E4M3}, Scale::Scalar},
});

void read_epilogue(Lowering& lowering, FifoEnd& end) {
  const Attribute* given = lowering.optional_attribute("acc_push_epilogue");
  if (given == nullptr) return;
  if (end.spec.vector_to_cube) lowering.fail("a FIFO with acc_push_epilogue needs dir_mask = 1");
  std::string body = given->body;
  std::ranges::replace_if(
      body, [](char c) { return c == '=' || c == ',' || (c >= '\t' && c <= '\r'); }, ' ');
  std::vector<std::string_view> words = words_of(body);
  std::erase(words, "");
  const auto choice = [&](std::string_view key, const auto& choices, auto name) {
    const auto at = std::ranges::find(words, key);
    const auto found = words.end() - at < 2 ? choices.end() : std::ranges::find(choices, at[1], name);
    if (words.size() != 6 || found == choices.end())
      lowering.fail(given->position,
                    fmt::format("acc_push_epilogue has no known {}, or more than layout, quant and relu", key));
    return found - choices.begin();
  };
  constexpr std::array<std::string_view, 3> kLayouts{"nz2nd", "nz2dn", "nz2nz"};
  constexpr std::array<std::string_view, 2> kRelus{"no_relu", "normal_relu"};
  end.quantisation = &kQuantisations[choice("quant", kQuantisations, &Quantisation::name)];
  end.spec.epilogue = {.layout = static_cast<isa::Layout>(choice("layout", kLayouts, std::identity())),
                       .scale = end.quantisation->scale,
                       .relu = choice("relu", kRelus, std::identity()) == 1};
}

// ---- Opening a FIFO

/// The operands that say where a FIFO's slots are in each memory.
struct Places {
  std::optional<Value> gm;
  std::optional<Value> ub;
  std::optional<Value> l1;
};

void require_slot_or_half(Lowering& lowering, const Type& view, int64_t slot_bytes) {
  isa::Window entry{.rank = view.shape.size()};
  for (std::size_t dim = 0; dim < entry.rank; ++dim) entry.dims[dim].size = view.shape[dim];
  if (entry.count() == isa::kDynamic) return;
  const int64_t bytes = entry.count() * size_of(view.dtype);
  if (bytes != slot_bytes && 2 * bytes != slot_bytes) {
    lowering.fail(
        fmt::format("slot_size is {}, but its view has {} bytes, which is neither that nor half", slot_bytes, bytes));
  }
}

/// Lowers the opening of one end of a FIFO, and returns the FIFO's value. Two ends are paired by the reserved buffer
/// that they share, or else by `id`.
Value open(Lowering& lowering, int64_t id, const std::function<Places(const sim::FifoSpec&)>& places_for) {
  Value fifo = lowering.new_value({Kind::Fifo});
  const auto end = fifo.fifo =
      std::make_shared<FifoEnd>(FifoEnd{.site = &lowering.site(), .core = lowering.core_kind()});
  // The number of ends is bounded, since verify_fifo_pairs compares each with every other.
  constexpr std::size_t kMaxEnds = 16384;
  if (lowering.context().fifo_ends.size() == kMaxEnds)
    lowering.fail(fmt::format("a file opens at most {} ends of FIFOs", kMaxEnds));
  lowering.context().fifo_ends.push_back(end);
  sim::FifoSpec& spec = end->spec;
  const int64_t directions = lowering.integer_attribute("dir_mask", 1, 3);
  spec = {.id = id, .cube_to_vector = directions != 2, .vector_to_cube = directions != 1};
  if (lowering.op().attributes.contains("flag_base"))
    spec.first_flag_id = static_cast<int>(id & (sim::kCrossCoreIds - 1));
  spec.slot_bytes = lowering.integer_attribute("slot_size", 1, kMaxNumber);
  spec.slots = lowering.integer_attribute("slot_num", 1, kMaxSlots, directions == 3 ? 4 : 8);
  spec.local_slots = lowering.integer_attribute("local_slot_num", 1, spec.slots, spec.slots);
  read_epilogue(lowering, *end);
  if (lowering.optional_attribute("nosplit") != nullptr) end->is_unsplit = lowering.flag_attribute("nosplit");
  if (end->is_unsplit == true) lowering.traits().has_unsplit_fifo = true;

  Places places = places_for(spec);
  end->has_gm = places.gm.has_value();
  if (places.gm && places.gm->type.kind == Kind::TensorView) end->slot_view = places.gm;
  if (end->slot_view) require_slot_or_half(lowering, end->slot_view->type, spec.slot_bytes);
  if (!spec.cube_to_vector) places.ub.reset();
  if (!spec.vector_to_cube) places.l1.reset();
  end->carries_tiles = places.ub || places.l1;
  if ((end->carries_tiles || !places.gm) &&
      ((spec.cube_to_vector && !places.ub) || (spec.vector_to_cube && !places.l1))) {
    lowering.fail("each direction of the FIFO needs the address of its consumer's slots");
  }
  for (const std::optional<Value>& address : {places.l1, places.ub}) {
    if (!address || address->reservation == nullptr) continue;
    end->reservation = address->reservation;
    spec.auto_placed = spec.auto_placed || reserved_bytes(lowering, *end->reservation).auto_placed;
    spec.id = -(int64_t{end->reservation->position.line} << 32 | end->reservation->position.column);
  }

  const auto slot = [](const std::optional<Value>& value) { return value ? value->slot : -1; };
  lowering.emit(
      [end, gm = slot(places.gm), ub = slot(places.ub), l1 = slot(places.l1), result = fifo.slot](Frame& frame) {
        if (gm < 0 && frame.core().arch() == isa::Arch::A3)
          throw isa::invalid("on a3 a FIFO passes through GM, so it needs gm_slot_buffer");
        // An address is 32 bits wide, which keeps the sums of the slots' offsets from overflowing.
        sim::FifoSpec placed = end->spec;
        if (gm >= 0) placed.gm = end->slot_view ? frame.get<isa::Window>(gm).corner() : frame.get<isa::Pointer>(gm);
        if (ub >= 0) placed.ub_address = wrap(frame.integer(ub), 32);
        if (l1 >= 0) placed.l1_address = wrap(frame.integer(l1), 32);
        frame.slots[result] = &frame.core().open_fifo(placed, frame.origin);
      });
  return fifo;
}

template <CoreKind Core>
void open_by_id(Lowering& lowering) {
  require_core(lowering, Core);
  if (lowering.arch() == isa::Arch::A5 && lowering.op().attributes.contains("local_slot_num"))
    lowering.fail("local_slot_num is for a3 only");
  lowering.define_hidden(fifo_name(lowering),
                         open(lowering, lowering.integer_attribute("id", 0, kMaxNumber, 0), [&](const sim::FifoSpec&) {
                           std::optional<Value> gm = lowering.optional_operand("gm_slot_tensor", {Kind::TensorView});
                           const std::optional<Value> buffer =
                               lowering.optional_operand("gm_slot_buffer", {Kind::Pointer});
                           if (gm && buffer) lowering.fail("gm_slot_buffer and gm_slot_tensor exclude each other");
                           // Like ptoas, A5 drops a GM buffer and keeps the ring on chip.
                           if (!gm && lowering.arch() == isa::Arch::A3) gm = buffer;
                           return Places{gm, lowering.optional_operand("ub", {Kind::Integer}),
                                         lowering.optional_operand("l1", {Kind::Integer})};
                         }));
}

void open_as_value(Lowering& lowering) {
  lowering.result_type({Kind::Fifo});
  // Without flag_base, ptoas numbers the FIFOs itself.
  const int64_t id = lowering.integer_attribute("flag_base", 0, sim::kCrossCoreIds - 1,
                                                sim::kCrossCoreIds + lowering.traits().fifos_opened++);
  const Value fifo = open(lowering, id, [&](const sim::FifoSpec& spec) {
    const std::optional<Value> first = lowering.optional_operand("local", {Kind::Integer, Kind::Index});
    const std::optional<Value> second = lowering.optional_operand("peer", {Kind::Integer, Kind::Index});
    if (second && !(spec.cube_to_vector && spec.vector_to_cube)) lowering.fail("a second address needs dir_mask = 3");
    return Places{lowering.optional_operand("gm", {Kind::Pointer, Kind::MemRef, Kind::TensorView}), first,
                  spec.cube_to_vector ? second : first};
  });
  lowering.define_result(fifo);
  if (lowering.op().attributes.contains("__pto.frontend_id"))
    lowering.define_hidden(fifo_name(lowering, "__pto.frontend_id"), fifo);
}

[[noreturn]] void fail(const FifoEnd& end, const std::string& cause) {
  throw sim::Error(sim::FindingKind::InvalidIr, end.site->location, fmt::format("{}: {}", end.site->op, cause));
}

void verify_pair(FifoEnd& producer, FifoEnd& consumer) {
  auto& sent = producer.spec.epilogue;
  auto& received = consumer.spec.epilogue;
  if (!sent || !received || producer.quantisation != consumer.quantisation || sent->layout != received->layout ||
      sent->relu != received->relu) {
    fail(producer,
         fmt::format("its acc_push_epilogue differs from the consumer's, at line {}", consumer.site->location.line));
  }
  if (!consumer.popped)
    fail(consumer, "a FIFO with acc_push_epilogue needs a tpop, whose tile gives the type to convert to");
  const isa::DType dtype = sent->dtype = received->dtype = consumer.popped->dtype;
  if (!consumer.quantisation->to.contains(dtype) ||
      (consumer.quantisation == kQuantisations.data() && producer.pushed.value_or(dtype) != dtype)) {
    fail(consumer, fmt::format("quant = {} does not turn {} into the popped tile's {}", consumer.quantisation->name,
                               producer.pushed ? name_of(*producer.pushed) : "an accumulator", name_of(dtype)));
  }
  if (consumer.popped->layout() != received->layout)
    fail(consumer, "the popped tile does not have the layout of its acc_push_epilogue");
  if (consumer.popped->size_bytes() > std::min(producer.spec.slot_bytes, consumer.spec.slot_bytes)) {
    fail(consumer, fmt::format("slot_size must be at least {} on both ends", consumer.popped->size_bytes()));
  }
}

}  // namespace

std::string fifo_name(Lowering& lowering, std::string_view attribute) {
  return fmt::format("the pipe with id {}", lowering.integer_attribute(attribute, 0, kMaxNumber, 0));
}

void require_core(Lowering& lowering, CoreKind kind) {
  if (lowering.core_kind() != kind)
    lowering.fail(fmt::format("it must be inside a {} function or section", name_of(kind)));
}

void verify_fifo_pairs(FileContext& context) {
  for (const auto& producer : context.fifo_ends) {
    if (producer->core != CoreKind::Cube) continue;
    bool is_paired = false;
    for (const auto& consumer : context.fifo_ends) {
      if (consumer->core != CoreKind::Vector || consumer->spec.id != producer->spec.id) continue;
      is_paired = true;
      if (producer->quantisation != nullptr || (consumer->quantisation != nullptr && producer->reservation != nullptr))
        verify_pair(*producer, *consumer);
    }
    if (producer->quantisation != nullptr && !is_paired)
      fail(*producer, "no aiv_initialize_pipe opens the other end, with the same consumer buffer");
  }
}

std::vector<OpForm> fifo_open_forms() {
  constexpr std::string_view kOpen =
      "{} ( (? gm_slot_buffer = %gm_slot_buffer : !gm_slot_buffer (? , ?) ?) "
      "(? gm_slot_tensor = %gm_slot_tensor : !gm_slot_tensor (? , ?) ?) "
      "(? c2v_consumer_buf = %ub : !ub (? , ?) ?) (? v2c_consumer_buf = %l1 : !l1 ?) ) {}";
  // clang-format off
  return {
      {"pto.reserve_buffer", "names the on-chip slots of a FIFO", "{} {} -> !", reserve_buffer},
      {"pto.import_reserved_buffer", "the address that another function reserved", "{} {} -> !", import_reserved_buffer},
      {"pto.aic_initialize_pipe", "opens the cube core's end of a FIFO", kOpen, open_by_id<CoreKind::Cube>},
      {"pto.aiv_initialize_pipe", "opens a vector core's end of a FIFO", kOpen, open_by_id<CoreKind::Vector>},
      {"pto.initialize_l2g2l_pipe", "opens a FIFO that passes through GM",
       "{} ( %gm : !gm (? , %local : !local ?) (? , %peer : !peer ?) ) {} -> !", open_as_value},
      {"pto.initialize_l2l_pipe", "opens a FIFO that stays on chip",
       "{} ( %local : !local (? , %peer : !peer ?) ) {} -> !", open_as_value, {isa::Arch::A5}},
  };
  // clang-format on
}

}  // namespace ptosim::ir
