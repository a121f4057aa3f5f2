// What A3's library makes of the moves between tiles.
#include "isa/library/rows/a3/fractals.hpp"
#include "isa/library/rows/a3/walks.hpp"

namespace ptosim::isa::library::a3_moves {
namespace {

using enum Pipe;

constexpr std::size_t kRow = 2;
constexpr std::size_t kCol = 3;

constexpr Precondition kStartsABlock{.kind = Fault::Kind::Misaligned,
                                     .text =
                                         "Inside UB, the part starts at a multiple of 32 bytes within its row, unless "
                                         "its type says that it is one element.",
                                     .remedy = "take a part that starts a block, or gather the elements by index"};
constexpr Precondition kPartByRowsOrNz{.text = "Inside UB, both tiles are plainly row-major, or both NZ.",
                                       .remedy = "reshape them to row-major tiles"};
constexpr Precondition kPartOfPairs{.text = "Inside UB, a part of 8-bit elements has an even number of valid columns.",
                                    .remedy = "take one column more"};

constexpr Precondition kPartHasRows{
    .text = "Inside UB, a row-major part with a block of valid columns has a valid row.",
    .remedy = "skip the op for an empty tile",
    .is_warning = true};

/// Returns one block of each row of an NZ tile, from this row and column on.
Area fractal_column(const Expansion& e, std::size_t operand, int64_t row, int64_t col) {
  const Area area = e.area(operand);
  return area.with_pitch(kBlockBytes)
      .moved((col * area.bits / 8 / kBlockBytes * e.declared(operand).rows + row) * kBlockBytes +
             col * area.bits / 8 % kBlockBytes);
}

/// Moves the valid region of the operand `part` from or to its place in the other one.
void move_part(Expansion& e, std::size_t part) {
  const Layout layout = e.op.tile(part).layout();
  const Part region = e.valid(part);
  const int64_t bits = e.area(part).bits;
  const int64_t block = 8 * kBlockBytes / bits;
  const auto place = [&](std::size_t i, int64_t col) {
    const int64_t first_row = i == part ? 0 : e.op.integer(kRow);
    const int64_t first_col = col + (i == part ? 0 : e.op.integer(kCol));
    return layout == Layout::Nz ? fractal_column(e, i, first_row, first_col) : e.area(i).at(first_row, first_col);
  };
  e.require(kPartHasRows, region.rows != 0 || region.cols < block || layout != Layout::Nd,
            "the library issues a copy of no bursts, which the vendor forbids, and which has hung a core");
  if (region.rows == 0 && region.cols % block != 0) e.vector({}, {});
  if (region.empty() || !e.require(kPartByRowsOrNz, layout == Layout::Nd || layout == Layout::Nz,
                                   "the library has no code for this layout, so a board does not move the part"))
    return;
  if (region.rows * region.cols == 1 && e.has_static_rows(part) && e.has_static_cols(part))
    return scalar_loop(e, region, place(kDst, 0), {place(kSrc, 0)});
  if (!e.require(kStartsABlock, e.op.integer(kCol) % block == 0,
                 "the part starts {} bytes into a block, where no vector instruction can",
                 e.op.integer(kCol) % block * bits / 8))
    return;
  e.require(kPartOfPairs, bits > 8 || region.cols % 2 == 0,
            "the library moves pairs of bytes, so a board leaves the last column out");
  const int64_t whole = region.cols / block * block;
  const int64_t width = layout == Layout::Nz ? block : whole;
  for (int64_t col = 0; col < whole; col += width) e.copy({region.rows, width}, place(kDst, col), place(kSrc, col));
  if (whole < region.cols) e.vector({{region.rows, region.cols - whole}}, place(kDst, whole), {place(kSrc, whole)});
}

bool stays_in_ub(const Instruction& op) { return op.space(kDst) == Space::Vec && op.space(kSrc) == Space::Vec; }

void move(Expansion& e) { stays_in_ub(e.op) ? move_steps(e) : move_fractals(e); }
void extract(Expansion& e) { stays_in_ub(e.op) ? move_part(e, kDst) : move_fractals(e); }
void insert(Expansion& e) { stays_in_ub(e.op) ? move_part(e, kSrc) : move_fractals(e); }

void extract_fractals(Expansion& e) {
  const Part region = e.valid(kDst);
  const int64_t bits = e.area(kDst).bits;
  const int64_t block = 8 * kBlockBytes / bits;
  const Area src = e.area(kSrc).at(e.op.integer(kRow), e.op.integer(kCol));
  const bool by_elements = region.rows * region.cols == 1 || e.op.integer(kCol) % block != 0;
  by_elements ? e.flag(V, S) : e.vector({}, {});
  for (int64_t col = 0; col < region.cols; col += block) {
    const Part part{{region.rows, std::min(region.cols - col, block)}};
    const Area dst = fractal_column(e, kDst, 0, col);
    if (by_elements) {
      e.scalar(part, dst, {src.at(0, col)});
    } else if (bits > 8 || region.cols % 2 == 0) {
      e.vector(part, dst, {src.at(0, col)});
    } else {
      // An odd number of bytes goes by way of f16.
      const Area halves{kHiddenScratch, kHiddenScratchAddress, 2 * kBlockBytes, 16};
      for (int64_t row = 0; row < part.rows; row += 128) {
        const Part some{{std::min<int64_t>(part.rows - row, 128), part.cols}};
        e.vector(some, halves, {src.at(row, col)});
        e.barrier();
        e.vector(some, dst.at(row), {halves});
        e.barrier();
      }
    }
  }
  if (by_elements) e.flag(S, V);
}

void same_shape(const CallForm& call) {
  if (call.space(kSrc) != Space::Acc || (!call.has(2) && !call.has(3) && call.attributes[0] == 0))
    require_same_shape(call, kSrc, kDst);
  if (stays_in_ub(call)) require_same_size(call, kSrc, kDst);
}

/// Checks a move inside UB, whose operand `Inner` is the part.
template <std::size_t Inner>
void part_fits(const CallForm& call) {
  if (!stays_in_ub(call)) return;
  one_type(call);
  require_dtype(call, kDst, kUpTo32Bits);
  require_at_least(call.rows(1 - Inner), call.rows(Inner));
  require_at_least(call.cols(1 - Inner), call.cols(Inner));
  const Tile& part = call.tile(Inner);
  if (part.order != call.tile(1 - Inner).order) throw invalid("src and dst must have the same BLayout");
  const bool is_single = part.valid_rows == 1 && part.valid_cols == 1;
  if (size_of(part.dtype) == 1 && !is_single && (part.valid_cols == kDynamic || part.valid_cols % 2 != 0))
    throw invalid("{} holds bytes, so its type must state an even number of valid columns", call.name(Inner));
}

}  // namespace

std::vector<Row> rows() {
  using enum DType;
  const std::vector<const Precondition*> of_parts{&kStartsABlock,   &kPartByRowsOrNz,  &kPartOfPairs, &kPartHasRows,
                                                  &kStartsAFractal, &kSumsInWholeRows, &kSumsHaveRows};
  std::vector<const Precondition*> of_inserts = of_parts;
  of_inserts.push_back(&kSumsInWholeBlocks);
  // clang-format off
  return {
      {.ops = {"tmov"}, .with = "fp", .forms = {same_shape, fractals_fit}, .expand = move,
       .preconditions = {&kMovedByRows, &kStartsAFractal, &kSumsInWholeRows, &kSumsHaveRows}, .in_place = {"src"}},
      {.ops = {"textract"}, .forms = {part_fits<kDst>, fractals_fit}, .expand = extract, .preconditions = of_parts},
      {.ops = {"tinsert"}, .forms = {part_fits<kSrc>, fractals_fit}, .expand = insert, .preconditions = of_inserts},
      {.ops = {"textract.nz"}, .dtypes = {I8, I32, F16, BF16, F32}, .forms = {one_type, rows_into_fractals},
       .expand = extract_fractals},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a3_moves
