// The copies between GM and UB or L1, and the structured copies between on-chip memories, which all move bursts.
#include "frontends/ir/moves/builtin.hpp"
#include "frontends/ir/moves/forms.hpp"

namespace ptosim::ir::moves {
namespace {

using isa::MoveRegister;

constexpr int kLoopCountBits = 21;
constexpr int kGmStrideBits = 40;
constexpr int kChipStrideBits = 21;

/// The operands of one loop(...) clause: its trips, and the bytes by which src and dst advance.
struct LoopClause {
  Input count, src_stride, dst_stride;
};

/// Returns the op's loops, innermost first.
std::vector<LoopClause> loop_clauses(Lowering& lowering) {
  const std::vector<Value> counts = lowering.operands("loop_count");
  const std::vector<Value> src_strides = lowering.operands("loop_src_stride");
  const std::vector<Value> dst_strides = lowering.operands("loop_dst_stride");
  if (counts.size() != src_strides.size() || counts.size() != dst_strides.size())
    lowering.fail("each loop needs a count and two strides");
  if (std::ssize(counts) > lowering.context().program.limits.nesting) lowering.fail("it has too many loops");
  std::vector<LoopClause> loops;
  loops.reserve(counts.size());
  for (std::size_t i = 0; i < counts.size(); ++i) {
    loops.push_back({{lowering, "loop_count", counts[i]},
                     {lowering, "loop_src_stride", src_strides[i]},
                     {lowering, "loop_dst_stride", dst_strides[i]}});
  }
  return loops;
}

/// Calls `copy(dst, src)` for each trip of loops that the scalar unit runs.
template <typename Copy>
void for_each_trip(Frame& frame, std::span<const LoopClause> loops, int64_t dst, int64_t src, const Copy& copy) {
  if (loops.empty()) return static_cast<void>(copy(dst, src));
  if (std::ranges::any_of(loops, [&](const LoopClause& loop) { return loop.count(frame) <= 0; })) return;
  const LoopClause& outer = loops.back();
  for (int64_t trip = outer.count(frame); trip > 0; --trip) {
    for_each_trip(frame, loops.first(loops.size() - 1), dst, src, copy);
    dst = wrapping_sum(dst, outer.dst_stride(frame));
    src = wrapping_sum(src, outer.src_stride(frame));
  }
}

/// The loops of one of A5's copies from or to GM. The first two go into registers, and the scalar unit runs the rest.
class DmaLoops {
 public:
  DmaLoops(Lowering& lowering, MoveRegister sizes)
      : loops_(loop_clauses(lowering)), stores_(sizes == MoveRegister::LoopSizeUbToOut) {
    for (std::size_t i = 0; !loops_.empty() && i < 3; ++i)
      setters_.push_back(setter(lowering, name_of(static_cast<MoveRegister>(index_of(sizes) + i))));
  }

  template <typename Copy>
  void run(Frame& frame, int64_t dst, int64_t src, const Copy& copy) const {
    if (loops_.empty()) return static_cast<void>(copy(dst, src));
    // ptoas makes the first of two clauses loop 2.
    const std::size_t in_registers = std::min<std::size_t>(loops_.size(), 2);
    std::array<int64_t, 2> counts{1, 1};
    for (std::size_t i = 0; i < in_registers; ++i) {
      const LoopClause& loop = loops_[in_registers - 1 - i];
      const int64_t from = loop.src_stride(frame);
      const int64_t to = loop.dst_stride(frame);
      counts[i] = loop.count(frame);
      check_field(frame, "the count of a loop", counts[i], kLoopCountBits);
      if (counts[i] > 1) {
        check_field(frame, "a loop's stride in GM", stores_ ? to : from, kGmStrideBits);
        check_field(frame, "a loop's stride on the chip", stores_ ? from : to, kChipStrideBits);
      }
      setters_[i + 1](frame, {pack({{stores_ ? to : from, 0}, {stores_ ? from : to, kGmStrideBits}})});
    }
    setters_[0](frame, {pack({{counts[0], 0}, {counts[1], kLoopCountBits}})});
    for_each_trip(frame, std::span(loops_).subspan(in_registers), dst, src, copy);
    setters_[0](frame, {pack({{1, 0}, {1, kLoopCountBits}})});
  }

