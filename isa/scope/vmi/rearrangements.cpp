// The VMI ops that fill a vector, and those that move lanes without changing them.
#include <algorithm>

#include "isa/scope/vmi/families.hpp"

namespace ptosim::isa::scope::vmi::rearrangements {
namespace {

constexpr std::size_t kGroups = 1;  // A position in Form::modes.

// ---- Moves by a table. Form::table has an entry for each lane of each result, in a row.

constexpr int32_t kPadding = -1;  // The entry of a lane that holds nothing.
constexpr int32_t entry_for(int32_t source, int32_t lane) { return source * kMaxLanes + lane; }

template <typename Lane>
void move_lanes(const Call& call) {
  const int32_t* entry = call.form.table.data();
  Lane garbage{};
  std::memset(&garbage, std::to_integer<int>(call.unit.garbage), sizeof(Lane));
  for (std::size_t result = 0; result < call.form.results.size(); ++result) {
    for (int32_t i = 0; i < call.form.results[result].lanes; ++i, ++entry) {
      set_lane(call.results[result], i,
               *entry == kPadding ? garbage : lane_at<Lane>(call.sources[*entry / kMaxLanes], *entry % kMaxLanes));
    }
  }
}

void move_bits(const Call& call) {
  const int32_t* entry = call.form.table.data();
  const int64_t stride = call.form.sources.front().stride();
  for (std::size_t result = 0; result < call.form.results.size(); ++result) {
    const Type& type = call.form.results[result];
    fill_mask(call.results[result], type, 0, 0);
    for (int64_t i = 0; i < type.lanes; ++i, ++entry) {
      if (*entry != kPadding && bit_at(call.sources[*entry / kMaxLanes], *entry % kMaxLanes * stride))
        set_bit(call.results[result], i * type.stride());
    }
  }
}

/// Makes a form move lanes. `entry_of(i)` says where lane i comes from, counting through the results in a row.
template <typename EntryOf>
void moves(Form& form, EntryOf entry_of) {
  const Type& type = form.results.front();
  for (int32_t i = 0; i < type.lanes * std::ssize(form.results); ++i) form.table.push_back(entry_of(i));
  form.compute =
      type.kind == Type::Kind::Mask
          ? move_bits
          : with_bits_type(type.element_bytes(), []<typename Lane>(Lane) -> Compute { return move_lanes<Lane>; });
}

void shuffles(Binding& binding) {
  const Value& source = binding["source"];
  const std::vector<int64_t>& indices = binding.signature.list;
  require_elements_of(binding.result(), source);
  require_lanes(binding.result(), std::ssize(indices));
  require_assigned_like(binding.result(), source);
  for (const int64_t lane : indices) {
    if (lane < 0 || lane >= source.lanes) throw invalid("the index {} is outside {}", lane, source.spelling());
  }
  moves(binding.form, [&](int32_t i) { return static_cast<int32_t>(indices[i]); });
  binding.form.repeats = physical_parts(binding.result());
}

// ---- Channels

void same_but_for_layouts(const Binding& binding) {
  for (const Value* other : binding.all(Type::Kind::Vector)) {
    require_lanes(*other, binding.data().lanes);
    require_elements_of(*other, binding.data());
    require_assigned_like(*other, binding.data());
  }
}

/// The sources take turns, lane by lane, to fill the results in a row.
void merges_channels(Binding& binding) {
  const auto channels = static_cast<int32_t>(binding.form.sources.size());
  moves(binding.form, [&](int32_t i) { return entry_for(i % channels, i / channels); });
}

/// The lanes of the sources in a row are dealt to the results in turn.
void splits_channels(Binding& binding) {
  const auto channels = static_cast<int32_t>(binding.form.results.size());
  const int32_t lanes = binding.result().lanes;
  const int32_t source_lanes = binding.data().lanes;
  moves(binding.form, [&](int32_t i) {
    const int32_t from = i % lanes * channels + i / lanes;
    return entry_for(from / source_lanes, from % source_lanes);
  });
}

template <void (*Moves)(Binding&), Flow Need>
void pairs_up(Binding& binding) {
  binding.take_operands({"lhs", "rhs"});
  Moves(binding);
  binding.form.flow = Need;
}

void channels_fit(const Value& whole, const std::vector<Value>& channels) {
  if (channels.size() < 2) throw invalid("it needs at least two channels");
  for (const Value& channel : channels) {
    require_lanes(channel, channels.front().lanes);
    require_elements_of(channel, whole);
    require_assigned_like(channel, whole);
    require_contiguous(channel);
  }
  const auto count = static_cast<int32_t>(channels.size());
  require_lanes(whole, int64_t{count} * channels.front().lanes);
  if ((count == 2 || count == 4) && whole.layout != LaneLayout{LaneLayout::Kind::Deinterleaved, count})
    require_contiguous(whole);
}

void results_are_channels(const Binding& binding) { channels_fit(binding["source"], binding.signature.results); }
void operands_are_channels(const Binding& binding) { channels_fit(binding.result(), binding.signature.operands); }

// ---- Layouts

/// Checks that some registers are the parts of a logical value, and returns the place of each of its lanes in them.
std::vector<LaneLayout::Place> places_in(const std::vector<Value>& parts, const Value& whole) {
  if (!whole.layout) throw invalid("{} is {}; expected a layout", whole.name, whole.spelling());
  LaneLayout layout = *whole.layout;
  Type expected = Type::vector(whole.dtype);
  if (whole.is_mask()) {
    // The lanes of a mask lie further apart in a mask register for wider elements.
    const int32_t bytes = whole.granularity * std::exchange(layout.lane_stride, 1);
    require(bytes == 1 || bytes == 2 || bytes == 4, whole, "lanes that are 8, 16 or 32 bits apart");
    expected = Type::mask(bytes);
  }
  std::vector<LaneLayout::Place> places = layout.places(whole.lanes, expected.lanes);
  const int32_t count = std::ranges::max(places, {}, &LaneLayout::Place::part).part + 1;
  if (count != std::ssize(parts))
    throw invalid("{} has {} parts, and {} are given", whole.spelling(), count, parts.size());
  for (const Value& part : parts) {
    if (whole.is_vector() && part.kind == Type::Kind::Vector) require_elements_of(part, whole);
    require(part == expected, part, expected.to_string());
  }
  return places;
}

void packs(Binding& binding) {
  const std::vector<LaneLayout::Place> places = places_in(binding.signature.operands, binding.result());
  moves(binding.form, [&](int32_t i) { return entry_for(places[i].part, places[i].lane); });
}

void unpacks(Binding& binding) {
  const std::vector<LaneLayout::Place> places = places_in(binding.signature.results, binding["source"]);
  moves(binding.form, [](int32_t /*lane*/) { return kPadding; });
  for (int32_t i = 0; const LaneLayout::Place& place : places)
    binding.form.table[place.part * binding.result().lanes + place.lane] = i++;
}

void copy_value(const Call& call) {
  std::memcpy(call.results[0], call.sources[0], int64_t{call.form.results.front().registers()} * kRegisterBytes);
}

/// A change of layout or of granularity moves lanes between registers, and leaves their logical order as it is.
void keeps_lanes(Binding& binding) {
  const Value& source = binding["source"];
  require_lanes(binding.result(), source.lanes);
  require_assigned_like(binding.result(), source);
  binding.form.compute = copy_value;
  binding.form.flow = Flow::Lanewise;
  if (source.layout == binding.result().layout && source.granularity == binding.result().granularity)
    binding.form.cost = Cost::Free;
}

void changes_only_layout(const Binding& binding) {
  const Value& source = binding["source"];
  require(source.layout.has_value(), source, "a layout");
  require_elements_of(binding.result(), source);
  require(binding.result().granularity == source.granularity, binding.result(), "the granularity of source");
}

void has_granularities(const Binding& binding) {
  for (const Value* each : binding.all(Type::Kind::Mask)) require(each->granularity != 0, *each, "b8, b16 or b32");
}

void reinterprets(Binding& binding) {
  const Value& source = binding["source"];
  const Value& result = binding.result();
  require(result.bytes() == source.bytes(), result, fmt::format("{} bytes, as in source", source.bytes()));
  require_layout_of(result, source);
  binding.form.compute = copy_value;
  binding.form.flow = result.lanes == source.lanes       ? Flow::Lanewise
                      : result.lanes > source.lanes      ? Flow::Spreads
                      : 2 * result.lanes == source.lanes ? Flow::Packs
                                                         : Flow::Active;
}

// ---- Broadcasts, ramps and constants

void repeat_slots(const Call& call) {
  const Type& type = call.form.results.front();
  const int32_t size = type.element_bytes();
  const int32_t lanes = type.lanes / call.form.sources.front().lanes;
  for (int64_t group = 0; group * lanes < type.lanes; ++group)
    repeat_lane(call.results[0] + group * lanes * size, lanes, call.sources[0] + group * size, size);
}

void broadcasts(Binding& binding) {
  const Value& source = binding.signature.operands.front();
  require_elements_of(source, binding.result());
  if (binding.has("group") || binding.has("num_groups")) {
    require(source.is_vector(), source, "a vector with a lane for each group");
    require_group_slots(source, binding.groups());
    require_dense_groups(binding.result(), binding.groups());
  }
  if (!source.is_vector()) return binding.compute_alike();
  require_lanes(source, binding.groups());
  binding.form.compute = repeat_slots;
  binding.form.repeats = physical_parts(binding.result());
  if (source.lanes > 1) binding.form.cost = Cost::Permute;
}

void count_in_groups(const Call& call) {
  count_lanes(call);
  const int64_t bytes = call.form.results.front().bytes() / call.form.modes[kGroups];
  for (int64_t group = 1; group < call.form.modes[kGroups]; ++group)
    std::memcpy(call.results[0] + group * bytes, call.results[0], bytes);
}

void counts(Binding& binding) {
  const Value& base = binding["base"];
  const Value& result = binding.result();
  if (!base.is_signless || !same_storage(base.dtype, result.dtype)) require_elements_of(base, result);
  require_groups_divide(result, binding.groups());
  const int32_t group_bytes = result.bytes() / binding.groups();
  require(binding.groups() == 1 || group_bytes % kRegisterBytes == 0 || kRegisterBytes % group_bytes == 0, result,
          "groups that divide a register, or are a multiple of one");
  binding.compute_alike(binding.word("order"));
  binding.form.modes[kGroups] = binding.groups();
  binding.form.compute = count_in_groups;
}

void has_several_contiguous_groups(const Binding& binding) {
  if (binding.groups() == 1) throw invalid("group must be more than 1");
  require_contiguous(binding.result());
}

void has_listed_values(Binding& binding) {
  for (const int64_t bits : binding.signature.list) binding.form.table.push_back(static_cast<int32_t>(bits));
  binding.form.compute = with_bits_type(binding.result().element_bytes(), []<typename Lane>(Lane) -> Compute {
    return [](const Call& call) {
      for (int64_t i = 0; const int32_t bits : call.form.table) set_lane(call.results[0], i++, static_cast<Lane>(bits));
    };
  });
}

// ---- Moves that depend on data

void select_by_index(const Call& call) {
  const auto lanes = static_cast<uint32_t>(call.form.sources.front().lanes);
  with_bits_type(call.form.lead().element_bytes(), [&]<typename Lane>(Lane) {
    for (int64_t i = 0; i < call.form.lead().lanes; ++i) {
      const auto from = static_cast<int64_t>(lane_at<Lane>(call.sources[1], i) % lanes);
      set_lane(call.results[0], i, lane_at<Lane>(call.sources[0], from));
    }
  });
}

void selects_by_index(Binding& binding) {
  const Value& source = binding["source"];
  const Value& indices = binding["index"];
  require_elements_of(binding.result(), source);
  require_lanes(indices, binding.result().lanes);
  require(
      kSmallIntegers.contains(indices.dtype) && !indices.is_pair && indices.element_bytes() == source.element_bytes(),
      indices, "integers of the size of the lanes of source");
  require_assigned_like(binding.result(), source);
  if (indices.layout) require_assigned_like(indices, source);
  binding.form.compute = select_by_index;
}

void gives_signless(const Binding& binding) {
  require(binding.result().is_signless, binding.result(), "signless integers");
}

Row moving(Row row) {
  if (row.results.empty()) row.results = {vec("result")};
  if (row.operands.empty() && row.settings.empty()) row.operands = {vec("source")};
  row.traits = {Trait::KeepsValues};
  return row;
}

Row interleaving(Row row) {
  row.results = {vec("low"), vec("high")};
  row.operands = {vec("lhs"), vec("rhs"), mask()};
  row.settings = {pmode()};
  row.rules = {same_but_for_layouts, mask_fits};
  row.cost = Cost::Permute;
  row.is_covered = true;
  return moving(std::move(row));
}

Row ramp(Row row) {
  row.operands = {{"base", Shape::Scalar}};
  row.settings.push_back({"order", Setting::Kind::Word, {"ASC", "DESC"}});
  row.dtypes = kSmallIntegers | kHalfAndSingle;
  row.like = "vci";
  row.bind = counts;
  return moving(std::move(row));
}

}  // namespace

std::vector<Row> rows() {
  constexpr Parameter kSplat{"value", Shape::VectorOrScalar};
  constexpr Parameter kParts = Parameter{"parts", Shape::Part}.many();
  // clang-format off
  return {
      moving({.name = "vbrc", .summary = "a scalar in every lane, or each lane of a vector in every lane of its group",
              .operands = {kSplat}, .settings = {number("group")}, .like = "vbr", .bind = broadcasts,
              .is_covered = true}),
      ramp({.name = "vci", .summary = "base plus or minus the number of each lane in its group",
            .settings = {number("group")}, .is_covered = true}),
      moving({.name = "vinterpret_cast", .summary = "the same bits as another type", .bind = reinterprets,
              .cost = Cost::Free, .is_covered = true}),
      moving({.name = "vselr", .summary = "the lanes of source that index names",
              .operands = {vec("source"), vec("index")}, .bind = selects_by_index, .cost = Cost::Permute,
              .note = "Upstream leaves an index past the last lane open, and here it wraps around."}),
      interleaving({.name = "vintlv", .summary = "the lanes of lhs and rhs in turn, as a low and a high half",
                    .bind = pairs_up<merges_channels, Flow::Spreads>,
                    .note = "As in ptoas, its mask changes nothing."}),
      interleaving({.name = "vdintlv", .summary = "the even lanes, and the odd lanes, of lhs and rhs in a row",
                    .bind = pairs_up<splits_channels, Flow::Packs>,
                    .note = "As in ptoas, its mask changes nothing. It undoes vintlv, as upstream's golden has it; the "
                            "formula in upstream's manual does not."}),

      moving({.name = "broadcast", .summary = "a scalar, or the only lane of a vector, in every lane",
              .operands = {kSplat}, .like = "vbr", .bind = broadcasts}),
      moving({.name = "group_broadcast", .summary = "each lane of source in every lane of its group",
              .operands = {vec("source")}, .settings = {num_groups()}, .bind = broadcasts, .is_covered = true}),
      ramp({.name = "iota", .summary = "base plus or minus the number of each lane"}),
      ramp({.name = "group_iota", .summary = "base plus or minus the number of each lane in its group",
            .settings = {number("group").required()}, .rules = {has_several_contiguous_groups}}),
      moving({.name = "constant", .summary = "a vector with the lanes that its value lists",
              .settings = {{"value", Setting::Kind::Dense, {}, true}}, .bind = has_listed_values}),
      moving({.name = "bitcast", .summary = "the same bits as another type", .bind = reinterprets, .cost = Cost::Free}),
      moving({.name = "shuffle", .summary = "the lanes of source that a constant list names",
              .operands = {vec("source")}, .settings = {{"indices", Setting::Kind::Indices, {}, true}},
              .bind = shuffles, .cost = Cost::Permute}),
      moving({.name = "channel_split", .summary = "the lanes of source, dealt to the results in turn",
              .results = {vec("results").many()}, .rules = {results_are_channels}, .bind = splits_channels,
              .cost = Cost::Permute}),
      moving({.name = "channel_merge", .summary = "a lane of each input in turn", .operands = {vec("inputs").many()},
              .rules = {operands_are_channels}, .bind = merges_channels, .cost = Cost::Permute}),
      moving({.name = "compress", .summary = "the active lanes of source in a row, and then zeros",
              .operands = {vec("source"), mask()}, .rules = {same_vectors, mask_fits}, .like = "vsqz"}),
      moving({.name = "active_prefix_index", .summary = "the number of active lanes before each lane",
              .operands = {mask()}, .rules = {gives_signless, mask_fits}, .like = "vusqz"}),
      moving({.name = "ensure_layout", .summary = "the same vector in another layout", .rules = {changes_only_layout},
              .bind = keeps_lanes, .cost = Cost::Permute}),
      moving({.name = "ensure_mask_layout", .summary = "the same mask in another layout", .results = {mask("result")},
              .operands = {mask("source")}, .rules = {changes_only_layout}, .bind = keeps_lanes,
              .cost = Cost::Predicate}),
      moving({.name = "ensure_mask_granularity", .summary = "the same mask for elements of another size",
              .results = {mask("result")}, .operands = {mask("source")}, .rules = {has_granularities},
              .bind = keeps_lanes, .cost = Cost::Predicate}),
      moving({.name = "pack", .summary = "the logical value that some registers hold, by its layout",
              .results = {{"result", Shape::VectorOrMask}}, .operands = {kParts}, .bind = packs, .cost = Cost::Free}),
      moving({.name = "unpack", .summary = "the registers that hold a logical value, by its layout",
              .results = {kParts}, .operands = {{"source", Shape::VectorOrMask}}, .bind = unpacks, .cost = Cost::Free,
              .note = "The lanes that hold no part of a vector are garbage, and those of a mask are inactive."}),
  };
  // clang-format on
}

}  // namespace ptosim::isa::scope::vmi::rearrangements
