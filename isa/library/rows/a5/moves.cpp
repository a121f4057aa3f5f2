// What A5's library makes of the moves between tiles, and of the matrix products.
#include "isa/library/rows/a5/loops.hpp"
#include "isa/library/rows/pitches.hpp"

namespace ptosim::isa::library::a5_moves {
namespace {

using enum Pipe;

constexpr std::size_t kRow = 2;
constexpr std::size_t kCol = 3;

constexpr Precondition kMovedRowsAreAligned{
    .kind = Fault::Kind::Misaligned,
    .text = "In C++ and inside UB, a column-major tile has one valid row, unless it is made from a row-major one.",
    .remedy = "reshape both tiles to row-major ones for the move"};
constexpr Precondition kFractalsOfValidRows{
    .text =
        "Fractals that are made in UB have src's valid rows and at least its valid columns. As ZN they are whole, and "
        "fill the rows of both tiles.",
    .remedy = "give both tiles one valid shape, and for ZN make all their columns valid"};
constexpr Precondition kCopiesWholeBlocks{
    .kind = Fault::Kind::Misaligned,
    .text = "A part of an NZ tile, or one that moves to L1, starts a block. Row-major rows move to L1 in whole blocks.",
    .remedy = "start the part at a multiple of 32 bytes, and make its valid columns one"};
constexpr Precondition kSentWithoutGaps{
    .text =
        "From UB to L1, the part has no gaps: it fills the rows of both tiles or, as NZ, the rows of dst's fractals.",
    .remedy = "use tinsert, or give dst the shape of the part"};
constexpr Precondition kPartStartsAFractal{
    .kind = Fault::Kind::Misaligned,
    .text = "Into L0 and out of it, the part starts at a whole fractal, and in UB at a whole block.",
    .remedy = "start the part at a multiple of 16 rows and of 32 bytes, and a part of an accumulator at 16 columns"};
constexpr Precondition kExtractsAsAsked{
    .text = "An accumulator is not extracted as f32 into fractals of 512 bytes, nor into UB with only a reluPreMode.",
    .remedy = "give dst fractals of 1024 bytes, or state an accToVecMode"};
constexpr Precondition kVectorOnlyInGemv{.text = "lhs is a tile of one row in a gemv, and in no other product.",
                                         .remedy = "use tgemv for a tile of one row, and tmatmul for any other"};
constexpr Precondition kScalesOfK{
    .text = "A tile of scales for over 16 rows or columns is compact, or its type has the groups of the product's K.",
    .remedy = "make the tile of scales compact"};
constexpr Precondition kGroupsInARegister{.text = "With axis1, a row has at most 256 valid exponents.",
                                          .remedy = "lay out the exponents in parts"};

bool is_placed(const Instruction& op) { return op.op->name != "tmov"; }
/// Returns the operand that is the part of the other, and whose valid region the move takes.
std::size_t part_of(const Instruction& op) { return op.op->name == "tinsert" ? kSrc : kDst; }
Rect position_of(const Instruction& op) {
  return is_placed(op) ? Rect{0, 0, op.integer(kRow), op.integer(kCol)} : Rect{};
}

// ---- Inside UB

int64_t pitch_of_fractals(const Expansion& e, int64_t rows) {
  return (round_up(rows, kFractalRows) + (e.op.tile(kDst).compact == Compact::RowPlusOne ? 1 : 0)) * kBlockBytes;
}

/// Turns rows into NZ fractals, a register's worth of columns at a time.
void make_fractals(Expansion& e, const Rect& region, const Area& src) {
  const int64_t block = 8 * kBlockBytes / src.bits;
  const int64_t pitch = pitch_of_fractals(e, region.rows);
  if (!e.is_in_full()) {
    e.registers(region, std::nullopt, {src});
    return e.registers({ceil_div(region.cols, block), region.rows * block}, e.area(kDst).with_pitch(pitch), {});
  }
  e.each_strip(region, 8 * block, [&](const Rect& strip) {
    for (int64_t row = 0; row < region.rows; ++row) {
      e.registers({1, strip.cols, row, strip.first_col}, std::nullopt, {src});
      e.registers({ceil_div(strip.cols, block), block, strip.first_col / block, row * block},
                  e.area(kDst).with_pitch(pitch), {});
    }
  });
}

void move_in_ub(Expansion& e) {
  const Tile& dst = e.op.tile(kDst);
  const Tile& src = e.op.tile(kSrc);
  const Rect common{std::min(dst.valid_rows, src.valid_rows), std::min(dst.valid_cols, src.valid_cols)};
  if (src.layout() == Layout::Nd && dst.layout() == Layout::Nz) {
    if (require_last_register(e, dst.valid_cols, src.valid_rows) &&
        e.require(kFractalsOfValidRows,
                  dst.valid_cols == 0 || (src.valid_rows <= dst.valid_rows && src.valid_cols >= dst.valid_cols),
                  "the library takes src's {} valid rows and dst's {} valid columns", src.valid_rows, dst.valid_cols))
      make_fractals(e, common, e.area(kSrc));
  } else if (src.layout() == Layout::Nd && dst.layout() == Layout::Zn) {
    e.require(kFractalsOfValidRows,
              common.empty() || (dst.valid_rows % dst.fractal_shape()[0] == 0 && src.valid_rows >= dst.valid_rows &&
                                 dst.valid_cols == src.cols && dst.valid_cols == dst.cols),
              "the library takes only whole fractals, and dst's {} valid columns for the pitch of both tiles",
              dst.valid_cols);
    // The stores are scattered, so any of them may come before any load.
    e.registers(common, e.area(kDst).with_pitch(common.cols * size_of(dst.dtype)), {});
    e.registers(common, std::nullopt, {e.area(kSrc)});
  } else if (src.order == Order::RowMajor) {
    if (src.boxing == Boxing::None) move_rows(e, common, kDst, kSrc);
  } else if (e.op.in_library() || src.boxing != Boxing::None) {
    // ptoas reshapes a column without fractals for the IR.
    e.require(
        kMovedRowsAreAligned, common.empty() || (common.rows == 1 && common.cols <= src.fractal_shape()[1]),
        "the library steps one element from row to row, so its second load and store are not aligned to 32 bytes");
  }
}

/// Along rows, the library first clears src up to a whole fractal of rows, and then gathers by indices in tmp.
void pack_exponents(Expansion& e) {
  constexpr std::size_t kTmp = 2;
  const bool along_rows = e.op.attributes[0] != 0;
  const Rect shape = e.valid(along_rows ? kDst : kSrc);
  const int64_t bytes = shape.rows * shape.cols;
  const int64_t padded = along_rows ? round_up(shape.rows, kFractalRows) * shape.cols : bytes;
  if (along_rows && bytes > 0) {
    e.require(kGroupsInARegister, shape.cols <= kRepeatBytes,
              "the library makes the indices of a row in one register, so a board gathers other bytes for the last {}",
              shape.cols - kRepeatBytes);
    e.registers({1, 2 * kBlockBytes + padded / kFractalRows}, e.area(kTmp), {});
    e.spill({1, padded - bytes, 0, bytes}, e.area(kSrc));
  }
  // Any result may need any byte of src, and all the indices.
  e.registers({1, padded}, e.area(kDst), {});
  e.registers({1, padded}, std::nullopt, {e.area(kSrc)});
  if (along_rows && bytes > 0) e.registers({1, 2 * kBlockBytes + padded / kFractalRows}, std::nullopt, {e.area(kTmp)});
}

/// Moves the valid region of one operand from or to its place in the other.
void move_part(Expansion& e) {
  const std::size_t part = part_of(e.op);
  const Tile& tile = e.op.tile(part);
  const Rect region{tile.valid_rows, tile.valid_cols};
  const Rect at = position_of(e.op);
  const int64_t block = elements_per_block(tile.dtype);
  const bool is_nz = tile.layout() == Layout::Nz;
  const auto place = [&](std::size_t i, int64_t col) {
    const Area area = e.area(i).with_bits(8 * size_of(tile.dtype));
    const int64_t row = i == part ? 0 : at.first_row;
    col += i == part ? 0 : at.first_col;
    return is_nz ? area.with_pitch(kBlockBytes).at(col / block * e.declared(i).rows + row, col % block)
                 : area.at(row, col);
  };
  const bool is_single = region.rows * region.cols == 1 && e.has_static_rows(part) && e.has_static_cols(part);
  if (is_single && (!is_nz || part == kDst)) {
    e.flag(V, S);
    e.scalar(region, place(kDst, 0), {place(kSrc, 0)});
    return e.flag(S, V);
  }
  if (is_nz) {
    if (region.empty() || !e.require(kCopiesWholeBlocks, at.first_col % block == 0,
                                     "the library copies blocks from column {}, which lies inside one", at.first_col))
      return;
    for (int64_t col = 0; col < region.cols; col += block)
      e.copy({region.rows, block}, place(kDst, col), place(kSrc, col));
    return;
  }
  const bool starts_a_block = at.first_col % block == 0;
  if (!require_row_steps(e, region, {kDst, kSrc})) return;
  if ((starts_a_block || part == kDst) && !require_last_register(e, region.rows, region.cols)) return;
  if (starts_a_block && e.has_static_cols(part) && region.cols % block == 0)
    return e.copy(region, place(kDst, 0), place(kSrc, 0));
  e.registers(region, place(kDst, 0), {place(kSrc, 0)});
}

void extract_fractals(Expansion& e) {
  const Rect region = e.valid(kDst);
  const Area src = e.area(kSrc).at(e.op.integer(kRow), e.op.integer(kCol));
  if (region.rows * region.cols != 1 && require_last_register(e, region.cols, region.rows) &&
      !is_packed(e.op.dtype(kDst))) {
    make_fractals(e, region, src);
    // From inside a block, the library copies whole blocks.
    const int64_t block = elements_per_block(e.op.dtype(kDst));
    const int64_t rest = e.op.integer(kCol) % block == 0 ? 0 : round_up(region.cols, block) - region.cols;
    const Area last = e.area(kDst).moved(region.cols / block * pitch_of_fractals(e, region.rows));
    e.spill({region.rows, rest, 0, region.cols % block}, last.with_pitch(kBlockBytes));
  }
}

// ---- From UB to L1

void send_to_l1(Expansion& e) {
  const Tile& dst = e.op.tile(kDst);
  const Tile& src = e.op.tile(kSrc);
  const bool inserts = part_of(e.op) == kSrc;
  const Rect region{e.op.tile(part_of(e.op)).valid_rows, e.op.tile(part_of(e.op)).valid_cols};
  const Rect at = position_of(e.op);
  const int64_t block = elements_per_block(src.dtype);
  if (region.empty() || (src.layout() != Layout::Nd && src.layout() != Layout::Nz)) return;
  e.require(kCopiesWholeBlocks, at.first_col % block == 0, "the library copies blocks from column {}, inside one",
            at.first_col);
  if (src.layout() == Layout::Nz) {
    e.require(kSentWithoutGaps, inserts || region.cols <= block || round_up(region.rows, kFractalRows) == dst.rows,
              "the library lays out fractals for {} rows, but dst has {}", round_up(region.rows, kFractalRows),
              dst.rows);
    return;
  }
  e.require(kCopiesWholeBlocks, region.cols % block == 0, "the library drops the last {} columns, or moves more",
            region.cols % block);
  e.require(kSentWithoutGaps,
            inserts || ((region.rows == 1 || (region.cols == src.cols && region.cols == dst.cols)) &&
                        (at.first_row == 0 || src.valid_cols == src.cols)),
            "the library copies one run of {} elements, so a board skews the rows", region.rows * region.cols);
}

// ---- Into and out of L0

void load_l0(Expansion& e) {
  const Tile& dst = e.op.tile(kDst);
  const Tile& src = e.op.tile(kSrc);
  const Rect at = position_of(e.op);
  const bool is_vector = src.rows == 1 && src.order == Order::RowMajor;
  const auto [rows, cols] =
      is_vector ? std::array<int64_t, 2>{1, kOperandFractalBytes / size_of(src.dtype)} : src.fractal_shape();
  e.require(kPartStartsAFractal, at.first_row % rows == 0 && at.first_col % cols == 0,
            "({}, {}) is no multiple of the {}x{} elements that the library moves at a time", at.first_row,
            at.first_col, rows, cols);
  const bool is_packed_tight = dst.compact == Compact::Normal || (size_of(src.dtype) == 1 && src.boxing != dst.boxing);
  const Rect valid{dst.valid_rows, dst.valid_cols};
  if (!is_vector) note_pitch(e, kDst, is_packed_tight ? valid : e.declared(kDst), valid);
}

/// Returns the rows for which a move takes the accumulator to be laid out.
int64_t rows_of_sums(const Expansion& e) {
  const Tile& src = e.op.tile(kSrc);
  const Tile& dst = e.op.tile(kDst);
  const bool takes_valid_rows = e.op.op->name == "textract"
                                    ? dst.space == Space::Vec && src.compact == Compact::Normal
                                    : dst.layout() != Layout::Nz && (is_placed(e.op) || !e.has_static_rows(kSrc));
  return takes_valid_rows ? src.valid_rows : e.declared(kSrc).rows;
}

/// The fixpipe writes whole blocks, and 8-bit results take two fractals of sums to fill one.
void spoil_last_blocks(Expansion& e, const Rect& moved, const Rect& at) {
  const Tile& dst = e.op.tile(kDst);
  const bool is_nz = dst.layout() == Layout::Nz;
  const int64_t end = at.first_col + moved.cols;
  const int64_t rest = round_up(end, kBlockBytes) - end;
  const int64_t rows =
      std::min(is_nz && part_of(e.op) == kSrc ? e.declared(kSrc).rows : moved.rows, dst.rows - at.first_row);
  if (size_of(dst.dtype) > 1 || dst.layout() == Layout::Dn || dst.is_subview() || moved.empty() ||
      rest < kFractalRows || end > dst.cols || rows <= 0)
    return;
  const int64_t pitch = is_nz ? kBlockBytes : dst.cols;
  const int64_t offset = is_nz ? end / kBlockBytes * kBlockBytes * dst.rows + end % kBlockBytes : end;
  e.effects.excess.push_back({kDst, {dst.address + at.first_row * pitch + offset, rest, rows, pitch}});
}

void move_sums(Expansion& e) {
  constexpr std::size_t kFp = 4;
  const Tile& dst = e.op.tile(kDst);
  const Rect at = position_of(e.op);
  const bool extracts = e.op.op->name == "textract";
  const Rect moved = e.valid(extracts ? kDst : kSrc);
  const int64_t block = elements_per_block(dst.dtype);
  const bool is_aligned = extracts                     ? at.first_col % kFractalRows == 0
                          : dst.layout() == Layout::Dn ? at.first_row % block == 0
                                                       : at.first_col % block == 0;
  e.require(kPartStartsAFractal, is_aligned || moved.empty(),
            "the library adds ({}, {}) to an address as it is, which then lies inside a block", at.first_row,
            at.first_col);
  if (extracts && !moved.empty()) {
    e.require(kExtractsAsAsked,
              dst.space != Space::Mat || size_of(dst.dtype) < 4 || dst.fractal_bytes != kOperandFractalBytes,
              "the library does not split the fractals, so a board writes rows of 16 elements");
    e.require(kExtractsAsAsked,
              dst.space != Space::Vec || e.op.attributes[0] == 0 || e.op.attributes[1] != 0 || e.op.has(kFp) ||
                  e.op.has(kFp + 1),
              "the library drops the reluPreMode, so a board keeps the negative values");
  }
  if (is_aligned) spoil_last_blocks(e, moved, extracts ? Rect{} : at);
  note_pitch(e, kSrc, {rows_of_sums(e), e.declared(kSrc).cols},
             {moved.rows, moved.empty() ? 0 : (extracts ? at.first_col : 0) + moved.cols});
}

void move(Expansion& e) {
  const Space from = e.op.space(kSrc);
  const Space to = e.op.space(kDst);
  if (from == Space::Acc) return move_sums(e);
  if (to == Space::Left || to == Space::Right) return load_l0(e);
  if (from != Space::Vec) return;
  if (to == Space::Mat) return send_to_l1(e);
  is_placed(e.op) ? move_part(e) : move_in_ub(e);
}

/// Checks the scales of `lines` rows of lhs or columns of rhs, which a move has laid out for their type.
void require_scales_of(Expansion& e, std::size_t scales, int64_t lines, int64_t k) {
  const Tile& tile = e.op.tile(scales);
  const int64_t groups = tile.order == Order::RowMajor ? tile.cols : tile.rows;
  const int64_t used = round_up(ceil_div(k, kMxGroup), 2);
  e.require(kScalesOfK, tile.compact == Compact::Normal || lines <= kFractalRows || groups == used,
            "{} is laid out for {} groups, but the cube unit takes {}, so a board uses other scales", e.op.name(scales),
            groups, used);
}

void multiply(Expansion& e) {
  const std::size_t left = e.position_of("lhs");
  const std::size_t right = e.position_of("rhs");
  const Tile& lhs = e.op.tile(left);
  const bool is_gemv = e.op.op->name.starts_with("tgemv");
  const Rect size{is_gemv ? 1 : lhs.valid_rows, e.op.tile(right).valid_cols};
  const int64_t k = is_gemv && !e.op.op->name.starts_with("tgemv.mx") ? e.op.tile(right).valid_rows : lhs.valid_cols;
  if (size.empty() || k == 0) return;
  // Up to 16 rows, a gemv and a matmul take the same fractals.
  e.require(kVectorOnlyInGemv, (lhs.rows == 1) == is_gemv || k <= lhs.fractal_shape()[1],
            "the cube unit takes lhs for {}, so a board multiplies other bytes",
            is_gemv ? "one run of elements" : "fractals of 16 rows");
  if (e.op.op->name.find(".mx") != std::string_view::npos) {
    require_scales_of(e, left + 1, size.rows, k);
    require_scales_of(e, right + 1, size.cols, k);
  }
  note_pitch(e, kDst, size, size);
  if (!is_gemv) note_pitch(e, left, {size.rows, k}, {size.rows, k});
  note_pitch(e, right, {k, size.cols}, {k, size.cols});
}

// ---- Forms

void movable(const CallForm& call) {
  using enum DType;
  const Space from = call.space(kSrc);
  const Space to = call.space(kDst);
  const Tile& dst = call.tile(kDst);
  const Tile& src = call.tile(kSrc);
  const bool inserts = part_of(call) == kSrc;
  if (from == Space::Acc) return require_type_of_sums(call);
  if (from == Space::Vec && to == Space::Vec && !is_placed(call)) {
    if (src.layout() == Layout::Nd && dst.boxing != Boxing::None && dst.layout() != Layout::Zz)
      require_dtype(call, kDst, kPlaceable | kInt8);
    return;
  }
  if (to != Space::Left && to != Space::Right && from != Space::Vec) return;
  one_type(call);
  require_dtype(call, kDst, inserts || to == Space::Vec ? kPlaceable : kFloats | kLowPrecision | DTypes{I8});
  if (to != Space::Vec) return;
  if (src.order != dst.order) throw invalid("src and dst must have the same BLayout");
  const std::size_t part = part_of(call);
  if (src.order == Order::RowMajor) require_at_least(call.rows(1 - part), call.rows(part));
  if (src.order == Order::RowMajor || src.layout() == Layout::Nz)
    require_at_least(call.cols(1 - part), call.cols(part));
}

}  // namespace

std::vector<Row> rows() {
  const std::vector<const Precondition*> of_inserts{&kStepsByRows, &kHasLastRegister, &kCopiesWholeBlocks,
                                                    &kPartStartsAFractal};
  std::vector<const Precondition*> of_extracts = of_inserts;
  of_extracts.insert(of_extracts.end(), {&kSentWithoutGaps, &kExtractsAsAsked});
  // clang-format off
  return {
      {.ops = {"tmov"}, .with = "fp", .forms = {movable}, .expand = move,
       .preconditions = {&kMovedRowsAreAligned, &kFractalsOfValidRows, &kHasLastRegister, &kCopiesWholeBlocks,
                         &kSentWithoutGaps, &kPartStartsAFractal},
       .in_place = {"src"}},
      {.ops = {"tmov"}, .with = "grpAxis", .expand = pack_exponents, .preconditions = {&kGroupsInARegister},
       .tmp = "with axis1, 64 bytes, and a row of dst for each 16 of its valid rows"},
      {.ops = {"textract"}, .forms = {movable}, .expand = move, .preconditions = of_extracts},
      {.ops = {"tinsert"}, .forms = {movable}, .expand = move, .preconditions = of_inserts},
      {.ops = {"textract.nz"}, .dtypes = kPlaceable, .forms = {one_type, rows_into_fractals},
       .expand = extract_fractals, .preconditions = {&kHasLastRegister}},
      {.ops = {"tmatmul", "tmatmul.acc", "tmatmul.bias", "tgemv", "tgemv.acc", "tgemv.bias"}, .expand = multiply,
       .preconditions = {&kVectorOnlyInGemv}},
      {.ops = {"tmatmul.mx", "tmatmul.mx.acc", "tmatmul.mx.bias", "tgemv.mx", "tgemv.mx.acc", "tgemv.mx.bias"},
       .expand = multiply, .preconditions = {&kVectorOnlyInGemv, &kScalesOfK}},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a5_moves