 private:
  std::vector<LoopClause> loops_;
  std::vector<Builtin> setters_;  // Of the sizes, and of the strides of loop 1 and loop 2.
  bool stores_;
};

auto burst_inputs(Lowering& lowering) {
  return Inputs(lowering, any("dst"), any("src"), "n_burst", "len_burst", "src_stride", "dst_stride");
}

/// Lowers a copy between GM and UB for A2/A3, where ptoas makes an instruction of the whole blocks of each burst. Of a
/// raw op it keeps only the first burst.
void copy_on_a3(Lowering& lowering, std::string_view name) {
  if (has_operand(lowering, "pad_value") || lowering.op().attributes.contains("has_pad"))
    lowering.emit([](Frame&) { throw isa::lacks("its padding on a3"); });
  std::vector<LoopClause> loops = loop_clauses(lowering);
  const LoopClause bursts{{lowering, "n_burst"}, {lowering, "src_stride"}, {lowering, "dst_stride"}};
  if (lowering.site().op.starts_with("mte_")) loops.insert(loops.begin(), bursts);
  lowering.emit([loops, inputs = Inputs(lowering, any("dst"), any("src"), "len_burst"),
                 copy = Builtin(lowering, name, 7, {"dst", "src"})](Frame& frame) {
    const auto [dst, src, bytes] = inputs(frame);
    for_each_trip(frame, loops, dst, src, [&, blocks = bytes / isa::kBlockBytes](int64_t to, int64_t from) {
      copy(frame, {to, from, 0, 1, blocks});
    });
  });
}

/// Lowers a load from GM, which may be raw or structured.
void load_from_gm(Lowering& lowering, std::string_view name, MoveRegister sizes) {
  const bool pads = has_operand(lowering, "pad_value");
  const bool has_counts = has_operand(lowering, "left_padding");
  if (has_counts != has_operand(lowering, "right_padding") || (has_counts && !pads && !has_operand(lowering, "sid")))
    lowering.fail("pad needs a value, and either both counts or none");
  if (pads) {
    lowering.emit([value = pad_value(lowering, "pad_value"), set = setter(lowering, "set_mov_pad_val")](Frame& frame) {
      set(frame, {value(frame)});
    });
  }
  const Inputs options(
      lowering, Demand("sid").or_else(0), Demand("left_padding").or_else(0), Demand("right_padding").or_else(0),
      Demand("data_select", Demand::Kind::Flag).or_else(pads ? 1 : 0), Demand("l2_cache_ctl").or_else(0));
  lowering.emit([inputs = burst_inputs(lowering), options, loops = DmaLoops(lowering, sizes),
                 copy = Builtin(lowering, name, 11, {"dst", "src"})](Frame& frame) {
    const auto [dst, src, count, bytes, src_stride, dst_stride] = inputs(frame);
    const auto [sid, left, right, selects, cache] = options(frame);
    std::array<int64_t, 11> words{0, 0, sid, count, bytes, left, right, selects, cache, src_stride, dst_stride};
    loops.run(frame, dst, src, [&](int64_t to, int64_t from) {
      words[0] = to;
      words[1] = from;
      copy(frame, words);
    });
  });
}

void load_into_ub(Lowering& lowering) {
  require_equal_widths(lowering);
  lowering.optional_attribute("has_pad");
  if (lowering.arch() == isa::Arch::A3) return copy_on_a3(lowering, "copy_gm_to_ubuf");
  load_from_gm(lowering, "copy_gm_to_ubuf_align_v2", MoveRegister::LoopSizeOutToUb);
}

void load_into_l1(Lowering& lowering) {
  require_equal_widths(lowering);
  load_from_gm(lowering, "copy_gm_to_cbuf_align_v2", MoveRegister::LoopSizeOutToL1);
}

void store_from_ub(Lowering& lowering) {
  require_equal_widths(lowering);
  const Inputs options(lowering, Demand("sid").or_else(0), Demand("l2_cache_ctl").or_else(0).within(0, 15));
  if (lowering.arch() == isa::Arch::A3) return copy_on_a3(lowering, "copy_ubuf_to_gm");
  lowering.emit([inputs = burst_inputs(lowering), options, loops = DmaLoops(lowering, MoveRegister::LoopSizeUbToOut),
                 copy = Builtin(lowering, "copy_ubuf_to_gm_align_v2", 8, {"dst", "src"})](Frame& frame) {
    const auto [dst, src, count, bytes, src_stride, dst_stride] = inputs(frame);
    const auto [sid, cache] = options(frame);
    std::array<int64_t, 8> words{0, 0, sid, count, bytes, cache, dst_stride, src_stride};
    loops.run(frame, dst, src, [&](int64_t to, int64_t from) {
      words[0] = to;
      words[1] = from;
      copy(frame, words);
    });
  });
}

/// Lowers a copy whose length and gaps count blocks.
void copy_blocks(Lowering& lowering, std::string_view name) {
  lowering.emit([inputs = burst_inputs(lowering), sid = Input(lowering, Demand("sid").or_else(0)),
                 loops = loop_clauses(lowering), copy = Builtin(lowering, name, 7, {"dst", "src"})](Frame& frame) {
    const auto [dst, src, count, blocks, src_gap, dst_gap] = inputs(frame);
    std::array<int64_t, 7> words{0, 0, sid(frame), count, blocks, src_gap, dst_gap};
    for_each_trip(frame, loops, dst, src, [&](int64_t to, int64_t from) {
      words[0] = to;
      words[1] = from;
      copy(frame, words);
    });
  });
}

void copy_inside_ub(Lowering& lowering) {
  if (lowering.arch() == isa::Arch::A3) return copy_blocks(lowering, "copy_ubuf_to_ubuf");
  // A5's instruction has no sid, so that is only verified.
  [[maybe_unused]] const Input sid(lowering, Demand("sid").or_else(0));
  lowering.emit([inputs = burst_inputs(lowering), copy = Builtin(lowering, "copy_ubuf_to_ubuf", 6, {"dst", "src"})](
                    Frame& frame) { copy(frame, inputs(frame)); });
}

void copy_ub_to_l1(Lowering& lowering) { copy_blocks(lowering, "copy_ubuf_to_cbuf"); }

void copy_l1_to_ub(Lowering& lowering) {
  require_equal_widths(lowering);
  copy_blocks(lowering, "copy_cbuf_to_ubuf");
}

}  // namespace

std::vector<OpForm> burst_forms() {
  using enum isa::Pipe;
  using isa::kEveryArch;
  static const std::string bursts = "%len_burst nburst ( %n_burst , %src_stride , %dst_stride ) ";
  static const std::string start = "%src (? , ?) %dst (? , ?) ";
  static const std::string loops = "(* loop|loop1|loop2 ( %loop_count , %loop_src_stride , %loop_dst_stride ) *) ";
  static const std::string plain = start + bursts + "{} : !%";
  static const std::string looped = start + bursts + loops + "{} : !%";
  static const std::string load = start + "%l2_cache_ctl (? , ?) " + bursts + loops +
                                  "(? pad ( %pad_value (? , %left_padding , %right_padding ?) ) ?) {} : !%";
  static const std::string store = start + bursts + "(? l2_cache_ctl ( %l2_cache_ctl ) ?) " + loops + "{} : !%";
  constexpr std::string_view kGaps = "%src , %dst , %sid , %n_burst , %len_burst , %src_stride , %dst_stride {} : !%";
  constexpr std::string_view kCountFirst = "src dst n_burst len_burst src_stride dst_stride";
  constexpr std::string_view kLooped =
      "src dst len_burst n_burst src_stride dst_stride loop_count* loop_src_stride* loop_dst_stride*";
  return {
      {"pto.mte_gm_ub",
       "copies bursts of bytes from GM to UB, in any number of loops, and can pad them",
       load,
       load_into_ub,
       kEveryArch,
       {MTE2},
       "src dst l2_cache_ctl len_burst n_burst src_stride dst_stride loop_count* loop_src_stride* loop_dst_stride* "
       "pad_value* left_padding* right_padding*"},
      {"pto.mte_ub_gm",
       "copies bursts of bytes from UB to GM, in any number of loops",
       store,
       store_from_ub,
       kEveryArch,
       {MTE3},
       "src dst len_burst n_burst src_stride dst_stride l2_cache_ctl* loop_count* loop_src_stride* loop_dst_stride*"},
      {"pto.mte_gm_l1",
       "copies bursts of bytes from GM to L1, in any number of loops",
       looped,
       load_into_l1,
       kOnlyA5,
       {MTE2},
       kLooped},
      {"pto.mte_l1_ub",
       "copies bursts of blocks from L1 to the UB of vector core 0, in any number of loops",
       looped,
       copy_l1_to_ub,
       kOnlyA5,
       {MTE1},
       kLooped},
      {"pto.mte_ub_ub", "copies bursts of blocks inside UB", plain, copy_inside_ub, kEveryArch, {V}, kCountFirst},
      {"pto.mte_ub_l1",
       "copies bursts of blocks from UB to the cube core's L1",
       plain,
       copy_ub_to_l1,
       kOnlyA5,
       {MTE3},
       kCountFirst},
      {"pto.copy_ubuf_to_ubuf", "mte_ub_ub by its fields", kGaps, copy_inside_ub, kEveryArch, {V}},
      {"pto.copy_ubuf_to_cbuf", "mte_ub_l1 by its fields", kGaps, copy_ub_to_l1, kOnlyA5, {MTE3}},
      {"pto.copy_cbuf_to_ubuf",
       "mte_l1_ub by its fields, of which sid names the vector core",
       kGaps,
       copy_l1_to_ub,
       kOnlyA5,
       {MTE1}},
      {"pto.copy_gm_to_ubuf",
       "mte_gm_ub by its fields, with the loops and the padding in registers",
       "%src , %dst , %sid , %n_burst , %len_burst , %left_padding , %right_padding , %data_select , %l2_cache_ctl , "
       "%src_stride , %dst_stride {} : !%",
       load_into_ub,
       kEveryArch,
       {MTE2}},
      {"pto.copy_ubuf_to_gm",
       "mte_ub_gm by its fields, with the loops in registers",
       "%src , %dst , %sid , %n_burst , %len_burst , %l2_cache_ctl , %dst_stride , %src_stride {} : !%",
       store_from_ub,
       kEveryArch,
       {MTE3}},
      {"pto.copy_gm_to_cbuf",
       "mte_gm_l1 by its fields, with the loops in registers",
       "%src , %dst , %n_burst , %len_burst , %src_stride , %dst_stride {} : !%",
       load_into_l1,
       kOnlyA5,
       {MTE2}},
  };
}

}  // namespace ptosim::ir::moves
